"""The part of the export dialog that limits it to a range of dates."""

import numpy as np
from PySide6.QtCore import QDate, QDateTime, QLocale, Signal
from PySide6.QtWidgets import QCheckBox, QDateEdit, QWidget

from nbmail.engine.arrays import Bools, Ints
from nbmail.gui.language import day_format
from nbmail.gui.widgets import STRETCH, column, label, named, panel, row, show_or_hide
from nbmail.library.catalog import NO_DATE
from nbmail.wording import tr


class DateRange(QWidget):
    """Lets the user choose a first and a last day, in local time, and whether mail without a date goes out too."""

    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        today = QDate.currentDate()
        self.is_limited, self.undated = QCheckBox(tr("Only a range of dates")), QCheckBox()
        self.first, self.last = _day_box(tr("First day"), QDate(today.year(), 1, 1)), _day_box(tr("Last day"), today)
        days = panel(row(self.first, label("–", wrap=False), self.last, spacing=6))
        self.setLayout(column(row(self.is_limited, days, STRETCH), self.undated, spacing=4))
        days.setEnabled(False)
        self.undated.hide()
        self.is_limited.toggled.connect(days.setEnabled)
        for signal in (self.is_limited.toggled, self.undated.toggled, self.first.dateChanged, self.last.dateChanged):
            signal.connect(self.changed)

    def offer_span_of(self, dates: Ints) -> None:
        """Start the range with the earliest of these dates, unless the user has chosen one."""
        # Some senders' clocks are decades behind.
        if not self.is_limited.isChecked() and len(known := dates[dates > 0]):
            self.first.setDate(min(QDateTime.fromSecsSinceEpoch(int(known.min())).date(), self.last.date()))

    def holds(self, dates: Ints) -> Bools:
        """Find the dates that are wanted, and show how many are missing."""
        is_undated = dates == NO_DATE
        count = int(is_undated.sum()) if self.is_limited.isChecked() else 0
        show_or_hide(self.undated, tr("And the mail that has no date ({count:,})", count=count) if count else "")
        if not self.is_limited.isChecked():
            return np.ones(len(dates), np.bool_)
        first, last = sorted((self.first.date(), self.last.date()))
        start, end = first.startOfDay().toSecsSinceEpoch(), last.addDays(1).startOfDay().toSecsSinceEpoch()
        return np.where(is_undated, self.undated.isChecked(), (start <= dates) & (dates < end))


def _day_box(name: str, day: QDate) -> QDateEdit:
    box = named(QDateEdit(day), name)
    named(box.lineEdit(), name)
    box.setDisplayFormat(day_format(QLocale()))
    return box
