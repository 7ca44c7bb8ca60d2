"""Reports an error that memtui did not expect."""

import platform
import traceback
from contextlib import suppress
from pathlib import Path

from memtui import __version__
from memtui.errors import MemtuiError
from memtui.state.storage import cache_folder, write_private

EXIT_STATUS = 70


def report(error: BaseException) -> str:
    """Log where it happened, and return what to say. Messages and values may quote the memory, so none is kept."""
    lines = [f"memtui {__version__}, Python {platform.python_version()}, {platform.system()}"]
    cause: BaseException | None = error
    while cause and len(lines) < 500:
        lines += ["", type(cause).__qualname__]
        frames = traceback.extract_tb(cause.__traceback__)
        lines += [f"  {'/'.join(Path(each.filename).parts[-3:])}:{each.lineno} in {each.name}" for each in frames]
        cause = cause.__cause__ or cause.__context__
    said = f"an unexpected error ({type(error).__name__}) ended the run. Any draft is kept."
    with suppress(MemtuiError):
        write_private(log := cache_folder() / "crash.log", "\n".join([*lines, ""]).encode())
        said += f" {log} says where, and holds no memory text."
    return said
