"""nbmail with its window closed: the hand-over, the tray and its real worker, and a second start."""

import subprocess
import sys
import threading
from pathlib import Path

import pytest
from PySide6.QtWidgets import QLabel, QSystemTrayIcon

from nbmail.cli.tray_reporter import TrayReporter
from nbmail.gui.background.tray import State, Tray
from nbmail.gui.instance import Instance, Reply
from nbmail.imap.account import Account
from nbmail.imap.failures import SecretUnavailable, Unreachable
from nbmail.integrations import autostart
from nbmail.integrations.work_report import Trouble, WorkReport
from tests.gui.user import PATIENCE_MS
from tests.imap_server import FILED, served
from tests.support import many, nbmail, teach, write


@pytest.fixture
def server(tmp_path):
    with served(tmp_path) as server:
        yield server


@pytest.fixture
def tray(qtbot):
    """A tray with no worker running yet. Offscreen there is no icon, so it notifies with a dialog."""
    tray = Tray(is_paused=False)
    yield tray
    tray.close()
    if tray.notice and tray.notice.is_open:
        tray.notice.accept()


def until(qtbot, holds):
    qtbot.waitUntil(lambda: bool(holds()), timeout=PATIENCE_MS)


def notified(tray):
    """Read the notification that is up, and dismiss it."""
    notice, tray.notice = tray.notice, None
    if not notice:
        return ""
    text = " ".join(one.text() for one in notice.findChildren(QLabel))
    notice.accept()
    return text


def test_without_filing_the_window_just_closes(user):
    user.press("Ctrl+W", wait=False)
    user.until(lambda: not user.window.isVisible())
    assert not user.window.goes_on


def test_with_filing_the_first_close_says_that_nbmail_goes_on(start, server, monkeypatch):
    monkeypatch.setattr(QSystemTrayIcon, "isSystemTrayAvailable", lambda: True)
    server.add_account("--file-spam")
    user = start()
    user.press("Ctrl+W")
    assert "keeps running" in user.dialogs[-1].findChild(QLabel).text()
    user.press("Enter", wait=False)
    user.until(lambda: not user.window.isVisible())
    again = start()
    again.press("Ctrl+W", wait=False)
    again.until(lambda: not again.window.isVisible())
    assert (user.window.goes_on, again.window.goes_on) == (True, True)


def test_without_a_tray_each_close_asks_and_quit_does_not(start, server):
    server.add_account("--file-spam")
    for _ in range(2):
        user = start()
        user.press("Ctrl+W", "Esc")
        user.activate()
        user.press("Ctrl+W")
        user.press("Enter", wait=False)
        user.until(lambda user=user: not user.window.isVisible())
        assert user.window.goes_on
    user = start()
    assert "stop filing" in user.window.commands.quit.text()
    user.press("Ctrl+Q", wait=False)
    user.until(lambda: not user.window.isVisible())
    assert not user.window.goes_on


def test_one_who_starts_nbmail_at_login_is_asked_too(start):
    autostart.switch_on()
    try:
        user = start()
        user.press("Ctrl+W")
        assert "no tray" in " ".join(one.text() for one in user.dialogs[-1].findChildren(QLabel))
    finally:
        autostart.switch_off()


def second_start(qtbot, home, paths=()):
    replies = []

    def call():
        with Instance(home) as second:
            replies.append(second.take_over(paths))

    thread = threading.Thread(target=call)
    thread.start()
    until(qtbot, lambda: replies)
    thread.join()
    return replies[0]


def test_a_second_start_gives_its_paths_to_the_first_window(start, box, qtbot, home, monkeypatch):
    user = start()
    monkeypatch.chdir(box.parent)
    with Instance(home) as first:
        assert not first.take_over([]).stays
        first.called.connect(user.window.come_to_front)
        assert second_start(qtbot, home, [Path(box.name)]).stays
        user.until(lambda: len(user.subjects) == 60)


def test_the_tray_leaves_for_a_window_and_passes_on_its_state(qtbot, home):
    with Instance(home) as first:
        assert first.take_if_free()
        first.reply = lambda: Reply(is_paused=True, wants_digest=True)
        first.called.connect(lambda _: first.__exit__())
        assert second_start(qtbot, home) == Reply(False, True, True)


