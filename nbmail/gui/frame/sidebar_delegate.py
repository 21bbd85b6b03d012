"""Draw the sidebar's rows."""

from PySide6.QtCore import QRect, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QPainter
from PySide6.QtWidgets import QStyle, QStyledItemDelegate, QStyleOptionViewItem

from nbmail.gui import theme
from nbmail.gui.mail.message_model import Index
from nbmail.gui.parts.swatches import draw_key
from nbmail.gui.widgets import RIGHT, draw_text

COUNT, COLOUR, KEY, IS_UNFOLDED = (Qt.ItemDataRole.UserRole + offset for offset in range(4))


class SidebarDelegate(QStyledItemDelegate):
    """Draws a heading, or an indented name with its count on the right."""

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(100, option.fontMetrics.height() + (8 if index.flags() else 14))

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        colours, depth, above = theme.colours(), 0, index.parent()
        while above.isValid():
            depth, above = depth + 1, above.parent()
        painter.save()
        painter.fillRect(option.rect, QColor(colours.window))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if option.state & QStyle.StateFlag.State_Selected:
            has_focus = option.state & QStyle.StateFlag.State_HasFocus
            painter.setPen(QColor(colours.accent if has_focus else colours.selected))
            painter.setBrush(QColor(colours.selected))
            painter.drawRoundedRect(QRectF(option.rect).adjusted(0.5, 0.5, -0.5, -0.5), 5, 5)
        is_heading = not index.flags()
        area, count = option.rect.adjusted(8 + 12 * depth, 8 if is_heading else 0, -8, 0), index.data(COUNT) or ""
        if colour := index.data(COLOUR):
            area.setLeft(area.left() + draw_key(painter, area, colour, index.data(KEY)) + 6)
        draw_text(painter, area, count, colours.faint, RIGHT)
        if is_heading:
            font = painter.font()
            font.setBold(True)
            font.setPointSizeF(font.pointSizeF() * 0.88)
            painter.setFont(font)
        room = area.width() - option.fontMetrics.horizontalAdvance(count) - 8
        text = option.fontMetrics.elidedText(index.data(), Qt.TextElideMode.ElideMiddle, room)
        draw_text(painter, area, text, colours.faint if is_heading else colours.text)
        if (is_unfolded := index.data(IS_UNFOLDED)) is not None:
            end = area.left() + painter.fontMetrics().horizontalAdvance(text)
            arrow = QRect(end + 4, area.center().y() - 6, 13, 13)
            theme.icon("up" if is_unfolded else "down", colours.faint).paint(painter, arrow)
        painter.restore()
