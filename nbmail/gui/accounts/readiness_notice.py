"""The banner that says that nbmail knows too little to file spam yet, and leads to Review."""

from collections.abc import Callable

from nbmail.gui.parts.banner import Banner
from nbmail.gui.state.session import Session
from nbmail.library.accounts.readiness import advice_from
from nbmail.library.browse.views import View
from nbmail.wording import tr


class ReadinessNotice(Banner):
    def __init__(self, session: Session, review: Callable[[], object]) -> None:
        super().__init__()
        self._session, self._review = session, review
        self._is_dismissed = self._is_in_review = False
        self.dismissed.connect(self._stay_away)
        session.scored.connect(self._update)

    def arrive_at(self, destination: object) -> None:
        """Keep out of Review, which has its own advice."""
        self._is_in_review = destination is View.REVIEW
        self._update()

    def _update(self) -> None:
        snapshot = self._session.snapshot
        is_due = snapshot.digest.extent.accounts and not (self._is_dismissed or self._is_in_review)
        text = advice_from(snapshot.trained.scorer.calibration) if is_due and snapshot.trained else ""
        self.tell(text, {tr("Review"): self._review})

    def _stay_away(self) -> None:
        self._is_dismissed = True
