"""The light and dark themes: their colours, the style sheet, and icons drawn in those colours."""

import functools
from typing import NamedTuple

from PySide6.QtCore import QByteArray, Qt
from PySide6.QtGui import QColor, QGuiApplication, QIcon, QPainter, QPalette, QPixmap
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QApplication

from nbmail.library.resources import resource
from nbmail.mail.page.paper import Paper
from nbmail.mail.styles.colours import Rgb
from nbmail.wording import Translated, tr

CHOICES = Translated(lambda: {"system": tr("Follow the system"), "light": tr("Light"), "dark": tr("Dark")})


class Colours(NamedTuple):
    """The colours of one theme, by what they are for."""

    window: str
    base: str
    line: str
    text: str
    faint: str
    accent: str
    selected: str
    spam: str
    ham: str
    unsure: str
    found: str
    """The background of the words that a search has found."""

    def paper(self) -> Paper:
        """Return the colours that a message's own colours must be readable with."""
        chosen = map(QColor, (self.base, self.text, self.accent, self.faint, self.selected))
        return Paper(*(Rgb(colour.red(), colour.green(), colour.blue()) for colour in chosen))

    def tint(self, colour: QColor | str, share: float = 0.14) -> QColor:
        """Blend `share` of a colour into the background."""
        top, bottom = QColor(colour), QColor(self.base)
        channels = zip((top.red(), top.green(), top.blue()), (bottom.red(), bottom.green(), bottom.blue()), strict=True)
        return QColor(*(round(share * over + (1 - share) * under) for over, under in channels))


LIGHT = Colours(
    *("#f4f5f7", "#ffffff", "#d9dce1", "#1c2026", "#5d6572", "#2563c9", "#dce8fb"),
    *("#b9302a", "#14714b", "#85600a", "#ffe566"),
)
DARK = Colours(
    *("#1d2025", "#25292f", "#3b414a", "#e6e8eb", "#a0a8b4", "#82b1ff", "#31456a"),
    *("#ff958c", "#66d3a1", "#e5bd63", "#75600a"),
)

_current = LIGHT
_choice = ""
"""Empty until a theme is applied."""

