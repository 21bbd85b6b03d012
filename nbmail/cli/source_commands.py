"""Commands that add sources, and account for what is in them."""

import os
from collections.abc import Iterator
from pathlib import Path

import click

from nbmail.cli.terminal import PATH, opened_library, progress, say, say_json, tell, tell_problems
from nbmail.library.catalog import Place, load_catalog
from nbmail.library.ingest import importer, ledger
from nbmail.library.ingest.ledger import FileStatus, LedgerEntry, SourceState
from nbmail.library.library import Library
from nbmail.wording import sentences, tr, tr_count


@click.command()
@click.argument("paths", nargs=-1, required=True, type=PATH)
def add(paths: tuple[Path, ...]) -> None:
    """Index mailboxes, or pick up what changed in them."""
    with opened_library() as library, progress() as task:
        report = importer.add(library, paths, task)
    _print_report(report)


@click.command()
@click.option("--rebuild", is_flag=True, help="Make the index again from nothing.")
def refresh(rebuild: bool) -> None:
    """Pick up what changed in every added source."""
    with opened_library() as library, progress() as task:
        report = (importer.rebuild if rebuild else importer.refresh)(library, task)
    _print_report(report)


def _print_report(report: importer.Report) -> None:
    """Print what an import found, and exit with 1 if it had problems."""
    if report.copies or not report.problems:
        say(report.summary())
    for note in report.notes:
        tell(note)
    tell_problems(report.problems, "nbmail:")
    if report.problems:
        raise click.exceptions.Exit(1)


@click.command()
@click.argument("paths", nargs=-1, required=True, type=PATH)
def remove(paths: tuple[Path, ...]) -> None:
    """Take sources off the list. Their files and labels stay."""
    from nbmail.library.accounts import accounts  # `add` needs neither, and start-up time counts
    from nbmail.library.browse import listing

    with opened_library() as library, progress() as task:
        named = listing.named_sources(library, paths)
        if account := next(filter(None, (accounts.at_source(library, source) for source in named)), None):
            raise click.ClickException(
                tr("{name} is an account; `nbmail account remove` removes it.", name=account.name)
            )
        importer.remove(library, named, task)


@click.command()
@click.option("--files", is_flag=True, help="Name every file, with what became of it.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object for each file.")
def sources(files: bool, as_json: bool) -> None:
    """Show the added sources, their folders, and what in them was not read."""
    with opened_library() as library:
        with progress() as task:
            importer.read_unindexed(library, task)
        catalog = load_catalog(library)
        counts, folders = catalog.folder_counts, dict[Path | None, list[str]]()
        for place in counts:
            if place.folder:
                folders.setdefault(place.source, []).append(place.folder)
        for source, state in catalog.sources.items():
            if as_json:
                for row in _ledger_rows(library, source, state):
                    say_json({"source": str(source), **row})
                continue
            title = source if state.complete else tr("{source} (not read to the end)", source=source)
            say(f"{counts[Place(source)]:>9,}  {title}")
            for folder in sorted(folders.get(source, ())):
                say(f"{counts[Place(source, folder)]:>9,}    {folder}")
            for line in _ledger_lines(library, source, state, files):
                say(f"{'':>9}    {line}")


def _ledger_lines(library: Library, source: Path, state: SourceState, files: bool) -> Iterator[str]:
    yield ledger.summary([state])
    yield from state.problems
    yield from (sentences(tr("Skipped:"), entry.sentence) for entry in state.skipped)
    if files:
        for path, count in ledger.files_read(library, source):
            yield tr_count("{path} gave {count} message.", "{path} gave {count} messages.", count, path=path)
        yield from (entry.sentence for entry in ledger.not_mail(library, source))


def _ledger_rows(library: Library, source: Path, state: SourceState) -> Iterator[dict[str, object]]:
    for path, count in ledger.files_read(library, source):
        yield {"path": path, "fate": "read", "messages": count, "cause": None, "why": None}
    named = {
        FileStatus.NOT_MAIL: ledger.not_mail(library, source),
        FileStatus.OMITTED: state.omissions,
        FileStatus.SKIPPED: state.skipped,
    }
    for fate, entries in named.items():
        for entry in entries:
            yield {"path": entry.path, "fate": fate, "messages": 0, "cause": entry.cause, "why": entry.sentence}


@click.command()
@click.argument("paths", nargs=-1, type=PATH)
@click.option("--all", "everything", is_flag=True, help="All that cannot be read now.")
@click.option("--undo", is_flag=True, help="Let it hold up exports again.")
def skip(paths: tuple[Path, ...], everything: bool, undo: bool) -> None:
    """Go on without what cannot be read at or below PATHS, until it can. Exports then lack any mail in it."""
    if bool(paths) == everything:
        raise click.UsageError(tr("Give either the paths that `nbmail sources` names, or --all."))
    with opened_library() as library, progress() as task:
        importer.refresh(library, task)
        states = ledger.source_states(library, library.sources()).values()
        entries = [entry for state in states for entry in (state.skipped if undo else state.omissions)]
        chosen = [entry for path in paths for entry in _entries_at(path, entries)] or entries
        importer.skip(library, chosen, task, undo)
    for entry in chosen:
        say(sentences(tr("No longer skipped:") if undo else tr("Skipped:"), entry.sentence))


def _entries_at(path: Path, entries: list[LedgerEntry]) -> list[LedgerEntry]:
    """Find the entries at or below a path, which may itself be a broken link."""
    path = Path(os.path.expanduser(path))
    forms = Path(os.path.abspath(path)), importer.real_path(path.parent) / path.name, importer.real_path(path)
    found = [entry for entry in entries if any(map(Path(entry.path).is_relative_to, forms))]
    if found := found or [entry for entry in entries if Path(entry.shown_path).is_relative_to(path)]:
        return found
    raise click.ClickException(tr("`nbmail sources` names nothing of that kind at {path}.", path=path))


COMMANDS = (add, refresh, remove, sources, skip)
