"""The window works without a mouse, without sight of it, without colour, and on a small screen."""

import itertools

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QAccessible
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QHeaderView,
    QLineEdit,
    QMenu,
    QPlainTextEdit,
    QProgressBar,
    QTextEdit,
    QToolBar,
    QWidget,
)

from nbmail.gui.mail.message_model import SUBJECT
from nbmail.gui.titles import InCategory, Page
from nbmail.library.browse.views import View
from tests.gui.tour import tour
from tests.support import nbmail

CONTROLS = (QAbstractButton, QAbstractItemView, QAbstractSpinBox, QComboBox, QLineEdit, QPlainTextEdit, QTextEdit)
SMALL_WINDOW = 1016, 530
"""What a screen of 1024x600 leaves, beside a title bar and a task bar."""


def controls(top, kinds=CONTROLS):
    """Those that show, without the parts of another control."""
    found = [one for one in top.findChildren(QWidget) if isinstance(one, kinds) and one.isVisible()]
    return [one for one in found if not isinstance(one.parent(), CONTROLS) and not isinstance(one, QHeaderView)]


def accessible_name(widget):
    if isinstance(widget, QComboBox):  # on Linux, Qt would give its current text
        return widget.accessibleName()
    return QAccessible.queryAccessibleInterface(widget).text(QAccessible.Text.Name)


def reached_by_tab(user):
    reached = []
    for _ in range(60):
        user.qtbot.keyClick(QApplication.focusWidget(), Qt.Key.Key_Tab)
        reached.append(QApplication.focusWidget())
    return reached


def has_another_way(widget, place):
    """The toolbar repeats the menus, arrows move among exclusive buttons, and the picker's arrows move in its list."""
    is_in_picker = place == "pick_category" and isinstance(widget, QAbstractItemView)
    is_one_of_several = isinstance(widget, QAbstractButton) and (widget.autoExclusive() or widget.group())
    return isinstance(widget.parent(), QToolBar) or is_one_of_several or is_in_picker


def check_controls(user, place, top):
    assert controls(top), place
    assert [one for one in controls(top, (*CONTROLS, QProgressBar)) if not accessible_name(one)] == [], place
    needed = [one for one in controls(top) if one.isEnabled() and not has_another_way(one, place)]
    start, reached = QApplication.focusWidget(), reached_by_tab(user)
    assert [accessible_name(one) for one in needed if one not in reached] == [], place
    start.setFocus()


def test_every_control_has_a_name_and_is_reached_by_tab(start, categorized_box):
    newcomer = start()
    check_controls(newcomer, "welcome", newcomer.window)
    newcomer.close()
    user = start(categorized_box)
    for place, top in tour(user):
        check_controls(user, place, top)


def test_every_command_has_a_key_or_is_in_a_menu(user):
    in_menus = {action for menu in user.window.findChildren(QMenu) for action in menu.actions()}
    assert [one.text() for one in user.window.commands.all if one not in in_menus and not one.shortcuts()] == []


@pytest.mark.parametrize("key", ["Space", "Return"])
def test_a_focused_button_is_pressed_by_its_keys(taught, key):
    taught.window.triage.progress.dismiss_button.setFocus()
    taught.press(key)
    assert taught.hint == ""


def test_enter_on_cancel_does_not_export(taught, home):
    taught.press("Ctrl+E")
    next(one for one in controls(taught.dialogs[-1], QAbstractButton) if one.text() == "Cancel").setFocus()
    taught.press("Return")
    assert (taught.dialogs, list(home.parent.glob("*.mbox"))) == ([], [])


def test_the_focus_shows_on_each_pane(taught):
    pictures = []
    taught.press("W")
    for pane in (taught.mail.list, taught.mail.reader.view, taught.mail.why):
        pane.setFocus()
        pictures.append(taught.window.grab().toImage())
    assert all(one != other for one, other in itertools.combinations(pictures, 2))


@pytest.mark.parametrize("size", [(1280, 720), SMALL_WINDOW])
def test_each_divider_is_moved_by_keys(taught, size):
    taught.window.resize(*size)
    taught.press("W")
    reached = set()
    for _ in range(3):
        picture = taught.window.centralWidget().grab().toImage()
        taught.press("F8")
        assert taught.window.centralWidget().grab().toImage() != picture
        divider = QApplication.focusWidget()
        before = divider.splitter().sizes()[0]
        taught.press("Left", "Up", "Right")
        assert (divider.splitter().sizes()[0], accessible_name(divider)[:7]) == (before - 20, "Divider")
        reached.add(divider)
    taught.press("Return")
    assert (len(reached), taught.mail.list.hasFocus()) == (3, True)


def test_a_saved_low_layout_opens_without_mail(start, box):
    user = start(box)
    user.window.resize(*SMALL_WINDOW)
    user.settle()
    user.close()
    nbmail("remove", box)
    again = start()
    again.press("Ctrl+6")
    assert again.problem == ""


def test_the_senders_are_sorted_from_the_menu(taught):
    taught.go_to(Page.SENDERS)
    by_name, page = taught.window.commands.sort_senders[0], taught.window.senders
    for is_reversed in (False, True):
        by_name.trigger()
        taught.settle()
        names = [sender.origin.name for sender in page.model.senders]
        assert names == sorted(names, reverse=is_reversed)


def test_the_arrow_keys_reach_every_category(start, box):
    for number in range(15):
        nbmail("categories", "add", f"Category {number}")
    user, seen = start(box), set()
    user.go_to(View.TO_SORT)
    user.window.sidebar.setFocus()
    for _ in range(15):
        user.press("Down")
        seen.add(user.window.sidebar.destination)
    assert sum(isinstance(destination, InCategory) for destination in seen) == 15


def test_verdicts_and_labels_are_told_in_words(taught):
    taught.press("H")
    assert set(taught.verdicts) - {"Unsure"} == {"Spam", "Good", "✓ Good"}


def test_review_fits_a_small_screen(start, categorized_box):
    user = start(categorized_box)
    user.window.resize(*SMALL_WINDOW)
    user.go_to(View.REVIEW)
    user.press("W")
    assert user.hint
    rows, text = user.mail.list, user.mail.reader.view
    assert user.window.size().toTuple() == SMALL_WINDOW
    assert rows.messages.rowCount() == 10
    assert rows.viewport().rect().contains(rows.visualRect(rows.messages.index(9, SUBJECT)))
    assert rows.verticalScrollBar().maximum() == 0
    assert text.viewport().height() >= 10 * text.fontMetrics().lineSpacing()
    assert text.viewport().width() >= 45 * text.fontMetrics().averageCharWidth()


@pytest.mark.parametrize("language", ["en", "zh_CN"])
def test_every_page_and_dialog_fits_a_small_screen(start, categorized_box, language):
    nbmail("settings", "--language", language)
    user = start(categorized_box)
    user.window.resize(*SMALL_WINDOW)
    sizes = {}
    for place, top in tour(user):
        sizes[place] = top.size().toTuple()
        assert [
            one.text() for one in controls(top, QAbstractButton) if one.width() < one.minimumSizeHint().width()
        ] == []
    assert {place: size for place, size in sizes.items() if size[0] > 1016 or size[1] > 530} == {}
