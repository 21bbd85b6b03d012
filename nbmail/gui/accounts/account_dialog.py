"""Add an account or change one: first the login, then the folders and the filing."""

from collections.abc import Callable

from PySide6.QtWidgets import QCheckBox, QStackedWidget, QWidget

from nbmail.errors import NbmailError
from nbmail.gui.accounts.login_form import LoginForm
from nbmail.gui.parts.check_list import CheckList
from nbmail.gui.parts.dialog import Dialog
from nbmail.gui.state.session import Session
from nbmail.gui.widgets import STRETCH, button, column, label, panel, problem_label, show_or_hide
from nbmail.library.accounts import accounts
from nbmail.library.accounts.accounts import Account, FolderChoice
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
        self._pages = QStackedWidget()
        self._pages.addWidget(panel(column(self.login, STRETCH)))
        self._pages.addWidget(
            panel(column(self.folders, self.files_spam, self.files_categories, label(promise, faint=True)))
        )
        self.problem, self.activity = problem_label(), label(faint=True, wrap=False)
        self.back_button = button(tr("Back"), lambda: self._show_page(0))
        self.next_button = button("", self._log_in_or_save, primary=True)
        self.stack(self._pages, self.problem, self.cancel_row(self.back_button, self.next_button, left=[self.activity]))
        self.resize(600, 420)
        self._show_page(0)
        self.login.address.setFocus()
        if earlier and accounts.has_mirror(session.library, earlier):
            self._log_in_or_save()

    def _show_page(self, page: int) -> None:
        self._pages.setCurrentIndex(page)
        self.back_button.setVisible(bool(page))
        self.next_button.setText(tr("Save") if page else tr("Log in"))
        self.problem.hide()

    def _log_in_or_save(self) -> None:
        try:
            account, password = self.login.account(), self.login.given_password
            if not self._earlier:
                account = account._replace(name=accounts.free_name(self._session.library, account.name))
        except NbmailError as error:
            self._show_problem(error)
            return
        if self._pages.currentIndex():
            self._save(account, password)
        else:
            self._run(lambda task: accounts.folder_choices(account, task, password), self._offer)

    def _offer(self, offered: list[FolderChoice]) -> None:
        self._offered = offered
        self.folders.clear()
        for folder in offered:
            self.folders.add(f"{folder.shown}  ({numeral(folder.messages)})", folder.name, is_ticked=folder.is_mirrored)
        self._show_page(1)

    def _save(self, account: Account, password: str | None) -> None:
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

        self._session.accounts.pause()  # a download that is under way would hold up the saving
        self.finished.connect(self._session.accounts.sync_now)
        self._run(lambda task: accounts.save(library, account, task, password, is_new), done)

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

    def _show_problem(self, error: Exception) -> None:
        self._show_waiting(False)
        show_or_hide(self.problem, sentence_for(error))
