"""Tell from a copy's folders and flags whether it is junk, sent mail, or in a folder of the user's own."""

import functools

from nbmail.mail.flags import Flag
from nbmail.patterns import regex
from nbmail.sources.folders.names import Role, role_of, role_of_name
from nbmail.sources.folders.takeout import is_gmails_own

_ROLES_OF_FLAGS = {Flag.JUNK: Role.JUNK, Flag.DRAFT: Role.DRAFTS, Flag.IN_SENT: Role.SENT, Flag.IN_TRASH: Role.TRASH}
_CATCH_ALL = regex(r"(?i)all mail\b|(?:archives?|archiv|outbox|unsent messages|templates|mail|mbox|chat|存档|归档)\Z")
_OUTLOOKS_OWN = {"sync issues", "conversation history", "rss feeds", "rss subscriptions"}
_PERIOD = regex(r"(?:/(?:19|20)\d\d(?:[-/]\d\d){0,2})+\Z")


@functools.lru_cache(maxsize=4096)
def role_of_copy(folders: tuple[str, ...], flags: Flag) -> Role | None:
    """Return the role that a copy's folders and flags give it. Of several, the first in `Role` wins."""
    roles = {(role_of_name if Flag.FOLDERS_ARE_LABELS in flags else role_of)(folder) for folder in folders}
    roles |= {role for flag, role in _ROLES_OF_FLAGS.items() if flag in flags}
    return next((role for role in Role if role in roles), None)


def source_label(role: Role | None, flags: Flag) -> str | None:
    """Return the label that the source suggests: spam for junk, and ham for sent or answered mail."""
    if role is Role.JUNK:
        return "spam"
    return "ham" if role is Role.SENT or Flag.ANSWERED in flags else None


def own_folder(folders: tuple[str, ...], flags: Flag) -> str | None:
    """Return the first of a copy's folders that the user made. Junk, trash, drafts and sent mail give None."""
    if role_of_copy(folders, flags) not in (None, Role.INBOX):
        return None
    return next(filter(_is_made_by_user, folders), None)


def _is_made_by_user(folder: str) -> bool:
    levels = _PERIOD.sub("", folder).split("/")  # clients archive by year or month, as in Archives/2020
    if any(role_of_name(level) is Role.JUNK or level.casefold() in _OUTLOOKS_OWN for level in levels):
        return False
    return not (role_of_name(levels[-1]) or is_gmails_own(levels[-1]) or _CATCH_ALL.match(levels[-1]))
