"""Save the attached files of exported mail: by themselves, or taken out of the mail."""

import contextlib
import dataclasses
import enum
import logging
from collections.abc import Callable, Generator, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from nbmail.errors import NbmailError, failing_as
from nbmail.export.file_folder import INDEX, Decoded, FileFolder, write_decoded
from nbmail.export.item import Item
from nbmail.library.exports.check import check_count
from nbmail.library.exports.job import Job, Written, each_in_workers
from nbmail.library.ingest.batch_jobs import Raw
from nbmail.mail import stripping
from nbmail.mail.attachments import blocks_as_sent, name_of
from nbmail.mail.message import MOST_BYTES, Message
from nbmail.mail.parts import Part
from nbmail.mail.problems import Fault
from nbmail.mail.stranded_files import mentions_file, stranded_in
from nbmail.mail.worth_saving import SMALLEST_PHOTO, is_damaged, is_elsewhere, parts_to_save
from nbmail.wording import file_size, sentences, tr, tr_count

_MOST_NAMED = 3


class _Snag(enum.Enum):
    """Why some of a message's files were not saved, or were not taken out of it."""

    UNREAD = enum.auto()
    ENCRYPTED = enum.auto()
    ELSEWHERE = enum.auto()
    DAMAGED = enum.auto()
    SEALED = enum.auto()
    INSEPARABLE = enum.auto()

    def sentence(self, count: int) -> str:
        return {
            _Snag.UNREAD: tr_count(
                "{count} message is too large or too broken to take apart, so files may be only in it.",
                "{count} messages are too large or too broken to take apart, so files may be only in them.",
                count,
            ),
            _Snag.ENCRYPTED: tr_count(
                "{count} message is encrypted, so any files in it were not saved.",
                "{count} messages are encrypted, so any files in them were not saved.",
                count,
            ),
            _Snag.ELSEWHERE: tr_count(
                "{count} message has only a note of a file that was detached or never downloaded.",
                "{count} messages have only a note of a file that was detached or never downloaded.",
                count,
            ),
            _Snag.DAMAGED: tr_count(
                "{count} message has a damaged file, which was saved as far as it can be read.",
                "{count} messages have a damaged file, which was saved as far as it can be read.",
                count,
            ),
            _Snag.SEALED: tr_count(
                "{count} message is signed or encrypted, and was left whole.",
                "{count} messages are signed or encrypted, and were left whole.",
                count,
            ),
            _Snag.INSEPARABLE: tr_count(
                "{count} message keeps a file that is damaged or is bound up with its text.",
                "{count} messages keep a file that is damaged or is bound up with their text.",
                count,
            ),
        }[self]


class _Taken(NamedTuple):
    """What a worker has made of a message."""

    files: Sequence[list[Decoded]] = ()
    """The files, grouped by the gap of `hollow` that they have left."""
    snags: Sequence[_Snag] = ()
    hollow: stripping.Hollow | None = None


class _AttachedFiles:
    """The folder of files that an export fills, and the messages whose files did not all get there."""

    def __init__(self, job: Job, path: Path, target: Path) -> None:
        """The files are written at `path`, which becomes `target`."""
        self._job, self._target, self._count = job, target, 0
        self._snags: dict[_Snag, dict[str, str]] = {snag: {} for snag in _Snag}
        self._has_stripped = False
        with failing_as("write", target):
            self._folder = FileFolder(path)

    def save_all(self) -> None:
        """Save the files of the job's messages."""
        items = map(_noting_stranded_files, self._job.items)
        with contextlib.closing(self._each(_decode_files, SMALLEST_PHOTO, items)) as results:
            for item, taken in results:
                for files in taken.files:
                    self._add(item, files)

    def stripped_items(self) -> Generator[Item, None, None]:
        """Yield the job's messages without their files, and save those."""
        with contextlib.closing(self._each(_strip_files, MOST_BYTES, self._job.items)) as results:
            for item, taken in results:
                if not taken.hollow:
                    yield item
                    continue
                data = taken.hollow.filled([self._note(files, self._add(item, files)) for files in taken.files])
                self._has_stripped = True
                yield item._replace(blocks=partial(list, [data]), size=len(data))

    def finish(self) -> Written:
        """Write the index, and return the folder's check and the remarks."""
        with failing_as("write", self._target):
            self._folder.write_index()
        saved = tr_count(
            "Saved {count} file ({size}) in {path}; {index} says which message each came from.",
            "Saved {count} files ({size}) in {path}; {index} says which message each came from.",
            self._folder.file_count,
            size=file_size(self._folder.size),
            path=self._target,
            index=INDEX,
        )
        new_ids = tr("A message without its files has a new id, so its label and category stay with the original.")
        snags = [_remark_on(snag, subjects) for snag, subjects in self._snags.items() if subjects]
        return Written(self._check, [saved, *snags, *[new_ids] * self._has_stripped])

    def check_holds_earlier_files(self) -> None:
        """Raise if replacing the folder would lose a file. It may be nowhere else, as its mail was stripped."""
        with failing_as("write", self._target):
            lost = self._folder.first_missing_of(self._target, self._job.task.check)
        if lost:
            raise NbmailError(
                tr(
                    "{path} is not replaced, since it may hold the only copy of {name}; choose another name.",
                    path=self._target,
                    name=lost,
                )
            )

    def _each(
        self, take: Callable[[Path, Item, Raw], _Taken], opens_from_size: int, items: Iterator[Item]
    ) -> Generator[tuple[Item, _Taken], None, None]:
        """Yield each item with what `take` makes of it. A small one is not opened if the index knows of no file."""

        def is_wanted(item: Item) -> bool:
            return item.has_attachment or item.has_problem or item.size >= opens_from_size

        job = self._job
        results = each_in_workers(partial(take, self._folder.waiting_room), items, job.task, is_wanted)
        with contextlib.closing(results), failing_as("write", self._target):
            for item, result in results:
                taken = result or _Taken(snags=[_Snag.UNREAD] * is_wanted(item))
                for snag in taken.snags:
                    self._snags[snag][item.id] = item.subject
                self._count += 1
                yield item, taken

    def _add(self, item: Item, files: list[Decoded]) -> list[str]:
        with failing_as("write", self._target):
            return [self._folder.add(item, file) for file in files]

    def _note(self, files: list[Decoded], names: list[str]) -> stripping.Note:
        paragraphs = (
            tr(
                "An attached file was taken out of this message.\nName: {name}\nSize: {size}\nSaved as: {path}\n",
                name=file.name[-200:],  # a line of mail may have only 998 bytes
                size=file_size(file.size),
                path=self._target / name,
            )
            for file, name in zip(files, names, strict=True)
        )
        return stripping.Note(names[0], "\n".join(paragraphs))

    def _check(self) -> None:
        check_count(self._job, self._count)
        with failing_as("write", self._target):
            if not self._folder.reads_back(self._job.task.check):
                raise NbmailError(tr("{place} was not written: a file read back with other bytes.", place=self._target))


