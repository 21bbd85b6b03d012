"""The command that lists duplicates, and the options with which exports leave them out."""

from collections.abc import Sequence
from typing import Any

import click

from nbmail.cli.terminal import (
    Command,
    filter_options,
    json_option,
    model_option,
    opened_library,
    progress,
    say,
    say_json,
    tell,
)
from nbmail.engine.arrays import Ints
from nbmail.library.browse import listing
from nbmail.library.browse.snapshot import Snapshot
from nbmail.library.exports import exporting
from nbmail.library.exports.duplicates import Duplicate, DuplicateFinder, EachOnce, listed_duplicates
from nbmail.library.library import Library
from nbmail.library.task import Task
from nbmail.mail.dates import iso_date
from nbmail.wording import tr, tr_count

_prefer_option = click.option(
    "--prefer-folder",
    "preferred",
    multiple=True,
    metavar="NAME",
    help="Of duplicates, keep the one in this folder. Repeat it, the best first.",
)


def once_options(command: Command) -> Command:
    """Add --once, and --prefer-folder, which implies it."""
    once = click.option("--once", is_flag=True, help="Take each message once, and leave out its duplicates.")
    return once(_prefer_option(command))


def each_once(library: Library, now: Snapshot, copies: Ints, preferred: Sequence[str], task: Task) -> EachOnce:
    """Keep one of these copies for each message, from the named folders if possible."""
    folders = [listing.in_named_folder(now.catalog, name) for name in preferred]
    return DuplicateFinder(library, now).each_once(copies, folders, task)


@click.command()
@json_option
@_prefer_option
@filter_options
@model_option
def duplicates(as_json: bool, preferred: tuple[str, ...], model: str | None, **narrowing: Any) -> None:
    """Print each copy that `export --once` leaves out, with the copy that it keeps."""
    with opened_library(model) as library:
        with progress() as task:
            now, copies = exporting.choose(library, listing.Filter(**narrowing), task)
            once = each_once(library, now, copies, preferred, task)
        for duplicate in listed_duplicates(library, once):
            if as_json:
                say_json(_as_object(duplicate))
            else:
                say(_as_rows(duplicate))
    tell(tr_count("{count} copy is a duplicate.", "{count} copies are duplicates.", len(once.dropped)))


def _as_object(duplicate: Duplicate) -> dict[str, object]:
    dropped, kept = (
        {"id": copy.brief.id.hex(), "folder": copy.situation.folder, "source_file": copy.file} for copy in duplicate
    )
    brief = duplicate.dropped.brief
    return {**dropped, "subject": brief.subject, "from": brief.sender, "date": iso_date(brief.date), "kept": kept}


def _as_rows(duplicate: Duplicate) -> str:
    dropped, kept = duplicate
    brief = dropped.brief
    places = tr(
        "It is left out of {folder}, and {id} is kept in {kept_in}.",
        folder=dropped.situation.folder,
        id=kept.brief.id.hex()[:10],
        kept_in=kept.situation.folder,
    )
    day = (iso_date(brief.date) or "")[:10]
    return f"{brief.id.hex()[:10]}  {day:10}  {brief.sender[:30]:30}  {brief.subject}\n{'':10}  {places}"


COMMANDS = (duplicates,)
