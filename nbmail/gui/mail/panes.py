"""Arrange the list, the reader and the explanation of the score to suit the window's height."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QSplitter, QWidget

from nbmail.engine import review
from nbmail.gui.mail.message_list import MessageList

_LEAST_ROWS_TO_STACK = 29
"""A window lower than this many rows has no room for the reader under a batch of Review."""


class Panes(QSplitter):
    """Puts the list above the message and its evidence. In a low window, the message takes the right side instead."""

    def __init__(self, messages: MessageList, reader: QWidget, evidence: QWidget) -> None:
        super().__init__(Qt.Orientation.Vertical, handleWidth=1, childrenCollapsible=False)
        self._messages, self._evidence = messages, evidence
        self._shows_batch = False
        evidence.setMinimumHeight(1)
        evidence.hide()
        self._with_list = QSplitter(Qt.Orientation.Vertical, handleWidth=1, childrenCollapsible=False)
        self.with_reader = QSplitter(handleWidth=1, childrenCollapsible=False)
        for side, first in ((self._with_list, messages), (self.with_reader, reader)):
            side.addWidget(first)
            side.setStretchFactor(0, 1)
            self.addWidget(side)
        self._place_evidence(is_stacked=True)
        self.setSizes([310, 280])

    def resizeEvent(self, event: QResizeEvent) -> None:
        # Not the height of the panes, which changes with each banner.
        is_stacked = self.window().height() >= _LEAST_ROWS_TO_STACK * self._messages.row_height
        if is_stacked != (self.orientation() == Qt.Orientation.Vertical):
            self.setOrientation(Qt.Orientation.Vertical if is_stacked else Qt.Orientation.Horizontal)
            self.setSizes([1000, 1000 if is_stacked else 1100])
        self._place_evidence(is_stacked)
        super().resizeEvent(event)
        self._make_room()

    def show_evidence(self, is_shown: bool) -> None:
        self._evidence.setVisible(is_shown)
        self._with_list.refresh()  # or its sizes would still be those without the evidence
        self._make_room()

    def keep_room_for_a_batch(self, shows_batch: bool) -> None:
        if shows_batch != self._shows_batch:
            self._shows_batch = shows_batch
            self._make_room()

    def _make_room(self) -> None:
        """Move the divider under the list until all of a batch shows, as far as the window allows."""
        is_stacked = self.orientation() == Qt.Orientation.Vertical
        self._place_evidence(is_stacked)  # a saved layout may have turned the panes while they were hidden
        if not is_stacked and self._evidence.isHidden():  # the list has the whole height
            return
        above = self if is_stacked else self._with_list
        (height, rest), wanted = above.sizes(), self._messages.height_for(review.BATCH)
        if self._shows_batch and height < wanted:
            above.setSizes([wanted, max(height + rest - wanted, 1)])

    def _place_evidence(self, is_stacked: bool) -> None:
        side = self.with_reader if is_stacked else self._with_list
        if self._evidence.parent() is not side:
            side.addWidget(self._evidence)
            side.setSizes([730, 300] if is_stacked else [self._messages.height_for(review.BATCH), 130])
