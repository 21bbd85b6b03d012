import contextlib
import re
import sqlite3
import threading

import pytest
from PySide6.QtCore import Qt

from nbmail.gui.mail.message_model import SCORE
from nbmail.library.browse.views import View
from nbmail.library.scheduling.scheduler import Work
from tests.support import call, column, invented, many, read_mbox, write_mbox


@contextlib.contextmanager
def labels_locked(home):
    with contextlib.closing(sqlite3.connect(home / "labels.sqlite")) as other:
        other.execute("BEGIN IMMEDIATE")
        yield


def test_the_whole_job_from_the_keyboard(start, box, tmp_path):
    user = start(box)
    assert (user.mail.list.hasFocus(), user.mail.list.position, set(user.verdicts)) == (True, 0, {"Unsure"})
    assert user.hint.startswith("Mark 10 good messages and 10 spam messages.")
    user.press(*["S", "H"] * 2)
    assert user.hint.startswith("Mark another 8 good and 8 spam messages.")
    user.press(*["S", "H"] * 23)
    assert user.verdicts == ["✓ Spam", "✓ Good"] * 25 + ["Spam", "Good"] * 5
    assert re.fullmatch(r"Ready. At most [1-3] spam \w+ left in 30 clean messages. At most 1 good one .*", user.hint)

    user.press("Ctrl+E")
    (dialog,) = user.dialogs
    assert re.fullmatch(r"30 messages \(\d+ kB\) go out. 30 stay behind.", dialog.summary.text())
    dialog.target.setFocus()
    user.press("Ctrl+A")
    user.type(str(tmp_path / "clean.mbox"))
    user.press("Return")
    assert read_mbox(tmp_path / "clean.mbox") == many("ham", 30)
    assert read_mbox(tmp_path / "clean-left-out.mbox") == many("spam", 30)
    assert user.note.startswith("Exported 30 messages")

    shown = user.verdicts, user.column(SCORE)
    user.close()
    again = start()
    assert (again.verdicts, again.column(SCORE)) == shown


def test_buttons_undo_and_redo(user):
    user.click_button("Mark spam")
    user.click_button("Mark good")
    assert (user.verdicts[:3], user.mail.list.position) == (["✓ Spam", "✓ Good", "Unsure"], 2)
    user.click(user.window.status.undo_button)
    assert (column("label")[:2], user.mail.list.position) == (["spam", None], 1)
    user.press("Ctrl+Shift+Z")
    assert column("label")[:2] == ["spam", "ham"]
    user.press("K", "U")
    assert (user.verdicts[:2], column("label")[:2]) == (["Unsure", "✓ Good"], [None, "ham"])


def test_the_status_line_says_what_a_mark_did(user):
    user.press("S", "H", "S", "H", "S", "H")
    count = user.verdicts.count("Good")
    assert count
    assert user.status == f"Marked 1 message as good. That mark moved other messages: Spam +0, Good +{count}."


def test_several_rows_are_one_step(user):
    user.press("J", "Shift+Down", "Shift+Down", "H")
    assert (column("label")[:5], user.mail.list.position) == ([None, "ham", "ham", "ham", None], 4)
    user.press("Ctrl+Z")
    assert set(column("label")) == {None}


def test_holding_s_during_rescoring_marks_each_row_once_and_moves_none(taught, qtbot):
    taught.window.commands.sort["score"].trigger()
    taught.settle()
    subjects = taught.subjects
    for position in range(40):
        taught.press("S", wait=False)
        assert taught.verdicts[position] == "✓ Spam"
        qtbot.wait(position % 4 * 5)
    taught.settle()
    assert (taught.subjects, taught.mail.list.position) == (subjects, 40)
    marked = {subject for subject, label in zip(column("subject"), column("label"), strict=True) if label}
    assert marked == set(subjects[:40])


def test_a_mark_that_cannot_be_saved_is_taken_back_in_plain_sight(start, box, home):
    user = start(box, patience=0.3)
    with labels_locked(home):
        user.press("S", wait=False)
        assert user.verdicts[0] == "✓ Spam"
        user.until(lambda: user.problem)
    assert user.problem.startswith("The mark was not saved.")
    assert user.verdicts[0] == "Unsure"


def test_closing_waits_for_marks_without_freezing(user, home):
    with labels_locked(home):
        user.press("S", "Ctrl+Q", wait=False)
        assert (user.window.isVisible(), user.status) == (True, "Closing once your work is saved…")
    user.until(lambda: not user.window.isVisible())
    assert column("label")[0] == "spam"


