"""The command that says where the space goes."""

from typing import Any

import click

from nbmail.cli.list_commands import tell_what_may_be_missing
from nbmail.cli.terminal import (
    filter_options,
    json_option,
    model_option,
    opened_library,
    padded,
    progress,
    say,
    say_json,
    tell,
)
from nbmail.library.browse import listing
from nbmail.library.browse.space import Aspect, Portion, SpaceUse, space_use
from nbmail.mail.text import one_line
from nbmail.wording import file_size, numeral, sentences, tr, tr_count

_MOST_IN_OVERVIEW = 10


@click.command()
@click.option("--by", type=click.Choice([aspect.value for aspect in Aspect]), help="Print all the rows of one table.")
@json_option
@filter_options
@model_option
def space(by: str | None, as_json: bool, model: str | None, **narrowing: Any) -> None:
    """Say where the space goes, by kind of file, year and sender. Each row has the search that finds its mail."""
    wanted = listing.Filter(**narrowing)
    with opened_library(model) as library:
        with progress() as task:
            now, copies = listing.choose(library, wanted, task)
            unsearched = listing.count_unsearched(library, now, wanted, task)
        use = space_use(library, now.catalog, copies)
        (tell if as_json else say)(sentences(use.total, use.remark_on_copies))
        for aspect in [Aspect(by)] if by else Aspect:
            portions = use.portions[aspect]
            if as_json:
                _print_json(portions, wanted.search)
            elif portions:
                _print_table(use, portions, len(portions) if by else _MOST_IN_OVERVIEW, wanted.search)
        tell_what_may_be_missing(library, now, wanted.search, unsearched)


def _print_json(portions: list[Portion], search: str) -> None:
    for one in portions:
        numbers = {"size": one.size, "messages": one.messages}
        say_json({"by": one.aspect, "name": one.name or None, **numbers, "search": one.search(search)})


def _print_table(use: SpaceUse, portions: list[Portion], most: int, search: str) -> None:
    """Print the `most` largest portions, and the others in one row."""
    aspect, others = portions[0].aspect, portions[most:]
    rows = [(one.size, one.messages, one_line(one.title), one.search(search)) for one in portions[:most]]
    if others:
        title = tr_count("{count} more", "{count} more", len(others))
        rows.append((sum(one.size for one in others), sum(one.messages for one in others), title, ""))
    say("")
    _print_row(tr("Size"), tr("Share"), tr("Messages"), aspect.heading, tr("Search"))
    for size, messages, title, its_search in rows:
        _print_row(file_size(size), use.share_of(size), numeral(messages), title, its_search)


def _print_row(*cells: str) -> None:
    say("  ".join(map(padded, cells, (">9", ">5", ">9", "<34", "<1"))).rstrip())


COMMANDS = (space,)
