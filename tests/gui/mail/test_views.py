import gc
import threading
import weakref

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QAbstractButton, QAbstractScrollArea, QComboBox, QDoubleSpinBox, QHeaderView, QLineEdit

from nbmail.gui import theme
from nbmail.gui.mail.message_model import COLUMNS, SENDER, SIZE, SUBJECT
from nbmail.gui.titles import Page
from nbmail.library.browse import searching
from nbmail.library.browse.views import Query, View
from tests.support import column, many, message, teach, write_mbox


def click_header(user, table, section):
    header = table.horizontalHeader()
    user.click_in(header, QPoint(header.sectionViewportPosition(section) + 20, 5))


def test_the_item_models_keep_qts_rules(taught, qtmodeltester):
    taught.go_to(Page.SENDERS)
    for model in (taught.mail.messages, taught.window.senders.model):
        qtmodeltester.check(model)
        assert model.rowCount() == 60


def test_counts_are_live_but_rows_stay_until_asked(taught):
    taught.go_to(View.SPAM)
    assert taught.verdicts == ["Spam"] * 30
    taught.press("H")
    assert (taught.verdicts[0], len(taught.verdicts)) == ("✓ Good", 30)
    assert taught.count_of(View.SPAM) == str(len(column("id", "--verdict", "spam"))) != "30"
    taught.click_button("Update the list")
    assert taught.subjects == column("subject", "--verdict", "spam")
    taught.press("Ctrl+5")
    assert taught.verdicts == ["✓ Good"]


def test_a_list_by_score_offers_a_new_order_and_keeps_no_old_model(taught):
    taught.mail.order.sort_by("score", descending=True)
    taught.settle()
    assert not taught.mail.refresh_button.isVisible()
    old_scorer = weakref.ref(taught.session.snapshot.trained.scorer)
    taught.press("H")
    assert taught.mail.refresh_button.text().startswith("Update the list")
    gc.collect()
    assert old_scorer() is None


def test_rows_that_a_taller_list_uncovers_are_scored_first(taught, monkeypatch):
    asked, few = [], len(taught.mail.list.visible_numbers())
    monkeypatch.setattr(taught.session.scheduler, "score_first", asked.append)
    taught.window.resize(1280, 1000)
    taught.until(lambda: asked and len(asked[-1]) > few)


def test_the_old_rows_are_not_called_matches_while_a_search_waits(user, monkeypatch):
    is_indexed = threading.Event()

    def index_words(_library, task):
        task.report("Preparing the search")
        is_indexed.wait(120)

    monkeypatch.setattr(searching, "index_words", index_words)
    user.mail.show_query(Query(text="nowhere"))
    captions = [user.mail.caption.text()]
    user.until(lambda: user.mail.caption.text() != captions[0])
    captions.append(user.mail.caption.text())
    is_indexed.set()
    user.settle()
    assert captions == ["Searching…", "Searching once the words are indexed…"]
    assert (user.mail.caption.text(), user.mail.list.empty_text) == ("0 matches", "No message matches.")


def test_review_comes_in_batches(user):
    user.click_button("Review")
    first = user.subjects
    assert len(first) == 10
    senders = user.column(SENDER)
    assert {sender[0] for sender in senders} == {"s", "h"}
    user.press("J", *(sender[0].upper() for sender in senders[1:]), "Return")
    assert len(set(user.subjects) - set(first)) == 10


@pytest.mark.parametrize("name", COLUMNS[:SIZE])
def test_a_click_on_a_header_sorts(start, tmp_path, name):
    mail = {
        letter: many(label, 1, sender=f"{letter}@example.org", date=f"{day} Mar 2024")[0].replace(
            b"Subject: ", b"Subject: %d " % day
        )
        for letter, label, day in (("b", "spam", 9), ("A", "ham", 1))
    }
    teach(tmp_path)
    user = start(write_mbox(tmp_path / "box", mail.values()))
    for expected in ("19", "91"):
        click_header(user, user.mail.list, COLUMNS.index(name))
        assert "".join(subject[0] for subject in user.subjects) == expected


def test_search_as_you_type_takes_letters_for_text(start, tmp_path):
    user = start(write_mbox(tmp_path / "box", [message("shush"), message("other", "请把发票寄来\n")]))
    user.press("/")
    user.type("shu")
    assert (user.subjects, set(column("label"))) == (["shush"], {None})
    user.window.commands.search_box.setText("发票")
    user.settle()
    assert user.subjects == ["other"]
    user.press("Esc")
    assert (len(user.subjects), user.mail.list.hasFocus()) == (2, True)


def test_one_action_marks_a_senders_mail(start, tmp_path):
    user = start(write_mbox(tmp_path / "box", many("ham", 2) + many("spam", 5, sender="shop@example.org")))
    user.press("Ctrl+8", "S")
    assert user.question.startswith("Mark 5 messages as spam?")
    user.click_button("Mark")
    assert column("label") == [None] * 2 + ["spam"] * 5
    assert [user.window.senders.model.index(0, at).data() for at in (0, 1, 5)] == ["shop@example.org", "5", ">99%"]
    user.press("Return")
    assert user.verdicts == ["✓ Spam"] * 5
    user.press("Esc")
    click_header(user, user.window.senders.table, 5)
    assert user.window.senders.model.index(0, 0).data() != "shop@example.org"


def test_theme_sort_and_layout_persist(start, user):
    click_header(user, user.mail.list, SUBJECT)
    user.mail.list.horizontalHeader().resizeSection(SENDER, 123)
    user.press("Ctrl+,")
    (settings,) = user.dialogs
    user.qtbot.keyClick(settings.theme, Qt.Key.Key_End)
    assert theme.colours() is theme.DARK
    subjects = user.subjects
    user.close()
    theme.apply_theme("light")
    again = start()
    assert (again.subjects, again.mail.list.columnWidth(SENDER)) == (subjects, 123)
    assert subjects == sorted(subjects)
    assert theme.colours() is theme.DARK


def test_the_shortcut_sheet_lists_the_keys(user):
    user.press("?")
    assert {("S", "Mark spam"), ("/", "Search"), ("J", "Next row")} <= set(user.dialogs[0].entries)


def test_connecting_a_client(user, home):
    user.window.commands.connect.trigger()
    (dialog,) = user.dialogs
    user.click_button("Connect")
    assert str(home / "nbmail.xpi") in dialog.text.toPlainText()
    user.click_button("Disconnect")
    assert not (home / "nbmail.xpi").exists()
    dialog.client.setCurrentText("Claws Mail")
    assert "nbmail-filter" in dialog.text.toPlainText()


def test_controls_have_accessible_names(user):
    for action in (user.window.commands.export, user.window.commands.settings, user.window.commands.connect):
        action.trigger()
    kinds = (QAbstractButton, QAbstractScrollArea, QComboBox, QDoubleSpinBox, QLineEdit)
    controls = [
        control
        for kind in kinds
        for control in user.window.findChildren(kind)
        if control.isVisible()
        and control.focusPolicy() != Qt.FocusPolicy.NoFocus
        and not isinstance(control, QHeaderView)
    ]
    assert len(controls) > 25
    assert [
        one for one in controls if not (one.accessibleName() or (isinstance(one, QAbstractButton) and one.text()))
    ] == []


def test_refreshing_a_sorted_list_keeps_the_place_and_the_selection(user):
    click_header(user, user.mail.list, SUBJECT)
    user.press("J", "J", "J", "F5", "F5")
    assert user.mail.list.position == 3
    user.press("Home", "Ctrl+A", "Ctrl+E")
    assert len(user.mail.selected_numbers()) == 60
