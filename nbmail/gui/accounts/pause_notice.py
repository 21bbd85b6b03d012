"""The banner that says that the accounts are paused, and resumes them."""

from nbmail.gui.parts.banner import Banner, Rank
from nbmail.gui.state.live_accounts import LiveAccounts
from nbmail.wording import tr


class PauseNotice(Banner):
    def __init__(self, accounts: LiveAccounts) -> None:
        super().__init__(rank=Rank.QUESTION)
        self._accounts = accounts
        self.dismiss_button.hide()  # nothing else in the window shows a pause
        accounts.pause_changed.connect(self._update)

    def _update(self) -> None:
        text = tr("Paused. No mail is fetched or filed.") if self._accounts.is_paused else ""
        self.tell(text, {tr("Resume"): self._accounts.sync_now})
