"""Put sentences and numbers into the user's words.

Text for the user goes through `tr` or `tr_count`, as a whole sentence with named gaps. Joined fragments cannot be
translated, since other languages order and inflect them differently. The language can change while nbmail runs, so
nothing is translated while a module loads.
"""

import contextlib
import contextvars
import gettext
import os
from collections.abc import Callable, Iterator, Mapping
from typing import Any, TypeVar

Key = TypeVar("Key")
Value = TypeVar("Value")

ENGLISH = "en"
CATALOGS = os.path.join(os.path.dirname(__file__), "locale")
"""The folder with a gettext catalog for each other language."""

_UNTRANSLATED = gettext.NullTranslations()
_language, _translations = ENGLISH, _UNTRANSLATED
_signs: dict[int, str] = {}
_is_for_programs = contextvars.ContextVar("is_for_programs", default=False)


def use_language(code: str, group_sign: str = ",", decimal_sign: str = ".") -> None:
    """From now on, word everything in this language, and write numbers with these signs."""
    global _language, _translations, _signs
    _translations = _UNTRANSLATED if code == ENGLISH else gettext.translation("nbmail", CATALOGS, [code])
    _language, _signs = code, {ord(","): group_sign, ord("."): decimal_sign}


@contextlib.contextmanager
def for_programs() -> Iterator[None]:
    """Use plain English in this block and this thread, whatever the language, for text that a program will read."""
    token = _is_for_programs.set(True)
    try:
        yield
    finally:
        _is_for_programs.reset(token)


def language() -> str:
    return ENGLISH if _is_for_programs.get() else _language


def _catalog() -> gettext.NullTranslations:
    return _UNTRANSLATED if _is_for_programs.get() else _translations


def tr(text: str, /, **values: object) -> str:
    """Translate `text`, which must be a literal, and fill its `{gaps}`."""
    return _filled(_catalog().gettext(text), values)


def tr_count(one: str, many: str, count: int, /, **values: object) -> str:
    """Like `tr`, in the form that suits `count`. The gap `{count}` gets that number, with its digits grouped."""
    return _filled(_catalog().ngettext(one, many, count), {"count": numeral(count), **values})


def numeral(number: Any, form: str = ",") -> str:
    """Write a number as `format` does, with the signs in use."""
    return format(number, form).translate({} if _is_for_programs.get() else _signs)


class _Gap:
    """A value in a sentence. One with a format, as in `{size:.1f}`, is a number."""

    def __init__(self, value: object) -> None:
        self._value = value

    def __format__(self, form: str) -> str:
        return numeral(self._value, form) if form else format(self._value)


def _filled(text: str, values: Mapping[str, object]) -> str:
    return text.format_map({name: _Gap(value) for name, value in values.items()})


class Translated(Mapping[Key, Value]):
    """A constant table of translated texts. `make` is called once for each language that is used."""

    def __init__(self, make: Callable[[], Mapping[Key, Value]]) -> None:
        self._make = make
        self._tables: dict[str, Mapping[Key, Value]] = {}

    def _table(self) -> Mapping[Key, Value]:
        if (code := language()) not in self._tables:
            self._tables[code] = self._make()
        return self._tables[code]

    def __getitem__(self, key: Key) -> Value:
        return self._table()[key]

    def __iter__(self) -> Iterator[Key]:
        return iter(self._table())

    def __len__(self) -> int:
        return len(self._table())


def sentences(*parts: str) -> str:
    """Join whole sentences, leaving out the empty ones. No space follows a full-width stop."""
    return "".join(
        part if part.endswith(("。", "？", "！", "：")) else f"{part} " for part in parts if part
    ).removesuffix(" ")


def percent(probability: float) -> str:
    """Write a probability as a percentage, but never as a rounded 0% or 100%, which would claim certainty."""
    return "<1%" if probability < 0.005 else ">99%" if probability >= 0.995 else f"{100 * probability:.0f}%"


def file_size(size: int) -> str:
    if size < 1000:
        return tr_count("{count} byte", "{count} bytes", size)
    if size >= 1e9:
        return tr("{size:.1f} GB", size=size / 1e9)
    units = size / (1e3 if size < 1e6 else 1e6)
    amount = numeral(units, ".0f" if units >= 10 else ".1f")
    return tr("{size} kB", size=amount) if size < 1e6 else tr("{size} MB", size=amount)
