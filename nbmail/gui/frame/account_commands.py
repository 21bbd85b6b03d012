"""Carry out the window's commands for accounts. The IMAP code is loaded only when one of them runs."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QWidget

from nbmail.errors import NbmailError
from nbmail.gui.accounts.account_dialog import AccountDialog
from nbmail.gui.accounts.log_dialog import LogDialog
from nbmail.gui.frame.actions import Actions
from nbmail.gui.frame.sidebar import Sidebar
from nbmail.gui.parts.confirmation import confirm
from nbmail.gui.state.session import Session
from nbmail.library.accounts import accounts, log
from nbmail.library.accounts.accounts import Account
from nbmail.library.scheduling.scheduler import Work
from nbmail.library.task import Task
from nbmail.wording import sentences, tr

if TYPE_CHECKING:
    from nbmail.library.accounts.moving import PlannedMove
    from nbmail.library.accounts.syncing import Synced

_MOST_LOGGED = 2000


class AccountCommands:
    """Applies each command to the account that is current in the sidebar, or to the only one."""

    def __init__(self, session: Session, sidebar: Sidebar, window: QWidget) -> None:
        self._session, self._library, self._sidebar, self._window = session, session.library, sidebar, window
        self._jobs = session.new_queue()

    def handlers(self, actions: Actions) -> dict[QAction, Callable[[], object]]:
        return {
            actions.add_account: partial(self.edit, None),
            actions.edit_account: partial(self._with_account, self.edit),
            actions.file_older: partial(self._with_account, self._file_older),
            actions.filing_log: self._show_log,
        }

    @property
    def current(self) -> Account | None:
        known = self._session.accounts.accounts
        return next((one for one in known if self._library.mirror_of(one.name) == self._sidebar.source), None)

    def edit(self, account: Account | None) -> None:
        AccountDialog(self._session, account, self._window).open()

    def remove(self, account: Account) -> None:
        session = self._session

        def go_on(_: object = None) -> None:
            session.follow_accounts()
            session.accounts.release()

        def failed(error: Exception) -> None:
            go_on()
            session.fail(error)

        def remove() -> None:
            session.accounts.hold()
            work = partial(accounts.remove, self._library, account.name)
            session.scheduler.run(Work.BULK_CHANGE, work, go_on, failed, go_on)

        detail = tr(
            "Its password, its log and the copy of its mail on this computer go. The server and your labels stay."
        )
        confirm(self._window, tr("Remove the account {name}?", name=account.name), detail, tr("Remove"), remove, True)

    def _with_account(self, act: Callable[[Account], object]) -> None:
        known = self._session.accounts.accounts
        waiting = [one for one in known if not accounts.has_mirror(self._library, one)]
        if account := self.current or (known[0] if len(known) == 1 else next(iter(waiting), None)):
            act(account)
        else:
            self._session.say(tr("Choose the account in the sidebar first."))

    def _file_older(self, account: Account) -> None:
        from nbmail.library.accounts import syncing

        problems: list[str] = []

        def find(task: Task) -> list["PlannedMove"]:
            with accounts.connected(self._library, account, task) as server:
                return syncing.older_mail(self._library, server, task, problems.append)

        def move(moves: list["PlannedMove"], task: Task) -> list["Synced"]:
            with accounts.connected(self._library, account, task) as server:
                return [syncing.file_older_mail(self._library, server, moves, task)]

        def ask(moves: list["PlannedMove"]) -> None:
            if problems:
                self._session.fail(NbmailError(sentences(*problems)))
            if moves:
                question, detail = syncing.older_mail_question(moves), tr("“What was filed” can take them back.")
                confirm(self._window, question, detail, tr("Move"), lambda: self._run(partial(move, moves)), True)
            else:
                self._session.say(tr("Nothing in the inbox would move."))

        self._session.scheduler.run(Work.ACCOUNT, find, ask)

    def _show_log(self) -> None:
        from nbmail.library.accounts import syncing

        def take_back(moves: list[log.Move]) -> None:
            self._run(partial(syncing.take_back_all, self._library, moves))

        self._jobs.run_latest(
            lambda _: log.entries(self._library, _MOST_LOGGED),
            lambda entries: LogDialog(entries, take_back, self._window).open(),
        )

    def _run(self, work: Callable[[Task], list["Synced"]]) -> None:
        def done(results: list["Synced"]) -> None:
            self._session.say(sentences(*(result.summary() for result in results)))
            if problems := [problem for result in results for problem in result.problems]:
                self._session.fail(NbmailError(sentences(*problems)))

        self._session.scheduler.run(Work.ACCOUNT, work, done)
