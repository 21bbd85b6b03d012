"""Decide what the two banners say: problems above, and the next useful step below."""

from pathlib import Path

from PySide6.QtCore import QUrl
from PySide6.QtGui import QAction, QDesktopServices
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
from nbmail.library.views import MANY_UNSURE, View, members
from nbmail.library.wording import counted
from nbmail.mail.text import one_line

_MOST_LINES = 3


class Notices(QWidget):
    def __init__(self, session: Session, marker: Marker, care: LabelCare, review: QAction, export: QAction) -> None:
        super().__init__()
        self._session, self._marker, self._care = session, marker, care
        self._review, self._export = review, export
        self.problem, self.hint = Banner(alarm=True), Banner()
        self.setLayout(column(self.problem, self.hint, spacing=0))
        self._notes = ""
        self._exported: Path | None = None
        self._read_problems: list[str] = []
        self._source_problems: set[str] = set()
        self._declined = session.library.setting("declined_offer", 0)
        self._wants_advice = True
        self._in_review = False
        self.hint.dismissed.connect(self._dismiss)
        session.failed.connect(self.show_error)
        session.imported.connect(self._imported)
        session.exported.connect(self._tell_of_export)
        session.scored.connect(self._drop_mended_problems)
        session.scored.connect(self._choose_hint)
        self.problem.dismissed.connect(self._read_problems.clear)
        marker.refused.connect(lambda error: self.show_error(error, "The mark was not saved. "))

    def set_in_review(self, in_review: bool) -> None:
        self._in_review = in_review
        self._choose_hint()

    def show_error(self, error: BaseException, lead: str = "") -> None:
        self._read_problems.clear()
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
        if report.new or not report.problems:
            self._session.said.emit(f"Read {report.summary()}")
        if report.problems or self._read_problems:
            self._show_read_problems(report.problems)
        self._notes, self._exported = "\n".join(map(one_line, report.notes[:_MOST_LINES])), None
        self._choose_hint()

    def _show_read_problems(self, problems: list[str]) -> None:
        self._read_problems[:], more = problems, len(problems) - _MOST_LINES
        self.problem.tell(
            "\n".join(map(one_line, problems[:_MOST_LINES])) + f"\n{more:,} more failed too." * (more > 0)
        )

    def _drop_mended_problems(self) -> None:
        now = {problem for state in self._session.standing.catalog.sources.values() for problem in state.problems}
        mended, self._source_problems = self._source_problems - now, now
        if mended.intersection(self._read_problems):
            self._show_read_problems([problem for problem in self._read_problems if problem not in mended])

    def _tell_of_export(self, sentence: str, target: Path) -> None:
        self._notes, self._exported = one_line(sentence), target
        self._choose_hint()

    def _is_offering(self) -> bool:
        """A declined offer comes again only once it has grown."""
        offer = self._session.suggestion
        return bool(offer and len(offer.targets) > 1.5 * self._declined)

    def _choose_hint(self) -> None:
        session = self._session
        if self._exported:
            folder = QUrl.fromLocalFile(self._exported.parent)
            self.hint.tell(self._notes, "Show the folder", lambda: QDesktopServices.openUrl(folder))
        elif self._notes:
            self.hint.tell(self._notes)
        elif session.suggestion and self._is_offering():
            self.hint.tell(session.suggestion.question, "Learn…", self.offer_to_learn)
        elif not (self._wants_advice and session.standing.catalog and session.standing.trained):
            self.hint.tell("")
        else:
            self._advise()

    def _advise(self) -> None:
        standing, review = self._session.standing, None if self._in_review else self._review.trigger
        unsure = int(members(standing, View.UNSURE).sum())
        if advice := standing.advice:
            self.hint.tell(f"{advice} Press S for spam and H for ham, which is good mail.", "Review", review)
        elif standing.catalog.unfinished_sources or not standing.scored.all():
            self.hint.tell(self.hint.message.text() * self.hint.isVisible(), "Review", review)  # no flicker meanwhile
        elif unsure > MANY_UNSURE * len(standing.catalog):
            text = f"{counted(unsure, 'message is', 'messages are')} still unsure. Each batch in Review settles more."
            self.hint.tell(text, "Review", review)
        else:
            left = f"Only {counted(unsure, 'message is', 'messages are')}" if unsure else "No message is"
            self.hint.tell(f"{left} still unsure. Your clean mail is ready to export.", "Export…", self._export.trigger)

    def _dismiss(self) -> None:
        if self._notes:
            self._notes, self._exported = "", None
        elif self._session.suggestion and self._is_offering():
            self._declined = len(self._session.suggestion.targets)
            self._session.remember(declined_offer=self._declined)
        else:
            self._wants_advice = False
        self._choose_hint()
