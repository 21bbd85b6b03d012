"""What the commands share: options, progress and safe printing."""

import contextlib
import json
import sys
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar

import click

from nbmail.engine.arrays import NAMES
from nbmail.engine.models import MODELS
from nbmail.library import heap
from nbmail.library.backups import keep_safe
from nbmail.library.languages import command_language
from nbmail.library.library import Library
from nbmail.library.task import Progress, Task
from nbmail.mail.text import printable
from nbmail.patterns import regex
from nbmail.wording import sentences, tr, tr_count, use_language

Command = TypeVar("Command", bound=Callable[..., Any])

PATH = click.Path(path_type=Path, readable=False)
model_option = click.option(
    "--model", type=click.Choice(list(MODELS)), help="Use this model instead of the chosen one."
)

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object per line.")

_MOST_PROBLEMS = 10
"""More would push the result off the screen."""
_JSON = json.JSONEncoder(ensure_ascii=False, check_circular=False)
# JSON allows these bare, but they end lines or drive terminals.
_UNSAFE_IN_JSON = regex("[\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def filter_options(command: Command) -> Command:
    """Add the options that narrow the mail down, named as `listing.Filter`'s fields."""
    for option in (
        click.option(
            "--without-category", "without_categories", multiple=True, metavar="NAME", help="Not this category."
        ),
        click.option("--category", "categories", multiple=True, metavar="NAME", help='Only this category, or "none".'),
        click.option("--search", default="", metavar="TEXT", help="Only mail that this search finds."),
        click.option("--folder", "folders", multiple=True, metavar="NAME", help="Only this folder and its subfolders."),
        click.option("--source", "sources", multiple=True, type=PATH, help="Only this added source."),
        click.option("--verdict", "verdicts", multiple=True, type=click.Choice(NAMES), help="Only this verdict."),
    ):
        command = option(command)
    return command


def row_options(command: Command) -> Command:
    """Add --json and --body."""
    command = click.option("--body", is_flag=True, help="Include each message's text.")(command)
    return json_option(command)


def say(text: str) -> None:
    """Print part of the command's result, without characters that would drive the terminal."""
    print(printable(text))


def tell(text: str) -> None:
    """Print a remark or a problem on standard error, apart from the command's result."""
    print(printable(text), file=sys.stderr, flush=True)


def tell_problems(problems: Sequence[str], lead: str = "") -> None:
    """Print the first few sentences about what was not read, each after `lead`."""
    for problem in problems[:_MOST_PROBLEMS]:
        tell(sentences(lead, problem))
    if more := len(problems[_MOST_PROBLEMS:]):
        tell(tr_count("`nbmail sources` names {count} more.", "`nbmail sources` names {count} more.", more))


def padded(text: str, form: str) -> str:
    """Align text as a format such as "<20" does, counting a Chinese character as the two columns that it takes."""
    wide = sum(unicodedata.east_asian_width(character) in "WF" for character in text)
    return format(text, f"{form[0]}{max(int(form[1:]) - wide, 1)}")


def confirm(question: str, yes: bool) -> None:
    """Ask a question unless --yes was given. Without a terminal to ask on, refuse."""
    if not yes and not sys.stdin.isatty():
        raise click.ClickException(sentences(question, tr("Run it again with --yes to go ahead.")))
    if not yes:
        click.confirm(question, abort=True, err=True)


def say_json(value: object) -> None:
    print(json_line(value))


def json_line(value: object) -> str:
    """Write a value as one line of JSON that is safe for a terminal."""
    return safe_json(_JSON.encode(value))


def safe_json(text: str) -> str:
    """Escape the characters of some JSON that are not safe for a terminal."""
    if "\x7f" not in text and (text.isascii() or text.isprintable()):
        return text
    return _UNSAFE_IN_JSON.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


@contextlib.contextmanager
def progress() -> Iterator[Task]:
    """Yield a task whose progress shows as a bar, if standard error is a terminal."""
    if not sys.stderr.isatty():
        yield Task()
        return
    from tqdm import tqdm

    with tqdm(leave=False, delay=0.3, miniters=0, bar_format="{desc}", dynamic_ncols=True) as bar:

        def show(state: Progress) -> None:
            bar.bar_format = "{desc} {percentage:3.0f}%|{bar}| {elapsed}" if state.total else "{desc} {elapsed}"
            bar.total, bar.n = state.total or None, state.done
            bar.set_description_str(printable(state.activity), refresh=False)
            bar.update(0)

        yield Task(show)


@contextlib.contextmanager
def opened_library(model: str | None = None, stays: bool = False) -> Iterator[Library]:
    """Open the data directory for a command. Afterwards, back up what it changed and forget what has expired.

    The process keeps the memory that it frees, for speed, unless the command `stays` running.
    """
    if not stays:
        heap.keep_freed()
    with Library(model=model) as library:
        use_language(command_language(library))
        yield library
        if failure := keep_safe(library):
            tell(failure)
