"""Commands for IMAP accounts. They load the IMAP code only when they run, since every command waits for imports."""

from typing import TYPE_CHECKING, Any

import click

from nbmail.cli.login_options import LoginOptions, failure_sentence, login_options, with_found_server
from nbmail.cli.terminal import confirm, json_option, opened_library, progress, say, say_json, tell
from nbmail.errors import NbmailError
from nbmail.library.accounts import accounts, log, logins, readiness
from nbmail.library.accounts.accounts import STARTTLS_PORT, TLS_PORT, Account
from nbmail.library.browse import digest
from nbmail.library.library import Library
from nbmail.mail.dates import iso_date
from nbmail.wording import tr

if TYPE_CHECKING:
    from nbmail.library.accounts.syncing import Synced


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
@click.option("--host", help="The server. Without it, nbmail finds the server by the address.")
@click.option("--port", type=click.IntRange(1, 65535), help=f"The server's port, if not {TLS_PORT}.")
@click.option("--starttls", is_flag=True, help="Begin TLS after connecting, as port 143 does.")
@click.option("--ask-thunderbird", is_flag=True, help="Also look for the server in Thunderbird's online database.")
@click.option("--yes", is_flag=True, help="Log in at the server that was found, without asking.")
@click.option("--file-spam", is_flag=True, help='Move new spam from the inbox to "nbmail spam".')
@login_options
def add(
    name: str,
    user: str,
    host: str | None,
    port: int | None,
    starttls: bool,
    ask_thunderbird: bool,
    yes: bool,
    file_spam: bool,
    **given: Any,
) -> None:
    """Try the login, and save the account if it works. A password or a sign-in goes to the keyring."""
    login, account = LoginOptions(**given), Account(name, host or "", user, files_spam=file_spam)
    with opened_library() as library:
        accounts.check_new_name(library, name)
        if not host:
            account = with_found_server(account, login.certificates, ask_thunderbird, yes)
        if port or starttls:
            account = account._replace(port=port or account.port, starttls=starttls or port == STARTTLS_PORT)
        provider = logins.provider_at(account.host)
        if provider and provider.needs_token and not (login.token_command or login.password_command):
            login = login._replace(sign_in=True)
        account = login.applied_to(account)
        secret = login.new_secret(account)
        with progress() as task:
            accounts.save(library, account, task, secret, is_new=True)
        say(tr("Added {name}. `nbmail sync` downloads its mail.", name=name))
        _say_what_filing_lacks(library, account)


def _say_what_filing_lacks(library: Library, account: Account) -> None:
    with progress() as task:
        advice = readiness.advice(library, task) if account.files_spam else ""
    if advice:
        say(advice)


@account_command.command("set")
@click.argument("name")
@click.option("--file-spam/--no-file-spam", default=None, help='Move new spam from the inbox to "nbmail spam".')
@click.option("--file-categories/--no-file-categories", default=None, help="Move new mail to its category's folder.")
@click.option("--folder", "wanted", multiple=True, metavar="NAME", help="Mirror this folder.")
@click.option("--without-folder", "unwanted", multiple=True, metavar="NAME", help="Do not mirror this folder.")
@click.option("--password", "asks", is_flag=True, help="Ask for a new password, for the keyring.")
@login_options
def set_command(
    name: str,
    file_spam: bool | None,
    file_categories: bool | None,
    wanted: tuple[str, ...],
    unwanted: tuple[str, ...],
    asks: bool,
    **given: Any,
) -> None:
    """Change an account. Filing applies to mail that comes from now on."""
    with opened_library() as library:
        login = LoginOptions(**given)
        account = login.applied_to(accounts.named(library, name))
        account = account._replace(
            files_spam=account.files_spam if file_spam is None else file_spam,
            files_categories=account.files_categories if file_categories is None else file_categories,
        )
        account = account.with_command("") if asks else account
        secret = login.new_secret(account) if asks or login.signs_in else None
        with progress() as task:
            if choices := dict.fromkeys(wanted, True) | dict.fromkeys(unwanted, False):
                offered = accounts.folder_choices(library, account, task, secret)
                account = accounts.with_folders(account, offered, choices)
            accounts.save(library, account, task, secret)
        say(accounts.describe(account))
        _say_what_filing_lacks(library, account)


@account_command.command()
@click.argument("name")
def folders(name: str) -> None:
    """List the server's folders. A star marks those that are mirrored."""
    with opened_library() as library, progress() as task:
        choices = accounts.folder_choices(library, accounts.named(library, name), task)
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
        with progress() as task, accounts.connected(library, account, task) as server:
            plans = syncing.older_mail(library, server, task, lambda problem: tell(f"nbmail: {name}: {problem}"))
        if not plans:
            say(tr("Nothing in the inbox would move."))
            return
        confirm(syncing.older_mail_question(plans), yes)
        with progress() as task, accounts.connected(library, account, task) as server:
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
            _say_entry(entry, as_json, f"{entry.move.number:>6}")


@account_command.command("digest")
@click.option("--seen", is_flag=True, help="Count this as a look, so that the next digest starts after it.")
@json_option
def digest_command(seen: bool, as_json: bool) -> None:
    """Show the spam that was filed since the last look, the most doubtful first. `mark ham` rescues a message."""
    with opened_library() as library:
        extent = digest.Extent.now(library)
        with progress() as task:
            entries = log.digest_entries(library, extent, task)
        for entry in entries:
            _say_entry(entry, as_json, entry.move.id.hex()[:12])
        if seen:
            digest.note_look(library, extent)


def _say_entry(entry: log.LogEntry, as_json: bool, lead: str) -> None:
    move, time = entry.move, iso_date(entry.move.time)
    if as_json:
        head = {"number": move.number, "time": time, "account": move.account, "id": move.id.hex()}
        say_json(head | {"from": entry.sender, "subject": entry.subject, "folder": entry.folder, "why": entry.why})
    else:
        say(f"{lead}  {time}  {move.account}/{entry.folder}  {entry.why}: {entry.subject}")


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

    has_failed, advice = False, ""
    with opened_library() as library:
        for account in accounts.chosen(library, name):
            try:
                with progress() as task, accounts.connected(library, account, task) as server:
                    synced = syncing.sync(library, server, task)
                say(synced.summary())
                for alert in synced.alerts:
                    tell(alert)
                problems, advice = synced.problems, synced.advice or advice
            except NbmailError as error:
                problems = [failure_sentence(account.name, error)]
            for problem in problems:
                tell(f"nbmail: {account.name}: {problem}")
                has_failed = True
    if advice:
        say(advice)
    if has_failed:
        raise click.exceptions.Exit(1)


COMMANDS = (account_command, sync)
