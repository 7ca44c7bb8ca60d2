from itertools import count

from pygments.lexers import get_lexer_by_name

from memtui.memory import lexing


def test_a_lexer_that_falls_behind_leaves_the_text_plain(monkeypatch):
    text, lexer = "x = 1\n" * 20, get_lexer_by_name("python")
    assert len(lexing.lexed(text, lexer, 1000, 100)) > 20
    monkeypatch.setattr(lexing.time, "thread_time", count().__next__)
    assert [piece for _, piece in lexing.lexed(text, lexer, 1000, 100)] == [text]
