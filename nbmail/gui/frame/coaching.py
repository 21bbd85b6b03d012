"""The banners that lead a triage: its progress, and each offer, question or warning that would speed it up."""

from functools import partial

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QWidget

from nbmail.engine.tokens.kinds import in_script
from nbmail.gui.frame.banner import Banner
from nbmail.gui.state.pending_marks import PendingMarks
from nbmail.gui.state.session import Session
from nbmail.gui.widgets import column, confirm
from nbmail.library.browse.triage import progress_sentence
from nbmail.library.browse.views import View, members
from nbmail.wording import counted


class Coaching(QWidget):
    """Each has a banner of its own, so that one that the user ignores hides no other."""

    def __init__(
        self, session: Session, pending_marks: PendingMarks, review: QAction, check: QAction, export: QAction
    ) -> None:
        super().__init__()
        self._session, self._pending_marks = session, pending_marks
        self._review, self._check, self._export = review, check, export
        self.offer, self.question, self.contradiction, self.progress = (Banner() for _ in range(4))
        self.setLayout(column(self.offer, self.question, self.contradiction, self.progress, spacing=1))
        self._view: object = None
        self._declined_offer = session.library.setting("declined_offer", 0)
        self._put_off: set[str] = set()
        self._known_contradictions = 0
        self._wants_progress = True
        self.offer.dismissed.connect(self._decline_offer)
        self.question.dismissed.connect(self._put_question_off)
        self.contradiction.dismissed.connect(self._note_contradictions)
        self.progress.dismissed.connect(self._hide_progress)
        session.scored.connect(self._update)

    def set_view(self, view: object) -> None:
        self._view = view
        self._update()

    def offer_to_learn(self) -> None:
        offer = self._session.suggestion
        if offer and offer.targets:
            detail = f"They become your labels. One Undo takes it all back. {offer.remark}"
            confirm(self, offer.question, detail, "Learn", lambda: self._pending_marks.accept(offer))
        else:
            self._session.said.emit("There is no unlabelled Junk, sent or answered mail to learn from.")

    def _update(self) -> None:
        snapshot, offer = self._session.snapshot, self._session.suggestion
        # A declined offer comes again only once it has grown.
        is_offered = offer and len(offer.targets) > 1.5 * self._declined_offer
        self.offer.tell(offer.question if offer and is_offered else "", {"Learn…": self.offer_to_learn})
        if not snapshot.catalog or not snapshot.trained:
            for banner in (self.question, self.contradiction, self.progress):
                banner.tell("")
        elif self._session.is_whole:  # partial scores would make them flicker
            self._show_question()
            self._show_contradictions()
            self._show_progress()

    def _show_question(self) -> None:
        question = self._session.snapshot.question
        if not question or question.script in self._put_off:
            self.question.tell("")
            return
        waiting = counted(question.held_back, "message waits", "messages wait")
        self.question.tell(
            f"{question.text} All that you marked in it is spam, and {waiting} in Unsure for your answer.",
            {title: partial(self._answer, question.script, title == "Yes") for title in ("Yes", "No")},
        )

    def _answer(self, script: str, gets_good_mail: bool) -> None:
        self.question.hide()
        self._session.change(lambda: self._session.library.set_answer(script, gets_good_mail))
        amount = "You get" if gets_good_mail else "You get no"
        self._session.said.emit(f"{amount} good mail {in_script(script)}. Settings can change that.")

    def _contradictions(self) -> int:
        return int(members(self._session.snapshot, View.DOUBTED).sum())

    def _show_contradictions(self) -> None:
        count = self._contradictions()
        self._known_contradictions = min(self._known_contradictions, count)
        is_news = count > self._known_contradictions and self._view is not View.DOUBTED
        text = f"{counted(count, 'label disagrees', 'labels disagree')} with your others, and may be a slip."
        self.contradiction.tell(text * is_news, {"Check my labels": self._check.trigger})

    def _show_progress(self) -> None:
        snapshot, in_review = self._session.snapshot, self._view is View.REVIEW
        estimate = snapshot.estimate
        review = {} if in_review else {"Review": self._review.trigger}
        self.progress.dismiss_button.setVisible(not in_review)
        if not (in_review or self._wants_progress):
            self.progress.tell("")
        elif snapshot.catalog.unfinished_sources:
            self.progress.tell(_with_keys(snapshot.advice), review)
        elif estimate.is_ready:
            self.progress.tell(progress_sentence(estimate), {"Export…": self._export.trigger}, 1)
        else:
            self.progress.tell(_with_keys(snapshot.advice) or progress_sentence(estimate), review, estimate.progress)

    def _decline_offer(self) -> None:
        if offer := self._session.suggestion:
            self._declined_offer = len(offer.targets)
            self._session.remember(declined_offer=self._declined_offer)

    def _put_question_off(self) -> None:
        if question := self._session.snapshot.question:
            self._put_off.add(question.script)

    def _note_contradictions(self) -> None:
        self._known_contradictions = self._contradictions()

    def _hide_progress(self) -> None:
        self._wants_progress = False


def _with_keys(advice: str) -> str:
    return advice and f"{advice} Press S for spam and H for ham, which is good mail."
