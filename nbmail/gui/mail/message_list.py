"""The message list, with its drawing and its keys."""

import numpy as np
from PySide6.QtCore import QRect, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QHeaderView, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from nbmail.engine.arrays import Ints
from nbmail.gui import theme
from nbmail.gui.language import WIDEST_DATE, in_its_direction, local_time
from nbmail.gui.mail.message_model import DATE, SCORE, SENDER, SIZE, SUBJECT, VERDICT, Index, MessageModel, Row
from nbmail.gui.parts.row_table import RowTable
from nbmail.gui.parts.swatches import draw_pill
from nbmail.gui.titles import VERDICT_TITLES
from nbmail.gui.widgets import CENTRE, LEFT, RIGHT, draw_text, fill_rounded, set_up_table
from nbmail.wording import file_size, tr

_SENDER_LETTERS, _FEW_SENDER_LETTERS, _PADDING = 13, 7, 18


class MessageList(RowTable):
    """The table of messages. A position is a row's place in it, and a number is a message's key in the index."""

    def __init__(self, messages: MessageModel) -> None:
        super().__init__(SUBJECT)
        self.messages = messages
        self.empty_text = ""
        self._shows_size = False
        self.setModel(messages)
        self.setItemDelegate(_MessageDelegate(self))
        set_up_table(self, tr("Message list"))
        header = self.horizontalHeader()
        header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        self.setColumnWidth(SENDER, self._width_of("m" * _SENDER_LETTERS))
        for column, width in self._least_widths().items():
            self.setColumnWidth(column, width)
        header.setSectionResizeMode(SUBJECT, QHeaderView.ResizeMode.Stretch)
        self.setColumnHidden(SIZE, True)

    def show_size(self, is_shown: bool) -> None:
        self._shows_size = is_shown
        self._choose_columns()

    def widen_to_fit(self) -> None:
        """Widen the columns that were saved in another language, or with dates in another form."""
        for column, width in self._least_widths().items():
            was_hidden = self.isColumnHidden(column)
            self.setColumnHidden(column, False)
            self.setColumnWidth(column, max(self.columnWidth(column), width))
            self.setColumnHidden(column, was_hidden)
        self.setColumnHidden(SIZE, not self._shows_size)  # a saved layout may not know this column

    def _least_widths(self) -> dict[int, int]:
        return {
            VERDICT: max(self._width_of(f"✓ {title} mm") for title in VERDICT_TITLES.values()),
            SCORE: self._width_of(">99% mmmm"),
            DATE: self._width_of(f"{local_time(WIDEST_DATE)} 0"),
            SIZE: self._width_of(f"{file_size(888)} 0"),
        }

    def _width_of(self, text: str) -> int:
        return self.fontMetrics().horizontalAdvance(text) + _PADDING

    @property
    def current_number(self) -> int | None:
        return int(self.messages.numbers[self.position]) if self.position >= 0 else None

    @property
    def row_height(self) -> int:
        return self.verticalHeader().defaultSectionSize()

    def height_for(self, rows: int) -> int:
        return self.horizontalHeader().sizeHint().height() + rows * self.row_height + 2 * self.frameWidth()

    def visible_numbers(self) -> Ints:
        top = max(self.rowAt(0), 0)
        return self.messages.numbers[top : top + self.height() // self.row_height + 1]

    def go_to_number(self, number: int | None) -> bool:
        """Select a message, and tell whether it is in the list."""
        places = np.flatnonzero(self.messages.numbers == number)
        if len(places):
            self.go_to(int(places[0]))
        return bool(len(places))

    def scroll_to_first_of(self, numbers: Ints) -> None:
        """Bring the first of these messages into view, and leave the selection as it is."""
        if len(places := np.flatnonzero(np.isin(self.messages.numbers, numbers))):
            self.scrollTo(self._index_at(int(places[0])))

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._choose_columns()

    def _choose_columns(self) -> None:
        """Hide the score in a narrow list, and then the date, to make room for the subject."""
        self.setColumnHidden(SIZE, not self._shows_size)
        room = self.width() - self.columnWidth(SIZE)
        letter = self.fontMetrics().horizontalAdvance("m")
        self.setColumnHidden(SCORE, room < 62 * letter)
        if (is_narrow := room < 48 * letter) != self.isColumnHidden(DATE):
            self.setColumnHidden(DATE, is_narrow)
            self.setColumnWidth(SENDER, self._width_of("m" * (_FEW_SENDER_LETTERS if is_narrow else _SENDER_LETTERS)))

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self.messages.rowCount():
            with QPainter(self.viewport()) as painter:
                draw_text(painter, self.viewport().rect(), self.empty_text, theme.colours().faint, CENTRE)


class _MessageDelegate(QStyledItemDelegate):
    """Draws the list's cells, with one call into Python for each where Qt's own delegate makes several."""

    def __init__(self, view: MessageList) -> None:
        super().__init__(view)
        self._messages = view.messages

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        row, column, colours = self._messages.row_at(index.row()), index.column(), theme.colours()
        if option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(option.rect, QColor(colours.selected))
        area, text = option.rect.adjusted(8, 0, -8, 0), row.text(column)
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if column == VERDICT and row.verdict:
            _draw_verdict(painter, area, row)
        elif column == SCORE and row.score is not None:
            _draw_score(painter, area, row.score, text)
        else:
            if column == SUBJECT and row.summary.has_attachment:
                clip = QRect(area.right() - 14, area.center().y() - 7, 15, 15)
                theme.icon("attachment", colours.faint).paint(painter, clip)
                area.setRight(clip.left() - 4)
            if column == SUBJECT and row.aside:
                area.setRight(area.right() - _draw_aside(painter, area, row.aside) - 8)
            if column == SUBJECT and row.category:
                area.setLeft(area.left() + draw_pill(painter, area, *row.category) + 6)
            text = in_its_direction(text[:300])
            shown = option.fontMetrics.elidedText(text, Qt.TextElideMode.ElideRight, area.width())
            is_faint = column in (DATE, SIZE) or row.verdict == "spam"
            draw_text(
                painter, area, shown, colours.faint if is_faint else colours.text, RIGHT if column == SIZE else LEFT
            )
        painter.restore()


def _draw_aside(painter: QPainter, area: QRect, aside: str) -> int:
    """Draw a remark at the right of `area`, and return its width."""
    metrics = painter.fontMetrics()
    text = metrics.elidedText(aside, Qt.TextElideMode.ElideRight, area.width() // 2)
    draw_text(painter, area, text, theme.colours().accent, RIGHT)
    return metrics.horizontalAdvance(text)


def _draw_verdict(painter: QPainter, area: QRect, row: Row) -> None:
    """Draw a verdict as a pill: solid with a tick if it is the user's label, and pale otherwise."""
    colours, text = theme.colours(), row.text(VERDICT)
    colour = getattr(colours, row.verdict)
    pill = QRectF(area.adjusted(0, 3, 0, -2))
    pill.setWidth(min(painter.fontMetrics().horizontalAdvance(text) + 16, area.width()))
    fill_rounded(painter, pill, colour if row.is_labelled else colours.tint(colour), pill.height() / 2)
    draw_text(painter, pill, text, colours.base if row.is_labelled else colour, CENTRE)


def _draw_score(painter: QPainter, area: QRect, score: float, text: str) -> None:
    """Draw a score as a percentage and a bar."""
    colours = theme.colours()
    width = painter.fontMetrics().horizontalAdvance(">99%")
    number = QRect(area.left(), area.top(), width, area.height())
    draw_text(painter, number, text, colours.faint, RIGHT)
    track = QRectF(number.right() + 7, area.center().y() - 1, max(area.width() - width - 7, 0), 4)
    fill_rounded(painter, track, colours.line, 2)
    track.setWidth(track.width() * score)
    fill_rounded(painter, track, colours.faint, 2)
