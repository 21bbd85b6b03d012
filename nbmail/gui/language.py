"""Put the window into a language, with its dates and numbers."""

import os
import time

from PySide6.QtCore import QDateTime, QLibraryInfo, QLocale, QTranslator
from PySide6.QtWidgets import QApplication

from nbmail import wording
from nbmail.library.languages import best_language, chosen_language
from nbmail.library.library import Library
from nbmail.mail.page.direction import runs_right_to_left

WIDEST_DATE = int(time.mktime((2000, 12, 28, 22, 58, 0, 0, 0, -1)))
"""A time at which every number has all its digits, to size a column by."""

# Left to a system in another language, Chinese characters may be drawn in their Japanese forms.
_FONTS = {"zh_CN": ["Microsoft YaHei UI", "PingFang SC", "Noto Sans CJK SC", "Source Han Sans SC"]}


def apply_language(library: Library | None) -> None:
    """Use the chosen language, or else the system's, for all windows that are made from now on."""
    application, system = QApplication.instance(), QLocale.system()
    assert isinstance(application, QApplication)
    wanted = [*os.environ.get("LANGUAGE", "").split(":"), *system.uiLanguages()]  # Qt reads it only on Linux
    code = chosen_language(library, wanted)
    # English stands in for every language that nbmail lacks, so it has no dates of its own.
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
    """Name a language in itself, so that its readers find it in a window that they cannot read."""
    return "English" if code == wording.ENGLISH else QLocale(code).nativeLanguageName()


def in_its_direction(text: str) -> str:
    """Isolate a right-to-left text, so that it reads correctly and the rest of the line keeps its order."""
    return f"\u2067{text}\u2069" if runs_right_to_left(text) else text


def local_time(date: int | None) -> str:
    """Write a Unix time in the local time zone, to the minute."""
    locale = QLocale()
    clock = "HH:mm" if _is_unset(locale) else locale.timeFormat(QLocale.FormatType.ShortFormat).replace(":ss", "")
    return _written(date, f"{_day_format(locale)} {clock}")


def local_day(date: int | None) -> str:
    return _written(date, _day_format(QLocale()))


def _written(date: int | None, form: str) -> str:
    return "" if date is None else QLocale().toString(QDateTime.fromSecsSinceEpoch(date), form)


def _day_format(locale: QLocale) -> str:
    """Get the short form of a day, with the whole year, since mail spans decades."""
    if _is_unset(locale):
        return "yyyy-MM-dd"
    form = locale.dateFormat(QLocale.FormatType.ShortFormat)
    return form if "yyyy" in form else form.replace("yy", "yyyy")


def _is_unset(locale: QLocale) -> bool:
    """Tell whether the system has chosen no formats. It may have chosen a language all the same."""
    short = QLocale.FormatType.ShortFormat
    return locale.dateFormat(short) == QLocale.c().dateFormat(short)
