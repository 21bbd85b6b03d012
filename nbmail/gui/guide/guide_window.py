"""The guide's window: its contents, a search and the page."""

from PySide6.QtCore import QSignalBlocker, QSize, Qt, QUrl
from PySide6.QtGui import QDesktopServices, QKeySequence, QShortcut, QTextCursor
from PySide6.QtWidgets import QDialog, QLineEdit, QTreeWidget, QTreeWidgetItem

from nbmail.gui.guide.page_view import GuideView
from nbmail.gui.guide.pages import guide_pages, is_outside
from nbmail.gui.widgets import button, column, label, named, row, show_or_hide
from nbmail.wording import ENGLISH, language, tr

_USUAL_SIZE = QSize(980, 720)
_CONTENTS_WIDTH = 250
_TOPIC = Qt.ItemDataRole.UserRole


class GuideWindow(QDialog):
    """Shows the guide beside the main window, and stays usable while that has a dialog open."""

    def __init__(self) -> None:
        super().__init__(None, Qt.WindowType.Window)
        self.setWindowTitle(tr("nbmail user guide"))
        self.setAttribute(Qt.WidgetAttribute.WA_QuitOnClose, False)
        self._visited: list[tuple[str, int]] = []
        """Each page that a link has led away from, with the position that was at its top."""
        self.search_box = named(QLineEdit(clearButtonEnabled=True), tr("Search the guide"))
        self.search_box.setPlaceholderText(tr("Search the guide  ( / )"))
        self.search_box.setFixedWidth(_CONTENTS_WIDTH)
        self.contents = named(QTreeWidget(), tr("Contents"))
        self.contents.setHeaderHidden(True)
        self.contents.setFixedWidth(_CONTENTS_WIDTH)
        self.view, self.back_button = GuideView(), button(tr("Back"), self._go_back)
        self.back_button.setEnabled(False)
        self.remark = label(faint=True)
        self.remark.hide()
        english_only = label(tr("This guide is in English only.") if language() != ENGLISH else "", faint=True)
        top = row(self.search_box, self.back_button, english_only, grow=english_only)
        self.setLayout(column(top, self.remark, row(self.contents, self.view), margins=(10, 10)))
        self.resize(_USUAL_SIZE.boundedTo(self.screen().availableSize() * 0.88))
        self._list_contents()
        self.search_box.textChanged.connect(self._search)
        self.search_box.returnPressed.connect(self._find_next)
        self.contents.currentItemChanged.connect(self._choose)
        self.contents.itemClicked.connect(self._choose)
        self.contents.itemActivated.connect(lambda: self.view.setFocus())
        self.view.anchorClicked.connect(self._follow)
        for keys, handler in (
            (["/", "Ctrl+F"], self._focus_search),
            (["F3"], self._find_next),
            (["Alt+Left"], self._go_back),
            (["Ctrl+W"], self.close),
        ):
            shortcut = QShortcut(self)
            shortcut.setKeys([QKeySequence(key) for key in keys])
            shortcut.activated.connect(handler)

    def open_at(self, topic: str) -> None:
        """Come to the front, at this topic."""
        self.search_box.clear()
        self.setWindowState(self.windowState() & ~Qt.WindowState.WindowMinimized)
        self.show()
        self.raise_()
        self.activateWindow()
        self.view.setFocus()
        self._go_to(topic)

    @property
    def _searched(self) -> str:
        return " ".join(self.search_box.text().split())

    def _go_to(self, topic: str) -> None:
        if self.view.page:
            self._visited.append((self.view.page, self.view.top))
            self.back_button.setEnabled(True)
        self._show(topic)

    def _go_back(self) -> None:
        if self._visited:
            page, top = self._visited.pop()
            self._show(page)
            self.view.scroll_to(top)
            self.view.setFocus()
            self.back_button.setEnabled(bool(self._visited))

    def _show(self, topic: str) -> None:
        self.view.show_topic(topic)
        self._point_at(topic)

    def _follow(self, link: QUrl) -> None:
        if is_outside(link.toString()):
            QDesktopServices.openUrl(link)
        else:
            self._go_to(link.toString())

    def _choose(self, item: QTreeWidgetItem | None) -> None:
        if item:
            self.view.show_topic(item.data(0, _TOPIC))
            self._select_next_match()

    def _list_contents(self) -> None:
        """List the pages with their headings. During a search, only those are listed that hold its text."""
        searched = self._searched.lower()
        self._items: dict[str, QTreeWidgetItem] = {}
        """By topic. A page's own item is there under its file name too."""
        with QSignalBlocker(self.contents):
            self.contents.clear()
        for name, page in guide_pages().items():
            if found := [section for section in page.sections if searched in section.text.lower()]:
                for section in dict.fromkeys([page.sections[0], *found]):
                    item = self._items[section.topic] = QTreeWidgetItem([section.title])
                    item.setData(0, _TOPIC, section.topic)
                    if name in self._items:
                        self._items[name].addChild(item)
                    else:
                        self._items[name] = item
                        self.contents.addTopLevelItem(item)
                self._items[name].setExpanded(bool(searched))

    def _point_at(self, topic: str) -> None:
        if item := self._items.get(topic):
            with QSignalBlocker(self.contents):
                self.contents.setCurrentItem(item)
            item.setExpanded(True)

    def _focus_search(self) -> None:
        self.search_box.setFocus(Qt.FocusReason.ShortcutFocusReason)

    def _search(self) -> None:
        self._list_contents()
        self._point_at(self.view.page)
        self.view.tint(self._searched)
        show_or_hide(self.remark, "" if self._items else tr("The guide does not hold this text."))

    def _find_next(self) -> None:
        """Select the next place that holds the searched text, on this page or on the next that has one."""
        if self._searched and self._items and not self._select_next_match():
            names = list(guide_pages())
            after = names.index(self.view.page) + 1
            self._go_to(next(name for name in names[after:] + names[:after] if name in self._items))
            self.view.moveCursor(QTextCursor.MoveOperation.Start)
            self._select_next_match()

    def _select_next_match(self) -> bool:
        return bool(self._searched) and self.view.find(self._searched)
