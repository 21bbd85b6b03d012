"""Small widgets and layouts for every page. Labels are plain text, or Qt would treat a mail's tags as HTML."""

import html
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, TypeVar

from PySide6.QtCore import QItemSelectionModel, QRect, QRectF, QSize, Qt
from PySide6.QtGui import QAccessible, QAccessibleAnnouncementEvent, QColor, QKeyEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QBoxLayout,
    QComboBox,
    QHeaderView,
    QLabel,
    QLayout,
    QPushButton,
    QSizePolicy,
    QTableView,
    QWidget,
)

Widget = TypeVar("Widget", bound=QWidget)

ENTER_KEYS = (Qt.Key.Key_Return, Qt.Key.Key_Enter)
LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
CENTRE = Qt.AlignmentFlag.AlignCenter
STRETCH = None
"""In a `row` or `column`, a gap that takes the spare room."""
_TOOLTIP_ABOVE = 60
"""A text with more characters may well be shortened, so a tooltip holds it whole."""


def named(widget: Widget, name: str) -> Widget:
    """Give a widget the name that screen readers say, and return it."""
    widget.setAccessibleName(name)
    return widget


def label(text: str = "", scale: float = 1, bold: bool = False, faint: bool = False, wrap: bool = True) -> QLabel:
    """Make a label that shows plain text."""
    return styled(QLabel(text, wordWrap=wrap), scale, bold, faint)


def styled(widget: QLabel, scale: float = 1, bold: bool = False, faint: bool = False) -> QLabel:
    """Set a label to plain text in this size, weight and colour, and return it."""
    widget.setTextFormat(Qt.TextFormat.PlainText)
    widget.setProperty("faint", faint)
    font = widget.font()
    font.setPointSizeF(font.pointSizeF() * scale)
    font.setBold(bold)
    widget.setFont(font)
    return widget


def problem_label() -> QLabel:
    """Make an empty label whose text is red."""
    made = label()
    made.setProperty("alarm", True)
    return made


def show_or_hide(widget: QLabel | QAbstractButton, text: str) -> None:
    """Show a widget with this text, or hide it if the text is empty."""
    widget.setText(text)
    widget.setVisible(bool(text))


def combo_box(name: str, titles: Mapping[Any, str], current: object = None) -> QComboBox:
    """Make a combo box with an item for each value in `titles`. It starts at `current`, or else at the first."""
    box = named(QComboBox(), name)
    for value, title in titles.items():
        box.addItem(title, value)
    box.setCurrentIndex(max(box.findData(current), 0))
    return box


class ElidedLabel(QLabel):
    """A one-line label that shortens its text with an ellipsis, so that it never widens its parent."""

    def __init__(self) -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)

    def setText(self, text: str) -> None:
        super().setText(text)
        self.setToolTip(as_tooltip(text) if len(text) > _TOOLTIP_ABOVE else "")

    def minimumSizeHint(self) -> QSize:
        return QSize(0, self.fontMetrics().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            shown = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideRight, self.contentsRect().width())
            painter.drawText(self.contentsRect(), Qt.AlignmentFlag.AlignVCenter, shown)


def draw_text(
    painter: QPainter, area: QRect | QRectF, text: str, colour: QColor | str, alignment: Qt.AlignmentFlag = LEFT
) -> None:
    painter.setPen(QColor(colour))
    painter.drawText(area, alignment, text)


def fill_rounded(painter: QPainter, area: QRectF, colour: QColor | str, radius: float) -> None:
    """Fill a rectangle with round corners and no outline."""
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(colour))
    painter.drawRoundedRect(area, radius, radius)


def as_tooltip(text: str) -> str:
    """Escape and shorten a text, so that a tooltip shows it as plain text."""
    return f"<p style='white-space:pre-wrap'>{html.escape(text[:1000])}</p>" if text else ""


def announce(widget: QWidget, text: str) -> None:
    """Have a screen reader say a text that has appeared away from the focus."""
    if text and QAccessible.isActive():
        QAccessible.updateAccessibility(QAccessibleAnnouncementEvent(widget, text))


class _Button(QPushButton):
    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Click this button on Enter. Qt would press a dialog's default button even with the focus on Cancel."""
        if event.key() in ENTER_KEYS:
            self.click()
        else:
            super().keyPressEvent(event)


def button(text: str, on_click: Callable[[], object], primary: bool = False, flat: bool = False) -> QPushButton:
    """Make a push button that calls `on_click` without arguments."""
    made = _Button(text, flat=flat, autoDefault=False)
    if flat:  # a click leaves the focus in the list, where the next key belongs
        made.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    made.setProperty("primary", primary)
    made.clicked.connect(lambda: on_click())
    return made


def set_primary(widget: QPushButton, is_primary: bool) -> None:
    """Make a button stand out, or stop that."""
    if widget.property("primary") != is_primary:
        widget.setProperty("primary", is_primary)
        widget.style().polish(widget)  # Qt does not apply the style sheet again by itself


def _box(
    direction: QBoxLayout.Direction,
    *parts: QWidget | QLayout | None,
    margins: Sequence[int] = (0, 0),
    spacing: int = 8,
    grow: QWidget | None = None,
) -> QBoxLayout:
    """Lay parts out in a line. `margins` is (horizontal, vertical), and the widget `grow` takes the spare room."""
    box = QBoxLayout(direction)
    box.setContentsMargins(margins[0], margins[1], margins[0], margins[1])
    box.setSpacing(spacing)
    for part in parts:
        if part is STRETCH:
            box.addStretch(1)
        elif isinstance(part, QLayout):
            box.addLayout(part)
        else:
            is_elided = isinstance(part, ElidedLabel) and direction == QBoxLayout.Direction.LeftToRight
            box.addWidget(part, int(part is grow or is_elided))
    return box


row = partial(_box, QBoxLayout.Direction.LeftToRight)
column = partial(_box, QBoxLayout.Direction.TopToBottom)


def panel(layout: QLayout) -> QWidget:
    """Make a widget that holds a layout."""
    widget = QWidget()
    widget.setLayout(layout)
    return widget


class Sheet(QWidget):
    """A page with the background of a list."""

    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("sheet")
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)


def set_up_table(table: QTableView, name: str) -> None:
    """Give a table the common look and its accessible name. It must have its model already."""
    table.setAccessibleName(name)
    table.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
    table.setShowGrid(False)
    table.setWordWrap(False)
    table.setTabKeyNavigation(False)
    rows, columns = table.verticalHeader(), table.horizontalHeader()
    rows.hide()
    rows.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
    rows.setDefaultSectionSize(table.fontMetrics().height() + 7)
    columns.setDefaultAlignment(LEFT)
    columns.setHighlightSections(False)
    columns.setSortIndicatorShown(True)
    # Sharing the table's selection, a header would ask about every selected row each time it is drawn.
    columns.setSelectionModel(QItemSelectionModel(table.model(), table))
