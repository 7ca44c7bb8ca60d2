import pytest


@pytest.fixture(autouse=True)
def person(home):
    (home / ".gitconfig").write_text("[user]\nname = Ana\nemail = ana@example.com\n")