_STYLE = """
QToolBar {{ border: 0; border-bottom: 1px solid {line}; background: {window}; padding: 3px 8px; spacing: 4px; }}
QToolBar::separator {{ background: {line}; width: 1px; margin: 5px 6px; }}
QToolButton {{ border: 1px solid transparent; border-radius: 5px; padding: 4px 7px; }}
QToolButton:hover, QToolButton:checked {{ background: {selected}; }}
QToolButton:focus {{ border-color: {accent}; }}
QToolButton::menu-indicator {{ image: none; }}
QPushButton {{ border: 1px solid {line}; border-radius: 5px; padding: 5px 12px; background: {base}; outline: 0; }}
QPushButton:hover {{ background: {selected}; }}
QPushButton:focus {{ border-color: {accent}; }}
QPushButton:disabled {{ color: {faint}; background: {window}; }}
QPushButton[primary="true"]:enabled {{ background: {accent}; border-color: {accent}; color: {base}; font-weight: 600; }}
QPushButton[primary="true"]:focus {{ border-color: {text}; }}
QPushButton[flat="true"] {{ border-color: transparent; background: transparent; color: {accent}; padding: 2px 6px; }}
QPushButton[flat="true"]:focus {{ border-color: {accent}; }}
QLineEdit {{ border: 1px solid {line}; border-radius: 5px; padding: 4px 6px; background: {base}; }}
QLineEdit:focus {{ border-color: {accent}; }}
QComboBox, QAbstractSpinBox {{ border: 1px solid {line}; border-radius: 5px; padding: 4px 8px; background: {base}; }}
QComboBox:focus, QAbstractSpinBox:focus {{ border-color: {accent}; }}
QComboBox#quiet {{ background: transparent; color: {accent}; padding: 2px 0 2px 6px; }}
QComboBox#quiet:!focus {{ border-color: transparent; }}
QComboBox::drop-down, QAbstractSpinBox::up-button, QAbstractSpinBox::down-button {{ border: 0; width: 22px; }}
QComboBox::down-arrow, QAbstractSpinBox::down-arrow {{ image: url("{icons}/down.svg"); width: 13px; height: 13px; }}
QAbstractSpinBox::up-arrow {{ image: url("{icons}/up.svg"); width: 13px; height: 13px; }}
QCheckBox::indicator, QRadioButton::indicator {{ width: 13px; height: 13px; background: {base}; }}
QCheckBox::indicator {{ border: 1px solid {faint}; border-radius: 3px; }}
QRadioButton::indicator {{ border: 1px solid {faint}; border-radius: 7px; }}
QCheckBox::indicator:checked {{ background: #2f6fd8; border-color: #2f6fd8; image: url("{icons}/tick.svg"); }}
QRadioButton::indicator:checked {{ width: 7px; height: 7px; border: 4px solid {accent}; }}
QCheckBox::indicator:disabled, QRadioButton::indicator:disabled {{ background: {line}; border-color: {line}; }}
QCheckBox::indicator:checked:focus {{ border-color: {text}; }}
QMenu {{ border: 1px solid {line}; background: {window}; padding: 4px; }}
QMenu::item:selected {{ background: {selected}; }}
QLineEdit QToolButton {{ padding: 0; border: 0; }}
QHeaderView::section {{ background: {base}; color: {faint}; padding: 4px 8px; }}
QHeaderView::section {{ border: 0; border-bottom: 1px solid {line}; }}
QTableView, QTextBrowser, QScrollArea {{ border: 1px solid {base}; }}
QTableView:focus, QTextBrowser:focus, QScrollArea:focus {{ border-color: {accent}; }}
QTableView {{ outline: 0; }}
QTableView::item {{ padding: 0 5px; }}
QTableView::item:selected {{ background: {selected}; color: {text}; }}
QListWidget, QDialog QTreeWidget {{ border: 1px solid {line}; border-radius: 5px; outline: 0; padding: 2px; }}
QListWidget:focus, QDialog QTreeWidget:focus, QCheckBox::indicator:focus {{ border-color: {accent}; }}
QListWidget::item, QDialog QTreeWidget::item {{ padding: 3px 5px; }}
QListWidget::item:selected, QDialog QTreeWidget::item:selected {{ background: {selected}; color: {text}; }}
QListWidget::indicator {{ width: 13px; height: 13px; border: 1px solid {faint}; border-radius: 3px; }}
QListWidget::indicator:checked {{ background: #2f6fd8; border-color: #2f6fd8; image: url("{icons}/tick.svg"); }}
QSplitter::handle {{ background: {line}; }}
QStatusBar {{ border-top: 1px solid {line}; }}
QStatusBar::item {{ border: 0; }}
QProgressBar {{ border: 0; border-radius: 3px; background: {line}; max-height: 6px; }}
QProgressBar::chunk {{ border-radius: 3px; background: {accent}; }}
QScrollBar {{ background: transparent; border: 0; }}
QScrollBar:vertical {{ width: 12px; }}
QScrollBar:horizontal {{ height: 12px; }}
QScrollBar::handle {{ background: {line}; border-radius: 4px; margin: 2px; min-height: 28px; min-width: 8px; }}
QScrollBar::handle:hover {{ background: {faint}; }}
QScrollBar::add-line, QScrollBar::sub-line {{ width: 0; height: 0; }}
QScrollBar::add-page, QScrollBar::sub-page {{ background: none; }}
QLabel[faint="true"] {{ color: {faint}; }}
QLabel[alarm="true"] {{ color: {spam}; }}
#sidebar {{ background: {window}; border: 0; outline: 0; padding: 4px 6px; }}
#guide {{ selection-background-color: {accent}; selection-color: {base}; }}
#sheet {{ background: {base}; }}
#line {{ background: {line}; }}
#banner {{ background: {selected}; }}
#banner[alarm="true"] {{ background: {alarm}; }}
#dropzone {{ border: 2px dashed {line}; border-radius: 12px; }}
"""


def colours() -> Colours:
    """Return the colours of the theme in use."""
    return _current


def choice() -> str:
    """Return which of `CHOICES` is in use."""
    return _choice


def apply_theme(choice: str) -> None:
    """Style the whole application in one of `CHOICES`."""
    global _current, _choice
    application = QApplication.instance()
    assert isinstance(application, QApplication)
    system_is_dark = QGuiApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark
    wanted = DARK if choice == "dark" or (choice != "light" and system_is_dark) else LIGHT
    is_first, _choice = not _choice, choice
    if is_first:
        application.setStyle("Fusion")
    elif wanted is _current:
        return
    _current = wanted
    application.setPalette(_palette(wanted))
    alarm, icons = wanted.tint(wanted.spam, 0.18).name(), resource("icons").as_posix()
    application.setStyleSheet(_STYLE.format(**wanted._asdict(), alarm=alarm, icons=icons))


@functools.cache
def icon(name: str, colour: str) -> QIcon:
    """Return a bundled icon, drawn in this colour."""
    drawing = resource("icons", f"{name}.svg").read_text("utf-8").replace("currentColor", colour)
    pixmap = QPixmap(96, 96)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        QSvgRenderer(QByteArray(drawing.encode())).render(painter)
    return QIcon(pixmap)


def _palette(theme: Colours) -> QPalette:
    role = QPalette.ColorRole
    palette = QPalette(QColor(theme.window), QColor(theme.window))
    texts = (role.WindowText, role.Text, role.ButtonText, role.HighlightedText, role.ToolTipText)
    for roles, colour in (
        (texts, theme.text),
        ((role.Base, role.Button, role.ToolTipBase), theme.base),
        ((role.AlternateBase,), theme.window),
        ((role.Highlight,), theme.selected),
        ((role.Link, role.LinkVisited, role.Accent), theme.accent),
        ((role.PlaceholderText,), theme.faint),
    ):
        for one in roles:
            palette.setColor(one, QColor(colour))
    for one in texts:
        palette.setColor(QPalette.ColorGroup.Disabled, one, theme.tint(theme.faint, 0.65))
    return palette
