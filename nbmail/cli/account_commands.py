"""Commands for IMAP accounts. They load the IMAP code only when they run, since every command waits for imports."""

import signal
import sys
import threading
from pathlib import Path
from typing import TYPE_CHECKING

import click

from nbmail.cli.terminal import PATH, confirm, json_option, opened_library, progress, say, say_json, tell
from nbmail.errors import NbmailError
from nbmail.library.accounts import accounts, log
from nbmail.library.accounts.accounts import STARTTLS_PORT, TLS_PORT, Account, provider_of
from nbmail.library.error_log import sentence_for
from nbmail.mail.dates import iso_date
from nbmail.wording import tr

if TYPE_CHECKING:
    from nbmail.library.accounts.syncing import Synced

_SETTINGS_SECONDS = 5
_password_command = click.option("--password-command", metavar="CMD", help="A command that prints the password.")
_token_command = click.option("--token-command", metavar="CMD", help="A command that prints an OAuth token.")
_ca_file = click.option("--ca-file", type=PATH, help="Trust the certificates in this file, and no others.")


@click.group("account", invoke_without_command=True)
@json_option
@click.pass_context
def account_command(context: click.Context, as_json: bool) -> None:
    """List the IMAP accounts, or change them."""
    if context.invoked_subcommand:
        return
    with opened_library() as library:
        for account in accounts.all_accounts(library):
            say_json(account.as_json()) if as_json else say(accounts.describe(account))


@account_command.command()
@click.argument("name")
@click.option("--user", required=True, help="The address, or the name to log in with.")
@click.option("--host", help="The server, unless the address is a large provider's.")
@click.option("--port", type=click.IntRange(1, 65535), default=TLS_PORT, show_default=True)
@click.option("--starttls", is_flag=True, help="Begin TLS after connecting, as port 143 does.")
@_password_command
@_token_command
@_ca_file
def add(
    name: str,
    user: str,
    host: str | None,
    port: int,
    starttls: bool,
    password_command: str | None,
    token_command: str | None,
    ca_file: Path | None,
) -> None:
    """Try the login, and save the account if it works. Without a command, the password goes to the keyring."""
    provider = None if host else provider_of(user)
    if not (host := host or (provider and provider.host)):
        raise click.UsageError(tr("Give the server's name with --host."))
    if provider and provider.needs_token and not token_command:
        raise click.UsageError(provider.advice())
    account = Account(name, host, user, port, starttls or port == STARTTLS_PORT)
    account = _with_login(account, password_command, token_command, ca_file)
    with opened_library() as library:
        accounts.check_new_name(library, name)
        if provider and not account.command:
            tell(provider.advice())
        password = None if account.command else _ask_for_password()
        with progress() as task:
            accounts.save(library, account, task, password, is_new=True)
    say(tr("Added {name}. `nbmail sync` downloads its mail.", name=name))


def _with_login(
    account: Account, password_command: str | None, token_command: str | None, ca_file: Path | None
) -> Account:
    if password_command and token_command:
        raise click.UsageError(tr("Give either --password-command or --token-command."))
    if command := password_command or token_command:
        account = account._replace(command=command, uses_token=bool(token_command))
    return account._replace(ca_file=str(ca_file.expanduser().resolve())) if ca_file else account


def _ask_for_password() -> str:
    if sys.stdin.isatty():
        return str(click.prompt(tr("Password"), hide_input=True, err=True))
    return sys.stdin.readline().rstrip("\r\n")


@account_command.command("set")
@click.argument("name")
@click.option("--file-spam/--no-file-spam", default=None, help='Move new spam from the inbox to "nbmail spam".')
@click.option("--file-categories/--no-file-categories", default=None, help="Move new mail to its category's folder.")
@click.option("--folder", "wanted", multiple=True, metavar="NAME", help="Mirror this folder.")
@click.option("--without-folder", "unwanted", multiple=True, metavar="NAME", help="Do not mirror this folder.")
@click.option("--password", "asks", is_flag=True, help="Ask for a new password, for the keyring.")
@_password_command
@_token_command
@_ca_file
def set_command(
    name: str,
    file_spam: bool | None,
    file_categories: bool | None,
    wanted: tuple[str, ...],
    unwanted: tuple[str, ...],
    asks: bool,
    password_command: str | None,
    token_command: str | None,
    ca_file: Path | None,
) -> None:
    """Change an account. Filing applies to mail that comes from now on."""
    with opened_library() as library:
        account = _with_login(accounts.named(library, name), password_command, token_command, ca_file)
        account = account._replace(
            files_spam=account.files_spam if file_spam is None else file_spam,
            files_categories=account.files_categories if file_categories is None else file_categories,
        )
        password = _ask_for_password() if asks else None
        account = account._replace(command="", uses_token=False) if asks else account
        with progress() as task:
            if choices := dict.fromkeys(wanted, True) | dict.fromkeys(unwanted, False):
                account = accounts.with_folders(account, accounts.folder_choices(account, task, password), choices)
            accounts.save(library, account, task, password)
    say(accounts.describe(account))


