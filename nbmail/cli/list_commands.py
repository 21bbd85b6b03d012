"""The command that lists the added mail, and the rows that other commands print too."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping
from json.encoder import encode_basestring as quoted
from typing import TYPE_CHECKING, Any

import click

from nbmail.cli.terminal import (
    filter_options,
    json_line,
    model_option,
    opened_library,
    progress,
    row_options,
    safe_json,
    tell,
    tell_problems,
)
from nbmail.engine.arrays import Ints
from nbmail.library.browse import listing, searching
from nbmail.library.browse.snapshot import Snapshot
from nbmail.library.library import Library
from nbmail.library.task import Task
from nbmail.mail.dates import iso_date
from nbmail.mail.problems import Problem
from nbmail.mail.text import one_line, printable
from nbmail.wording import sentences, tr

if TYPE_CHECKING:
    from nbmail.library.browse.triage import OfferedGroup
    from nbmail.mail.message import Message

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

    def line_in_review(copy: listing.ListedCopy) -> str:
        group = groups.get(copy.brief.number) if groups else None
        if not as_json:
            return _row_for(copy, group)
        return f'{_json_for(copy)[:-1]}, "group": {json_line(group and {"name": group.name, "size": group.size})}}}'

    line_for: Callable[[listing.ListedCopy], str] = _json_for if as_json else _row_for
    if groups is not None:
        line_for = line_in_review
    listed = listing.listed_copies(library, now, copies)
    if body:
        from nbmail.library.ingest.message_bytes import MessageFetcher  # it loads every kind of source

        fetcher = MessageFetcher(library, Task())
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
    from nbmail.mail.attachments import attachment_sizes  # a plain list parses no mail, and start-up time counts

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


def _json_for(copy: listing.ListedCopy) -> str:
    """Write a copy as a JSON object. A template is three times as fast as encoding a dictionary."""
    brief, score, situation, file = copy
    _, key, subject, sender, seconds, size, header_id, addresses, fault, _, _ = brief
    date = "null" if seconds is None else f'"{iso_date(seconds)}"'
    message_id = quoted(f"<{header_id}>") if header_id else "null"
    recipients = quoted(addresses).replace(" ", '", "') if addresses else ""
    return safe_json(
        f'{{"id": "{key.hex()}", "subject": {quoted(subject)}, "from": {quoted(sender)}, '
        f'"date": {date}, "size": {size}, "score": {"null" if score is None else repr(score)}, '
        f'"message_id": {message_id}, "recipients": [{recipients}], '
        f'"source_file": {quoted(file)}, {_json_for_situation(situation, brief.problem if fault else None)}}}'
    )


@functools.lru_cache(maxsize=1024)
def _json_for_situation(situation: listing.Situation, problem: Problem | None) -> str:
    """Write the fields that many copies share, without braces."""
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
            "hint": situation.hint,
        }
    )[1:-1]


def _row_for(copy: listing.ListedCopy, group: OfferedGroup | None = None) -> str:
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


COMMANDS = (list_command,)
