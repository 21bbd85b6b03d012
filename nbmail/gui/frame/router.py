"""Route the window's commands to the page in front, and enable those that apply."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QFileDialog, QScrollBar

from nbmail.gui.categories.import_labels import import_labels
from nbmail.gui.dialogs.connect_dialog import ConnectDialog
from nbmail.gui.dialogs.export_choices import ShownList
from nbmail.gui.dialogs.export_dialog import ExportDialog
from nbmail.gui.dialogs.help import ShortcutSheet, show_about, start_demo
from nbmail.gui.dialogs.ledger_dialog import LedgerDialog
from nbmail.gui.dialogs.settings_dialog import SettingsDialog
from nbmail.gui.frame.account_commands import AccountCommands
from nbmail.gui.frame.category_commands import CategoryCommands
from nbmail.gui.frame.keyboard import Dividers
from nbmail.gui.frame.saved_searches import remove_search, save_search
from nbmail.gui.guide.opening import open_guide
from nbmail.gui.mail.mail_page import MailPage
from nbmail.gui.mail.printing import ask_to_print
from nbmail.gui.pages.senders import SendersPage
from nbmail.gui.pages.space import SpacePage
from nbmail.gui.parts.confirmation import confirm
from nbmail.gui.titles import SavedSearch
from nbmail.library.browse.views import View
from nbmail.wording import tr

if TYPE_CHECKING:
    from nbmail.gui.frame.window import Window


class Router(QObject):
    """Connects each of a window's commands to what it does."""

    def __init__(self, window: "Window", accounts: AccountCommands) -> None:
        super().__init__(window)
        self._window, self._accounts = window, accounts
        self._categories = CategoryCommands(window.session, window.mail, window.senders, window)
        self._connect()

    def enable_commands(self) -> None:
        """Enable the commands that the page in front and its selection allow."""
        window = self._window
        commands, page = window.commands, window.pages.currentWidget()
        can_mark = page is window.senders or (page is window.mail and window.mail.list.selectionModel().hasSelection())
        commands.enable_for_page(can_mark, shows_mail=page is window.mail, shows_senders=page is window.senders)
        if page is window.senders:
            commands.select_all.setEnabled(True)
            commands.rule.setEnabled(window.senders.current is not None)
        commands.unsubscribe.setEnabled(can_mark and self._categories.offers_to_unsubscribe)
        commands.show_history(*window.session.committer.next_actions, window.session.scheduler)
        commands.export.setEnabled(bool(window.session.snapshot.catalog))
        commands.print.setEnabled(page is window.mail and window.mail.reader.number is not None)
        commands.remove_source.setEnabled(window.sidebar.source is not None)
        commands.go[View.FILED].setVisible(any(one.files_spam for one in window.session.accounts.accounts))
        for action in commands.for_accounts:
            action.setEnabled(bool(window.session.accounts.accounts))
        is_filing = any(account.is_filing for account in window.session.accounts.accounts)
        commands.quit.setText(tr("&Quit, and stop filing") if is_filing else tr("&Quit"))
        commands.remove_search.setEnabled(isinstance(window.sidebar.destination, SavedSearch))

    def export(self, is_for_clean_mail: bool = False) -> None:
        """Open the export dialog, for the list in front or for the clean mail."""
        window, mail = self._window, self._window.mail
        shown = ShownList(
            mail.query, mail.title.text(), lambda: mail.messages.numbers, mail.selected_numbers(), mail.check_search
        )
        dialog = ExportDialog(window.session, shown if mail.isVisible() else None, window, is_for_clean_mail)
        mail.search_changed.connect(dialog.follow_search)
        dialog.wants_borderline.connect(window.navigation.show_borderline)
        dialog.wants_review.connect(window.commands.go[View.REVIEW].trigger)
        dialog.open()

    def _connect(self) -> None:
        window = self._window
        commands, session, mail = window.commands, window.session, window.mail
        scroll = mail.reader.view.verticalScrollBar().triggerAction
        handlers: dict[QAction, Callable[[], object]] = {
            commands.spam: lambda: self._list_page.mark("spam"),
            commands.ham: lambda: self._list_page.mark("ham"),
            commands.unlabel: lambda: self._list_page.mark(None),
            commands.undo: session.marker.undo,
            commands.redo: partial(session.marker.undo, redo=True),
            commands.next: lambda: self._page_with_rows.move_by(1),
            commands.previous: lambda: self._page_with_rows.move_by(-1),
            commands.page_down: lambda: scroll(QScrollBar.SliderAction.SliderPageStepAdd),
            commands.page_up: lambda: scroll(QScrollBar.SliderAction.SliderPageStepSub),
            commands.next_form: mail.reader.next_form,
            commands.attachments: mail.reader.show_attachments,
            commands.search: lambda: commands.search_box.setFocus(Qt.FocusReason.ShortcutFocusReason),
            commands.hidden_text: mail.reader.toggle_hidden_text,
            commands.same_sender: window.navigation.show_sender,
            commands.conversation: window.navigation.show_conversation,
            commands.back: window.navigation.back,
            commands.move_divider: Dividers(window, window.status.say, window.focus_page).focus_next,
            commands.select_all: self._select_all,
            commands.refresh: self._refresh,
            commands.stop: session.cancel_most_visible,
            commands.learn: window.triage.offer_to_learn,
            commands.add_files: lambda: window.add(QFileDialog.getOpenFileNames(window, tr("Add mail"))[0]),
            commands.add_folder: self._add_folder,
            commands.export: lambda: self.export(),
            commands.print: lambda: ask_to_print(session, mail.reader),
            commands.remove_source: self._remove_source,
            commands.ledger: lambda: LedgerDialog(session, window).open(),
            commands.rebuild: session.sources.rebuild,
            commands.connect: lambda: ConnectDialog(session.library, window).open(),
            commands.settings: lambda: SettingsDialog(session, window.use_theme, window.reopen, window).open(),
            commands.shortcuts: lambda: ShortcutSheet(commands.sheet_titles, window).open(),
            commands.guide: lambda: open_guide(window.focusWidget() or window),
            commands.demo: lambda: start_demo(session.fail),
            commands.about: lambda: show_about(session.library, window),
            commands.close: window.leave,
            commands.quit: window.close,
            commands.save_search: lambda: save_search(session, window.sidebar, commands.search_box.text()),
            commands.remove_search: lambda: remove_search(session, window.sidebar),
            commands.import_labels: lambda: import_labels(session, window),
            **self._categories.handlers(commands),
            **self._accounts.handlers(commands),
            **{action: partial(window.navigation.go_to, destination) for destination, action in commands.go.items()},
            **{action: partial(window.senders.toggle_sort, at) for at, action in enumerate(commands.sort_senders)},
            **{action: partial(mail.order.toggle, name) for name, action in commands.sort.items()},
        }
        for action in commands.all:
            if not action.isCheckable():  # the widgets follow the switches themselves
                action.triggered.connect(lambda _checked=False, handler=handlers[action]: handler())

    def _select_all(self) -> None:
        senders, mail = self._window.senders, self._window.mail
        (senders.table if senders.isVisible() else mail.list).selectAll()

    def _add_folder(self) -> None:
        self._window.add([QFileDialog.getExistingDirectory(self._window, tr("Add a folder of mail"))])

    def _remove_source(self) -> None:
        window = self._window
        if account := self._accounts.current:
            self._accounts.remove(account)
        elif source := window.sidebar.source:
            question = tr("Take {name} off the list?", name=source.name)
            detail = tr("Its files and your labels stay as they are.")
            confirm(window, question, detail, tr("Remove"), lambda: window.session.sources.remove(source))

    def _refresh(self) -> None:
        window = self._window
        self._page_with_rows.refresh()
        window.session.sources.refresh(quietly=True)
        window.session.accounts.sync_now()
        window.session.scheduler.when_settled(window.mail.reader.try_again)

    @property
    def _list_page(self) -> MailPage | SendersPage:
        """The page that marks apply to."""
        return self._window.senders if self._window.senders.isVisible() else self._window.mail

    @property
    def _page_with_rows(self) -> MailPage | SendersPage | SpacePage:
        """The page that moves and refreshes apply to."""
        return self._window.space if self._window.space.isVisible() else self._list_page
