"""Commands that list and export the added mail."""

import functools
import itertools
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import click

from nbmail.cli.duplicate_commands import each_once, once_options
from nbmail.cli.source_commands import tell_problems
from nbmail.cli.terminal import (
    PATH,
    filter_options,
    json_line,
    model_option,
    opened_library,
    progress,
    row_options,
    say,
    tell,
)
from nbmail.engine.arrays import Ints
from nbmail.library.browse import listing, searching
from nbmail.library.browse.progress import progress_text
from nbmail.library.browse.snapshot import Snapshot
from nbmail.library.browse.triage import OfferedGroup
from nbmail.library.exports import exporting
from nbmail.library.exports.duplicates import EachOnce
from nbmail.library.ingest import ledger
from nbmail.library.ingest.message_bytes import MessageFetcher
from nbmail.library.library import Library
from nbmail.library.task import Task
from nbmail.mail.attachments import attachment_sizes
from nbmail.mail.dates import iso_date
from nbmail.mail.message import Message
from nbmail.mail.problems import Problem
from nbmail.mail.text import one_line, printable
from nbmail.wording import sentences, tr, tr_count

_LINES_AT_ONCE = 200


@click.command("list")
@row_options
@filter_options
@model_option
def list_command(as_json: bool, body: bool, model: str | None, **narrowing: Any) -> None:
    """Print every added message with its score and verdict."""
    wanted = listing.Filter(**narrowing)
    with opened_library(model) as library:
        with progress() as task:
            now, copies = listing.choose(library, wanted, task)
            unsearched = listing.count_unsearched(library, now, wanted, task)
        print_copies(library, now, copies, as_json, body)
        tell_what_may_be_missing(library, now, wanted.search, unsearched)
    if now.catalog.sources and now.advice and not as_json:
        tell(now.advice)


def tell_what_may_be_missing(library: Library, now: Snapshot, search: str, unsearched: int) -> None:
    """Say why some mail may be missing from what was printed: through the search, or through the sources."""
    tell_problems(searching.remarks_on(now, search))
    tell_problems(searching.remarks_on_unreadable(library, now, search))
    if unsearched:
        tell(sentences(searching.remark_on_unsearched(unsearched), tr("Their source has changed or is out of reach.")))
    if problems := [problem for state in now.catalog.sources.values() for problem in state.problems]:
        tell(tr("The list may be incomplete."))
        tell_problems(problems)
    if not now.catalog.sources:
        tell(tr("No mail is added yet; `nbmail add PATH` adds some."))


def print_copies(
    library: Library,
    now: Snapshot,
    copies: Ints,
    as_json: bool,
    body: bool,
    groups: Mapping[int, OfferedGroup] | None = None,
) -> None:
    """Print a row or a JSON object for each of these copies, with its text if `body`. Review gives its `groups`."""
    fetcher = MessageFetcher(library, Task())

    def line_for(copy: listing.ListedCopy) -> str:
        group = groups.get(copy.brief.number) if groups else None
        if not as_json:
            return _row_for(copy, group)
        of_review = {} if groups is None else {"group": group and {"name": group.name, "size": group.size}}
        return _json_for(copy, of_review)

    listed = listing.listed_copies(library, now, copies)
    if body:
        with_body = _json_with_body if as_json else _row_with_body
        for copy in listed:
            for piece in with_body(line_for(copy), fetcher.raw(copy.brief.number).message()):
                print(piece, end="")
        return
    # A terminal writes at each print, which takes longer than making the line.
    while some := list(itertools.islice(listed, _LINES_AT_ONCE)):
        print("\n".join(map(line_for, some)))


def _json_with_body(line: str, message: Message) -> Iterator[str]:
    """Add a message's text and files to its JSON object. It comes in pieces, since the text may be huge."""
    files = [{"name": name, "size": size} for name, size in attachment_sizes(message)]
    yield f'{line[:-1]}, "attachments": {json_line(files)}, "body": "'
    yield from (json_line(piece)[1:-1] for piece in message.plain_text_pieces())
    yield '"}\n'


def _row_with_body(row: str, message: Message) -> Iterator[str]:
    yield f"{row}\n    "
    yield from (printable(piece).replace("\n", "\n    ") for piece in _stripped(message.plain_text_pieces()))
    yield "\n\n"


def _stripped(pieces: Iterable[str]) -> Iterator[str]:
    """Leave out the white space at both ends of a text that comes in pieces."""
    held = None
    for piece in pieces:
        text = piece.lstrip() if held is None else held + piece
        if text:
            yield (shown := text.rstrip())
            held = text[len(shown) :]


def _json_for(copy: listing.ListedCopy, more: Mapping[str, object]) -> str:
    brief = copy.brief
    own: dict[str, object] = {
        "id": brief.id.hex(),
        "subject": brief.subject,
        "from": brief.sender,
        "date": iso_date(brief.date),
        "size": brief.size,
        "score": copy.score,
        "message_id": f"<{brief.header_id}>" if brief.header_id else None,
        "recipients": brief.recipients.split(),
        **more,
    }
    return f"{json_line(own)[:-1]}, {_json_for_situation(copy.situation, brief.problem)[1:]}"


