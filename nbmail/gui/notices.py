"""Decide what the two banners say: problems above, and the next useful step below."""

from collections.abc import Callable

from PySide6.QtWidgets import QWidget

from nbmail.gui.banner import Banner
from nbmail.gui.label_care import LabelCare
from nbmail.gui.marking import Marker
from nbmail.gui.session import Session
from nbmail.gui.widgets import column, confirm
from nbmail.library import labelling
from nbmail.library.bugs import sentence_for
from nbmail.library.core import LabelsDamaged
from nbmail.library.importing import Report
from nbmail.mail.text import one_line

_MOST_LINES = 3


class Notices(QWidget):
    def __init__(self, session: Session, marker: Marker, care: LabelCare, review: Callable[[], object]) -> None:
        super().__init__()
        self._session, self._marker, self._care, self._review = session, marker, care, review
        self.problem, self.hint = Banner(alarm=True), Banner()
        self.setLayout(column(self.problem, self.hint, spacing=0))
        self._notes = ""
        self._declined = session.library.setting("declined_offer", 0)
        self._wants_advice = True
        self._in_review = False
        self.hint.dismissed.connect(self._dismiss)
        session.failed.connect(self.show_error)
        session.imported.connect(self._imported)
        session.scored.connect(self._choose_hint)
        marker.refused.connect(lambda error: self.show_error(error, "The mark was not saved. "))

    def set_in_review(self, in_review: bool) -> None:
        self._in_review = in_review
        self._choose_hint()

    def show_error(self, error: BaseException, lead: str = "") -> None:
        if not isinstance(error, LabelsDamaged):
            self.problem.tell(lead + sentence_for(error))
        elif backups := labelling.automatic_backups(self._session.library):
            text = f"{lead}The label store is damaged. nbmail can set it aside and restore {backups[0].name}."
            self.problem.tell(text, "Restore the backup", lambda: self._care.restore_from(None))
        else:
            text = f"{lead}The label store is damaged and has no backup. nbmail can set it aside and start again."
            self.problem.tell(text, "Start again…", self._care.reset)

    def offer_to_learn(self) -> None:
        offer = self._session.suggestion
        if offer and offer.targets:
            detail = f"They become your labels. One Undo takes it all back. {offer.remark}"
            confirm(self, offer.question, detail, "Learn", lambda: self._marker.accept(offer))
        else:
            self._session.said.emit("There is no unlabelled Junk, sent or answered mail to learn from.")

    def _imported(self, report: Report) -> None:
        if report.copies or not report.problems:
            self._session.said.emit(f"Read {report.summary()}")
        if report.problems:
            more = len(report.problems) - _MOST_LINES
            self.problem.tell(
                "\n".join(map(one_line, report.problems[:_MOST_LINES])) + f"\n{more:,} more failed too." * (more > 0)
            )
        self._notes = "\n".join(map(one_line, report.notes[:_MOST_LINES]))
        self._choose_hint()

    def _is_offering(self) -> bool:
        """A declined offer comes again only once it has grown."""
        offer = self._session.suggestion
        return bool(offer and len(offer.targets) > 1.5 * self._declined)

    def _choose_hint(self) -> None:
        session = self._session
        if self._notes:
            self.hint.tell(self._notes)
        elif session.suggestion and self._is_offering():
            self.hint.tell(session.suggestion.question, "Learn…", self.offer_to_learn)
        elif self._wants_advice and session.standing.catalog and (advice := session.standing.advice):
            self.hint.tell(
                f"{advice} Press S for spam and H for ham, which is good mail.",
                "Review",
                None if self._in_review else self._review,
            )
        else:
            self.hint.tell("")

    def _dismiss(self) -> None:
        if self._notes:
            self._notes = ""
        elif self._session.suggestion and self._is_offering():
            self._declined = len(self._session.suggestion.targets)
            self._session.remember(declined_offer=self._declined)
        else:
            self._wants_advice = False
        self._choose_hint()
