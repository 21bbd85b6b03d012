"""nbmail with its window closed: the hand-over, the tray and its real worker, and a second start."""

import gc
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from PySide6.QtWidgets import QApplication, QLabel, QSystemTrayIcon

from nbmail.cli import watch_commands
from nbmail.cli.tray_reporter import TrayReporter
from nbmail.cli.watch_printer import WatchPrinter
from nbmail.errors import NbmailError
from nbmail.gui import app
from nbmail.gui.background import supervisor
from nbmail.gui.background.tray import State, Tray
from nbmail.gui.frame.window import Window
from nbmail.gui.instance import Instance, Reply
from nbmail.imap.account import Account
from nbmail.imap.failures import LoginProblem, SecretUnavailable, Unreachable
from nbmail.integrations import autostart
from nbmail.integrations.work_report import Trouble, WorkReport
from nbmail.library.accounts.accounts import all_accounts
from nbmail.library.library import Library
from tests.gui.user import PATIENCE_MS, User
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


@pytest.mark.parametrize(("then", "windows"), [(Window.show, 1), (Window.close, 2), (Window.reopen, 2)])
def test_a_second_starts_paths_reach_a_window_even_if_the_first_is_just_closing(
    box, qtbot, home, monkeypatch, then, windows
):
    shown = []

    def use_the_window():
        (window,) = (one for one in QApplication.topLevelWidgets() if isinstance(one, Window) and one.isVisible())
        shown.append(window)
        if len(shown) == 1:
            with Instance(home) as second:
                assert second.take_over([Path(box.name)]).stays
            then(window)
            QApplication.processEvents()
        if not window.is_closed:
            user = User(window, qtbot)
            user.until(lambda: len(user.subjects) == 60)
            user.leave()

    monkeypatch.chdir(box.parent)
    monkeypatch.setattr(QApplication, "exec", use_the_window)
    monkeypatch.setattr(sys, "excepthook", sys.excepthook)
    monkeypatch.setattr(sys, "setswitchinterval", lambda _: None)
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    app.run([], demo=False, model=None)
    gc.unfreeze()
    with Library() as library:
        assert (len(shown), library.sources()) == (windows, [box])


def test_the_tray_leaves_for_a_window_and_passes_on_its_state(qtbot, home):
    with Instance(home) as first:
        assert first.take_if_free()
        first.reply = lambda: Reply(is_paused=True, wants_digest=True)
        first.called.connect(lambda: first.__exit__())
        assert second_start(qtbot, home) == Reply(False, True, True)


def pretend_worker(tray, monkeypatch, program):
    process = tray.supervisor.process
    process.setProgram(sys.executable)
    process.setArguments(["-c", program])
    monkeypatch.setattr(process, "setArguments", lambda _: None)


@pytest.mark.parametrize(("program", "words"), [("", "keeps ending"), ("import time; time.sleep(600)", "stuck")])
def test_a_worker_that_ends_unasked_or_hangs_has_failed(qtbot, monkeypatch, request, program, words):
    monkeypatch.setattr(supervisor, "_FAILURES_TO_TELL", 1)
    if program:
        monkeypatch.setattr(supervisor, "_LONGEST_SILENCE_MS", 50)
        monkeypatch.setattr(supervisor, "_STOP_PATIENCE_MS", 50)
    tray = request.getfixturevalue("tray")
    pretend_worker(tray, monkeypatch, program)
    tray.supervisor.start()
    until(qtbot, lambda: tray.notice)
    assert (tray.state, words in notified(tray)) == (State.NEEDS_YOU, True)


def test_a_worker_whose_watcher_dies_ends_with_the_reason(server, monkeypatch):
    def fail(*_):
        raise NbmailError("The listener is broken.")

    server.add_account()
    for name in ("on_synced", "on_failure"):
        monkeypatch.setattr(WatchPrinter, name, fail)
    stopped = threading.Event()
    giving_up = threading.Timer(PATIENCE_MS / 1000, stopped.set)
    giving_up.start()
    with Library() as library, pytest.raises(NbmailError, match="listener is broken"):
        watch_commands._watch(library, lambda: all_accounts(library), WatchPrinter(library), stopped)
    giving_up.cancel()


def test_an_error_in_the_tray_is_shown_and_logged(home):
    program = """if True:
        from PySide6.QtCore import QTimer
        from PySide6.QtWidgets import QApplication
        from nbmail.gui.background import app, supervisor, tray

        supervisor.Supervisor.start = lambda self: QTimer.singleShot(0, lambda: self.reported.emit(None))
        tray.Tray._notify = lambda self, title, text: (print(self.state.name, text), QApplication.exit())
        app.run(False)"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, check=True, timeout=PATIENCE_MS / 1000)
    assert done.stdout.startswith(b"NEEDS_YOU nbmail met a bug")
    assert "AttributeError" in (home / "nbmail.log").read_text("utf-8")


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


def test_a_watcher_that_falls_silent_needs_the_user(library, capsys, monkeypatch):
    reporter, accounts, last = TrayReporter(library), [Account("home", "imap.example.org", "lin")], []

    def is_stuck_at(now):
        monkeypatch.setattr("nbmail.cli.tray_reporter.monotonic", lambda: now)
        reporter.on_accounts(accounts)
        lines = capsys.readouterr().out.splitlines()
        assert "" in lines
        last.extend(filter(None, lines))
        return any(one.needs_user and "stuck" in one.sentence for one in WorkReport.from_line(last[-1]).troubles)

    assert not is_stuck_at(0)
    reporter.on_progress("home", None)
    assert [is_stuck_at(600), is_stuck_at(1000)] == [False, True]
    reporter.on_failure("home", LoginProblem("Refused."))
    reporter.on_progress("home", None)
    assert [is_stuck_at(4000), is_stuck_at(6000)] == [False, True]


def test_the_tray_loads_none_of_the_library():
    large = {"numpy", "ssl", "_hashlib", "email", "click", "nbmail.gui.widgets"}
    program = f"import sys, nbmail.gui.background.app; print(*{large} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, check=True).stdout.split() == []
