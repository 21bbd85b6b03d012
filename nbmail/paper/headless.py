"""Start Qt in a worker, with the system's fonts and without a display."""

import os
import sys

from PySide6.QtCore import QLocale, QSizeF, qInstallMessageHandler
from PySide6.QtGui import QFontDatabase, QGuiApplication, QPageSize

from nbmail.errors import NbmailError
from nbmail.wording import tr

_WITH_LETTER_PAPER = "BZ CA CL CO CR GT MX NI PA PH PR SV US VE".split()
"""The countries that use it, according to Unicode's locale data."""
_REACHING_THE_DESKTOP = "DISPLAY WAYLAND_DISPLAY QT_QPA_PLATFORMTHEME QT_IM_MODULE QT_IM_MODULES".split()


def start_qt() -> None:
    if QGuiApplication.instance():
        return
    for name in _REACHING_THE_DESKTOP:
        os.environ.pop(name, None)
    qInstallMessageHandler(lambda *_: None)  # its remarks on odd pictures and fonts would fill the user's terminal
    QGuiApplication.setDesktopSettingsAware(False)
    # On Windows the offscreen platform has no fonts, and the usual one needs no display.
    QGuiApplication(["nbmail", "-platform", "windows" if sys.platform == "win32" else "offscreen"])


def check_fonts() -> None:
    if not QFontDatabase.families():
        raise NbmailError(tr("This computer has no fonts to make a PDF with; install some, such as Noto."))


def usual_paper() -> QSizeF:
    """Return the size of the paper in the user's country, in points."""
    chosen = os.environ.get("LC_ALL") or os.environ.get("LC_PAPER")
    locale = QLocale(chosen) if chosen else QLocale.system()
    is_letter = QLocale.territoryToCode(locale.territory()) in _WITH_LETTER_PAPER
    return QPageSize(QPageSize.PageSizeId.Letter if is_letter else QPageSize.PageSizeId.A4).size(QPageSize.Unit.Point)
