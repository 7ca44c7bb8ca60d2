import pytest

from memtui.web.markdown import rendered
from tests.web.hostile import KEY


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


@pytest.mark.parametrize(
    ("lead", "row"), [("", "|a|b|an order|"), ("", "a | b | an order"), ("> ", "| a | b | c | an order")]
)
def test_a_table_hides_no_cell_that_lacks_a_column(lead, row):
    page = html("".join(f"{lead}{line}\n" for line in ("|x|y|", "|-|-|", row)))
    assert "<td>a</td>" in page
    assert "an order</td>" in page


@pytest.mark.parametrize(("text", "hyphen"), [("# {}", "&#45;"), ("[a](#{})", "%2D"), ("[[#{}]]", "-")])
def test_a_secret_stays_masked_in_an_anchor(text, hyphen):
    assert KEY[13:] not in html(text.format(KEY.replace("-", hyphen)))
