"""Record in a mirror which mail the server holds, and with which flags. Nothing here changes the server."""

import json
import logging
import time
from collections.abc import Callable, Mapping, Sequence

from nbmail.imap.failures import Refused
from nbmail.imap.fetching import Withheld
from nbmail.imap.folders import INBOX, SPAM_FOLDER, Folder
from nbmail.imap.listed_messages import ListedMessage
from nbmail.imap.server import Server
from nbmail.library.accounts import downloading, keywords
from nbmail.library.accounts.folder_uses import is_mirrored
from nbmail.library.accounts.mirrored_messages import is_same_message
from nbmail.library.task import Task
from nbmail.store import packs
from nbmail.store.mirror import Mirror, MirroredFolder, MovedCopy, WithheldCopy
from nbmail.wording import sentences, tr

_log = logging.getLogger(__name__)
_NEWEST_FLAGS, _ALL_FLAGS_SECONDS = 100, 1800
"""Without CONDSTORE, each sync reads the flags of a folder's newest mail, and all flags are read this often."""
_ABOVE_ALL_UIDS = 1 << 62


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
    packs.drop_lost(mirror)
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
            _update_folder(mirror, server, described, known.get(folder.name), is_just_made)
            if mirror.count_unlisted(folder.name):  # another client may have removed mail while it was being listed
                _update_folder(mirror, server, described, mirror.folders()[folder.name], is_just_made)
        except Refused as error:
            problems.append(sentences(tr("The folder {name} cannot be read.", name=folder.shown), str(error)))
            mirror.put_folder(mirror.folders().get(folder.name, described)._replace(problem=str(error)))
    _read_older_flags(mirror, server, known, task)
    if not mirror.meta("is_listed"):
        mirror.set_meta(is_listed=True, is_indexed=False)
    if not mirror.meta("is_indexed") and any(folder.holds_all for folder in wanted):
        mirror.mark_repeats()
    mirror.reuse_downloads(moved)
    problems += downloading.download(mirror, server, task, on_pack)
    server.is_fresh = False
    return problems


def late_uids(mirror: Mirror) -> list[int]:
    """List the inbox's UIDs that the server has listed only after higher ones, as it does after a restore."""
    return list(json.loads(mirror.meta("late_uids", "[]")))


def forget_late_uids(mirror: Mirror) -> None:
    if late_uids(mirror):
        mirror.set_meta(late_uids="[]")


def _has_same_spam_folder(mirror: Mirror, known: Mapping[str, MirroredFolder]) -> bool:
    """Tell whether the spam folder is still the one in `known`. If not, a new folder may be the renamed old one."""
    return any(
        folder.shown == SPAM_FOLDER and not folder.problem and name in known and folder.validity == known[name].validity
        for name, folder in mirror.folders().items()
    )


def _update_folder(
    mirror: Mirror, server: Server, folder: MirroredFolder, last: MirroredFolder | None, is_just_made: bool
) -> None:
    """Record one folder's changes. With `is_just_made`, the user may have moved all mail of a new folder there."""
    name, folder = folder.name, folder._replace(**server.open(folder.name)._asdict())
    if last and last.validity != folder.validity:
        mirror.drop_folder(name)
        last, is_just_made = None, False
    earlier_uid = last.unused_uid if last else 0
    folder = folder._replace(unused_uid=max(folder.next_uid, 0 if server.gives_next_uid else earlier_uid))
    withheld = {one.uid: one for one in mirror.withheld() if one.folder == name}
    is_unchanged = folder == last and folder.modseq and not withheld and not mirror.count_unlisted(name)
    if is_unchanged and not server.is_fresh:
        return
    stale = _stale_uids(mirror, server, name)
    if is_unchanged and not stale:
        return

    held, uids = mirror.flags_in(name), set(server.uids(folder.messages))
    if len(uids) < folder.messages:  # what a short list lacks may still be there
        uids |= server.flags(sorted(held.keys() - uids)).keys()
    gone = (held.keys() | withheld.keys()) - uids | stale
    kept = {uid: flags for uid, flags in held.items() if uid not in gone}
    unknown = sorted(uids - kept.keys() - withheld.keys())
    again = [
        uid for uid, one in withheld.items() if uid in uids and uid not in kept and downloading.is_due(one, server)
    ]
    new, undescribed = _describe(server, name, unknown + again)
    # Only mail above the last known UID can have been moved here. Below it, the server has brought mail back.
    late = {listed.uid for listed in new if listed.uid < earlier_uid}
    if late:
        folder = folder._replace(unused_uid=folder.next_uid)
    flags = _new_flags(server, folder, None if late or not last else last.modseq, kept)
    if not server.has_change_counter:
        folder = folder._replace(modseq=0)
    if folder != last or gone or flags or new or undescribed:
        counts = len(new), len(gone), len(flags)
        _log.debug("%s: %s has %d new, %d gone and %d with other flags", server.account.name, folder.shown, *counts)
        rows = [(*listed[:5], listed.uid not in late and (last is not None or is_just_made)) for listed in new]
        with mirror.writing():
            mirror.put_folder(folder, gone, flags, rows)
            mirror.add_withheld(undescribed)
            if late and name == INBOX:
                mirror.set_meta(late_uids=json.dumps(sorted({*late_uids(mirror), *late})))