def test_the_tray_files_pauses_and_outlives_a_crash_of_its_worker(tray, server, qtbot, tmp_path):
    teach(tmp_path)
    spam = many("spam", 3, 100)
    server.add_account("--file-spam")
    tray.supervisor.start()
    server.deliver(spam[0])
    until(qtbot, lambda: "(1)" in tray.digest.text())

    with qtbot.waitSignal(tray.supervisor.process.finished, timeout=PATIENCE_MS):
        tray.pause.trigger()
    with qtbot.waitSignal(tray.supervisor.reported, timeout=PATIENCE_MS):
        server.deliver(spam[1])
    assert (tray.state, len(server.mail(FILED))) == (State.PAUSED, 1)
    tray.pause.trigger()
    until(qtbot, lambda: "(2)" in tray.digest.text())

    tray.supervisor.process.kill()
    server.deliver(spam[2])
    until(qtbot, lambda: "(3)" in tray.digest.text())
    assert len(server.mail(FILED)) == 3


def test_a_refused_login_is_told(tray, server, qtbot, tmp_path):
    password = write(tmp_path / "password", b"secret")
    server.add_account("--file-spam", command=f'{"type" if sys.platform == "win32" else "cat"} "{password}"')
    password.write_bytes(b"changed")
    tray.supervisor.start()
    until(qtbot, lambda: tray.notice)
    assert (tray.state, "cannot log in" in notified(tray)) == (State.NEEDS_YOU, True)


def test_a_worker_that_cannot_run_is_told_with_its_reason(tray, qtbot, home, monkeypatch):
    monkeypatch.setattr("nbmail.gui.background.supervisor._FAILURES_TO_TELL", 1)
    nbmail("settings", "--language", "en")
    (home / "labels.sqlite").write_bytes(b"no database" * 1000)
    tray.supervisor.start()
    until(qtbot, lambda: tray.notice)
    assert (tray.state, "damaged" in notified(tray)) == (State.NEEDS_YOU, True)


def test_only_news_that_needs_the_user_is_notified(tray):
    def told(**values):
        tray.supervisor.reported.emit(WorkReport("en", True, **values))
        return tray.state, bool(notified(tray))

    login = [Trouble("home: <b>No</b> & never.", True, "home")]
    assert told(filed=9, worth_a_look=1, newest_worth_a_look=4) == (State.NEEDS_YOU, False)
    assert told(filed=12) == (State.WORKING, False)
    assert told(troubles=[Trouble("home: offline.", False)]) == (State.WORKING, False)
    assert told(advice="Teach it.") == (State.NEEDS_YOU, False)
    assert told(troubles=login) == (State.NEEDS_YOU, True)
    assert told(troubles=login, filed=1) == (State.NEEDS_YOU, False)
    assert tray.headline.text() == "home: <b>No</b> && never."
    assert told(filed=13, worth_a_look=1, newest_worth_a_look=13) == (State.NEEDS_YOU, True)
    assert told(filed=14, worth_a_look=2, newest_worth_a_look=14) == (State.NEEDS_YOU, False)


@pytest.mark.parametrize(
    ("error", "seconds", "trouble"),
    [
        (Unreachable("Offline."), 300, (False, "")),
        (Unreachable("Offline."), 900, (True, "")),
        (SecretUnavailable("Locked."), 30, (False, "")),
        (SecretUnavailable("Locked."), 90, (True, "home")),
    ],
)
def test_a_failure_needs_the_user_only_once_it_lasts(library, capsys, monkeypatch, error, seconds, trouble):
    reporter = TrayReporter(library)
    reporter.on_accounts([Account("home", "imap.example.org", "lin")])
    for now in (0, seconds):
        monkeypatch.setattr("nbmail.cli.tray_reporter.monotonic", lambda now=now: now)
        reporter.on_failure("home", error)
    (last,) = WorkReport.from_line(capsys.readouterr().out.splitlines()[-1]).troubles
    assert last[1:] == trouble


def test_the_tray_loads_none_of_the_library():
    program = "import sys, nbmail.gui.background.app; print(*{'numpy', 'ssl', 'email', 'click'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, check=True).stdout.split() == []
