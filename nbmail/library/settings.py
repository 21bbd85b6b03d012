"""Every setting, declared once with its type and default. All of them are stored with the labels, and backed up."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any, Generic, TypeVar

from nbmail.engine.caution import NO_ANSWERS, Answers
from nbmail.engine.models import DEFAULT_MODEL
from nbmail.engine.verdicts import Thresholds
from nbmail.errors import NbmailError
from nbmail.wording import tr

Value = TypeVar("Value")

_NO_TEXTS: Mapping[str, str] = MappingProxyType({})


@dataclass(frozen=True)
class Setting(Generic[Value]):
    key: str
    """Its name in the store. Changing it, or the form of its value, needs a migration."""
    default: Value
    parse: Callable[[Any], Value]
    """Makes the value from its JSON form. It raises NbmailError for one that is not allowed."""
    changes_verdicts: bool = False


def _thresholds(stored: Any) -> Thresholds:
    thresholds = Thresholds(*stored)
    if not 0 < thresholds.ham <= 0.5 <= thresholds.spam < 1:
        raise NbmailError(
            tr("The ham threshold must be above 0 and at most 0.5, and the spam one from 0.5 to below 1.")
        )
    return thresholds


MODEL = Setting("model", DEFAULT_MODEL.name, str, changes_verdicts=True)
THRESHOLDS = Setting("thresholds", Thresholds(), _thresholds, changes_verdicts=True)
GOOD_MAIL_IN: Setting[Answers] = Setting("good_mail_in", NO_ANSWERS, dict, changes_verdicts=True)
"""Whether the user gets good mail in each script that they have answered for."""
DECLINED_OFFER = Setting("declined_offer", 0, int)
"""How many messages the offer to learn from Junk and Sent had when the user dismissed it."""

SKIPPED = Setting("skipped", _NO_TEXTS, dict)
"""The omissions that the user goes on without: the code of each one's cause, by its path."""

ACCOUNTS: Setting[Mapping[str, Any]] = Setting("accounts", _NO_TEXTS, dict)
"""Each `Account` as JSON, by its name."""
SEEN_MOVE = Setting("seen_move", 0, int)
"""The number of the last move that the user has seen in the digest of filed spam."""

SAVED_SEARCHES = Setting("saved_searches", _NO_TEXTS, dict)
"""The text of each search in the sidebar, by its name."""

EXPORT_FOLDER = Setting("export_folder", "", str)
"""Where the last export went."""
EXPORTED_FOLDERS = Setting("exported_folders", _NO_TEXTS, dict)
"""The fingerprint of each folder that an export wrote, by its path. Only such a folder may be replaced."""

LANGUAGE = Setting("language", "", str)
"""The code of the language. Empty follows the system."""
KNOWS_THE_TRAY = Setting("knows_the_tray", False, bool)
"""Whether the user has been told that closing the window leaves nbmail running."""
THEME = Setting("theme", "system", str)
SORT: Setting[tuple[str, bool]] = Setting("sort", ("", False), lambda stored: (str(stored[0]), bool(stored[1])))
"""The list's column, and whether it descends. Without a column, each view has its own order."""
LAYOUT = Setting("layout", _NO_TEXTS, dict)
"""Qt's own record of the window, its panes and its columns, and what is unfolded, in hexadecimal."""
