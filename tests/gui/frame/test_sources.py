import contextlib
import multiprocessing
import sqlite3
import threading

import pytest
from PySide6 import __version_info__
from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication, QFileDialog

from nbmail.library.browse.views import View
from nbmail.library.catalog import Place
from nbmail.library.model import training
from nbmail.library.scheduling.scheduler import Work
from nbmail.library.task import Task
from tests.support import column, many, mbox_bytes, message, read_mbox, write, write_mbox


def big(tmp_path):
    return write_mbox(tmp_path / "big", [message(str(number), "word " * 400) for number in range(12_000)])


def test_first_run_offers_nearby_mail(start, home):
    write(home.parent / "Maildir/cur/1", message("found"))
    user = start()
    assert user.window.welcome.isVisible()
    user.click_button("Mail folder")
    assert (user.subjects, user.mail.list.hasFocus()) == (["found"], True)


def test_a_drop_adds_mail_and_never_moves_it(start, box):
    user, data = start(), QMimeData()
    data.setUrls([QUrl.fromLocalFile(box), QUrl("https://example.org/")])
    held = (
        Qt.DropAction.MoveAction | Qt.DropAction.CopyAction,
        data,
        Qt.MouseButton.LeftButton,
        Qt.KeyboardModifier.ShiftModifier,
    )
    at = QPointF(400, 300) if __version_info__ >= (6, 12) else QPoint(400, 300)  # each refuses the other's
    for event in (QDragEnterEvent(at, *held), QDropEvent(QPointF(400, 300), *held)):
        QApplication.sendEvent(user.window, event)
        assert (event.isAccepted(), event.dropAction()) == (True, Qt.DropAction.CopyAction)
    user.settle()
    assert len(user.subjects) == 60


def test_sources_are_added_from_the_menu_and_removed(start, box, monkeypatch):
    monkeypatch.setattr(QFileDialog, "getOpenFileNames", lambda *_: ([str(box)], ""))
    user = start()
    user.press("Ctrl+O", "S")
    user.go_to(Place(box))
    user.window.commands.remove_source.trigger()
    user.click_button("Remove")
    assert user.window.welcome.isVisible()
    assert len(read_mbox(box)) == 60
    user.press("Ctrl+O")
    assert user.verdicts[0] == "✓ Spam"


def test_folders_narrow_the_list(start, tmp_path):
    write_mbox(tmp_path / "Work", [message("a")])
    write_mbox(tmp_path / "Work.sbd/Old", [message("a"), message("b")])
    write_mbox(tmp_path / "Home", [message("c")])
    user = start(tmp_path)
    assert user.subjects == ["c", "a", "b"]
    user.go_to(Place(tmp_path, "Work"))
    assert (user.subjects, user.count_of(Place(tmp_path, "Work"))) == (["a", "b"], "2")


def test_bad_input_is_named_and_stops_nothing_else(start, box, tmp_path):
    user = start(tmp_path / "absent", write(tmp_path / "a.pdf", b"%PDF"), box)
    assert "absent: no such file" in user.problem
    assert "a.pdf is not mail" in user.problem
    assert len(user.subjects) == 60


def test_a_problem_goes_once_it_is_mended(user, box):
    away = box.rename(box.with_name("away"))
    user.press("J", "F5")
    assert "no such file" in user.problem
    away.rename(box)
    user.press("F5")
    assert (user.problem, user.mail.reader.opened.raw) == ("", many("ham", 1)[0])


@pytest.mark.parametrize("model_is_late", [False, True])
def test_rows_come_during_an_import_which_can_be_stopped_and_finished(start, tmp_path, monkeypatch, model_is_late):
    report, trained = Task.report, training.trained
    pressed, stopped = threading.Event(), threading.Event()

    def report_in_step(task, activity, done=0, total=0):  # so that the import cannot outrun the keys
        if activity.startswith("Reading") and done > 0.8 * total:
            pressed.wait(120)
        report(task, activity, done, total)

    def trained_late(*arguments):
        if model_is_late:
            stopped.wait(120)
        return trained(*arguments)

    monkeypatch.setattr(Task, "report", report_in_step)
    monkeypatch.setattr(training, "trained", trained_late)
    user = start(big(tmp_path), wait=False)
    user.until(lambda: user.mail.messages.rowCount() and user.session.scheduler.progress_of(Work.IMPORT))
    user.press("H", "Ctrl+.", wait=False)
    pressed.set()
    user.until(lambda: not user.session.scheduler.is_busy(Work.IMPORT))
    stopped.set()
    user.settle()
    assert 0 < user.mail.messages.rowCount() < 12_000
    assert "partial" in user.mail.caption.text()
    user.press("F5")
    assert (user.mail.messages.rowCount(), user.mail.list.position) == (12_000, 1)


def test_closing_during_an_import_keeps_the_marks_and_leaves_no_worker(start, tmp_path):
    user = start(big(tmp_path), wait=False)
    user.until(lambda: user.mail.messages.rowCount() and multiprocessing.active_children())
    user.press("S", wait=False)
    user.close()
    assert not multiprocessing.active_children()
    assert column("label") == ["spam"] + [None] * 11_999


def test_a_compacted_source_still_shows_the_right_message(user, box):
    box.write_bytes(mbox_bytes(read_mbox(box)[1:]))
    user.press("J")
    user.until(lambda: user.mail.reader.opened)
    assert user.mail.reader.opened.raw == many("ham", 1)[0]


def test_damage_is_told_only_if_the_rebuilt_index_has_it_too(user):
    index = user.session.library.index
    for damage in (index.damage(), index.damage()):
        user.session.fail(damage)
        user.settle()
    assert (user.problem, user.count_of(View.ALL)) == ("", "60")
    user.session.fail(index.damage())
    assert user.problem.endswith("is damaged.")


def test_an_index_found_damaged_by_a_search_is_rebuilt(start, user, home):
    user.close()
    with contextlib.closing(sqlite3.connect(home / "index.sqlite")) as index, index:
        index.execute("UPDATE search_data SET block = x'ffffffffffff'")
    again = start()
    again.press("/")
    again.type("casino")
    again.until(lambda: again.subjects == column("subject", "--search", "casino"))
    assert (again.problem, again.count_of(View.ALL)) == ("", "60")


def test_removing_a_source_drops_no_other_that_is_waiting(user, box, tmp_path):
    user.session.sources.add([big(tmp_path)])
    user.session.sources.add([write_mbox(tmp_path / "small", [message("last")])])
    user.session.sources.remove(box)
    user.settle()
    assert user.session.library.sources() == [tmp_path / "big", tmp_path / "small"]
    assert user.count_of(View.ALL) == "12,001"


def test_a_failed_backup_is_shown(start, box, home):
    write(home / "backups", b"a file in the folder's place")
    assert "automatic backup failed" in start(box).problem
