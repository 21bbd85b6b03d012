"""The banner that says why an account is not in sync. It hides once syncing works again."""

from PySide6.QtGui import QAction

from nbmail.gui.parts.banner import Banner
from nbmail.gui.state.session import Session
from nbmail.mail.text import one_line
from nbmail.wording import tr

_MOST_LINES = 3


class AccountNotice(Banner):
    def __init__(self, session: Session, settings: QAction) -> None:
        super().__init__(alarm=True)
        self._accounts, self._settings, self._shown_lines = session.accounts, settings, list[str]()
        session.accounts.changed.connect(self._update)

    def _update(self) -> None:
        lines = [
            one_line(tr("{account}: {news}", account=name, news=problem))
            for name, problems in self._accounts.problems.items()
            for problem in problems
        ]
        if lines != self._shown_lines:  # each new try would bring back a banner that the user has dismissed
            self._shown_lines = lines
            choices = {tr("Try again"): self._try_again, tr("Account…"): self._settings.trigger}
            self.tell("\n".join(lines[:_MOST_LINES]), choices)

    def _try_again(self) -> None:
        self._accounts.problems.clear()
        self._shown_lines = []
        self._accounts.sync_now()
