"""MEMTUI_EXAMPLES=20000 makes these a long run."""

import os

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.fuzz.properties import CODECS, PIECES, check_file, check_message

many = settings(max_examples=int(os.environ.get("MEMTUI_EXAMPLES", 100)))
markdown = st.lists(st.sampled_from(PIECES), max_size=40).map("".join)
with_header = st.builds("---\nname: {}\n---\n{}".format, markdown, markdown)
links = st.builds(
    lambda form, parts: form.format("".join(parts)),
    st.sampled_from(["[[{}]]", "[a]({})", "[a](<{}>)", "[a]: {}\n"]),
    st.lists(st.sampled_from(["a", ".md", "notes/", "../", "./", "/", " ", "%2F", "$MEMORY_DIR/", "#"]), max_size=5),
)


@many
@given(markdown | with_header | links | st.text(), st.sampled_from(CODECS))
def test_any_text_in_any_encoding(text, codec):
    check_file(text.encode(codec, "replace"))


@many
@given(markdown, st.binary(max_size=8), markdown, st.sampled_from(CODECS))
def test_a_damaged_file(before, damage, after, codec):
    check_file(before.encode(codec, "replace") + damage + after.encode(codec, "replace"))


@many
@given(markdown | st.text())
def test_any_commit_message(message):
    check_message(message)
