"""Let the user move the thresholds, and preview the effect before saving them."""

from dataclasses import replace

import numpy as np
from PySide6.QtCore import QSignalBlocker
from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QDoubleSpinBox, QWidget

from nbmail.engine.arrays import HAM, NAMES, SPAM, UNSURE
from nbmail.engine.verdicts import Reason, Thresholds
from nbmail.gui.model.histogram import LIMITS, Histogram
from nbmail.gui.state.session import Session
from nbmail.gui.widgets import STRETCH, button, column, label, named, row
from nbmail.library import settings
from nbmail.library.browse.snapshot import Snapshot
from nbmail.wording import numeral, sentences, tr, tr_count


class ThresholdEditor(QWidget):
    """Shows the histogram and a box for each threshold. Changes are only proposed until Apply is pressed."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._saved: Thresholds | None = None
        self.histogram, self.effect = Histogram(), label()
        self.boxes = [_percent_box(tr("Good below"), LIMITS[0], 0.5), _percent_box(tr("Spam above"), 0.5, LIMITS[1])]
        for box in self.boxes:
            box.valueChanged.connect(
                lambda: self._propose(Thresholds(*(round(box.value() / 100, 3) for box in self.boxes)))
            )
        self.histogram.moved.connect(self._propose)
        self.apply_button = button(tr("Apply"), self._apply, primary=True)
        controls = [part for box in self.boxes for part in (label(box.accessibleName(), wrap=False), box)]
        defaults = button(tr("Defaults"), lambda: self._propose(Thresholds()))
        self.setLayout(column(self.histogram, row(*controls, STRETCH, defaults, self.apply_button), self.effect))

    def refresh(self) -> None:
        """Show the latest scores. A proposal stays, unless the saved thresholds have changed."""
        snapshot = self._session.snapshot
        self.histogram.show_scores(snapshot.scores.log_odds)
        is_editing = self._saved == snapshot.thresholds
        self._saved = snapshot.thresholds
        self._propose(self.histogram.thresholds if is_editing else snapshot.thresholds)

    def hideEvent(self, event: QHideEvent) -> None:
        """Drop a proposal that was not applied when the user leaves the page, and say so."""
        if not event.spontaneous() and self.apply_button.isEnabled() and self._saved:
            self._saved = None
            self._session.say(tr("The thresholds were not applied, and stay as they were."))

    def _propose(self, thresholds: Thresholds) -> None:
        """Show these thresholds and their effect, without saving them."""
        self.histogram.thresholds = thresholds
        self.histogram.update()
        for box, value in zip(self.boxes, thresholds, strict=True):
            if abs(box.value() - 100 * value) > 1e-6:
                with QSignalBlocker(box):
                    box.setValue(100 * value)
        self.effect.setText(_effect(self._session.snapshot, thresholds))
        self.apply_button.setEnabled(thresholds != self._session.snapshot.thresholds)

    def _apply(self) -> None:
        thresholds = self.histogram.thresholds
        self.apply_button.setEnabled(False)
        self._session.change_setting(settings.THRESHOLDS, thresholds)
        self._session.say(tr("Good mail is now below {ham:.1%}, and spam above {spam:.1%}.", **thresholds._asdict()))


def _effect(snapshot: Snapshot, thresholds: Thresholds) -> str:
    """Say how many messages these thresholds give each verdict, and warn of good mail that they would lose."""
    verdicts, reasons = replace(snapshot.judge, thresholds=thresholds).decisions
    now, then = (np.bincount(found, minlength=3) for found in (snapshot.verdicts, verdicts))
    gaps = {}
    for verdict in (HAM, UNSURE, SPAM):
        name, change = NAMES[verdict], then[verdict] - now[verdict]
        gaps[name], gaps[f"{name}_change"] = then[verdict], f" ({numeral(change, '+,')})" if change else ""
    is_new = thresholds != snapshot.thresholds
    if is_new:
        counts = tr(
            "Apply would give {ham:,} good{ham_change}, {unsure:,} unsure{unsure_change}, {spam:,} spam{spam_change}.",
            **gaps,
        )
    else:
        counts = tr(
            "That gives {ham:,} good{ham_change}, {unsure:,} unsure{unsure_change}, {spam:,} spam{spam_change}.", **gaps
        )
    held = int(np.count_nonzero(reasons == Reason.HELD_BACK))
    held_text = tr_count(
        "{count} looks like spam, but stays unsure until more mail like it is marked.",
        "{count} look like spam, but stay unsure until more mail like them is marked.",
        held,
    )
    lost = int(np.count_nonzero(snapshot.scores.verdicts(thresholds)[snapshot.labels == HAM] == SPAM)) if is_new else 0
    lost_text = tr_count(
        "{count} of the messages that you marked good would be called spam without your mark.",
        "{count} of the messages that you marked good would be called spam without your mark.",
        lost,
    )
    return sentences(counts, held_text if held else "", lost_text if lost else "")


def _percent_box(name: str, low: float, high: float) -> QDoubleSpinBox:
    return named(QDoubleSpinBox(suffix=" %", decimals=1, minimum=100 * low, maximum=100 * high), name)
