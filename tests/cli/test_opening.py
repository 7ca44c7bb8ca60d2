import os
import subprocess
import sys


def test_the_app_refuses_to_draw_into_a_redirected_standard_error(v1):
    ours, theirs = os.openpty()
    try:
        command = [sys.executable, "-m", "memtui", v1.path]
        done = subprocess.run(command, stdin=theirs, stdout=theirs, stderr=subprocess.PIPE, text=True, timeout=30)
    finally:
        os.close(ours)
        os.close(theirs)
    assert done.returncode == 2
    assert "standard error" in done.stderr
