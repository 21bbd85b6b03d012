"""Turn the labels that Gmail's API, its IMAP server and Google Vault give into those of a Takeout."""

import functools

from nbmail.mail.flags import Flag
from nbmail.sources.folders import takeout

Placing = tuple[tuple[str, ...], Flag]
"""A copy's folders, with the main one first, and its flags."""

_SYSTEM_PREFIXES = ("\\", "^")  # IMAP's and Vault's; the API has none
_API_NAMES = {"DRAFT": "Drafts"} | {
    name: name.title() for name in "INBOX SPAM TRASH SENT UNREAD STARRED IMPORTANT CHAT".split()
}
_SYSTEM_NAMES = _API_NAMES | {"DRAFTS": "Drafts", "JUNK": "Spam", "DELETED": "Trash", "FLAGGED": "Starred"}


@functools.lru_cache(maxsize=4096)
def placing_of(labels: tuple[str, ...], is_unread: bool = False) -> Placing:
    """Return the folders and flags of a message with these labels."""
    names = [*filter(None, map(_name_in_takeout, labels)), *["Unread"] * is_unread]
    return takeout.folders_and_flags(tuple(dict.fromkeys(names)), "All Mail")


def _name_in_takeout(label: str) -> str | None:
    """Return None for a label of Gmail's own that says nothing of a message's place, such as ^OPENED."""
    if label.lstrip("^").startswith("CATEGORY_"):
        return label.lstrip("^").replace("_", " ").title()
    if label.startswith(_SYSTEM_PREFIXES):
        return _SYSTEM_NAMES.get(label[1:].upper())
    return None if label.endswith("_STAR") and label.isupper() else _API_NAMES.get(label, label)