def _stale_uids(mirror: Mirror, server: Server, folder: str) -> set[int]:
    """Find the newest UIDs that no longer name the mail that the mirror has under them.

    A restored server gives out again the UIDs from its backup on. So once one message is the same, all below it are.
    """
    stale, below, count = set[int](), _ABOVE_ALL_UIDS, 1
    while copies := mirror.newest_downloaded(folder, below, count):
        described, withheld = _describe(server, folder, [copy.uid for copy in copies], with_header=True)
        there = {listed.uid: listed for listed in described}
        for copy in copies:
            if listed := there.get(copy.uid):
                if is_same_message(mirror, copy, listed):
                    return stale
                _log.warning("%s: %s uid %d is another message now", server.account.name, folder, copy.uid)
            if listed or not withheld:
                stale.add(copy.uid)
        if len(withheld) > 1:
            break
        below, count = copies[-1].uid, min(4 * count, 500)
    return stale


def _describe(
    server: Server, folder: str, uids: Sequence[int], with_header: bool = False
) -> tuple[list[ListedMessage], list[WithheldCopy]]:
    """Describe messages until the server fails on too many in a row. The rest then count as not listed."""
    listed, withheld = [], []
    with server.connection.optional(f"the rest of {folder}"):
        for uid, answer in server.describe(uids, with_header):
            if isinstance(answer, Withheld):
                withheld.append(WithheldCopy(folder, uid, 0, answer.reason, time.time()))
            else:
                listed.append(answer)
    return listed, withheld


def _new_flags(server: Server, folder: MirroredFolder, since: int | None, held: Mapping[int, str]) -> dict[int, str]:
    """Find the flags that differ from those held. `since` is the folder's change counter when they were read."""
    found = server.changed_flags(since) if held and since and since <= folder.modseq else None
    if found is None:
        found = server.flags(sorted(held)[0 if folder.modseq else -_NEWEST_FLAGS :])
    return _differing(found, held)


def _differing(found: Mapping[int, str], held: Mapping[int, str]) -> dict[int, str]:
    now = {uid: keywords.with_history(flags, held[uid]) for uid, flags in found.items() if uid in held}
    return {uid: flags for uid, flags in now.items() if flags != held[uid]}


def _read_older_flags(mirror: Mirror, server: Server, before: Mapping[str, MirroredFolder], task: Task) -> None:
    """Read all flags of the large folders that have no change counter, if that is due or a new sync found no mail."""
    folders, age = mirror.folders(), time.time() - mirror.meta("all_flags_read_at", 0)
    has_new_mail = any(name not in before or one.next_uid != before[name].next_uid for name, one in folders.items())
    if 0 <= age < _ALL_FLAGS_SECONDS and (has_new_mail or not server.is_fresh):
        return
    for name, folder in folders.items():
        if name in before and folder.messages > _NEWEST_FLAGS and not (folder.modseq or folder.problem):
            task.report(tr("Looking at {name}", name=folder.shown))
            with server.connection.optional(f"the older flags of {name}"):
                server.open(name, folder.validity)
                held = mirror.flags_in(name)
                if flags := _differing(server.flags(sorted(held)[:-_NEWEST_FLAGS]), held):
                    mirror.put_folder(folder, flags=flags)
    mirror.set_meta(all_flags_read_at=time.time())
