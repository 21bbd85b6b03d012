"""A banner across the top of the page, for a problem, an offer or a hint, and the stack that shows one at a time."""

import enum
import itertools
from collections.abc import Callable, Mapping
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFrame, QProgressBar, QWidget

from nbmail.gui.widgets import announce, button, column, label, named, row, show_or_hide
from nbmail.wording import tr, tr_count

_MOST_CHOICES = 2
"""No banner needs more buttons than Yes and No."""
_moments = itertools.count()


class Rank(enum.IntEnum):
    """How much a banner matters. A stack shows the highest, and among equals the latest."""

    PROGRESS = enum.auto()
    OFFER = enum.auto()
    NOTE = enum.auto()
    QUESTION = enum.auto()
    PROBLEM = enum.auto()


class Banner(QFrame):
    """Shows a text, with buttons and a progress bar where wanted. An alarm is red, and hides once it is acted on.

    Anywhere inside a `BannerStack`, a banner that is shown waits for its turn.
    """

    dismissed = Signal()

    def __init__(self, alarm: bool = False, rank: Rank = Rank.NOTE) -> None:
        super().__init__()
        self.is_wanted = False
        """Whether it shows, or would show if it were alone."""
        self.since = 0
        """Grows whenever it has something new to say."""
        self._rank, self._unannounced = rank, ""
        self.setObjectName("banner")
        self.setProperty("alarm", alarm)
        self.setAccessibleName(tr("Problem") if alarm else tr("Hint"))
        self._acts: list[Callable[[], object]] = []
        self.bar = named(QProgressBar(textVisible=False), tr("Progress of the triage"))
        self.bar.setFixedWidth(90)
        self.message, self.waiting = label(), label(faint=True, wrap=False)
        self.message.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.buttons = [button("", partial(self._run, number), flat=True) for number in range(_MOST_CHOICES)]
        self.dismiss_button = button(tr("Dismiss"), self._dismiss, flat=True)
        parts = self.bar, self.message, self.waiting, *self.buttons, self.dismiss_button
        self.setLayout(row(*parts, margins=(12, 3), grow=self.message))
        self.setMinimumHeight(self.dismiss_button.sizeHint().height() + 6)
        self.hide()

    @property
    def rank(self) -> Rank:
        return Rank.PROBLEM if self.property("alarm") else self._rank

    def set_rank(self, rank: Rank) -> None:
        """Give it another rank, in which it counts as the latest."""
        if rank != self._rank:
            self._rank, self.since = rank, next(_moments)
            self.setVisible(self.is_wanted)

    def tell(
        self, text: str, choices: Mapping[str, Callable[[], object]] | None = None, progress: float | None = None
    ) -> None:
        """Show `text` with a button for each choice, or hide if it is empty."""
        titles, self._acts = list(choices or {}), list((choices or {}).values())
        if text != self.message.text():
            self._unannounced = text if progress is None else ""  # progress changes with every mark
            self.since = next(_moments) if self._unannounced else self.since
        self.message.setText(text)
        for number, choice in enumerate(self.buttons):
            show_or_hide(choice, titles[number] if number < len(titles) else "")
        self.bar.setValue(int(100 * (progress or 0)))
        self.bar.setVisible(progress is not None)
        self.setVisible(bool(text))

    def setVisible(self, visible: bool) -> None:
        if visible and not self.is_wanted:
            self.since = next(_moments)
        self.is_wanted, above = visible, self.parentWidget()
        while above and not isinstance(above, BannerStack):
            above = above.parentWidget()
        if isinstance(above, BannerStack):
            above.show_foremost()
        else:
            self.take_turn(visible)

    def take_turn(self, is_shown: bool, other_problems: int = 0) -> None:
        """Appear or give way, and say how many problems wait behind it."""
        more = tr_count("{count} more problem", "{count} more problems", other_problems)
        show_or_hide(self.waiting, more if other_problems else "")
        super().setVisible(is_shown)
        if is_shown:
            announce(self.message, self._unannounced)
            self._unannounced = ""

    def _run(self, number: int) -> None:
        if self.property("alarm"):
            self.hide()
        self._acts[number]()

    def _dismiss(self) -> None:
        self.hide()
        self.dismissed.emit()


class BannerStack(QWidget):
    """Holds banners, or widgets with banners in them, and shows only the one that matters most."""

    def __init__(self, *parts: QWidget) -> None:
        super().__init__()
        self.setLayout(column(*parts, spacing=0))
        self.show_foremost()

    def show_foremost(self) -> None:
        banners = self.findChildren(Banner)
        wanted = sorted((one for one in banners if one.is_wanted), key=lambda one: (one.rank, one.since))
        foremost = wanted.pop() if wanted else None
        for banner in banners:
            if banner is not foremost and not banner.isHidden():
                banner.take_turn(False)
        if foremost:
            foremost.take_turn(True, sum(one.rank is Rank.PROBLEM for one in wanted))
