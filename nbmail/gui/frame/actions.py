"""Every command of the window, defined once: its name, keys and place in the menus."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QLineEdit, QMainWindow, QMenu, QSizePolicy, QToolBar, QToolButton, QWidget

from nbmail.gui import theme
from nbmail.gui.frame.sidebar import FIXED
from nbmail.gui.mail.message_model import COLUMNS
from nbmail.library.labels.history import Action, describe
from nbmail.library.scheduling.scheduler import Scheduler, Work
from nbmail.wording import tr

SEPARATOR = None
SEARCH_SYNTAX = 'words, "a phrase", from:, subject:, before:2024-06, after:2023 and has:attachment.'


class Actions:
    def __init__(self, window: QMainWindow) -> None:
        self._window = window
        self.all: list[QAction] = []
        new = self._new
        self.spam = new("Mark &spam", "S")
        self.ham = new("Mark &ham", "H")
        self.unlabel = new("Remove the la&bel", "U")
        self.undo = new("&Undo", "Ctrl+Z")
        self.redo = new("&Redo", "Ctrl+Shift+Z", "Ctrl+Y")
        self.next = new("&Next row", "J")
        self.previous = new("&Previous row", "K")
        self.page_down = new("Scroll the message &down", "Space")
        self.page_up = new("Scroll the message &up", "Shift+Space")
        self.next_form = new("Plain &text, source or route", "V")
        self.attachments = new("Save an &attachment…", "A")
        self.search = new("&Search", "/", "Ctrl+F")
        self.back = new("&Back to the list", "Esc")
        self.select_all = new("Select &all", "Ctrl+A")
        self.refresh = new("&Refresh", "F5", "Ctrl+R")
        self.stop = new("Ca&ncel the running work", "Ctrl+.")
        self.learn = new("&Learn from Junk and Sent…", "Ctrl+L")
        self.add_files = new("Add &files…", "Ctrl+O")
        self.add_folder = new("Add a f&older…", "Ctrl+Shift+O")
        self.export = new("&Export…", "Ctrl+E")
        self.go = {place: new(place.value, f"Ctrl+{number}") for number, place in enumerate(FIXED, 1)}
        self.sort = {name: new(name.capitalize()) for name in COLUMNS}
        self.sort |= {"marked": new("When marked"), "": new("The view's own order")}
        self.remove_source = new("Re&move this source…")
        self.rebuild = new("Rebuild the &index")
        self.connect = new("&Connect a mail client…")
        self.settings = new("Se&ttings…", "Ctrl+,")
        self.shortcuts = new("&Keyboard shortcuts", "?", "F1")
        self.demo = new("Open the &demo")
        self.about = new("&About nbmail")
        self.quit = new("&Quit", "Ctrl+Q")
        self.settings.setMenuRole(QAction.MenuRole.PreferencesRole)
        self.spam.setToolTip("Mark as spam (S)")
        self.ham.setToolTip("Mark as ham, which is good mail (H)")
        self.undo.setIconText("Undo")

        self.search_box = QLineEdit(clearButtonEnabled=True, placeholderText="Search  ( / )")
        self.search_box.setAccessibleName("Search")
        self.search_box.setToolTip(f"Search for {SEARCH_SYNTAX}")
        self._magnifier = self.search_box.addAction(theme.icon("search"), QLineEdit.ActionPosition.LeadingPosition)
        self._add_button = QToolButton(popupMode=QToolButton.ToolButtonPopupMode.InstantPopup)
        self._add_button.setText("Add mail")
        self._build_menus()
        self._build_toolbar()

    def enable_for_page(self, can_mark: bool, shows_mail: bool) -> None:
        """Enable the actions that apply to the page in front."""
        for action in (self.spam, self.ham, self.unlabel):
            action.setEnabled(can_mark)
        for action in (self.page_down, self.page_up, self.next_form, self.attachments, self.select_all):
            action.setEnabled(shows_mail)

    def show_history(self, to_undo: Action | None, to_redo: Action | None, scheduler: Scheduler) -> None:
        """Name Undo and Redo after what they would do, and enable them if they can run."""
        self.undo.setText(tr("&Undo: {action}", action=describe(to_undo)) if to_undo else tr("&Undo"))
        self.redo.setText(tr("&Redo: {action}", action=describe(to_redo)) if to_redo else tr("&Redo"))
        # A mark on its way to the store can be undone already: the undo queues behind it.
        is_saving, is_blocked = scheduler.is_busy(Work.QUICK_CHANGE), scheduler.is_busy(Work.BULK_CHANGE)
        for action, step in ((self.undo, to_undo), (self.redo, to_redo)):
            action.setEnabled(bool(step or is_saving) and not is_blocked)

    def colour_icons(self) -> None:
        colours = theme.colours()
        for target, name, colour in (
            (self.spam, "spam", colours.spam),
            (self.ham, "ham", colours.ham),
            (self.undo, "undo", colours.text),
            (self.export, "export", colours.text),
            (self._magnifier, "search", colours.faint),
        ):
            target.setIcon(theme.icon(name, colour))
        self._add_button.setIcon(theme.icon("add"))

    def _new(self, title: str, *keys: str) -> QAction:
        action = QAction(title, self._window, iconVisibleInMenu=False)
        action.setShortcuts([QKeySequence(key) for key in keys])
        self._window.addAction(action)
        self.all.append(action)
        return action

    def _build_menus(self) -> None:
        sorting = _filled(QMenu("&Sort by", self._window), *self.sort.values())
        menus = {
            "&File": (
                *(
                    self.add_files,
                    self.add_folder,
                    self.remove_source,
                    SEPARATOR,
                    self.refresh,
                    self.stop,
                    self.rebuild,
                ),
                *(SEPARATOR, self.export, SEPARATOR, self.connect, self.settings, SEPARATOR, self.quit),
            ),
            "&Edit": (self.undo, self.redo, SEPARATOR, self.select_all, self.search),
            "&View": (*self.go.values(), SEPARATOR, sorting.menuAction(), self.next_form),
            "&Message": (
                *(self.spam, self.ham, self.unlabel, self.learn, SEPARATOR, self.next, self.previous),
                *(self.page_down, self.page_up, SEPARATOR, self.attachments),
            ),
            "&Help": (self.shortcuts, self.demo, self.about),
        }
        for title, actions in menus.items():
            _filled(self._window.menuBar().addMenu(title), *actions)

    def _build_toolbar(self) -> None:
        bar = QToolBar("Toolbar", self._window, movable=False, iconSize=QSize(18, 18))
        bar.setContextMenuPolicy(Qt.ContextMenuPolicy.PreventContextMenu)
        bar.toggleViewAction().setVisible(False)
        bar.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self._add_button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self._add_button.setMenu(_filled(QMenu(self._add_button), self.add_files, self.add_folder))
        gap = QWidget()
        gap.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        self.search_box.setMaximumWidth(340)
        bar.addWidget(self._add_button)
        bar.addSeparator()
        bar.addActions([self.spam, self.ham, self.undo])
        bar.addWidget(gap)
        bar.addWidget(self.search_box)
        bar.addSeparator()
        bar.addAction(self.export)
        self._window.addToolBar(bar)


def _filled(menu: QMenu, *actions: QAction | None) -> QMenu:
    for action in actions:
        if action is SEPARATOR:
            menu.addSeparator()
        else:
            menu.addAction(action)
    return menu
