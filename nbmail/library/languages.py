"""Choose the language: the user's, or else the first of the system's that nbmail has."""

import contextlib
import locale
import os
import re
import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING

from nbmail.errors import NbmailError
from nbmail.wording import CATALOGS, ENGLISH

if TYPE_CHECKING:  # the tray icon needs a language, and must stay small
    from nbmail.library.library import Library

_SAME_WRITING = {"zh_Hans": "zh_CN", "zh_SG": "zh_CN", "C": ENGLISH, "POSIX": ENGLISH}
"""Other names for the languages of catalogs."""


def available_languages() -> list[str]:
    return [ENGLISH, *sorted(name for name in os.listdir(CATALOGS) if os.path.isdir(os.path.join(CATALOGS, name)))]


def best_language(wanted: Iterable[str]) -> str:
    """Find the first language that nbmail has, among names such as "zh-Hans-CN" and "de_AT.UTF-8"."""
    available = available_languages()
    for name in wanted:
        parts = re.split("[-_]", re.split("[.@]", name)[0])
        for code in ("_".join(parts[:2]), parts[0]):
            if (code := _SAME_WRITING.get(code, code)) in available:
                return code
    return ENGLISH


def chosen_language(library: "Library | None", of_the_system: Iterable[str]) -> str:
    """Return the language in the settings, or else the best of the system's."""
    chosen = ""
    if library:
        from nbmail.library.settings import LANGUAGE

        with contextlib.suppress(NbmailError):  # the report of a damaged store needs a language too
            chosen = library.setting(LANGUAGE)
    return best_language([chosen, *of_the_system])


def command_language(library: "Library | None") -> str:
    """Choose a command's language. As with other commands, a script gets English by setting LC_ALL=C."""
    return ENGLISH if os.environ.get("LC_ALL") in ("C", "POSIX") else chosen_language(library, _terminal_languages())


def _terminal_languages() -> list[str]:
    """List the languages that the system wants a command to speak."""
    for variable in ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG"):
        if names := os.environ.get(variable):
            return names.split(":")
    if sys.platform == "win32":
        import ctypes

        return [locale.windows_locale.get(ctypes.windll.kernel32.GetUserDefaultUILanguage(), "")]
    return []
