import ast
import re

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QApplication, QLabel

from nbmail.gui import theme
from nbmail.gui.dialogs import help as help_menu
from nbmail.gui.guide.guide_window import GuideWindow
from nbmail.gui.guide.pages import folder, guide_pages, is_outside
from nbmail.gui.parts import another_process
from nbmail.wording import use_language
from tests.support import write
from tests.test_conventions import NODES

TOPICS = {*guide_pages(), *(section.topic for page in guide_pages().values() for section in page.sections)}


def heading_at_top(guide):
    return guide.view.document().findBlock(guide.view.top).text()


@pytest.fixture
def guide(qtbot):
    qtbot.addWidget(guide := GuideWindow())
    guide.open_at("user-guide.md#search")
    qtbot.waitUntil(guide.isActiveWindow)
    return guide


def test_each_topic_that_the_window_names_exists():
    texts = [str(node.value) for _, node in NODES if isinstance(node, ast.Constant)]
    named = {text for text in texts if re.fullmatch(r"[a-z-]+\.md(#\S*)?", text)} - {"architecture.md"}
    assert len(named) > 10
    assert named - TOPICS == set()


def test_each_link_and_picture_in_the_guide_exists():
    for name, page in guide_pages().items():
        assert [link for link in page.links if link not in TOPICS and not is_outside(link)] == [], name
        assert [picture for picture in page.pictures if not (folder() / picture).is_file()] == [], name


def test_f1_opens_the_guide_at_the_view_or_the_dialog_and_it_closes_with_the_window(user):
    def after_f1():
        user.press("F1")
        (guide,) = (one for one in QApplication.topLevelWidgets() if isinstance(one, GuideWindow) and one.isVisible())
        user.until(guide.isActiveWindow)  # a dialog does not block it
        return guide

    user.window.commands.search_box.setFocus()
    assert heading_at_top(after_f1()) == "Search"
    user.activate()
    user.press("Esc", "C")
    assert heading_at_top(after_f1()) == "Categories"
    user.activate()
    user.dialogs[-1].reject()
    user.press("Ctrl+E")
    assert heading_at_top(guide := after_f1()) == "Export"
    user.close()
    assert not guide.isVisible()


def test_a_link_is_followed_by_the_keyboard_and_back(guide, qtbot):
    qtbot.keyClick(guide.view, Qt.Key.Key_Tab)
    left_at = guide.view.top
    assert left_at >= guide.view.toPlainText().index("\nSearch\n")
    qtbot.keyClick(guide.view, Qt.Key.Key_Return)
    assert guide.view.top != left_at
    qtbot.keyClick(guide.view, Qt.Key.Key_Left, Qt.KeyboardModifier.AltModifier)
    assert (guide.view.page, guide.view.top) == ("user-guide.md", left_at)
    qtbot.keyClick(guide.view, Qt.Key.Key_Backtab)
    assert guide.contents.hasFocus()


def test_an_outside_link_goes_to_the_browser(guide, monkeypatch):
    opened = []
    monkeypatch.setattr(QDesktopServices, "openUrl", lambda url: opened.append(url.toString()))
    guide.view.anchorClicked.emit("https://example.org/")
    assert (opened, guide.view.page) == (["https://example.org/"], "user-guide.md")


def test_a_search_leads_through_the_pages(guide, qtbot):
    qtbot.keyClick(guide.view, Qt.Key.Key_Slash)
    qtbot.keyClicks(QApplication.focusWidget(), "entra admin")
    qtbot.keyClick(guide.search_box, Qt.Key.Key_Return)
    assert (guide.view.page, guide.view.textCursor().selectedText()) == ("accounts.md", "Entra admin")
    assert guide.contents.topLevelItemCount() == 1
    qtbot.keyClicks(guide.search_box, "zz\r")
    assert guide.remark.isVisible()


def test_it_follows_the_theme_and_keeps_its_place(guide):
    for choice in ("dark", "light"):
        theme.apply_theme(choice)
        assert theme.colours().accent in guide.view.toHtml()
        assert heading_at_top(guide) == "Search"


def test_under_another_language_it_says_that_it_is_in_english(qtbot):
    def has_remark():
        qtbot.addWidget(guide := GuideWindow())
        return any(label.text() for label in guide.findChildren(QLabel))

    assert not has_remark()
    use_language("zh_CN")
    assert has_remark()


def test_a_demo_that_does_not_start_is_reported(qtbot, tmp_path, monkeypatch):
    failures = []
    monkeypatch.setattr(another_process, "program", lambda name: write(tmp_path / name, b""))
    help_menu.start_demo(failures.append)
    assert ["does not start" in str(failure) for failure in failures] == [True]
