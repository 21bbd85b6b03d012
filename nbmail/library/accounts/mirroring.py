"""Record in a mirror which mail the server holds, and with which flags. Nothing here changes the server."""

import json
import time
from collections.abc import Callable, Mapping, Sequence

from nbmail.imap.failures import Refused
from nbmail.imap.folders import SPAM_FOLDER, Folder
from nbmail.imap.server import Server
from nbmail.library.accounts import downloading, folder_update
from nbmail.library.accounts.folder_update import FolderUpdate, late_uids
from nbmail.library.accounts.folder_uses import is_mirrored
from nbmail.library.task import Task
from nbmail.store import packs
from nbmail.store.mirror import Mirror
from nbmail.store.mirror_rows import MirroredFolder, MovedCopy
from nbmail.wording import sentences, tr

__all__ = ["forget_late_uids", "late_uids", "update"]

_ALL_FLAGS_SECONDS = 1800
"""How often all flags are read on a server without CONDSTORE."""
_ALL_UIDS_SECONDS = 86400
"""How often all UIDs are listed. Counts miss it if a server brings back just as much old mail as was deleted."""


def update(
    mirror: Mirror,
    server: Server,
    folders: Sequence[Folder],
    task: Task,
    on_pack: Callable[[], object],
    moved: Sequence[MovedCopy] = (),
) -> list[str]:
    """Record what has changed in the server's `folders`, and download the new mail apart from what was just `moved`.

    Return a sentence for each folder in which the server refused something.
    """
    is_thorough = not 0 <= time.time() - mirror.meta("all_uids_listed_at", 0) < _ALL_UIDS_SECONDS
    if server.is_fresh or is_thorough:
        packs.check_files(mirror)
    wanted = [folder for folder in folders if is_mirrored(server.account, folder)]
    known, problems = mirror.folders(), []
    without_mail = json.dumps([folder.shown for folder in folders if folder.holds_no_mail and folder not in wanted])
    if without_mail != mirror.meta("folders_without_mail", "[]"):
        mirror.set_meta(folders_without_mail=without_mail, is_indexed=False)
    for name in known.keys() - {folder.name for folder in wanted}:
        mirror.drop_folder(name)
    for folder in sorted(wanted, key=lambda folder: folder.name not in known):
        task.report(tr("Looking at {name}", name=folder.shown))
        described = MirroredFolder(folder.name, folder.shown, folder.flags.value, folder.holds_all)
        is_new = folder.name not in known and folder.name not in server.account.folders
        is_just_made = folder.is_for_filed_spam or (is_new and _has_same_spam_folder(mirror, known))
        try:
            FolderUpdate(mirror, server, described, is_just_made).run(is_thorough)
            if mirror.count_unlisted(folder.name):  # another client may have removed mail while it was being listed
                FolderUpdate(mirror, server, described, is_just_made).run(is_thorough=False)
        except Refused as error:
            problems.append(sentences(tr("The folder {name} cannot be read.", name=folder.shown), str(error)))
            mirror.put_folder((mirror.folder(folder.name) or described)._replace(problem=str(error)))
    if is_thorough:
        mirror.set_meta(all_uids_listed_at=time.time())
    _read_older_flags(mirror, server, known, task)
    if not mirror.meta("is_listed"):
        mirror.set_meta(is_listed=True, is_indexed=False)
    mirror.mark_repeats()
    mirror.reuse_downloads(moved)
    problems += downloading.download(mirror, server, task, on_pack)
    server.is_fresh = False
    return problems


def forget_late_uids(mirror: Mirror) -> None:
    if late_uids(mirror):
        mirror.set_meta(late_uids="[]")


def _has_same_spam_folder(mirror: Mirror, known: Mapping[str, MirroredFolder]) -> bool:
    """Tell whether the spam folder is still the one in `known`. If not, a new folder may be the renamed old one."""
    return any(
        folder.shown == SPAM_FOLDER and not folder.problem and name in known and folder.validity == known[name].validity
        for name, folder in mirror.folders().items()
    )


def _read_older_flags(mirror: Mirror, server: Server, before: Mapping[str, MirroredFolder], task: Task) -> None:
    """Read all flags of the large folders without a change counter, if that is due or `nbmail sync` found no mail."""
    folders, age = mirror.folders(), time.time() - mirror.meta("all_flags_read_at", 0)
    has_new_mail = any(name not in before or one.next_uid != before[name].next_uid for name, one in folders.items())
    if 0 <= age < _ALL_FLAGS_SECONDS and (has_new_mail or server.is_watched or not server.is_fresh):
        return
    for name, folder in folders.items():
        if name in before and folder.messages > folder_update.NEWEST_FLAGS and not (folder.modseq or folder.problem):
            task.report(tr("Looking at {name}", name=folder.shown))
            with server.connection.optional(f"the older flags of {name}"):
                server.open(name, folder.validity)
                folder_update.read_flags(mirror, server, name)
    mirror.set_meta(all_flags_read_at=time.time())
