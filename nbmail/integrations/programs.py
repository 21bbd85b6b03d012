"""Find nbmail's own commands, whether pip or an installer has put them there."""

import os
import sys
import sysconfig
from pathlib import Path

from nbmail.errors import NbmailError
from nbmail.wording import tr

WINDOW = "nbmail-window"
"""The command that opens no console on Windows."""


def program(name: str) -> Path:
    """Find where one of nbmail's commands is installed."""
    beside = [os.path.dirname(os.path.abspath(path)) for path in (sys.executable, sys.argv[0])]
    # Not `shutil.which`, which on Windows looks in the current folder first.
    for place in (beside[0], sysconfig.get_path("scripts"), beside[1], *os.get_exec_path()):
        if (path := Path(place, f"{name}.exe" if sys.platform == "win32" else name)).is_file():
            return path.absolute()
    raise NbmailError(tr("{name} is not installed beside nbmail; install nbmail again.", name=name))
