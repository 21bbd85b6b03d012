"""Run the `nbmail` command: choose the subcommand, and report any failure in one sentence."""

import contextlib
import importlib
import io
import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

import click

from nbmail import __version__
from nbmail.cli.terminal import PATH, model_option, tell
from nbmail.errors import NbmailError, is_closed_pipe
from nbmail.library.error_log import sentence_for, verbose_logging
from nbmail.library.languages import command_language
from nbmail.library.library import drop_damaged, is_rebuildable_damage
from nbmail.wording import for_programs, sentences, tr, use_language

OpenWindow = Callable[[Sequence[Path], bool, str | None], None]

_OWN_OPTIONS = ("-h", "--help", "--version")
_COMMANDS = {
    "source_commands": "add refresh remove sources skip",
    "account_commands": "account sync",
    "watch_commands": "watch tray-worker",
    "list_commands": "list",
    "export_commands": "export attachments",
    "duplicate_commands": "duplicates",
    "space_commands": "space",
    "triage_commands": "review status doubted answer",
    "label_commands": "train mark untrain undo backup restore reset",
    "label_import_commands": "learn import",
    "category_commands": "categorize categories rules senders unsubscribe",
    "model_commands": "evaluate explain",
    "setup_commands": "settings connect",
}
_MODULE_OF_COMMAND = {name: module for module, names in _COMMANDS.items() for name in names.split()}


class _LazyGroup(click.Group):
    """Loads a command's module only when the command is wanted, since every run waits for imports."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted({*self.commands, *_MODULE_OF_COMMAND})

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if module := _MODULE_OF_COMMAND.get(cmd_name):
            for command in importlib.import_module(f"nbmail.cli.{module}").COMMANDS:
                self.add_command(command)
        return self.commands.get(cmd_name)


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(__version__, prog_name="nbmail", message="%(prog)s %(version)s")
@click.option("--verbose", is_flag=True, expose_value=False, help="Print the log, in more detail, on standard error.")
def nbmail() -> None:
    """Triage, label and export local mail with a spam filter that you teach.

    \b
    nbmail [PATH...]   opens the window, with these mailboxes added
    nbmail --demo      opens it on a bundled mailbox, and keeps nothing
    """


@nbmail.command("open")
@click.argument("paths", nargs=-1, type=PATH)
@click.option("--demo", is_flag=True, help="Use a bundled mailbox and a throwaway data directory.")
@model_option
@click.pass_obj
def open_command(open_window: OpenWindow, paths: tuple[Path, ...], demo: bool, model: str | None) -> None:
    """Open the window. The word "open" may be left out."""
    if paths and not any(os.path.lexists(os.path.expanduser(path)) for path in paths):
        raise NbmailError(tr("Cannot read {path}: no such file or directory.", path=paths[0]))
    open_window(paths, demo, model)


def run(arguments: Sequence[str], open_window: OpenWindow) -> int:
    """Run a command line and return its exit code. Without a command's name, it opens the window."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace", write_through=False)
    use_language(command_language(None))
    with contextlib.ExitStack() as stack:
        if "--json" in arguments:
            stack.enter_context(for_programs())
        if arguments and arguments[0] == "--verbose":  # read here, so that it also covers the report of a failure
            stack.enter_context(verbose_logging())
            arguments = arguments[1:]
        return _exit_code_of(arguments, open_window)


def _exit_code_of(arguments: Sequence[str], open_window: OpenWindow) -> int:
    """Run the command, print any failure as one line, and return the exit code."""
    try:
        _invoke(_with_command(arguments), open_window)
        sys.stdout.flush()
    except click.exceptions.Exit as done:
        return done.exit_code
    except click.ClickException as error:
        tell(f"nbmail: {' '.join(error.format_message().split())}")
        return error.exit_code
    except (KeyboardInterrupt, click.Abort):
        tell("nbmail: " + tr("Cancelled."))
        return 130
    except Exception as error:
        if is_closed_pipe(error):  # as after `| head`
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return 141
        tell(f"nbmail: {sentence_for(error)}")
        return 1
    return 0


def _with_command(arguments: Sequence[str]) -> Sequence[str]:
    """Put "open" first if no command is named. Raise if the first word looks like a mistyped command."""
    first = arguments[0] if arguments else "--"
    commands = nbmail.list_commands(click.Context(nbmail))
    if first in (*commands, *_OWN_OPTIONS):
        return arguments
    if not first.startswith("-") and not os.path.lexists(os.path.expanduser(first)):
        import difflib  # only a mistake needs it, and start-up time counts

        if meant := difflib.get_close_matches(first.lower(), commands, 1):
            raise click.UsageError(
                tr(
                    "{word} is no command, file or directory; did you mean `nbmail {command}`?",
                    word=first,
                    command=meant[0],
                )
            )
        if first.isalpha():
            raise click.UsageError(
                tr("{word} is no command, file or directory; `nbmail --help` lists the commands.", word=first)
            )
    return ["open", *arguments]


def _invoke(arguments: Sequence[str], open_window: OpenWindow) -> None:
    """Run the command. If it meets a damaged file that can be rebuilt, drop the file for the next run."""
    try:
        with nbmail.make_context("nbmail", list(arguments), obj=open_window) as context:
            nbmail.invoke(context)
    except NbmailError as error:
        if not is_rebuildable_damage(error):
            raise
        drop_damaged(error)  # the command may have printed something, so it is not rerun here
        raise NbmailError(sentences(str(error), tr("Run the command again, and it is rebuilt."))) from error
