"""Put sentences and numbers into the user's words.

Text for the user goes through `tr` or `tr_count`, as a whole sentence with named gaps. Joined fragments cannot be
translated, since other languages order and inflect them differently.
"""

import gettext
import os

_TRANSLATIONS = gettext.translation("nbmail", os.path.join(os.path.dirname(__file__), "locale"), fallback=True)


def tr(text: str, /, **values: object) -> str:
    """Translate `text`, which must be a literal, and fill its `{gaps}`."""
    return _TRANSLATIONS.gettext(text).format(**values)


def tr_count(one: str, many: str, count: int, /, **values: object) -> str:
    """Like `tr`, in the form that suits `count`. The gap `{count}` gets that number, with its digits grouped."""
    return _TRANSLATIONS.ngettext(one, many, count).format(count=f"{count:,}", **values)


def sentences(*parts: str) -> str:
    """Join whole sentences, leaving out the empty ones."""
    return " ".join(filter(None, parts))


def percent(probability: float) -> str:
    """Write a probability as a percentage, but never as a rounded 0% or 100%, which would claim certainty."""
    return "<1%" if probability < 0.005 else ">99%" if probability >= 0.995 else f"{100 * probability:.0f}%"


def file_size(size: int) -> str:
    if size < 1000:
        return tr_count("{count} byte", "{count} bytes", size)
    for unit, template in ((1e3, tr("{size} kB", size="{}")), (1e6, tr("{size} MB", size="{}"))):
        if size < 1000 * unit:
            return template.format(f"{size / unit:.{0 if size >= 10 * unit else 1}f}")
    return tr("{size:.1f} GB", size=size / 1e9)
