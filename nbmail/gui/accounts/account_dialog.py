"""Add an account or change one: first the login, then the folders and the filing."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QCheckBox, QLineEdit, QStackedWidget, QWidget

from nbmail.errors import NbmailError
from nbmail.gui.accounts.login_form import LoginForm
from nbmail.gui.parts.check_list import CheckList
from nbmail.gui.parts.dialog import Dialog
from nbmail.gui.state.session import Session
from nbmail.gui.widgets import STRETCH, button, column, label, named, panel, problem_label, row, show_or_hide
from nbmail.library.accounts import accounts, logins
from nbmail.library.accounts.accounts import Account, FolderChoice
from nbmail.library.accounts.logins import NewSecret, SignInNeeded
from nbmail.library.error_log import sentence_for
from nbmail.library.scheduling.job_queue import Result
from nbmail.library.task import Task
from nbmail.wording import numeral, sentences, tr


class AccountDialog(Dialog):
    """Adds or changes an account. It tries the login before anything is stored."""

    def __init__(self, session: Session, earlier: Account | None, parent: QWidget) -> None:
        super().__init__(earlier.name if earlier else tr("Add an account"), parent)
        self._session, self._earlier, self._jobs = session, earlier, session.new_queue()
        self._offered: list[FolderChoice] = []
        self._sign_in: tuple[Account, NewSecret | None] | None = (earlier, None) if earlier else None
        """The account for which the user is signed in, with the sign-in unless the keyring has it already."""
        self.closed.connect(lambda: session.release_queue(self._jobs))
        self.login, self.folders = LoginForm(earlier), CheckList(tr("Folders to keep a copy of"))
        self.files_spam = QCheckBox(tr("Move new spam from the inbox to the folder “nbmail spam”"))
        self.files_categories = QCheckBox(tr("Move new good mail to the folder of its category"))
        self.files_spam.setChecked(bool(earlier and earlier.files_spam))
        self.files_categories.setChecked(bool(earlier and earlier.files_categories))
        promise = sentences(
            tr("Without these, nothing on the server changes. nbmail never deletes, and unsure mail stays."),
            tr("To correct it, move mail into or out of “nbmail spam” with any mail program."),
        )
        self.database_button = button(tr("Ask Thunderbird's database"), partial(self._find_server, True))
        self.invitation, self.link = label(), named(QLineEdit(readOnly=True), tr("The address to sign in at"))
        self._pages = QStackedWidget()
        self._pages.addWidget(panel(column(self.login, STRETCH)))
        self._pages.addWidget(
            panel(
                column(
                    self.folders,
                    label(tr("Filing"), bold=True),
                    self.files_spam,
                    self.files_categories,
                    label(promise, faint=True),
                )
            )
        )
        self.problem, self.activity = problem_label(), label(faint=True, wrap=False)
        self.back_button = button(tr("Back"), self._go_back)
        self.next_button = button("", self._go_on, primary=True)
        buttons = self.cancel_row(self.back_button, self.next_button, left=[self.activity])
        self.stack(self._pages, self.invitation, self.link, self.problem, row(self.database_button, STRETCH), buttons)
        self.resize(620, 440)
        self._show_waiting(False)
        self._show_page(0)
        self.login.changed.connect(self._name_next_step)
        self.login.focus_next_field()
        # Trying a password that has just failed would keep the user from typing the new one, and may lock the account.
        may_need_password = earlier and not earlier.oauth_issuer and session.accounts.problems.get(earlier.name)
        if earlier and accounts.has_mirror(session.library, earlier) and not may_need_password:
            self._go_on()
        else:
            self._jobs.run(lambda _: logins.check_keyring(), failed=self._show_keyring_problem)

    def _show_keyring_problem(self, error: Exception) -> None:
        self.login.show_keyring_problem(sentence_for(error))

    def _go_back(self) -> None:
        """Return to the login's fields, from the folders or from waiting for a sign-in."""
        self._jobs.cancel()
        self._show_waiting(False)
        self._show_page(0)
        self.login.focus_next_field()

    def _show_page(self, page: int) -> None:
        self._pages.setCurrentIndex(page)
        self.help_topic = "accounts.md#filing" if page else "accounts.md#adding-one"
        self.back_button.setVisible(bool(page))
        self._name_next_step()
        self.problem.hide()

    def _name_next_step(self) -> None:
        if self._pages.currentIndex():
            title = tr("Save")
        elif not self.login.has_server:
            title = tr("Find the server")
        else:
            title = tr("Sign in") if self.login.signs_in else tr("Log in")
        self.next_button.setText(title)
        self.database_button.hide()

    def _go_on(self) -> None:
        if not self.login.has_server:
            self._find_server(asks_database=False)
            return
        try:
            account, library = self.login.account(), self._session.library
            if not self._earlier:
                account = account._replace(name=accounts.free_name(library, account.name))
        except NbmailError as error:
            self._show_problem(error)
            return
        secret = self.login.typed_password
        if account.oauth_issuer:
            if not self._sign_in or self._sign_in[0] != account:
                self._begin_sign_in(account)
                return
            secret = self._sign_in[1]
        if self._pages.currentIndex():
            self._save(account, secret)
        else:
            self._run(partial(self._log_in, account, secret), self._offer)

    def _log_in(self, account: Account, secret: NewSecret | None, task: Task) -> list[FolderChoice]:
        if secret:  # it will have to be kept, and the keyring may have been unlocked or locked meanwhile
            logins.check_keyring()
        return accounts.folder_choices(self._session.library, account, task, secret)

    def _find_server(self, asks_database: bool) -> None:
        """Look for the server and show it. Logging in there takes another press of the button."""
        address, certificates = self.login.address.text().strip(), self.login.certificates

        def show(found: "logins.FoundServer | None") -> None:
            if found:
                self.login.show_found(found)
                return
            text = tr("No server was found for this address; enter its name.")
            offer = tr("Thunderbird's online database may know it. Only the part after the @ is sent there.")
            can_ask = not asks_database and "@" in address
            show_or_hide(self.problem, sentences(text, offer if can_ask else ""))
            self.database_button.setVisible(can_ask)
            self.login.host.setFocus()

        self._run(lambda task: logins.find_server(address, certificates, task, asks_database), show)

    def _begin_sign_in(self, account: Account) -> None:
        client_secret = self.login.client_secret.text().strip()

        def sign_in(task: Task) -> NewSecret:
            def invite(invitation: "logins.Invitation") -> None:
                self._jobs.post(lambda: None if task.is_cancelled else self._show_invitation(invitation))

            return logins.sign_in(account, client_secret, invite, task)

        def signed_in(secret: NewSecret) -> None:
            self._sign_in = account, secret
            self._go_on()

        self._run(sign_in, signed_in)

    def _show_invitation(self, invitation: "logins.Invitation") -> None:
        show_or_hide(self.invitation, invitation.sentence)
        self.link.setText(invitation.address)
        self.link.setCursorPosition(0)
        self.link.show()
        self.back_button.setEnabled(True)
        self.back_button.show()
        self.activity.setText(tr("Waiting for you to sign in…"))

    def _offer(self, offered: list[FolderChoice]) -> None:
        self._offered = offered
        self.login.show_keyring_problem("")
        self.folders.clear()
        for folder in offered:
            self.folders.add(f"{folder.shown}  ({numeral(folder.messages)})", folder.name, is_ticked=folder.is_mirrored)
        self._show_page(1)
        self.files_spam.setFocus()

    def _save(self, account: Account, secret: NewSecret | None) -> None:
        ticked, library, is_new = set(self.folders.ticked), self._session.library, not self._earlier
        changed = {one.name: one.name in ticked for one in self._offered if one.is_mirrored != (one.name in ticked)}
        account = account._replace(
            folders={**account.folders, **changed},
            files_spam=self.files_spam.isChecked(),
            files_categories=self.files_categories.isChecked(),
        )

        def done(_: None) -> None:
            self.accept()
            self._session.follow_accounts()

        self._session.accounts.hold()  # a download that is under way would hold up the saving
        self.finished.connect(self._session.accounts.release)
        self._run(lambda task: accounts.save(library, account, task, secret, is_new), done)

    def _run(self, work: Callable[[Task], Result], done: Callable[[Result], object]) -> None:
        def finish(result: Result) -> None:
            self._show_waiting(False)
            done(result)

        self._show_waiting(True)
        self.problem.hide()
        self._jobs.run_latest(work, finish, self._show_problem)

    def _show_waiting(self, is_waiting: bool) -> None:
        self.activity.setText(tr("Asking the server…") if is_waiting else "")
        for widget in (self._pages, self.back_button, self.next_button):
            widget.setEnabled(not is_waiting)
        self.back_button.setVisible(bool(self._pages.currentIndex()))
        for passing in (self.invitation, self.link, self.database_button):
            passing.hide()

    def _show_problem(self, error: Exception) -> None:
        self._show_waiting(False)
        if isinstance(error, SignInNeeded) or not self._pages.currentIndex():  # it may be another user's sign-in
            self._sign_in = None
            self._show_page(0)
        show_or_hide(self.problem, sentence_for(error))
        if self._pages.currentIndex():  # waiting has moved the focus to Cancel, where Enter would discard everything
            self.next_button.setFocus()
        else:
            self.login.focus_next_field()
