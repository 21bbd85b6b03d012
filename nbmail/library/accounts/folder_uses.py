"""Tell what a server's folders are used for: which are mirrored, which take filed mail, and which keep good mail."""

from collections.abc import Iterator, Sequence

from nbmail.imap.account import Account
from nbmail.imap.folders import INBOX, SPAM_FOLDER, Folder
from nbmail.mail.flags import Flag
from nbmail.patterns import regex
from nbmail.sources.folders.names import Role, role_of_name
from nbmail.sources.folders.roles import own_folder

_SAYS_NOTHING_GOOD = regex(
    r"(?i)ar[ck]h?i[vewf]|arquiv|архив|архів|[存归歸]档|[存歸]檔|封存|アーカイブ|보관"
    r"|spam|junk|phish|scam|fraud|abuse|virus|quarant|unwanted|blocked|expunge|deleted|recover|"
    r"спам|垃圾|诈骗|钓鱼|隔离|迷惑"
)
"""Matches the names of folders for spam that people keep or report, and for what the server saves of deleted mail."""


def is_mirrored(account: Account, folder: Folder) -> bool:
    """Tell whether a folder is mirrored. One that has no mail of its own is not, unless the user chose it."""
    if account.is_filing and (folder.name == INBOX or folder.is_for_filed_spam):
        return True
    return account.folders.get(folder.name, not (folder.is_view or folder.holds_no_mail))


def is_the_users_own(folder: Folder, folders: Sequence[Folder]) -> bool:
    """Tell whether a folder is safe to file in. One inside Trash or Junk is not, since it is emptied with them."""
    if any(level == SPAM_FOLDER or role_of_name(level) in (Role.JUNK, Role.TRASH) for level in folder.shown.split("/")):
        return False
    if any(one.flags & (Flag.JUNK | Flag.IN_TRASH) for one in _with_parents(folder, folders)):
        return False
    is_special = folder.holds_all or folder.is_view or folder.holds_no_mail or folder.flags
    return not is_special and own_folder((folder.shown,), Flag.NONE) is not None


def rescuing_folders(folders: Sequence[Folder]) -> set[str]:
    """Name the folders to which filed spam is moved only because it is good mail."""
    special = [folder for folder in folders if folder.flags or folder.is_archive]  # no other parent matters
    return {INBOX} | {
        folder.name
        for folder in folders
        if is_the_users_own(folder, special)
        and not _SAYS_NOTHING_GOOD.search(folder.shown)
        and not any(one.is_archive for one in _with_parents(folder, special))
    }


def _with_parents(folder: Folder, folders: Sequence[Folder]) -> Iterator[Folder]:
    return (one for one in folders if f"{folder.shown}/".startswith(f"{one.shown}/"))
