"""Commands that export the added mail."""

from pathlib import Path
from typing import Any

import click

from nbmail.cli.duplicate_commands import each_once, once_options
from nbmail.cli.terminal import (
    PATH,
    filter_options,
    model_option,
    opened_library,
    progress,
    say,
    tell,
    tell_problems,
)
from nbmail.library.browse import listing, searching
from nbmail.library.browse.progress import progress_text
from nbmail.library.exports import exporting
from nbmail.library.exports.duplicates import EachOnce
from nbmail.library.ingest import ledger
from nbmail.wording import sentences, tr, tr_count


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


COMMANDS = (export, attachments)