def test_a_bulk_mark_is_confirmed_first(start, tmp_path):
    user = start(write_mbox(tmp_path / "box", many("spam", 150)))
    user.press("Ctrl+A", "S")
    assert user.question.startswith("Mark 150 messages as spam?")
    user.click_button("Cancel")
    assert set(column("label")) == {None}
    user.press("S")
    user.click_button("Mark")
    assert set(user.verdicts) == {"✓ Spam"}
    user.press("Ctrl+Z")
    assert set(column("label")) == {None}


@contextlib.contextmanager
def bulk_mark_under_way(start, tmp_path):
    user, gate = start(write_mbox(tmp_path / "box", many("spam", 150))), threading.Event()
    user.session.scheduler.run(Work.BULK_CHANGE, lambda _: gate.wait(120))
    user.press("Ctrl+A", "S", wait=False)
    user.click_button("Mark", wait=False)
    try:
        yield user
    finally:
        gate.set()
    user.until(lambda: not user.session.scheduler.is_writing)
    if user.window.isVisible():
        user.settle()


def test_a_cancelled_bulk_mark_marks_nothing(start, tmp_path):
    with bulk_mark_under_way(start, tmp_path) as user:
        user.press("Ctrl+.", wait=False)
    assert (set(column("label")), user.status) == ({None}, "Nothing was marked.")


def test_a_later_mark_outlasts_a_bulk_mark_that_is_still_running(start, tmp_path):
    with bulk_mark_under_way(start, tmp_path) as user:
        user.press("Home", "H", wait=False)
        user.until(lambda: not user.session.scheduler.is_busy(Work.QUICK_CHANGE))
    assert column("label") == ["ham"] + ["spam"] * 149
    assert user.verdicts[:2] == ["✓ Good", "✓ Spam"]


def test_an_export_waits_for_a_bulk_mark(start, tmp_path):
    with bulk_mark_under_way(start, tmp_path) as user:
        user.press("Ctrl+E", wait=False)
        user.until(
            lambda: not (user.session.scheduler.is_busy(Work.IMPORT) or user.session.scheduler.is_busy(Work.SCORING))
        )
    user.click_button("Clean mail")
    assert user.dialogs[0].summary.text() == "0 messages (0 bytes) go out. 150 stay behind."


def test_closing_waits_for_a_bulk_mark(start, tmp_path):
    with bulk_mark_under_way(start, tmp_path) as user:
        user.press("Ctrl+Q", wait=False)
    assert (user.window.isVisible(), set(column("label"))) == (False, {"spam"})


def test_a_mark_that_does_nothing_offers_no_undo(user):
    user.press("S", "U")
    assert (user.status, user.window.status.undo_button.isVisible()) == ("There is no label to remove.", False)


def test_a_quick_undo_of_a_refused_mark_leaves_the_mark_before(user, box):
    user.press("S")
    write_mbox(box, read_mbox(box)[::2])
    gate = threading.Event()
    user.session.scheduler.run(Work.QUICK_CHANGE, lambda _: gate.wait(120))
    user.press("H", "Ctrl+Z", wait=False)
    gate.set()
    user.settle()
    assert user.problem.startswith("The mark was not saved.")
    assert column("label")[0] == "spam"


def test_the_filters_labels_show_without_a_restart(user):
    assert call("nbmail-filter", "-s", data=invented("spam", 1)).returncode == 0
    user.until(lambda: user.verdicts[2] == "✓ Spam")
    assert user.count_of(View.LABELLED) == "1"


def test_learning_from_junk_and_sent_is_offered(start, tmp_path):
    write_mbox(tmp_path / "Junk", many("spam", 4))
    write_mbox(tmp_path / "Sent", many("ham", 3, delivered=False))
    user = start(tmp_path)
    assert user.banner("offer") == "4 in Junk, 3 sent or answered: learn from them?"
    user.click_button("Learn…")
    user.click_button("Learn")
    assert (set(user.verdicts), column("hint")) == ({"Unsure"}, ["spam"] * 4 + ["ham"] * 3)
    user.press("Ctrl+Z")
    assert set(column("hint")) == {None}


def test_a_damaged_label_store_offers_its_backup(start, user, home):
    user.press("S", "H")
    user.close()
    user.session.library.close()
    (home / "labels.sqlite").write_bytes(b"x" * 9000)
    again = start()
    assert "The label store is damaged" in again.problem
    again.click_button("Restore the backup")
    assert again.verdicts[:3] == ["✓ Spam", "✓ Good", "Unsure"]


