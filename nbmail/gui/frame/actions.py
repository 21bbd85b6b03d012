"""Every command of the window, defined once: its name, keys and place in the menus."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction, QIcon, QKeySequence
from PySide6.QtWidgets import QLineEdit, QMainWindow, QMenu, QSizePolicy, QToolBar, QToolButton, QWidget

from nbmail.gui import theme
from nbmail.gui.frame.sidebar import FIXED, RARE
from nbmail.gui.mail.message_model import COLUMN_TITLES
from nbmail.gui.pages.senders import column_titles
from nbmail.gui.titles import TITLES, Page, search_help
from nbmail.gui.widgets import as_tooltip, named
from nbmail.library.browse.views import View
from nbmail.library.changes.categories import KEYED
from nbmail.library.changes.history import Action, describe
from nbmail.library.scheduling.scheduler import Scheduler, Work
from nbmail.patterns import regex
from nbmail.wording import tr

_MENU_MARKS = regex(r"\(&.\)|[&…]")
"""What only a menu shows of a title: the mark of its key, which Chinese writes as "(&S)", and the ellipsis."""
_VIEW_KEYS: dict[View | Page, str] = {
    View.ALL: "Ctrl+1",
    View.NEW: "N",
    View.FILED: "F",
    View.UNSURE: "Ctrl+2",
    View.SPAM: "Ctrl+3",
    View.HAM: "Ctrl+4",
    View.LABELLED: "Ctrl+5",
    View.REVIEW: "Ctrl+6",
    Page.SPACE: "Ctrl+7",
    Page.SENDERS: "Ctrl+8",
    Page.MODEL: "Ctrl+9",
    View.TO_SORT: "Ctrl+0",
    Page.RULES: "Shift+R",
}


class Actions:
    """Holds the window's actions, and builds the menus and the toolbar from them. The window connects them."""

    def __init__(self, window: QMainWindow) -> None:
        self._window = window
        self.all: list[QAction] = []
        self.sheet_titles: dict[QAction, str] = {}
        """What the shortcut sheet calls each action that has keys."""
        new = self._new
        self.spam = new(tr("Mark &spam"), "S")
        self.ham = new(tr("Mark &good"), "H")
        self.unlabel = new(tr("Remove the la&bel"), "U")
        self.undo = new(tr("&Undo"), "Ctrl+Z")
        self.redo = new(tr("&Redo"), "Ctrl+Shift+Z", "Ctrl+Y")
        self.next = new(tr("&Next row"), "J")
        self.previous = new(tr("&Previous row"), "K")
        self.page_down = new(tr("Scroll the message &down"), "Space")
        self.page_up = new(tr("Scroll the message &up"), "Shift+Space")
        self.next_form = new(tr("Plain &text, source or route"), "V")
        self.attachments = new(tr("Save an &attachment…"), "A")
        self.hidden_text = new(tr("Show or hide h&idden text"), "I")
        self.same_sender = new(tr("&More from this sender"), "M")
        self.conversation = new(tr("&This conversation"), "T")
        self.pick_category = new(tr("Put in a &category…"), "C")
        self.no_category = new(tr("&Take out of its category"), "0")
        self.category_keys = [new(tr("Put in category {number}", number=number)) for number in range(1, KEYED + 1)]
        for number, action in enumerate(self.category_keys, 1):
            action.setShortcut(QKeySequence(str(number)))
        self.rule = new(tr("Make a &rule…"), "R")
        self.unsubscribe = new(tr("&Unsubscribe…"))
        self.edit_categories = new(tr("&Edit the categories…"), "Shift+C")
        self.learn_folders = new(tr("&Learn from my folders…"))
        self.for_a_sender = [self.spam, self.ham, self.unlabel, self.pick_category, self.rule, self.unsubscribe]
        self.for_a_row = [*self.for_a_sender, self.no_category, self.same_sender, self.conversation]
        """The menu of a row in the list."""
        self.search = new(tr("&Search"), "/", "Ctrl+F")
        self.save_search = new(tr("Sa&ve this search…"), "Ctrl+S")
        self.remove_search = new(tr("Re&move this saved search"))
        self.back = new(tr("&Back to the list"), "Esc")
        self.move_divider = new(tr("Mo&ve a divider"), "F8")
        self.select_all = new(tr("Select &all"), "Ctrl+A")
        self.refresh = new(tr("&Refresh"), "F5", "Ctrl+R")
        self.stop = new(tr("Ca&ncel the running work"), "Ctrl+.")
        self.learn = new(tr("&Learn from Junk and Sent…"), "Ctrl+L")
        self.add_files = new(tr("Add &files…"), "Ctrl+O")
        self.add_folder = new(tr("Add a f&older…"), "Ctrl+Shift+O")
        self.add_account = new(tr("Add an &account…"))
        self.edit_account = new(tr("Account &settings…"))
        self.filing_log = new(tr("&What was filed…"))
        self.file_older = new(tr("File &older mail…"))
        self.for_accounts = [self.edit_account, self.filing_log, self.file_older]
        self.export = new(tr("&Export…"), "Ctrl+E")
        self.print = new(tr("&Print…"), "Ctrl+P")
        self.import_labels = new(tr("Import &labels…"))
        self.go = {place: new(TITLES[place], _VIEW_KEYS[place]) for place in FIXED}
        self.evidence = new(tr("&Why this verdict"), "W")
        self.size_column = new(tr("Si&ze column"))
        self.more_views = new(tr("More views in the side&bar"))
        self.switches = {"evidence": self.evidence, "size_column": self.size_column, "more_views": self.more_views}
        """The actions that unfold a part of the window, by the names under which that is remembered."""
        for action in self.switches.values():
            action.setCheckable(True)
        self.sort = {name: new(title) for name, title in COLUMN_TITLES.items()}
        self.sort |= {
            "category": new(tr("Category")),
            "marked": new(tr("When marked")),
            "source": new(tr("Place in the source")),
            "": new(tr("The view's own order")),
        }
        self.sort_senders = [new(title) for title in column_titles()]
        self.remove_source = new(tr("Re&move this source…"))
        self.ledger = new(tr("&What was read…"))
        self.for_the_sidebar = [self.refresh, self.ledger, self.remove_source, self.edit_categories, self.remove_search]
        self.for_the_sidebar += self.for_accounts
        self.rebuild = new(tr("Rebuild the &index"))
        self.connect = new(tr("&Connect a mail client…"))
        self.settings = new(tr("Se&ttings…"), "Ctrl+,")
        self.shortcuts = new(tr("&Keyboard shortcuts"), "?")
        self.guide = new(tr("&User guide"), "F1")
        self.demo = new(tr("Open the &demo"))
        self.about = new(tr("&About nbmail"))
        self.close = new(tr("Close the win&dow"), "Ctrl+W")
        self.quit = new(tr("&Quit"), "Ctrl+Q")
        self.quit.setMenuRole(QAction.MenuRole.QuitRole)
        self.settings.setMenuRole(QAction.MenuRole.PreferencesRole)
        self.spam.setToolTip(tr("Mark as spam (S)"))
        self.ham.setToolTip(tr("Mark as good mail (H)"))
        for action in (self.spam, self.ham, self.undo, self.export):
            action.setIconText(self.sheet_titles[action])

        self.search_box = named(QLineEdit(clearButtonEnabled=True, placeholderText=tr("Search  ( / )")), tr("Search"))
        self.search_box.setToolTip(as_tooltip(search_help()))
        self._magnifier = self.search_box.addAction(QIcon(), QLineEdit.ActionPosition.LeadingPosition)
        self._add_button = QToolButton(popupMode=QToolButton.ToolButtonPopupMode.InstantPopup)
        self._add_button.setText(tr("Add mail"))
        self._build_menus()
        self._build_toolbar()

    def enable_for_page(self, can_mark: bool, shows_mail: bool, shows_senders: bool) -> None:
        """Enable the actions that apply to the page in front."""
        for action in (*self.for_a_sender, self.no_category, *self.category_keys):
            action.setEnabled(can_mark)
        reading = self.page_down, self.page_up, self.next_form, self.attachments, self.hidden_text, self.evidence
        for action in (*reading, self.same_sender, self.conversation, self.select_all):
            action.setEnabled(shows_mail)
        for action in (*self.sort.values(), *self.sort_senders):
            action.setVisible(shows_senders == (action in self.sort_senders))

    def show_history(self, to_undo: Action | None, to_redo: Action | None, scheduler: Scheduler) -> None:
        """Name Undo and Redo after what they would do, and enable them if they can run."""
        self.undo.setText(tr("&Undo: {action}", action=_in_menu(to_undo)) if to_undo else tr("&Undo"))
        self.redo.setText(tr("&Redo: {action}", action=_in_menu(to_redo)) if to_redo else tr("&Redo"))
        # A mark on its way to the store can be undone already: the undo queues behind it.
        is_saving, is_blocked = scheduler.is_busy(Work.QUICK_CHANGE), scheduler.is_busy(Work.BULK_CHANGE)
        for action, step in ((self.undo, to_undo), (self.redo, to_redo)):
            action.setEnabled(bool(step or is_saving) and not is_blocked)

    def colour_icons(self) -> None:
        """Draw the icons in the colours of the theme in use."""
        colours = theme.colours()
        for target, name, colour in (
            (self.spam, "spam", colours.spam),
            (self.ham, "ham", colours.ham),
            (self.undo, "undo", colours.text),
            (self.export, "export", colours.text),
            (self._add_button, "add", colours.text),
            (self._magnifier, "search", colours.faint),
        ):
            target.setIcon(theme.icon(name, colour))

    def _new(self, title: str, *keys: str) -> QAction:
        """Make an action. If it has shortcuts, list it for the shortcut sheet."""
        action = QAction(title, self._window, iconVisibleInMenu=False)
        self._window.addAction(action)
        self.all.append(action)
        if keys:
            action.setShortcuts([QKeySequence(key) for key in keys])
            self.sheet_titles[action] = _MENU_MARKS.sub("", title)
        return action

    def _build_menus(self) -> None:
        self._add_menu(
            tr("&File"),
            [self.add_files, self.add_folder, self.import_labels, self.export, self.print],
            [self.refresh, self.stop],
            [self.ledger, self.remove_source, self.rebuild],
            [self.connect, self.settings],
            [self.close, self.quit],
        )
        self._add_menu(
            tr("&Edit"), [self.undo, self.redo], [self.select_all, self.search, self.save_search, self.remove_search]
        )
        self._add_menu(
            tr("&View"),
            [action for place, action in self.go.items() if place not in RARE],
            [self.go[place] for place in RARE],
            [self._submenu(tr("&Sort by"), *self.sort.values(), *self.sort_senders), self.next_form, self.hidden_text],
            [*self.switches.values(), self.move_divider],
        )
        self._add_menu(
            tr("&Message"),
            [self.spam, self.ham, self.unlabel, self.learn],
            [self.same_sender, self.conversation, self.attachments],
            [self._submenu(tr("G&o"), self.next, self.previous, self.page_down, self.page_up)],
        )
        self._add_menu(
            tr("&Categories"),
            [self.pick_category, self.no_category, self.edit_categories, self.learn_folders],
            [self.rule, self.unsubscribe],
        )
        self._add_menu(tr("&Accounts"), [self.add_account, *self.for_accounts])
        self._add_menu(tr("&Help"), [self.guide, self.shortcuts, self.demo, self.about])

    def _submenu(self, title: str, *actions: QAction) -> QAction:
        menu = QMenu(title, self._window)
        menu.addActions(actions)
        return menu.menuAction()

    def _add_menu(self, title: str, *groups: list[QAction]) -> None:
        menu = self._window.menuBar().addMenu(title)
        for group in groups:
            if menu.actions():
                menu.addSeparator()
            menu.addActions(group)

    def _build_toolbar(self) -> None:
        bar = QToolBar(tr("Toolbar"), self._window, movable=False, iconSize=QSize(18, 18))
        bar.setContextMenuPolicy(Qt.ContextMenuPolicy.PreventContextMenu)
        bar.toggleViewAction().setVisible(False)
        bar.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self._add_button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self._add_button.setMenu(QMenu(self._add_button))
        self._add_button.menu().addActions([self.add_files, self.add_folder, self.add_account])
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


def _in_menu(action: Action) -> str:
    """Describe an undo step for a menu. Ampersands are doubled, or Qt would take them for shortcuts."""
    return describe(action).replace("&", "&&")
