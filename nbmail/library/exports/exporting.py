"""Export the chosen copies. An export appears only once it is complete and has been checked."""

import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from nbmail.engine.arrays import Bools, Ints
from nbmail.errors import NbmailError, failing_as
from nbmail.export.staging import ExportTarget, check_replaceable, fingerprint, staged
from nbmail.library import settings
from nbmail.library.browse import listing, searching
from nbmail.library.browse.search_syntax import parse_search
from nbmail.library.browse.snapshot import Snapshot
from nbmail.library.catalog import Catalog, Place, Role
from nbmail.library.exports.attached_files import write_stripped
from nbmail.library.exports.formats import FORMATS
from nbmail.library.exports.items import items_of
from nbmail.library.exports.job import Job
from nbmail.library.exports.places import (
    ExportPlace,
    export_places,
    good_copies_in_junk,
    in_category_folders,
    present_places,
)
from nbmail.library.ingest import importer
from nbmail.library.library import Library
from nbmail.library.task import Task
from nbmail.library.write_guard import writable_place
from nbmail.wording import sentences, tr, tr_count

__all__ = ["FORMATS", "Incomplete"]


class Incomplete(NbmailError):
    """An export would lack mail that could not be read. The user can fix that, or choose to go on without it."""


@dataclass(frozen=True)
class Request:
    """Where an export goes, and in what form."""

    target: Path
    format_name: str = "mbox"
    overwrite: bool = False
    by_category: bool = False
    """Whether the target has a folder for each category, in place of the mail's own."""
    left_out_to: Path | None = None
    """Where the copies go that are not exported."""
    among: Ints | None = None
    """The copies that either go out or are left out, if these are not all."""
    strip_to: Path | None = None
    """The folder for the attached files, if the mail goes out without them."""


def extras(snapshot: Snapshot, copies: Ints) -> dict[Role, Bools]:
    """Find the trash, drafts and junk among these copies. Good mail in a Junk folder does not count as junk."""
    by_role = {role: snapshot.catalog.copies_with_role(role)[copies] for role in (Role.TRASH, Role.DRAFTS, Role.JUNK)}
    by_role[Role.JUNK] &= ~good_copies_in_junk(snapshot)[copies]
    return by_role


def copies_of(catalog: Catalog, numbers: Ints, place: Place) -> Ints:
    """Return the copies of these messages in this place. Raise if a message is gone, rather than leave it out."""
    rows = catalog.rows_of(numbers)
    if gone := int(np.count_nonzero(rows < 0)):
        raise NbmailError(
            tr_count(
                "{count} of these messages is no longer in its source; refresh the list first.",
                "{count} of these messages are no longer in their source; refresh the list first.",
                gone,
            )
        )
    wanted, here = catalog.as_mask(rows), catalog.copies_where(place.holds)
    # A message that has moved to another folder since the list was made still goes out.
    moved = wanted & ~catalog.with_copy_among(here)
    return np.flatnonzero((wanted[catalog.copy_rows] & here) | moved[catalog.copy_rows])


def check_complete(catalog: Catalog, place: Place) -> None:
    """Raise if a source in this place was not read to its end, or has an omission that the user has not skipped."""
    for source, state in catalog.sources.items():
        if place.source in (None, source) and state.omissions:
            raise Incomplete(state.omissions[0].sentence)
        if place.source in (None, source) and not state.complete:
            raise NbmailError(tr("{source} has not been read to its end.", source=source))


def copies_by_verdict(snapshot: Snapshot, verdicts: Sequence[int], place: Place) -> Ints:
    """Return the copies in this place that have one of these verdicts. Raise if some of its mail is unread."""
    catalog = snapshot.catalog
    check_complete(catalog, place)
    return np.flatnonzero(np.isin(snapshot.verdicts[catalog.copy_rows], verdicts) & catalog.copies_where(place.holds))


def catch_up(library: Library, sources: list[Path], task: Task) -> importer.Report:
    """Read the sources again, so that an export has the mail that arrived since the last import."""
    report = importer.add(library, sources, task, thorough=True)
    if report.problems:
        raise Incomplete(report.problems[0])
    return report


def choose(library: Library, wanted: listing.Filter, task: Task) -> tuple[Snapshot, Ints]:
    """Choose copies as a listing does, but raise if the search was not understood or could not look everywhere."""
    searching.refuse_unless_understood(parse_search(wanted.search).remarks)  # before any long indexing
    snapshot, copies = listing.choose(library, wanted, task)
    searching.refuse_unless_understood(searching.remarks_on(snapshot, wanted.search))
    if count := listing.count_unsearched(library, snapshot, wanted, task):
        raise NbmailError(sentences(tr("Nothing was exported."), searching.remark_on_unsearched(count)))
    return snapshot, copies


def check_target(library: Library, target: Path, format_name: str, overwrite: bool, mail: Path | None = None) -> Path:
    """Return the path to write the export to, or raise if it may not be written there.

    `mail` is the export whose attached files go to `target`.
    """
    target = writable_place(library, target)
    with failing_as("write", target):
        if not target.parent.is_dir() and format_name != "attachments":  # files are often filed by year or sender
            raise NbmailError(
                tr("Cannot write {target}: there is no folder {parent}.", target=target, parent=target.parent)
            )
        check_replaceable(target, _as_target(library, target, format_name, mail), overwrite)
    return target


