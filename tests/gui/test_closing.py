"""A backup that fails as the window closes is reported. Each test runs the real event loop in a new process."""

import subprocess
import sys

import pytest

from tests.support import teach, write

PROGRAM = """
import signal
import sys

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication, QDialog, QLabel

from nbmail.gui import app


def act():
    for top in filter(lambda top: top.isVisible(), QApplication.topLevelWidgets()):
        if isinstance(top, QDialog):
            print(top.findChild(QLabel).text())
            top.accept()
        elif sys.argv[1] == "signal":
            signal.raise_signal(signal.SIGTERM)
        else:
            top.close()


application = QApplication([])
timer = QTimer(interval=50)
timer.timeout.connect(act)
timer.start()
app.run([], demo=False, model=None)
"""
FAILED = "Your labels are saved, but their automatic backup failed."


def closed_by(way):
    """Return the text of any dialog that followed the window, and what went to standard error."""
    done = subprocess.run([sys.executable, "-c", PROGRAM, way], capture_output=True, text=True, timeout=120, check=True)
    return done.stdout, done.stderr


@pytest.fixture
def blocked_backups(tmp_path, home):
    write(home / "backups", b"a file in the folder's place")
    teach(tmp_path)


def test_a_good_backup_needs_no_dialog(tmp_path):
    teach(tmp_path)
    assert closed_by("user")[0] == ""


def test_a_failed_backup_is_shown_in_a_dialog(blocked_backups):
    assert closed_by("user")[0].startswith(FAILED)


def test_after_a_signal_no_dialog_waits_for_the_user(blocked_backups):
    shown, printed = closed_by("signal")
    assert shown == ""
    assert any(line.startswith(FAILED) for line in printed.splitlines())
