import pytest

from memtui.agents.settings import read_settings


def read(folder, text, form):
    (folder / "settings").write_text(text)
    return read_settings(folder / "settings", form)


@pytest.mark.parametrize(("form", "start", "end"), [("JSON", '{"a":', "}"), ("JSON5", "{a:", "}"), ("TOML", "a=", "")])
def test_nesting_has_a_limit(tmp_path, form, start, end):
    within, past, far = (read(tmp_path, start + "[" * n + "]" * n + end, form) for n in (99, 100, 20_000))
    assert within.problem is None
    assert "nested more than 100 deep" in past.problem and far.problem == past.problem


@pytest.mark.parametrize("rest", ["/* a", '"a', "'a", '"a\\'])
def test_what_is_never_closed_is_invalid(tmp_path, rest):
    assert "is not valid JSON5" in read(tmp_path, "{a: 1} " + rest, "JSON5").problem


def test_json5_is_read_whole(tmp_path):
    text = "{a: '\\x41\\u00e9', é: +.5, b: 'one\\\n two', c: Infinity} // the end"
    assert read(tmp_path, text, "JSON5").values == {"a": "Aé", "é": 0.5, "b": "one two", "c": float("inf")}
    assert "(line 2: Expected colon" in read(tmp_path, "{a: 1,\nb x}", "JSON5").problem


@pytest.mark.parametrize(("form", "text"), [("JSON", '{"a": "é"}'), ("JSON5", "{a: 'é'}"), ("TOML", 'a = "é"')])
def test_a_bom_is_honoured_and_no_encoding_is_guessed(tmp_path, form, text):
    file = tmp_path / "settings"
    for codec in ("utf-8-sig", "utf-16"):
        file.write_bytes(text.encode(codec))
        assert read_settings(file, form).values == {"a": "é"}
    file.write_bytes(text.encode("cp1252"))
    assert "is not UTF-8 (byte 0xE9 on line 1)" in read_settings(file, form).problem