def remark_on(library: Library, target: Path) -> str:
    """Return a warning if the target lies inside a source, and else an empty string."""
    parents = importer.real_path(target).parents
    holder = next((source for source in library.sources() if source in parents), None)
    if not holder:
        return ""
    return tr("The export is inside the source {holder}, so its copies will be listed too.", holder=holder)


def left_out_format(format_name: str) -> str:
    """Return the format for the mail that an export leaves out. It must stay mail, unless it is only a report."""
    return format_name if FORMATS[format_name].holds_mail or format_name == "csv" else "mbox"


def left_out_target(target: Path, format_name: str) -> Path:
    """Return the path beside an export for the mail that it leaves out."""
    if FORMATS[format_name].is_folder:
        return target.with_name(f"{target.name}-left-out{FORMATS[left_out_format(format_name)].suffix}")
    return target.with_stem(f"{target.stem}-left-out")


def stripped_files_target(target: Path, format_name: str) -> Path:
    """Return the folder beside an export for the files that are taken out of its mail."""
    return target.with_name(f"{target.name if FORMATS[format_name].is_folder else target.stem}-files")


def check_targets(library: Library, request: Request) -> dict[Path, str]:
    """Return each path that the export writes to with its format, in the request's order, or raise if it may not."""
    output = FORMATS[request.format_name]
    if request.by_category and not output.has_folders:
        raise NbmailError(tr("A folder for each category needs a format with folders, such as mbox-folders."))
    if request.strip_to and not output.holds_mail:
        raise NbmailError(tr("Attachments can be taken out only in a format that holds mail, such as mbox."))
    target = check_target(library, request.target, request.format_name, request.overwrite)
    targets = {target: request.format_name}
    if request.left_out_to:
        format_name = left_out_format(request.format_name)
        beside = check_target(library, request.left_out_to, format_name, request.overwrite)
        if _overlapping(beside, targets):
            raise NbmailError(
                tr("The mail that is left out needs a place of its own, apart from {target}.", target=request.target)
            )
        targets[beside] = format_name
    if request.strip_to:
        folder = check_target(library, request.strip_to, "attachments", request.overwrite, target)
        if other := _overlapping(folder, targets):
            raise NbmailError(tr("The attached files need a folder of their own, apart from {target}.", target=other))
        targets[folder] = "attachments"
    return targets


def export(library: Library, snapshot: Snapshot, copies: Ints, request: Request, task: Task) -> list[str]:
    """Write `copies` as requested, and return sentences for the user. No target appears until all are checked."""
    formats = check_targets(library, request)
    target, *beside = formats
    parts, files_folder = {target: copies}, beside[-1] if request.strip_to else None
    if request.left_out_to:
        among = np.arange(len(snapshot.catalog.copies)) if request.among is None else request.among
        parts[beside[0]] = np.setdiff1d(among, copies)
    mail_of = {place: target if place == files_folder else None for place in formats}
    targets = {place: _as_target(library, place, name, mail_of[place]) for place, name in formats.items()}
    remarks: list[str] = []
    with staged(targets, request.overwrite, task.check) as paths:
        for place, part in parts.items():
            places = _places(snapshot, part, formats[place], request.by_category and place == target)
            folders = {one.folder for one in places}
            write = FORMATS[formats[place]].write
            if files_folder and place == target:
                write = partial(write_stripped, write, paths[files_folder], files_folder)
            with items_of(library, snapshot, part, places, task) as items, failing_as("write", place):
                written = write(Job(paths[place], place, items, folders, part, library, snapshot, task))
                task.report(tr("Checking the export"))
                written.check()
            remarks += written.remarks
        task.check()
    prints = {str(place): fingerprint(place) + _tag(mail_of[place]) for place in targets if targets[place].is_folder}
    if prints:
        library.change_entries(settings.EXPORTED_FOLDERS, prints)
    return remarks


def _overlapping(path: Path, others: Iterable[Path]) -> Path | None:
    """Find one of `others` that is, holds or lies in `path`, as it would on a file system that ignores case."""

    def folded(one: Path) -> Path:
        return Path(unicodedata.normalize("NFC", str(one)).casefold())

    own = folded(path)
    return next((one for one in others if own.is_relative_to(folded(one)) or folded(one).is_relative_to(own)), None)


def _as_target(library: Library, path: Path, format_name: str, mail: Path | None) -> ExportTarget:
    earlier = library.setting(settings.EXPORTED_FOLDERS).get(str(path))
    if earlier and mail and mail.exists():
        earlier = earlier.removesuffix(_tag(mail))
    return ExportTarget(FORMATS[format_name].is_folder, earlier)


def _tag(mail: Path | None) -> str:
    """Return what follows the fingerprint of files that were taken out of `mail`.

    They may be nowhere else by now, so their fingerprint matches only for an export that replaces that mail too.
    """
    return f" {mail}" if mail else ""


def _places(snapshot: Snapshot, copies: Ints, format_name: str, by_category: bool) -> list[ExportPlace]:
    """Return the folder and the flags with which each copy is written. A report tells where the copies lie now."""
    if format_name == "csv":
        return present_places(snapshot.catalog, copies)
    places = export_places(snapshot, copies)
    return in_category_folders(snapshot, copies, places) if by_category else places
