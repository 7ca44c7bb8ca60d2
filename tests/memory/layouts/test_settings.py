import pytest

from memtui.memory.layouts.settings import read_settings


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
