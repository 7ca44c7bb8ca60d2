"""Makes the locale irrelevant: file names, arguments and streams are UTF-8, as git and the agents have them."""

import os
import sys


def restart_in_utf8_mode() -> None:
    """Python fixes these encodings when it starts, so under another locale this process starts again."""
    if sys.getfilesystemencoding() != "utf-8" and "utf8" not in sys._xoptions:
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
