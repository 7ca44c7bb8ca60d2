from itertools import count

from pygments.lexers import get_lexer_by_name

from memtui import highlight


def test_a_lexer_that_falls_behind_leaves_the_text_plain(monkeypatch):
    text, lexer = "x = 1\n" * 20, get_lexer_by_name("python")
    assert len(highlight.lexed(text, lexer, 1000, 100)) > 20
    monkeypatch.setattr(highlight.time, "thread_time", count().__next__)
    assert [piece for _, piece in highlight.lexed(text, lexer, 1000, 100)] == [text]
