"""The panel that explains the open message's score and its category."""

from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QBoxLayout, QScrollArea, QWidget

from nbmail.engine.explanation import FORM, ORIGIN, WORDS, Clue, Explanation
from nbmail.gui import theme
from nbmail.gui.state.session import Session
from nbmail.gui.widgets import RIGHT, STRETCH, Sheet, as_tooltip, column, draw_text, fill_rounded, label, show_or_hide
from nbmail.library.judging.arriving import judge_messages
from nbmail.mail.message import Message
from nbmail.wording import Translated, numeral, percent, sentences, tr

EACH_WAY = 4
"""Both sides' clues then fit beside the reader in a window of the usual size."""
_AREA_TITLES = Translated(lambda: {WORDS: tr("Words"), ORIGIN: tr("Sender and links"), FORM: tr("Layout")})
_SLIGHT, _FAIR, _CLEAR = 0.2, 0.7, 2.0
"""Strengths of evidence, in log-odds. Starting from 50%, they lead to about 55%, 67% and 88%."""


class WhyPanel(QScrollArea):
    """Explains the open message's score, and emits `explained` with the explanation or None."""

    explained = Signal(object)

    def __init__(self, session: Session) -> None:
        super().__init__(widgetResizable=True)
        self.setAccessibleName(tr("Why this score"))
        self._session, self._jobs = session, session.new_queue()
        self._shown: object = None
        self.words: list[Clue] = []
        """The clues on show that are in the message's text."""
        self.headline, self.remark, self.balance = label(bold=True), label(faint=True), label(faint=True)
        self.category_reason = label()
        self.bars = {True: ClueBars(tr("Points to spam")), False: ClueBars(tr("Points to good mail"))}
        sheet = Sheet()
        self._sides = column(*self.bars.values(), spacing=6)
        parts = self.category_reason, self.headline, self.remark, self._sides, self.balance
        sheet.setLayout(column(*parts, STRETCH, margins=(12, 10), spacing=6))
        self.setWidget(sheet)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setMinimumWidth(200)
        self._show(None)

    def explain(self, message: Message | None) -> None:
        """Work out a message's explanation in the background, unless the one shown is still right."""
        snapshot = self._session.snapshot
        trained, thresholds = snapshot.trained, snapshot.thresholds
        definitions, guesser, library = snapshot.definitions, snapshot.guessed.guesser, self._session.library
        model = trained and (trained.stamp, trained.scorer.model)
        wanted = (message, model, thresholds, definitions.revision, guesser and guesser.model)
        if wanted == self._shown:
            return
        self._shown = wanted
        if message and trained:

            def work(_: object) -> tuple[Explanation, str]:
                judged = judge_messages(library, [message], trained, guesser)
                return judged.explanation(), judged.category_explanation()

            self._jobs.run_latest(work, lambda found: self._show(*found))
        else:
            self._jobs.cancel()
            self._show(None)

    def _show(self, explanation: Explanation | None, category_reason: str = "") -> None:
        clues = {side: explanation.plainest(side, EACH_WAY) if explanation else [] for side in self.bars}
        everything = clues[True] + clues[False]
        for side, bars in self.bars.items():
            bars.show_clues(clues[side], max((abs(clue.share) for clue in everything), default=1))
        # A low panel has room for one side only, so the winning side comes first.
        directions, is_ham = QBoxLayout.Direction, explanation and (explanation.score or 0) <= 0.5
        self._sides.setDirection(directions.BottomToTop if is_ham else directions.TopToBottom)
        texts = _wording(explanation) if explanation else ("", "", "")
        show_or_hide(self.category_reason, category_reason)
        for widget, text in zip((self.headline, self.remark, self.balance), texts, strict=True):
            show_or_hide(widget, text)
        self.words = [clue for clue in everything if not clue.where]
        self.explained.emit(explanation)


def _wording(explanation: Explanation) -> tuple[str, str, str]:
    """Return the headline, the remark below it, and a line for each kind of evidence that points one way."""
    if explanation.score is None:
        remark = explanation.overruled or tr("Scores appear once you have marked some spam and some good mail.")
        return tr("No score yet"), remark, ""
    remark = {
        "spam": tr("You marked it spam. This is what your other labels say."),
        "ham": tr("You marked it good. This is what your other labels say."),
    }.get(explanation.label or "", explanation.overruled or sentences(explanation.held_back, explanation.hint))
    shares = explanation.by_area().items()
    leanings = [_leaning(_AREA_TITLES[area], share) for area, share in shares if abs(share) >= _SLIGHT]
    score = percent(explanation.score)
    if explanation.overruled:
        headline = tr("The model alone says {score} spam", score=score)
    elif explanation.verdict == "unsure":
        headline = tr("Why it is unsure ({score})", score=score)
    elif explanation.score > 0.5:
        headline = tr("Why it looks like spam ({score})", score=score)
    else:
        headline = tr("Why it looks like good mail ({score} spam)", score=score)
    return headline, remark, "\n".join(leanings)


def _leaning(area: str, log_odds: float) -> str:
    """Say whether one kind of evidence points to spam or to ham, and how strongly."""
    if abs(log_odds) > _CLEAR:
        spam, ham = tr("{area}: clearly spam", area=area), tr("{area}: clearly good", area=area)
    elif abs(log_odds) > _FAIR:
        spam, ham = tr("{area}: like spam", area=area), tr("{area}: like good mail", area=area)
    else:
        spam, ham = tr("{area}: a bit like spam", area=area), tr("{area}: a bit like good mail", area=area)
    return spam if log_odds > 0 else ham


class ClueBars(QWidget):
    """Draws the clues for spam, or those for ham, as bars with their counts."""

    def __init__(self, title: str) -> None:
        super().__init__()
        self.setAccessibleName(title)
        self._title = title
        self.clues: list[Clue] = []
        self._longest = 1.0

    def show_clues(self, clues: list[Clue], longest: float) -> None:
        """Show these clues. A share of `longest` fills the width."""
        self.clues, self._longest = clues, longest
        counts = "\n".join(
            tr("{clue}: {spam:,} in spam, {ham:,} in good mail", clue=clue.title, spam=clue.spam, ham=clue.ham)
            for clue in clues
        )
        self.setAccessibleDescription(counts)
        self.setToolTip(as_tooltip(counts))
        self.setFixedHeight((len(clues) + 1) * (self.fontMetrics().height() + 3))
        self.setVisible(bool(clues))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        colours, metrics = theme.colours(), self.fontMetrics()
        step, width = metrics.height() + 3, self.width()
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            draw_text(painter, QRectF(0, 0, width, step), self._title, colours.faint)
            draw_text(painter, QRectF(0, 0, width, step), tr("spam / good"), colours.faint, RIGHT)
            room = width - metrics.horizontalAdvance("000 / 000")
            for number, clue in enumerate(self.clues, 1):
                line = QRectF(0, number * step, width, step - 2)
                bar = QRectF(0, line.y(), max(room * abs(clue.share) / self._longest, 3), line.height())
                fill_rounded(painter, bar, colours.tint(colours.spam if clue.share > 0 else colours.ham, 0.22), 3)
                title = metrics.elidedText(clue.title, Qt.TextElideMode.ElideMiddle, room - 10)
                draw_text(painter, line.adjusted(5, 0, 0, 0), title, colours.text)
                draw_text(painter, line, f"{numeral(clue.spam)} / {numeral(clue.ham)}", colours.faint, RIGHT)
