"""Fuzzes the parsers with atheris: `make fuzz`. Arguments go to libFuzzer; a saved crash's name repeats it."""

import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["memtui.memory", "memtui.git.objects", "memtui.history.index.reader"]):
    from tests.fuzz.properties import CODECS, PIECES, check_file, check_message


def run(data):
    """The first byte says how to read the rest. Coverage cannot see into a pattern, so half are spelled in markup."""
    form, data = data[0] if data else 0, data[1:]
    text = "".join(PIECES[byte % len(PIECES)] for byte in data) if form & 1 else data.decode(errors="surrogateescape")
    check_message(text)
    if form & 3 == 0:
        check_file(data)
    else:
        check_file(text.encode(CODECS[(form >> 2) % len(CODECS)], "replace"))


if __name__ == "__main__":
    crashes = f"-artifact_prefix={Path(tempfile.gettempdir(), 'memtui-fuzz-')}"
    options = "-max_len=200", "-len_control=0", "-timeout=10"
    atheris.Setup([sys.argv[0], "-max_total_time=180", *options, crashes, *sys.argv[1:]], run)
    atheris.Fuzz()