@account_command.command()
@click.argument("name")
def folders(name: str) -> None:
    """List the server's folders. A star marks those that are mirrored."""
    with opened_library() as library, progress() as task:
        choices = accounts.folder_choices(accounts.named(library, name), task)
    for choice in choices:
        say(f"{'*' if choice.is_mirrored else ' '} {choice.messages:>9,}  {choice.shown}")


@account_command.command()
@click.argument("name")
def remove(name: str) -> None:
    """Forget an account, its password and its mirror. The server and your labels are not touched."""
    with opened_library() as library, progress() as task:
        accounts.remove(library, name, task)


@account_command.command("file-older")
@click.argument("name")
@click.option("--yes", is_flag=True, help="Do not ask.")
def file_older(name: str, yes: bool) -> None:
    """File the mail that was in the inbox already, after showing how much would move."""
    from nbmail.library.accounts import syncing

    with opened_library() as library:
        account = accounts.named(library, name)
        with progress() as task, accounts.connected(account, task) as server:
            plans = syncing.older_mail(library, server, task, lambda problem: tell(f"nbmail: {name}: {problem}"))
        if not plans:
            say(tr("Nothing in the inbox would move."))
            return
        confirm(syncing.older_mail_question(plans), yes)
        with progress() as task, accounts.connected(account, task) as server:
            result = syncing.file_older_mail(library, server, plans, task)
    _say_results([result])


def _say_results(results: list["Synced"]) -> None:
    """Print what was moved, and fail if there were problems."""
    say("\n".join(result.summary() for result in results))
    if problems := [problem for result in results for problem in result.problems]:
        raise click.ClickException(" ".join(problems))


@account_command.command("log")
@click.option("--last", type=click.IntRange(1), default=100, show_default=True, help="How many moves to show.")
@json_option
def log_command(last: int, as_json: bool) -> None:
    """Show what was moved and why, the newest first."""
    with opened_library() as library:
        for entry in log.entries(library, last):
            move, time = entry.move, iso_date(entry.move.time)
            if as_json:
                head = {"number": move.number, "time": time, "account": move.account, "id": move.id.hex()}
                say_json(
                    head | {"from": entry.sender, "subject": entry.subject, "folder": entry.folder, "why": entry.why}
                )
            else:
                say(f"{move.number:>6}  {time}  {move.account}/{entry.folder}  {entry.why}: {entry.subject}")


@account_command.command("take-back")
@click.argument("numbers", nargs=-1, required=True, type=click.IntRange(1, 1 << 62))
def take_back(numbers: tuple[int, ...]) -> None:
    """Return filed mail to the inbox, by its numbers in the log. It is not filed again."""
    from nbmail.library.accounts import syncing

    with opened_library() as library, progress() as task:
        moves = library.moves.numbered(numbers)
        if unknown := set(numbers) - {move.number for move in moves}:
            raise click.ClickException(tr("The log has no move {number}.", number=str(min(unknown))))
        results = syncing.take_back_all(library, moves, task)
    _say_results(results)


@click.command()
@click.argument("name", required=False)
def sync(name: str | None) -> None:
    """Bring the accounts up to date, and file where that is switched on."""
    from nbmail.library.accounts import syncing

    has_failed = False
    with opened_library() as library:
        for account in accounts.chosen(library, name):
            try:
                with progress() as task, accounts.connected(account, task) as server:
                    synced = syncing.sync(library, server, task)
                say(synced.summary())
                problems = synced.problems
            except NbmailError as error:
                problems = [sentence_for(error)]
            for problem in problems:
                tell(f"nbmail: {account.name}: {problem}")
                has_failed = True
    if has_failed:
        raise click.exceptions.Exit(1)


@click.command()
@click.argument("name", required=False)
def watch(name: str | None) -> None:
    """Sync as mail arrives, until stopped. It reconnects by itself, and follows changes to the accounts."""
    from nbmail.cli.watch_printer import WatchPrinter
    from nbmail.library.accounts.watching import Watchers

    stopped = threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: stopped.set())
    with opened_library() as library:
        watchers = Watchers(library, WatchPrinter(library))
        try:
            watchers.follow(accounts.chosen(library, name))
            while not stopped.wait(_SETTINGS_SECONDS):
                for database in library.databases:
                    database.notice_replacement()
                watchers.follow([one for one in accounts.all_accounts(library) if name in (None, one.name)])
        finally:
            watchers.stop()


COMMANDS = (account_command, sync, watch)
