"""The main window: it puts the parts together, and shows one page at a time."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QGuiApplication
from PySide6.QtWidgets import QDialog, QMainWindow, QSplitter, QStackedWidget, QWidget

from nbmail.errors import NbmailError
from nbmail.gui import theme
from nbmail.gui.accounts.account_notice import AccountNotice
from nbmail.gui.accounts.digest_reading import DigestReading
from nbmail.gui.accounts.pause_notice import PauseNotice
from nbmail.gui.accounts.readiness_notice import ReadinessNotice
from nbmail.gui.categories.rules_page import RulesPage
from nbmail.gui.frame import leaving
from nbmail.gui.frame.account_commands import AccountCommands
from nbmail.gui.frame.actions import Actions
from nbmail.gui.frame.keyboard import FocusKeys
from nbmail.gui.frame.layout_memory import Parts, restore_layout, saved_layout
from nbmail.gui.frame.navigation import Navigation
from nbmail.gui.frame.notices import Notices
from nbmail.gui.frame.router import Router
from nbmail.gui.frame.sidebar import Sidebar
from nbmail.gui.frame.status_line import StatusLine
from nbmail.gui.frame.triage_banners import TriageBanners
from nbmail.gui.guide.topics import FIRST_STEPS, topic_of
from nbmail.gui.mail.mail_page import MailPage
from nbmail.gui.mail.new_mail import NewMail
from nbmail.gui.model.model_page import ModelPage
from nbmail.gui.pages.senders import SendersPage
from nbmail.gui.pages.space import SpacePage
from nbmail.gui.pages.welcome import Welcome
from nbmail.gui.parts.banner import BannerStack
from nbmail.gui.state.session import Session
from nbmail.gui.titles import Destination, Page
from nbmail.gui.widgets import column, panel
from nbmail.library import backups, settings
from nbmail.library.browse.views import View
from nbmail.library.library import Library
from nbmail.library.scheduling.scheduler import Work
from nbmail.wording import tr


class Reopening(NamedTuple):
    """What a window passes to the one that replaces it after a change of language."""

    unread_paths: Sequence[Path]
    destination: Destination | None


class Window(QMainWindow):
    """Shows the sidebar, the banners and one page at a time. It opens a session on `library` and adds `paths`."""

    def __init__(self, library: Library, paths: Sequence[Path] = (), is_demo: bool = False) -> None:
        super().__init__()
        self.setWindowTitle(tr("nbmail demo") if is_demo else "nbmail")
        self.setAcceptDrops(True)
        self.installEventFilter(FocusKeys(self))
        self.session = session = Session(library, self)
        theme.apply_theme(session.setting(settings.THEME))
        self.commands = commands = Actions(self)
        self.sidebar = Sidebar(commands.more_views)
        self.notices = Notices(session, self.commands.ledger.trigger)
        self.triage = TriageBanners(
            session, self.commands.go[View.REVIEW], lambda: self._router.export(is_for_clean_mail=True)
        )
        self.welcome = Welcome(session, commands.add_files, commands.add_folder, commands.add_account, commands.demo)
        self.mail = MailPage(session, commands.evidence, commands.size_column)
        self.senders = SendersPage(session, commands.rule, commands.unsubscribe)
        self.space, self.model_page, self.rules = SpacePage(session), ModelPage(session), RulesPage(session)
        self.sidebar.show_searches(session.setting(settings.SAVED_SEARCHES))
        accounts = AccountCommands(session, self.sidebar, self)
        self.account_notice = AccountNotice(session, accounts.edit)
        self.readiness_notice = ReadinessNotice(session, commands.go[View.REVIEW].trigger)
        self._new_mail, self._digest = NewMail(session, self.mail), DigestReading(session, self.mail)
        self.status = StatusLine(session, self.commands.undo.trigger)
        self.navigation = Navigation(self.sidebar, commands.search_box, self.mail, self.senders, self.space, self.rules)
        self._has_mail = session.read_or(lambda: bool(paths or library.sources()), True)
        self.is_closed = self._closes_when_saved = False
        self.reopening: Reopening | None = None
        self.goes_on = False
        """Whether `app.run` hands over to the tray once this window is closed."""
        self.backup_failure = ""
        """Why no backup could be made at closing. `app.run` tells the user."""
        self._lay_out()
        self._router = Router(self, accounts)
        self._connect_parts()
        for action in (commands.connect, commands.add_account):
            action.setEnabled(not is_demo)  # these would outlast the demo, whose data directory is thrown away
        self.commands.demo.setVisible(not is_demo)
        restore_layout(self, self._saved_parts, session.setting(settings.LAYOUT))
        self.mail.list.widen_to_fit()
        self.mail.order.sort_by(*session.setting(settings.SORT))
        self._show_page()
        self.mail.list.setFocus()
        if paths:
            session.sources.add(paths)
        session.sources.refresh(quietly=True)

    @property
    def help_topic(self) -> str:
        """Where F1 opens the guide."""
        box = self.commands.search_box
        is_searching = box.hasFocus() or bool(box.text() and self.mail.isVisible())
        return FIRST_STEPS if self.welcome.isVisible() else topic_of(self.sidebar.destination, is_searching)

    def quit(self) -> None:
        """Close the dialogs, then the window."""
        for dialog in self.findChildren(QDialog):
            dialog.reject()
        self.close()

    def leave(self) -> None:
        """Close the window as the user does with its button, which may leave nbmail running."""

        def close(goes_on: bool) -> None:
            self.goes_on = goes_on
            self.close()

        leaving.leave(self.session, self, close)

    def come_to_front(self, paths: Sequence[Path]) -> None:
        """Answer a second start: show this window, stop any closing, and add the paths that it was given."""
        self._stay_open()
        self.setWindowState(self.windowState() & ~Qt.WindowState.WindowMinimized)
        self.raise_()
        self.activateWindow()
        self.add(list(map(str, paths)))

    def reopen(self) -> None:
        """Close the window, and have `app.run` open a new one."""
        self.reopening = Reopening(self.session.sources.unread_paths, self.sidebar.destination)
        self.quit()

    def use_theme(self, choice: str) -> None:
        theme.apply_theme(choice)
        self.commands.colour_icons()
        self.mail.reader.show_body()

    def add(self, names: Sequence[str]) -> None:
        """Add these files or folders as sources, and show all mail."""
        if paths := [Path(name) for name in names if name]:
            self.session.sources.add(paths)
            self._has_mail = True
            self.navigation.go_to(View.ALL)

    def focus_page(self) -> None:
        """Focus the main control of the page in front. Focus proxies would make Tab skip the controls before it."""
        page = self.pages.currentWidget()
        inner: dict[QWidget, QWidget] = {
            self.mail: self.mail.list,
            self.senders: self.senders.table,
            self.space: self.space.table,
            self.rules: self.rules.table,
            self.welcome: self.welcome.choices[0],
        }
        inner.get(page or self, self.model_page).setFocus()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.setDropAction(Qt.DropAction.CopyAction)  # after a move, the file manager would delete the mail
            event.accept()

    def dropEvent(self, event: QDropEvent) -> None:
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()
        self.add([url.toLocalFile() for url in event.mimeData().urls() if url.isLocalFile()])

    def closeEvent(self, event: QCloseEvent) -> None:
        """Close once marks and exports are saved. Closing again cancels the long ones."""
        if self.is_closed:
            return
        # Only the window's own button makes a spontaneous event. Quit and the end of a session must not be questioned.
        if event.spontaneous() and not self._closes_when_saved:
            event.ignore()
            QTimer.singleShot(0, self, self.leave)
            return
        self.session.scheduler.cancel(Work.IMPORT)
        if self.session.scheduler.is_writing:
            if self._closes_when_saved:
                self.session.scheduler.cancel(Work.EXPORT, Work.BULK_CHANGE)
            self._closes_when_saved = True
            self.status.say(tr("Closing once your work is saved…"))
            event.ignore()
            return
        self.is_closed = True
        self.hide()
        self._new_mail.leave()
        self._digest.leave()
        self.session.change_setting(settings.LAYOUT, saved_layout(self, self._saved_parts))
        self.session.change_setting(settings.SORT, (self.mail.query.sort, self.mail.query.descending))
        self.session.close()
        try:
            self.backup_failure = backups.keep_safe(self.session.library, now=True)
        except NbmailError as error:
            self.backup_failure = str(error)

    def _activity_changed(self, work: Work) -> None:
        if work is Work.IMPORT:
            self._show_page()
        elif work in (Work.BULK_CHANGE, Work.QUICK_CHANGE):
            self._router.enable_commands()
        if self._closes_when_saved and not self.session.scheduler.is_writing:
            self._closes_when_saved = False
            self.close()

    def _stay_open(self) -> None:
        """Cancel a pending close, so that the user sees what was not saved."""
        self._closes_when_saved, self.goes_on, self.reopening = False, False, None

    def _lay_out(self) -> None:
        self.pages = QStackedWidget()
        for page in (self.mail, self.welcome, self.senders, self.space, self.rules, self.model_page):
            self.pages.addWidget(page)
        self.banners = BannerStack(
            self.notices, self.account_notice, PauseNotice(self.session.accounts), self.readiness_notice, self.triage
        )
        right = panel(column(self.banners, self.pages, spacing=0, grow=self.pages))
        splitter = QSplitter(handleWidth=1, childrenCollapsible=False)
        splitter.addWidget(self.sidebar)
        splitter.addWidget(right)
        splitter.setStretchFactor(1, 1)
        splitter.setSizes([210, 1070])
        self.setCentralWidget(splitter)
        self.setStatusBar(self.status)
        self.commands.colour_icons()
        panes, columns = self.mail.panes, self.mail.list.horizontalHeader()
        self._saved_parts: Parts = {
            "sidebar": splitter,
            "list": panes,
            "reader": panes.with_reader,
            "columns": columns,
            "thresholds": self.model_page.thresholds_button,
            **self.commands.switches,
        }
        for widget, actions in (
            (self.mail.list, self.commands.for_a_row),
            (columns, [self.commands.size_column]),
            (self.senders.table, self.commands.for_a_sender),
            (self.sidebar, self.commands.for_the_sidebar),
        ):
            widget.addActions(actions)
            widget.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)

    def _connect_parts(self) -> None:
        self.navigation.arrived.connect(self.triage.set_view)
        self.triage.wants_rescued.connect(self.navigation.show_rescued)
        self.navigation.arrived.connect(self._show_page)
        for follower in (self._new_mail, self._digest, self.readiness_notice):
            self.navigation.arrived.connect(follower.arrive_at)
        self.session.accounts.changed.connect(self._router.enable_commands)
        self.navigation.wants_focus.connect(self.focus_page)
        self.navigation.refused.connect(self.status.say)
        self.sidebar.clicked.connect(self.focus_page)
        self.session.changed.connect(self._snapshot_changed)
        self.session.marker.refused.connect(self._stay_open)
        self.session.failed.connect(self._stay_open)
        self.session.activity_changed.connect(self._activity_changed)
        self.mail.reader.view.link_hovered.connect(self.status.say)
        self.session.committer.history_changed.connect(self._router.enable_commands)
        self.mail.selection_changed.connect(self._router.enable_commands)
        self.senders.selection_changed.connect(self._router.enable_commands)
        self.mail.reader.opened_changed.connect(self._router.enable_commands)
        self.commands.search_box.returnPressed.connect(self.focus_page)
        QGuiApplication.styleHints().colorSchemeChanged.connect(self._follow_system_theme)

    def _follow_system_theme(self) -> None:
        self.use_theme(theme.choice())

    def _snapshot_changed(self) -> None:
        self.sidebar.show_counts(self.session.snapshot)
        self._has_mail = bool(self.session.snapshot.catalog.sources)
        self._show_page()

    def _show_page(self) -> None:
        """Bring the current destination's page to the front, or the welcome if there is no mail."""
        pages: dict[object, QWidget] = {
            Page.SENDERS: self.senders,
            Page.SPACE: self.space,
            Page.MODEL: self.model_page,
            Page.RULES: self.rules,
        }
        has_mail = self._has_mail or (self.session.scheduler.progress_of(Work.IMPORT) is not None)
        page = pages.get(self.sidebar.destination, self.mail if has_mail else self.welcome)
        if page is not self.pages.currentWidget():
            had_focus = not (self.sidebar.hasFocus() or self.commands.search_box.hasFocus())
            self.pages.setCurrentWidget(page)
            if had_focus or page is self.welcome:
                self.focus_page()
        self.sidebar.setVisible(page is not self.welcome)
        if page is self.welcome:
            self.welcome.look_for_installed_mail()
        self._router.enable_commands()