@functools.lru_cache(maxsize=1024)  # encoding takes most of a listing's time, and these fields recur
def _json_for_situation(situation: listing.Situation, problem: Problem | None) -> str:
    return json_line(
        {
            "folder": situation.folder,
            "source_label": situation.source_label,
            "label": situation.label,
            "verdict": situation.verdict,
            "reason": situation.reason.code,
            "problem": problem and problem.sentence,
            "rule": situation.rule,
            "category": situation.category,
            "category_guess": situation.category_guess,
            "source_file": situation.file,
            "hint": situation.hint,
        }
    )


def _row_for(copy: listing.ListedCopy, group: OfferedGroup | None) -> str:
    brief, situation = copy.brief, copy.situation
    verdict = situation.verdict + "*" * bool(situation.label)
    score = "-" if copy.score is None else f"{copy.score:.3f}"
    day = (iso_date(brief.date) or "")[:10]
    problem = f" [{brief.problem.sentence}]" if brief.problem else ""
    short_id, sender = brief.id.hex()[:10], brief.sender[:30]
    category = f"({situation.category}) " if situation.category else ""
    row = f"{short_id}  {verdict:6} {score:>5}  {day:10}  {sender:30}  {category}{brief.subject}{problem}"
    if group:
        row += "\n" + " " * len(short_id) + "  " + one_line(tr("It stands for {group}.", group=group.title))
    return printable(row)


@click.command()
@click.argument("out", type=PATH)
@click.option(
    "--format",
    "format_name",
    type=click.Choice(list(exporting.FORMATS)),
    help="The default is mbox, or csv for an OUT that ends in .csv.",
)
@click.option("--force", is_flag=True, help="Replace OUT if it exists. A source is never replaced.")
@click.option("--left-out", type=PATH, help="Also write all the mail that is not exported, to this place.")
@click.option(
    "--strip-attachments",
    type=PATH,
    metavar="DIR",
    help="Write the mail without its attached files, and those into DIR.",
)
@click.option("--by-category", is_flag=True, help="Write a folder for each category, in place of the mail's own.")
@once_options
@filter_options
@model_option
def export(
    out: Path,
    format_name: str | None,
    force: bool,
    left_out: Path | None,
    strip_attachments: Path | None,
    by_category: bool,
    once: bool,
    preferred: tuple[str, ...],
    model: str | None,
    **narrowing: Any,
) -> None:
    """Write messages to OUT: all of them, unless narrowed. Clean mail is --verdict ham --verdict unsure."""
    wanted = listing.Filter(**narrowing)
    format_name = format_name or ("csv" if out.suffix.lower() == ".csv" else "mbox-folders" if by_category else "mbox")
    request = exporting.Request(out, format_name, force, by_category, left_out, strip_to=strip_attachments)
    with opened_library(model) as library, progress() as task:
        exporting.check_targets(library, request)
        if not library.sources():
            raise click.ClickException(tr("No mail is added yet; `nbmail add PATH` adds some."))
        try:
            report = exporting.catch_up(
                library, listing.named_sources(library, () if left_out else wanted.sources), task
            )
        except exporting.Incomplete as error:
            advice = tr("`nbmail sources` names all that was not read, and `nbmail skip` goes on without it.")
            raise click.ClickException(sentences(str(error), advice)) from error
        now, copies = exporting.choose(library, wanted, task)
        chosen = (
            each_once(library, now, copies, preferred, task) if once or preferred else EachOnce.keeping_all(now, copies)
        )
        copies = chosen.kept
        remarks = exporting.export(library, chosen.snapshot, copies, request, task)
        if chosen.remark:
            remarks = [chosen.remark, tr("`nbmail duplicates` lists them."), *remarks]
        for remark in {exporting.remark_on(library, place) for place in (out, strip_attachments) if place} - {""}:
            tell(remark)
        tell_problems(searching.remarks_on_unreadable(library, now, wanted.search))
    if set(wanted.verdicts) == {"ham", "unsure"}:
        tell(progress_text(now))
    if report.new or report.gone:
        tell(sentences(tr("The sources had changed."), report.summary()))
    tell(ledger.summary(now.catalog.sources.values()))
    tell_problems([entry.sentence for state in now.catalog.sources.values() for entry in state.skipped], tr("Skipped:"))
    say(sentences(_exported(len(copies), len(now.catalog.copies) - len(copies), request), *remarks))


@click.command()
@click.argument("out", type=PATH)
@click.option("--force", is_flag=True, help="Replace OUT if an earlier run wrote it. A source is never replaced.")
@once_options
@filter_options
@model_option
def attachments(**options: Any) -> None:
    """Save the attached files in the folder OUT, each once, with an index.csv: of all messages, unless narrowed."""
    click.get_current_context().invoke(export, format_name="attachments", **options)


def _exported(count: int, others: int, request: exporting.Request) -> str:
    """Say how many copies were exported, and what became of the others."""
    out, left_out = request.target, request.left_out_to
    if request.format_name == "attachments" and not left_out:
        return tr_count(
            "Looked for files in {count} message; {others:,} not included.",
            "Looked for files in {count} messages; {others:,} not included.",
            count,
            others=others,
        )
    if left_out:
        return tr_count(
            "Exported {count} message to {path}; {others:,} not included, and written to {left_out}.",
            "Exported {count} messages to {path}; {others:,} not included, and written to {left_out}.",
            count,
            path=out,
            others=others,
            left_out=left_out,
        )
    return tr_count(
        "Exported {count} message to {path}; {others:,} not included.",
        "Exported {count} messages to {path}; {others:,} not included.",
        count,
        path=out,
        others=others,
    )


COMMANDS = (list_command, export, attachments)
