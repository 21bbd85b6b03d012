"""Decide which of the inbox's mail is filed, and where."""

import json
import time
from collections.abc import Iterator, Sequence

from nbmail.imap.account import Account
from nbmail.imap.folders import INBOX, SPAM_FOLDER, Folder
from nbmail.imap.server import Server
from nbmail.library.accounts import moving
from nbmail.library.accounts.mirroring import is_mirrored, message_of
from nbmail.library.accounts.moving import Wish
from nbmail.library.ingest.worker_pool import batched
from nbmail.library.library import Library
from nbmail.library.model import classify
from nbmail.library.sorting import guessing
from nbmail.library.sorting.definitions import folded, load_sorting
from nbmail.library.sorting.placing import category_of
from nbmail.library.task import Task
from nbmail.mail.flags import Flag
from nbmail.sources.roles import own_folder
from nbmail.store.mirror import Mirror, MirroredCopy
from nbmail.store.moves import Purpose
from nbmail.wording import tr

_CLOCK_SLACK = 86400
"""The server's clock and this computer's may differ."""


def start_from_now(mirror: Mirror, server: Server) -> None:
    """Note where the inbox ends now, so that only later mail counts as new."""
    state = server.open(INBOX)
    mirror.set_meta(filing_from=json.dumps([state.validity, state.next_uid, int(time.time())]))


def has_new_mail(mirror: Mirror) -> bool:
    return bool(mirror.copies_in(INBOX, json.loads(mirror.meta("filing_from", "[0, 0, 0]"))[1]))


def file_new_mail(library: Library, mirror: Mirror, server: Server, task: Task) -> list[Wish]:
    """File what has been delivered to the inbox since the last time, and return what moved."""
    inbox = mirror.folders().get(INBOX)
    validity, first_uid, since = json.loads(mirror.meta("filing_from", "[0, 0, 0]"))
    if not inbox or inbox.problem:
        return []
    if validity != inbox.validity:  # after a renumbering, nothing tells new mail from old
        start_from_now(mirror, server)
        return []
    if not (copies := mirror.copies_in(INBOX, first_uid)):
        return []
    # What the user has moved into the inbox is new there too, but has an old date or has been seen elsewhere.
    delivered = [copy for copy in copies if copy.date >= since - _CLOCK_SLACK and not mirror.was_elsewhere(copy)]
    moved = moving.move(library, mirror, server, wishes_for(library, mirror, server, delivered, task), task)
    next_uid = min((copy.uid for copy in copies if not copy.stored), default=copies[-1].uid + 1)
    mirror.set_meta(filing_from=json.dumps([validity, next_uid, since]))
    return moved


def wishes_for(
    library: Library, mirror: Mirror, server: Server, copies: Sequence[MirroredCopy], task: Task
) -> list[Wish]:
    """Judge mail of the inbox, and say what the account's switches would move. Nothing moves a second time."""
    account, wishes = server.account, []
    free = [copy for copy in copies if copy.stored and not moving.is_protected(copy.flags)]
    if not free:
        return []
    settled = library.moves.latest(account.name).keys() | {move.id for move in library.moves.unfinished(account.name)}
    sorting, targets = load_sorting(library), _Targets(server)
    guesser = guessing.train(library, sorting, task) if account.files_categories else None
    for done, some in _in_batches(free):
        task.report(tr("Judging the mail of {name}", name=account.name), done, len(free))
        messages = [message_of(mirror, copy) for copy in some]
        for copy, message, (verdict, score, reason) in zip(
            some, messages, classify.judge(library, messages), strict=True
        ):
            if message.id in settled:
                continue
            if verdict == "spam" and account.files_spam:
                wishes.append(Wish(message.id, copy, targets.for_spam, Purpose.SPAM, reason, score))
            elif verdict == "ham" and account.files_categories:
                category = category_of(library, sorting, guesser, message, verdict).category
                if category and (target := targets.for_category(category.name)):
                    wishes.append(Wish(message.id, copy, target, Purpose.CATEGORY, category.name))
    return wishes


def _in_batches(copies: list[MirroredCopy]) -> Iterator[tuple[int, list[MirroredCopy]]]:
    done = 0
    for some in batched(copies, lambda copy: copy.size):
        yield done, some
        done += len(some)


class _Targets:
    """Finds the server's folder for spam, or for a category."""

    def __init__(self, server: Server) -> None:
        self._server, self._folders = server, server.folders()
        own = (folder.name for folder in self._folders if folder.is_for_filed_spam)
        self.for_spam = next(own, server.naming.name_for(SPAM_FOLDER))

    def for_category(self, title: str) -> str | None:
        """Take the user's folder of that name, or name a new one. A folder that is not mirrored gets nothing.

        A category called Trash or the like gets a folder of its own, since providers empty theirs.
        """
        server, wanted = self._server, f"/{folded(title)}"
        namesakes = [folder for folder in self._folders if f"/{folded(folder.shown)}".endswith(wanted)]
        usable = sorted(filter(_is_the_users_own, namesakes), key=lambda folder: len(folder.shown))
        if usable:
            folder = usable[0]
        else:
            is_plain = not namesakes and own_folder((title,), Flag.NONE) and folded(title) != SPAM_FOLDER
            name = server.naming.name_for(title if is_plain else f"nbmail - {title}")
            folder = next((folder for folder in self._folders if folder.name == name), Folder(name, title))
        return folder.name if _is_wanted(server.account, folder, server.has_labels) else None


def _is_the_users_own(folder: Folder) -> bool:
    return (
        not (folder.holds_all or folder.is_view or folder.flags) and own_folder((folder.shown,), Flag.NONE) is not None
    )


def _is_wanted(account: Account, folder: Folder, has_labels: bool) -> bool:
    return folder.name != INBOX and not folder.flags and is_mirrored(account, folder._replace(shown=""), has_labels)
