"""A file keeps the Unicode form of its accents."""

from unicodedata import normalize

import pytest

from memtui.memory.document import Document
from memtui.memory.edits import in_form_of
from memtui.memory.outline import with_words
from tests.agents.folders import repository

pytestmark = pytest.mark.parametrize("form", ["NFC", "NFD"])


def test_replace_writes_the_files_form_and_leaves_accented_letters_alone(tmp_path, form):
    notes = repository(tmp_path / "notes", {"MEMORY.md": normalize(form, "- José met Jose.\n")})
    notes.memtui("replace", "Jose", "João")
    assert (tmp_path / "notes/MEMORY.md").read_text() == normalize(form, "- José met João.\n")


def test_an_edit_and_a_rewording_take_the_files_form(form):
    document, wanted = Document(normalize(form, "- José rows.\r\n")), normalize(form, "- João rows.\r\n")
    assert in_form_of(document.text, "- João rows.\n") == wanted
    assert with_words(document, document.facts[0], "João rows.").text == wanted
