import ast
import gc
import itertools
import re
import signal
import sys
from pathlib import Path

import pytest
from PySide6.QtCore import QLocale, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QApplication,
    QComboBox,
    QLabel,
    QLineEdit,
    QMenu,
    QTableView,
    QTreeView,
    QWidget,
)

from nbmail import wording
from nbmail.gui import app
from nbmail.gui.frame.window import Window
from nbmail.gui.language import local_day, local_time
from nbmail.gui.mail.message_model import DATE
from tests.gui.tour import tour
from tests.gui.user import User
from tests.support import nbmail

NAMES = {"nbmail", "STARTTLS", "English", "Thunderbird"}
"""Texts that no language changes."""


def texts_in(top):
    """What the widgets say, on screen and to a screen reader, but not the rows of mail."""
    for widget in (top, *top.findChildren(QWidget)):
        yield from (widget.windowTitle(), widget.accessibleName())
        if isinstance(widget, QLabel | QAbstractButton) and widget.isVisible():
            yield widget.text()
        if isinstance(widget, QLineEdit):
            yield widget.placeholderText()
        if isinstance(widget, QComboBox) and not widget.isEditable():
            yield widget.currentText()
        if isinstance(widget, QAbstractItemView) and hasattr(
            widget, "header" if isinstance(widget, QTreeView) else "columnAt"
        ):
            header = widget.header() if isinstance(widget, QTreeView) else widget.horizontalHeader()
            yield from (str(widget.model().headerData(at, header.orientation())) for at in range(header.count()))
    yield from (action.text() for action in top.findChildren(QAction))


def test_no_page_or_dialog_keeps_any_english(start, categorized_box):
    nbmail("settings", "--language", "zh_CN")
    user = start(categorized_box)
    reader, model = user.mail.reader, user.window.model_page
    of_mail = reader.heading.subject, model.spam_words, model.ham_words, model.categories.each
    for place, top in tour(user):
        texts = set(texts_in(top)) - {label.text() for label in of_mail} - NAMES
        english = {text for text in texts if re.search("[a-z]{3}", text) and not re.search("[\u4e00-\u9fff]", text)}
        assert {
            text for text in english if not re.match(r"nbmail \d|Ctrl|Shift|Enter|\S+example\.org", text)
        } == set(), place


def fine_print_in(top):
    """The tooltips, the descriptions, and the items of lists and combo boxes."""
    roles = Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.ToolTipRole, Qt.ItemDataRole.AccessibleDescriptionRole
    yield from (action.toolTip() for action in top.findChildren(QAction))
    for widget in top.findChildren(QWidget):
        yield from (widget.toolTip(), widget.accessibleDescription())
        if isinstance(widget, QComboBox):
            yield from map(widget.itemText, range(widget.count()))
        if isinstance(widget, QTableView | QTreeView) and widget.isVisible():
            model = widget.model()
            for row, column in itertools.product(range(min(model.rowCount(), 20)), range(model.columnCount())):
                yield from (str(model.index(row, column).data(role)) for role in roles)


def test_the_window_never_says_ham(start, categorized_box):
    user = start(categorized_box)
    user.press("H")
    for place, top in tour(user):
        texts = {*texts_in(top), *fine_print_in(top)}
        assert {text for text in texts if re.search(r"(?i)\bham\b", text.replace("&", ""))} == set(), place


def test_no_sentence_of_the_window_has_the_word_ham():
    """This finds what the tour cannot: painted text, and what shows only after some change."""
    for path in Path(app.__file__).parent.rglob("*.py"):
        for call in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(call, ast.Call) and getattr(call.func, "id", "") in ("tr", "tr_count"):
                text = re.sub(r"\{.*?\}|&", "", ast.unparse(call.args[0]))
                assert not re.search(r"(?i)\bham\b", text), path


def test_the_shortcut_sheet_leaves_out_the_marks_of_the_menus(start, box):
    nbmail("settings", "--language", "zh_CN")
    commands = start(box).window.commands
    assert commands.sheet_titles[commands.export] == "导出"
    assert not re.search("[&(…]", "".join(commands.sheet_titles.values()))


def test_qts_own_menus_are_in_the_language(start, box):
    nbmail("settings", "--language", "zh_CN")
    menu = start(box).window.commands.search_box.createStandardContextMenu()
    assert any("粘贴" in action.text() for action in menu.actions())
    menu.deleteLater()


@pytest.mark.parametrize("language", ["en", "zh_CN"])
def test_no_two_entries_of_a_menu_share_a_key(start, box, language):
    nbmail("settings", "--language", language)
    window = start(box).window
    for menu in (window.menuBar(), *window.findChildren(QMenu)):
        keys = [key.lower() for action in menu.actions() for key in re.findall(r"&(\w)", action.text())]
        assert sorted(keys) == sorted(set(keys)), [action.text() for action in menu.actions()]


def test_choosing_a_language_makes_the_window_again_in_it(qtbot, box, monkeypatch):
    seen = []

    def use_the_window():
        (window,) = (one for one in QApplication.topLevelWidgets() if isinstance(one, Window) and one.isVisible())
        user = User(window, qtbot)
        user.activate()
        user.settle()
        if wording.language() == "en":
            user.press("S", "Ctrl+5", "Ctrl+,", "Down", "Down")
            assert user.dialogs[-1].language.currentText() == "简体中文"
            user.dialogs[-1].accept()
            user.until(lambda: not window.isVisible())
        else:
            seen.extend([user.mail.title.text(), user.verdicts, user.column(DATE)[0][:7]])
            user.leave()

    monkeypatch.setattr(QApplication, "exec", use_the_window)
    monkeypatch.setattr(sys, "excepthook", sys.excepthook)
    monkeypatch.setattr(sys, "setswitchinterval", lambda _: None)
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    app.run([box], demo=False, model=None)
    gc.unfreeze()
    assert seen == ["已标记", ["✓ 垃圾邮件"], "2024/3/"]


@pytest.mark.parametrize(
    ("name", "day"), [("en_US", "7/14/2002"), ("en_GB", "14/07/2002"), ("de_DE", "14.07.2002"), ("C", "2002-07-14")]
)
def test_a_date_follows_the_locale_with_its_whole_year(qtbot, name, day):
    QLocale.setDefault(QLocale(name))
    noon = 1026648000
    assert local_day(noon) == day
    assert local_time(noon).startswith(f"{day} ")
    assert "1950" in local_day(-615000000)
