"""The banner that says why an account is not in sync. It hides once syncing works again."""

from collections.abc import Callable
from functools import partial

from nbmail.gui.parts.banner import Banner
from nbmail.gui.state.session import Session
from nbmail.library.accounts.accounts import Account
from nbmail.mail.text import one_line
from nbmail.wording import tr

_MOST_LINES = 3


class AccountNotice(Banner):
    def __init__(self, session: Session, edit: Callable[[Account], object]) -> None:
        super().__init__(alarm=True)
        self._accounts, self._edit, self._shown_lines = session.accounts, edit, list[str]()
        session.accounts.changed.connect(self._update)

    def _update(self) -> None:
        lines = [
            one_line(tr("{account}: {news}", account=name, news=problem))
            for name, problems in self._accounts.problems.items()
            for problem in problems
        ]
        if lines != self._shown_lines:  # each new try would bring back a banner that the user has dismissed
            self._shown_lines = lines
            choices: dict[str, Callable[[], object]] = {tr("Try again"): self._try_again}
            if failing := [one for one in self._accounts.accounts if self._accounts.problems.get(one.name)]:
                choices[tr("Account…")] = partial(self._open_account, failing[0])
            self.tell("\n".join(lines[:_MOST_LINES]), choices)

    def _open_account(self, account: Account) -> None:
        self.show()  # the dialog may be cancelled, and then nothing else would say that syncing has stopped
        self._edit(account)

    def _try_again(self) -> None:
        self._accounts.problems.clear()
        self._shown_lines = []
        self._accounts.sync_now()
