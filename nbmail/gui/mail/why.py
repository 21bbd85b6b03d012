"""Why the open message got its score: the strongest evidence each way, as bars."""

from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QScrollArea, QWidget

from nbmail.engine.explanation import Clue, Explanation
from nbmail.gui import theme
from nbmail.gui.state.session import Session
from nbmail.gui.widgets import STRETCH, Sheet, as_tooltip, column, label
from nbmail.library.model.explanation import explain_message
from nbmail.mail.message import Message
from nbmail.wording import percent

EACH_WAY = 4


class WhyPanel(QScrollArea):
    explained = Signal(object)

    def __init__(self, session: Session) -> None:
        super().__init__(widgetResizable=True)
        self.setAccessibleName("Why this score")
        self._session, self._lookup = session, session.new_lookup()
        self._shown: object = None
        self.explanation: Explanation | None = None
        self.headline, self.remark, self.balance = label(bold=True), label(faint=True), label(faint=True)
        self.bars = {True: Bars("Points to spam"), False: Bars("Points to ham")}
        sheet = Sheet()
        sheet.setLayout(
            column(self.headline, self.remark, *self.bars.values(), self.balance, STRETCH, margins=(12, 10), spacing=6)
        )
        self.setWidget(sheet)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setMinimumWidth(200)
        self._show(None)

    def explain(self, message: Message | None) -> None:
        snapshot = self._session.snapshot
        trained, thresholds = snapshot.trained, snapshot.thresholds
        wanted = (message, trained and trained.stamp, trained and trained.scorer.model, thresholds)
        if wanted == self._shown:
            return
        self._shown = wanted
        if message and trained:
            self._lookup.run_latest(lambda _: explain_message(trained, message, thresholds), self._show)
        else:
            self._lookup.cancel()
            self._show(None)

    def _show(self, explanation: Explanation | None) -> None:
        self.explanation = explanation
        clues = {side: explanation.plainest(side, EACH_WAY) if explanation else [] for side in self.bars}
        everything = clues[True] + clues[False]
        for side, bars in self.bars.items():
            bars.show_clues(clues[side], max((abs(clue.share) for clue in everything), default=1))
        texts = _wording(explanation) if explanation else ("", "", "")
        for widget, text in zip((self.headline, self.remark, self.balance), texts, strict=True):
            widget.setText(text)
            widget.setVisible(bool(text))
        self.explained.emit([clue for clue in everything if not clue.where])


def _wording(explanation: Explanation) -> tuple[str, str, str]:
    if explanation.score is None:
        return "No score yet", "Scores appear once you have marked some spam and some ham.", ""
    remark = f"You marked it {explanation.label}. This is what your other labels say." if explanation.label else ""
    leanings = [f"{area}: {_leaning(share)}" for area, share in explanation.by_area().items() if abs(share) >= 0.2]
    looks = "spam" if explanation.score > 0.5 else "ham"
    headline = "Why it is unsure" if explanation.verdict == "unsure" else f"Why it looks like {looks}"
    return f"{headline} ({percent(explanation.score)})", remark or explanation.held_back, "\n".join(leanings)


def _leaning(log_odds: float) -> str:
    strength = "clearly" if abs(log_odds) > 2 else "like" if abs(log_odds) > 0.7 else "a bit like"
    return f"{strength} {'spam' if log_odds > 0 else 'ham'}"


class Bars(QWidget):
    def __init__(self, title: str) -> None:
        super().__init__()
        self.setAccessibleName(title)
        self._title = title
        self.clues: list[Clue] = []
        self._longest = 1.0

    def show_clues(self, clues: list[Clue], longest: float) -> None:
        self.clues, self._longest = clues, longest
        counts = "\n".join(f"{clue.name}: {clue.spam:,} in spam, {clue.ham:,} in ham" for clue in clues)
        self.setAccessibleDescription(counts)
        self.setToolTip(as_tooltip(counts))
        self.setFixedHeight((len(clues) + 1) * (self.fontMetrics().height() + 3))
        self.setVisible(bool(clues))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        colours, metrics = theme.colours(), self.fontMetrics()
        step, width = metrics.height() + 3, self.width()
        left, right = (
            side | Qt.AlignmentFlag.AlignVCenter for side in (Qt.AlignmentFlag.AlignLeft, Qt.AlignmentFlag.AlignRight)
        )
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QColor(colours.faint))
            painter.drawText(QRectF(0, 0, width, step), left, self._title)
            painter.drawText(QRectF(0, 0, width, step), right, "spam / ham")
            for number, clue in enumerate(self.clues, 1):
                line, counts = QRectF(0, number * step, width, step - 2), f"{clue.spam:,} / {clue.ham:,}"
                room = width - metrics.horizontalAdvance("000 / 000")
                painter.setPen(Qt.PenStyle.NoPen)
                painter.setBrush(colours.tint(colours.spam if clue.share > 0 else colours.ham, 0.22))
                painter.drawRoundedRect(
                    QRectF(0, line.y(), max(room * abs(clue.share) / self._longest, 3), line.height()), 3, 3
                )
                painter.setPen(QColor(colours.text))
                painter.drawText(
                    line.adjusted(5, 0, 0, 0),
                    left,
                    metrics.elidedText(clue.name, Qt.TextElideMode.ElideMiddle, room - 10),
                )
                painter.setPen(QColor(colours.faint))
                painter.drawText(line, right, counts)
