"""Set the window's language, and format dates and text to suit it."""

import os
import time
from typing import TYPE_CHECKING

from PySide6.QtCore import QDateTime, QLibraryInfo, QLocale, QTranslator
from PySide6.QtWidgets import QApplication

from nbmail import wording
from nbmail.library.languages import best_language, chosen_language
from nbmail.mail.page.direction import runs_right_to_left

if TYPE_CHECKING:
    from nbmail.library.library import Library

WIDEST_DATE = int(time.mktime((2000, 12, 28, 22, 58, 0, 0, 0, -1)))
"""A time that is as wide as any when it is written out. Date columns are sized by it."""

# Left to a system in another language, Chinese characters may be drawn in their Japanese forms.
_FONTS = {"zh_CN": ["Microsoft YaHei UI", "PingFang SC", "Noto Sans CJK SC", "Source Han Sans SC"]}


def apply_language(library: "Library | None", preferred: str = "") -> None:
    """Use the language in the settings, else `preferred`, else the system's, for all windows made from now on."""
    application, system = QApplication.instance(), QLocale.system()
    assert isinstance(application, QApplication)
    wanted = [*os.environ.get("LANGUAGE", "").split(":"), *system.uiLanguages()]  # Qt reads it only on Linux
    code = chosen_language(library, [preferred, *wanted])
    # English is also the fallback for every missing language, so it keeps the system's date formats.
    regional = system.name() if best_language([system.name()]) == code else code
    locale = system if code == wording.ENGLISH else QLocale(regional)
    QLocale.setDefault(locale)
    wording.use_language(code, locale.groupSeparator(), locale.decimalPoint())

    translator = application.findChild(QTranslator) or QTranslator(application)  # for Qt's own dialogs and menus
    application.removeTranslator(translator)
    if translator.load(f"qtbase_{code}", QLibraryInfo.path(QLibraryInfo.LibraryPath.TranslationsPath)):
        application.installTranslator(translator)
    font = application.font()
    font.setFamilies([font.family(), *_FONTS.get(code, [])])
    application.setFont(font)


def name_of_language(code: str) -> str:
    """Return a language's name in that language, so that its readers can find it in any list."""
    return "English" if code == wording.ENGLISH else QLocale(code).nativeLanguageName()


def in_its_direction(text: str) -> str:
    """Isolate a right-to-left text, so that it reads correctly and the rest of the line keeps its order."""
    return f"\u2067{text}\u2069" if runs_right_to_left(text) else text


def local_time(date: int | None) -> str:
    """Write a Unix time in the local time zone, to the minute."""
    locale = QLocale()
    clock = (
        "HH:mm" if _lacks_date_format(locale) else locale.timeFormat(QLocale.FormatType.ShortFormat).replace(":ss", "")
    )
    return _written(date, f"{day_format(locale)} {clock}")


def local_day(date: int | None) -> str:
    return _written(date, day_format(QLocale()))


def _written(date: int | None, form: str) -> str:
    return "" if date is None else QLocale().toString(QDateTime.fromSecsSinceEpoch(date), form)


def day_format(locale: QLocale) -> str:
    """Return the locale's short date format, with a four-digit year, since mail spans decades."""
    if _lacks_date_format(locale):
        return "yyyy-MM-dd"
    form = locale.dateFormat(QLocale.FormatType.ShortFormat)
    return form if "yyyy" in form else form.replace("yy", "yyyy")


def _lacks_date_format(locale: QLocale) -> bool:
    """Tell whether the system has no date format of its own, which can be so even if it has a language."""
    short = QLocale.FormatType.ShortFormat
    return locale.dateFormat(short) == QLocale.c().dateFormat(short)
