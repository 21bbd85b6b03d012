"""Move the thresholds, and see what that would do before it is done."""

import numpy as np
from PySide6.QtWidgets import QDoubleSpinBox, QWidget

from nbmail.engine.arrays import HAM, SPAM
from nbmail.engine.verdicts import Thresholds
from nbmail.gui.histogram import LIMITS, Histogram
from nbmail.gui.session import Session
from nbmail.gui.widgets import STRETCH, button, column, label, row


class ThresholdEditor(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._saved: Thresholds | None = None
        self.histogram, self.effect = Histogram(), label()
        self.boxes = [_percent_box("Ham below", LIMITS[0], 0.5), _percent_box("Spam above", 0.5, LIMITS[1])]
        for box in self.boxes:
            box.valueChanged.connect(
                lambda: self._propose(Thresholds(*(round(box.value() / 100, 3) for box in self.boxes)))
            )
        self.histogram.moved.connect(self._propose)
        self.apply_button = button("Apply", self._apply, primary=True)
        controls = [part for box in self.boxes for part in (label(box.accessibleName(), wrap=False), box)]
        defaults = button("Defaults", lambda: self._propose(Thresholds()))
        self.setLayout(column(self.histogram, row(*controls, STRETCH, defaults, self.apply_button), self.effect))

    def refresh(self) -> None:
        standing = self._session.standing
        self.histogram.show_scores(standing.scores.log_odds)
        is_editing = self._saved == standing.thresholds
        self._saved = standing.thresholds
        self._propose(self.histogram.thresholds if is_editing else standing.thresholds)

    def _propose(self, thresholds: Thresholds) -> None:
        self.histogram.thresholds = thresholds
        self.histogram.update()
        for box, value in zip(self.boxes, thresholds, strict=True):
            if abs(box.value() - 100 * value) > 1e-6:
                box.blockSignals(True)
                box.setValue(100 * value)
                box.blockSignals(False)
        standing = self._session.standing
        now = np.bincount(standing.verdicts, minlength=3)
        then = np.bincount(standing.scores.verdicts(thresholds, standing.labels), minlength=3)
        counts = ", ".join(
            f"{then[verdict]:,} {name}"
            + (f" ({then[verdict] - now[verdict]:+,})" if then[verdict] != now[verdict] else "")
            for verdict, name in ((0, "ham"), (2, "unsure"), (1, "spam"))
        )
        good = standing.labels == HAM
        lost = np.count_nonzero(standing.scores.verdicts(thresholds)[good] == SPAM)
        check = (
            f" Without their labels, {lost:,} of the {good.sum():,} listed messages that you marked ham would be spam."
        )
        self.effect.setText(f"That gives {counts}." + check * bool(good.any()))
        self.apply_button.setEnabled(thresholds != standing.thresholds)

    def _apply(self) -> None:
        thresholds = self.histogram.thresholds
        self._session.change(lambda: self._session.library.set_thresholds(thresholds))


def _percent_box(name: str, low: float, high: float) -> QDoubleSpinBox:
    box = QDoubleSpinBox(suffix=" %", decimals=1, minimum=100 * low, maximum=100 * high)
    box.setAccessibleName(name)
    return box