@pytest.mark.parametrize(
    ("keys", "marked"),
    [
        (["End", "Home", "Ctrl+Down"], [1]),
        (["Ctrl+End", "Ctrl+Up"], [58]),
        (["End", "K", "K", "Shift+End"], [57, 58, 59]),
        (["End", "K", "Ctrl+Shift+End"], [58, 59]),
        (["J", "J", "Shift+Home"], [0, 1, 2]),
    ],
)
def test_a_mark_goes_to_the_message_being_read(user, keys, marked):
    user.press(*keys)
    read = user.mail.reader.heading.subject.text()
    user.press("S")
    assert [row for row, label in enumerate(column("label")) if label] == marked
    assert read in [user.subjects[row] for row in marked]


def test_a_row_clicked_out_of_the_selection_is_not_the_one_being_read(user, qtbot):
    user.press("Shift+Down", "Shift+Down")
    rows = user.mail.list
    point = rows.visualRect(rows.currentIndex()).center()
    qtbot.mouseClick(rows.viewport(), Qt.MouseButton.LeftButton, Qt.KeyboardModifier.ControlModifier, point)
    assert (rows.selected_positions().tolist(), user.mail.reader.heading.subject.text()) == ([0, 1], user.subjects[1])


@pytest.mark.parametrize("select", [["Ctrl+A"], ["Home", "Shift+Down", "Shift+Down"]], ids=["many", "few"])
@pytest.mark.parametrize("asked", [False, True])
def test_marking_several_keeps_opposite_labels_unless_asked(user, select, asked):
    user.press("J", "H", *select, "S")
    assert user.dialogs[0].option.text() == "Also change the 1 that you marked as good"
    if asked:
        user.click_button("Also change")
    user.click_button("Mark")
    assert column("label")[:3] == ["spam", "spam" if asked else "ham", "spam"]


def test_enter_presses_the_highlighted_button(user):
    user.press("Ctrl+A", "S", "Return")
    assert set(column("label")) == {"spam"}
    user.activate()
    user.press("Ctrl+9")
    user.click_button("Reset")
    user.press("Return")
    assert (user.dialogs, set(column("label"))) == ([], {"spam"})


def test_undo_shows_its_message_even_after_review_has_moved_on(user):
    user.go_to(View.REVIEW)
    subject = user.subjects[0]
    user.press("S", "Return")
    assert subject not in user.subjects
    user.press("Ctrl+Z")
    assert (user.mail.reader.heading.subject.text(), user.status) == (
        subject,
        f"Undone: Mark 1 message as spam (“{subject}”).",
    )


def test_each_of_two_windows_undoes_the_mark_that_it_names(start, user):
    other = start()
    user.activate()
    user.press("S")
    other.activate()
    other.press("J", "H")
    user.activate()
    user.until(lambda: user.verdicts[1] == "✓ Good")
    user.settle()
    assert user.window.commands.undo.text() == "&Undo: Mark 1 message as spam"
    user.press("Ctrl+Z")
    assert column("label")[:2] == [None, "ham"]


def test_labelled_shows_the_latest_mark_first_and_sorts_by_it(user):
    subjects = user.subjects
    user.press("J", "H", "Home", "S", "End", "H")
    user.go_to(View.LABELLED)
    assert user.subjects == [subjects[-1], subjects[0], subjects[1]]
    user.window.commands.sort["marked"].trigger()
    user.settle()
    assert user.subjects == [subjects[1], subjects[0], subjects[-1]]


def test_another_windows_mark_leaves_this_ones_redo(start, user):
    other = start()
    user.activate()
    user.press("S", "Ctrl+Z")
    other.activate()
    other.press("J", "H")
    user.activate()
    user.press("Ctrl+Shift+Z")
    assert column("label")[:2] == ["spam", "ham"]


def test_a_few_opposite_labels_are_not_replaced_unasked(user):
    user.press("H", "H", "Home", "Shift+Down", "S")
    assert "opposite label" in user.question
    user.click_button("Cancel")
    assert column("label")[:2] == ["ham", "ham"]


def test_a_bulk_mark_confirms_no_slip_that_it_passes_over(taught):
    taught.press("J", "S")
    taught.go_to(View.SPAM)
    taught.press("Ctrl+A", "S", "Return")
    assert taught.session.snapshot.doubted.sum() == 1


def test_undo_adds_no_row_to_a_view_where_it_does_not_belong(taught):
    taught.press("S")
    taught.go_to(View.HAM)
    taught.press("Ctrl+Z")
    assert set(taught.verdicts) == {"Good"}
