import pytest

from memtui.web.markdown import rendered
from memtui.web.redaction import Redactor


def html(text):
    return rendered(text, "a.md", lambda link, source: None)


@pytest.mark.parametrize(("mark", "limit"), [("> ", 30), ("- ", 15)])
def test_deep_nesting_hides_no_text(mark, limit):
    pages = [html(mark * depth + "the secret order") for depth in (limit, limit + 1, 2000)]
    assert all("the secret order" in page for page in pages)
    assert ["Shown as written" in page for page in pages] == [False, True, True]


@pytest.mark.parametrize(
    "text", [f"[a]: https://{'a' * 2000}\n\n" + "[a] " * 500, "|a" * 100 + "\n" + "|-" * 100 + "\n" + "|a\n" * 100]
)
def test_a_small_file_makes_no_huge_page(text):
    assert len(html(text)) < 2 * len(text)


@pytest.mark.parametrize("count", [2, 150])
def test_secrets_are_masked_wherever_they_stand(count):
    secrets = [f"{number:03}abcdefgh7" for number in range(count)]
    *_, alone, clipped = Redactor().redact([*(f"password: {each}" for each in secrets), " ".join(secrets), "001abcd…"])
    assert (alone, clipped) == (" ".join(each[:2] + "•" * 10 for each in secrets), "00•••••…")


def test_so_is_a_long_line_of_a_key():
    line = "".join(f"k{number}" for number in range(200))
    shown = Redactor().redact([f"BEGIN PRIVATE KEY\n{line}\nEND PRIVATE KEY", line, f"{line[:300]}…"])
    assert shown[1:] == ["•" * len(line), "•" * 300 + "…"]