def write_attachments(job: Job) -> Written:
    """Write a folder with the attached files of the messages."""
    files = _AttachedFiles(job, job.path, job.target)
    files.save_all()
    return files.finish()


def write_stripped(write_mail: Callable[[Job], Written], path: Path, target: Path, job: Job) -> Written:
    """Write the messages without their files, and those at `path`, which becomes `target`."""
    files = _AttachedFiles(job, path, target)
    with contextlib.closing(files.stripped_items()) as items:
        mail = write_mail(dataclasses.replace(job, items=items))
    folder = files.finish()

    def check() -> None:
        mail.check()
        folder.check()
        files.check_holds_earlier_files()

    return Written(check, [*mail.remarks, *folder.remarks])


def _remark_on(snag: _Snag, subjects: dict[str, str]) -> str:
    """Count the messages with a snag, and name the first few. The log gets the ids of all."""
    logging.getLogger(__name__).info("Attached files, %s: %s", snag.name.lower(), " ".join(subjects))
    names = "; ".join(f"{key[:10]} {subject[:40]}".strip() for key, subject in list(subjects.items())[:_MOST_NAMED])
    if len(subjects) > _MOST_NAMED:
        return sentences(snag.sentence(len(subjects)), tr("({names}; the log has the others.)", names=names))
    return sentences(snag.sentence(len(subjects)), f"({names})")


def _noting_stranded_files(item: Item) -> Item:
    """Let a small message be opened if it may hold a file that the index does not know of."""
    is_opened_anyway = item.has_attachment or item.size >= SMALLEST_PHOTO
    return item if is_opened_anyway else item._replace(has_attachment=mentions_file(item.blocks()))


def _decode_files(waiting_room: Path, item: Item, raw: Raw) -> _Taken:
    message = raw.message()
    stranded = stranded_in(message)
    parts = [part for part in parts_to_save(message) if part not in stranded.misread] + stranded.files
    files = list(_written(waiting_room, message, parts, is_damaged))
    found = {
        _Snag.UNREAD: message.is_past_limits or raw.size > MOST_BYTES or stranded.has_more,
        _Snag.ENCRYPTED: item.has_problem and _is_encrypted(message),
        _Snag.ELSEWHERE: any(map(is_elsewhere, message.parts)),
        _Snag.DAMAGED: any(file.is_damaged for file in files),
    }
    return _Taken([files], [snag for snag in found if found[snag]])


def _is_encrypted(message: Message) -> bool:
    return message.problem is not None and message.problem.fault in (Fault.ENCRYPTED, Fault.PARTLY_ENCRYPTED)


def _strip_files(waiting_room: Path, item: Item, raw: Raw) -> _Taken:
    message = raw.message()
    if message.is_past_limits or raw.size > MOST_BYTES:
        return _Taken(snags=[_Snag.UNREAD])
    attached = stripping.attached_files(message)
    if (item.has_problem and _is_encrypted(message)) or (attached and stripping.is_sealed(message)):
        return _Taken(snags=[_Snag.SEALED])
    parts = stripping.removable(message, attached)
    if not parts or not (hollow := stripping.hollowed(message, parts)):
        return _Taken(snags=[_Snag.INSEPARABLE] * bool(attached))
    groups = [[part, *attached[part]] for part in parts]
    files = _written(waiting_room, message, [part for group in groups for part in group], lambda _: False)
    snags = [_Snag.INSEPARABLE] * (len(parts) < len(attached))
    return _Taken([[next(files) for _ in group] for group in groups], snags, hollow)


def _written(
    waiting_room: Path, message: Message, parts: list[Part], is_damaged: Callable[[Part], bool]
) -> Iterator[Decoded]:
    for part, blocks in blocks_as_sent(message, parts):
        yield write_decoded(waiting_room, name_of(part), blocks, is_damaged(part))
