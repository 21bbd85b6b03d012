"""The banners that guide the user through a triage: its progress, offers, questions and warnings."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QWidget

from nbmail.engine.advice import labels_for_filing
from nbmail.engine.script_names import SCRIPT_NAMES
from nbmail.gui.parts.banner import Banner, Rank
from nbmail.gui.parts.confirmation import confirm
from nbmail.gui.state.session import Session
from nbmail.gui.widgets import column
from nbmail.library import settings
from nbmail.library.browse.progress import Milestone, progress_text, rescued_text, setback_text
from nbmail.library.browse.views import View
from nbmail.library.changes.commit import entry_change
from nbmail.library.changes.suggestions import Suggestion, suggest
from nbmail.wording import sentences, tr, tr_count

_OFFER_GROWTH = 1.5
"""A declined offer comes again only once it has grown this much, so that a little new mail does not bring it back."""


class TriageBanners(QWidget):
    """Shows the offer to learn, the question about a script, the good mail found in Junk and the progress.

    Each has a banner of its own, which waits for its turn. In Review, the progress comes before offers and older notes.
    """

    wants_rescued = Signal()

    def __init__(self, session: Session, review: QAction, export: Callable[[], object]) -> None:
        super().__init__()
        self._session = session
        self._review, self._export = review, export
        self.offer, self.question = Banner(rank=Rank.OFFER), Banner(rank=Rank.QUESTION)
        self.rescue, self.progress = Banner(rank=Rank.OFFER), Banner(rank=Rank.PROGRESS)
        self.setLayout(column(self.offer, self.question, self.rescue, self.progress, spacing=0))
        self._view: object = None
        self._declined_offer = session.setting(settings.DECLINED_OFFER)
        self._postponed_scripts: set[str] = set()
        self._dismissed_rescued = 0
        self._milestone: Milestone | None = None
        self._setback = ""
        self._wants_progress = True
        self.offer.dismissed.connect(self._decline_offer)
        self.question.dismissed.connect(self._postpone_question)
        self.rescue.dismissed.connect(self._dismiss_rescued)
        self.progress.dismissed.connect(self._hide_progress)
        self.suggestion: Suggestion | None = None
        self._jobs = session.new_queue()
        session.scored.connect(self._update)
        session.scored.connect(self._look_for_suggestion)

    def set_view(self, view: object) -> None:
        """Remember which view is shown, so that no banner offers to go there."""
        self._view = view
        self.progress.set_rank(Rank.NOTE if view is View.REVIEW else Rank.PROGRESS)
        self._update()

    def offer_to_learn(self) -> None:
        """Ask whether to learn from the sources' Junk, sent and answered mail, or say that there is none."""
        offer = self.suggestion
        if offer and offer.targets:
            as_hints = tr("They count as hints, not as your labels. Review asks about those that look wrong.")
            detail = sentences(as_hints, tr("One Undo takes it all back."), offer.remark)
            confirm(self, offer.question, detail, tr("Learn"), lambda: self._session.marker.accept(offer))
        else:
            self._session.say(tr("There are no more hints to take from Junk, sent or answered mail."))

    def _look_for_suggestion(self) -> None:
        """Find, in the background, the mail that could be learnt from once every source is read."""
        library, snapshot = self._session.library, self._session.snapshot

        def done(suggestion: Suggestion | None) -> None:
            self.suggestion = suggestion
            self._update()

        if not snapshot.catalog.has_source_labels:
            done(None)
        elif snapshot.is_whole:
            self._jobs.run_latest(
                lambda _: None if snapshot.catalog.unfinished_sources else suggest(library, snapshot), done
            )

    def _update(self) -> None:
        snapshot, offer = self._session.snapshot, self.suggestion
        is_offered = offer and len(offer.targets) > _OFFER_GROWTH * self._declined_offer
        self.offer.tell(offer.question if offer and is_offered else "", {tr("Learn…"): self.offer_to_learn})
        if not snapshot.catalog or not snapshot.trained:
            for banner in (self.question, self.rescue, self.progress):
                banner.tell("")
        elif snapshot.is_whole:  # partial scores would make them flicker
            self._show_question()
            self._show_rescued()
            self._follow_progress()
            self._show_progress()

    def _show_question(self) -> None:
        question = self._session.snapshot.question
        if not question or question.script in self._postponed_scripts or self._view is not View.REVIEW:
            self.question.tell("")
            return
        waiting = tr_count(
            "So far nbmail knows only spam in it, and {count} message waits in Unsure for your answer.",
            "So far nbmail knows only spam in it, and {count} messages wait in Unsure for your answer.",
            question.held_back,
        )
        answer = partial(self._answer, question.script)
        self.question.tell(
            sentences(question.text, waiting), {tr("Yes"): partial(answer, True), tr("No"): partial(answer, False)}
        )

    def _answer(self, script: str, gets_good_mail: bool) -> None:
        self.question.hide()
        self._session.committer.commit(entry_change(settings.GOOD_MAIL_IN, script, gets_good_mail))
        self._session.say(sentences(_answered(script, gets_good_mail), tr("Settings can change that.")))

    def _show_rescued(self) -> None:
        """Show how much good mail is in Junk, if there is more than when the user last dismissed this banner."""
        snapshot = self._session.snapshot
        is_leaving = self._view is View.FILED  # what is rescued there is on its way to the inbox
        is_due = snapshot.rescued.sum() > self._dismissed_rescued and not is_leaving
        self.rescue.tell(rescued_text(snapshot) if is_due else "", {tr("Show them"): self.wants_rescued.emit})

    def _follow_progress(self) -> None:
        """Remember why the progress last fell, until it changes again."""
        if self._session.snapshot.catalog.unfinished_sources:  # no progress is shown while mail is being read
            return
        before, now = self._milestone, Milestone.of(self._session.snapshot)
        if before and now.progress != before.progress:
            self._setback = setback_text(before, now)
        self._milestone = now

    def _show_progress(self) -> None:
        snapshot, in_review = self._session.snapshot, self._view is View.REVIEW
        review = {} if in_review else {tr("Review"): self._review.trigger}
        self.progress.dismiss_button.setVisible(not in_review)
        if not (in_review or (self._wants_progress and not self._only_files())):
            self.progress.tell("")
        elif snapshot.catalog.unfinished_sources:
            self.progress.tell(self._advice(), review)
        elif snapshot.is_ready and in_review and self.rescue.is_wanted:  # that banner gets no turn in Review
            choices = {tr("Show them"): self.wants_rescued.emit, tr("Export…"): self._export}
            self.progress.tell(sentences(progress_text(snapshot), rescued_text(snapshot)), choices, 1)
        elif snapshot.is_ready:
            self.progress.tell(progress_text(snapshot), {tr("Export…"): self._export}, 1)
        else:
            text = sentences(self._advice() or self._unready_text(), self._setback)
            self.progress.tell(text, review, snapshot.estimate.progress)

    def _only_files(self) -> bool:
        """Tell whether spam is filed and all the mail is from accounts, so that no export is in the making."""
        snapshot, library = self._session.snapshot, self._session.library
        return bool(snapshot.digest.extent.accounts) and all(map(library.is_mirror, snapshot.catalog.sources))

    def _advice(self) -> str:
        """Ask for the labels that are lacking. With filing on, give the same numbers as the first day's banner."""
        snapshot = self._session.snapshot
        trained = snapshot.trained if snapshot.digest.extent.accounts else None
        advice = (trained and labels_for_filing(trained.scorer.calibration)) or snapshot.advice
        return advice and sentences(advice, tr("Press S for spam and H for good mail."))

    def _unready_text(self) -> str:
        """Give the progress towards an export. With filing on, say first that filing does not wait for it."""
        text = progress_text(self._session.snapshot)
        if not self._session.snapshot.digest.extent.accounts:
            return text
        return tr("nbmail knows enough to file spam. For an export: {progress}", progress=text)

    def _decline_offer(self) -> None:
        if offer := self.suggestion:
            self._declined_offer = len(offer.targets)
            self._session.change_setting(settings.DECLINED_OFFER, self._declined_offer)

    def _postpone_question(self) -> None:
        if question := self._session.snapshot.question:
            self._postponed_scripts.add(question.script)

    def _dismiss_rescued(self) -> None:
        self._dismissed_rescued = int(self._session.snapshot.rescued.sum())

    def _hide_progress(self) -> None:
        self._wants_progress = False


def _answered(script: str, gets_good_mail: bool) -> str:
    """Return a sentence that confirms the user's answer about a script."""
    name = SCRIPT_NAMES[script]
    if gets_good_mail:
        return tr("You get good mail in {script}.", script=name)
    return tr("You get no good mail in {script}.", script=name)
