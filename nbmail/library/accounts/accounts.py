"""Add, change and remove accounts, and connect to them."""

import contextlib
import logging
import re
import shutil
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from nbmail.errors import NbmailError, failing_as
from nbmail.export.item import safe_name
from nbmail.imap import passwords
from nbmail.imap.account import STARTTLS_PORT, TLS_PORT, Account
from nbmail.imap.failures import Refused
from nbmail.library import settings
from nbmail.library.accounts import logins
from nbmail.library.accounts.folder_uses import is_mirrored
from nbmail.library.accounts.logins import NewSecret
from nbmail.library.ingest import importer
from nbmail.library.library import Library
from nbmail.library.task import Task
from nbmail.patterns import regex
from nbmail.store.home import account_digest
from nbmail.store.mirror import Mirror
from nbmail.wording import sentences, tr

if TYPE_CHECKING:
    from nbmail.imap.server import Server

__all__ = ["STARTTLS_PORT", "TLS_PORT", "Account"]

_log = logging.getLogger(__name__)
_NAME = regex(r"\w(?:[\w@+. -]{0,58}\w)?")


class FolderChoice(NamedTuple):
    name: str
    shown: str
    messages: int
    is_mirrored: bool


def all_accounts(library: Library) -> list[Account]:
    return [Account(**stored) for stored in library.setting(settings.ACCOUNTS).values()]


def named(library: Library, name: str) -> Account:
    if stored := library.setting(settings.ACCOUNTS).get(name):
        return Account(**stored)
    raise NbmailError(tr("There is no account called {name}; `nbmail account` lists them.", name=name))


def chosen(library: Library, name: str | None) -> list[Account]:
    """Get the account with this name, or all accounts if no name is given. Raises if there is none."""
    if found := [named(library, name)] if name else all_accounts(library):
        return found
    raise NbmailError(tr("There is no account yet; `nbmail account add` adds one."))


def describe(account: Account) -> str:
    filing = {
        (False, False): tr("It is only read."),
        (True, False): tr("New spam is filed."),
        (False, True): tr("New mail is filed by category."),
        (True, True): tr("New spam is filed, and other new mail by category."),
    }[account.files_spam, account.files_categories]
    return sentences(tr("{name}: {user} at {host}.", name=account.name, user=account.user, host=account.host), filing)


def has_mirror(library: Library, account: Account) -> bool:
    """Tell whether an account has a mirror here. One that came from a restored backup has none yet."""
    return library.mirror_of(account.name).exists()


def at_source(library: Library, source: Path | None) -> Account | None:
    return next((one for one in all_accounts(library) if library.mirror_of(one.name) == source), None)


def name_for(address: str) -> str:
    """Make an account's name from its address."""
    return safe_name(re.sub(r"[^\w@+. -]", "_", address)[:54].strip("@+. -"), "mail", 250)


def free_name(library: Library, name: str) -> str:
    taken = library.setting(settings.ACCOUNTS)
    return next(one for one in (name, *(f"{name} {number}" for number in range(2, len(taken) + 3))) if one not in taken)


def check_new_name(library: Library, name: str) -> None:
    if not _NAME.fullmatch(name):
        raise NbmailError(tr("An account's name has up to 60 letters, digits, spaces and @+.- in it."))
    if safe_name(name, "", 250) != name:
        raise NbmailError(tr("Windows keeps the name {name} for a device; choose another.", name=name))
    if name in library.setting(settings.ACCOUNTS):
        raise NbmailError(tr("There is an account called {name} already.", name=name))


@contextlib.contextmanager
def connected(
    library: Library,
    account: Account,
    task: Task,
    secret: NewSecret | None = None,
    get_secret: logins.GetSecret = logins.secret_of,
) -> Iterator["Server"]:
    """Log in to an account, with what is stored for it unless a new secret is given."""
    from nbmail.imap.connection import Connection  # slow to load, and most commands never need it
    from nbmail.imap.server import Server

    task.report(tr("Connecting to {host}", host=account.host))
    _log.info("%s: connecting to %s, port %d", account.name, account.host, account.port)
    connection = Connection(account, lambda: secret.for_server if secret else get_secret(library, account, task))
    try:
        with contextlib.closing(connection), task.interrupting(connection.cancel):
            connection.open()
            _log.info("%s: logged in", account.name)
            yield Server(account, connection)
            connection.log_out()
    except NbmailError as error:
        task.check()  # cancelling cuts the connection, which is no failure
        _log.warning("%s: stopped: %s", account.name, error)
        raise


@contextlib.contextmanager
def locked_mirror(library: Library, name: str, task: Task) -> Iterator[Mirror]:
    """Lock and open an account's mirror. A new mirror is created and added to the sources."""
    with library.lock(f"account-{account_digest(name)}", task):
        named(library, name)  # it may have been removed meanwhile
        with contextlib.closing(Mirror(library.mirror_of(name))) as mirror:
            with failing_as("write in", library.mirrors):
                for folder in (library.mirrors, mirror.root.parent, mirror.root, mirror.packs):
                    folder.mkdir(mode=0o700, exist_ok=True)
            if not library.choices.has_source(mirror.root):
                library.choices.add_sources(mirror.root)
            yield mirror


def as_it_is_now(library: Library, account: Account) -> Account:
    """Read an account's settings again. Raises if its name now belongs to another mailbox."""
    now = named(library, account.name)
    if (now.host, now.port, now.user) != (account.host, account.port, account.user):
        raise NbmailError(tr("The account {name} was changed meanwhile; sync once more.", name=account.name))
    return now


def save(library: Library, account: Account, task: Task, secret: NewSecret | None = None, is_new: bool = False) -> None:
    """Try the login, and store the account if it works. Filing that is switched on applies only from now on."""
    from nbmail.library.accounts import filing, marked_mail

    if is_new:
        check_new_name(library, account.name)
    earlier = None if is_new else named(library, account.name)
    if earlier and not secret and _only_switches_off(account, earlier):  # this must work offline too
        _store(library, account)
        return
    with connected(library, account, task, secret) as server:
        if account.is_filing:
            server.check_can_move()
        starts_on_spam = account.files_spam and not (earlier and earlier.files_spam)
        has_new_folder = starts_on_spam and filing.make_spam_folder(server)
        if secret:
            logins.keep(library, account, secret, task)
            account = account._replace(logged_in_anew_at=int(time.time()))
        # A switch stays off until its starting point is stored, so that a crash in between moves no older mail.
        until_then = _with_common_switches(account, earlier)
        _store(library, until_then)
        if earlier and (account.command or account.uses_token != earlier.uses_token):
            passwords.forget_secret(earlier)
        if earlier and until_then == account:
            return  # no switch was put on, so there is no need to wait for a running sync
        with locked_mirror(library, account.name, task) as mirror:
            if until_then != account:
                filing.start_from_now(mirror, server, until_then)
                if starts_on_spam or not until_then.is_filing:
                    marked_mail.start_from_now(library, mirror)
            if starts_on_spam:
                filing.note_spam_folder(mirror, has_new_folder)
            _store(library, account)


def folder_choices(
    library: Library, account: Account, task: Task, secret: NewSecret | None = None
) -> list[FolderChoice]:
    """Ask the server for its folders."""
    choices = []
    with connected(library, account, task, secret) as server:
        for folder in server.folders():
            try:
                count = server.count(folder.name)
            except Refused as error:
                _log.warning("%s: %s is shown as empty, as it cannot be counted: %s", account.name, folder.shown, error)
                count = 0
            choices.append(FolderChoice(*folder[:2], count, is_mirrored(account, folder)))
    return choices


def with_folders(account: Account, folders: list[FolderChoice], wanted: Mapping[str, bool]) -> Account:
    """Return the account with these folders switched on or off. They are given by the names that the user sees."""
    names = {folder.shown.casefold(): folder.name for folder in folders} | {one.shown: one.name for one in folders}
    chosen = dict(account.folders)
    for shown, is_wanted in wanted.items():
        if not (name := names.get(shown) or names.get(shown.casefold())):
            raise NbmailError(tr("{account} has no folder called {name}.", account=account.name, name=shown))
        chosen[name] = is_wanted
    return account._replace(folders=chosen)


def remove(library: Library, name: str, task: Task) -> None:
    """Forget an account, its password, its log and its mirror. The server and the labels are not touched."""
    account, source = named(library, name), library.mirror_of(name)
    with library.lock(f"account-{account_digest(name)}", task):
        importer.add(library, [], task)  # a mirror that a restored backup lists elsewhere is now listed here
        if library.choices.has_source(source):
            importer.remove(library, [source], task)
        with failing_as("remove", source), contextlib.suppress(FileNotFoundError):
            shutil.rmtree(source.parent)
        passwords.forget_secret(account)
        library.moves.remove_account(name)
        library.change_entries(settings.ACCOUNTS, {name: None})


def _with_common_switches(account: Account, other: Account | None) -> Account:
    """Return the account with only those filing switches on that `other` has on too."""
    return account._replace(
        files_spam=bool(account.files_spam and other and other.files_spam),
        files_categories=bool(account.files_categories and other and other.files_categories),
    )


def _only_switches_off(account: Account, earlier: Account) -> bool:
    return account != earlier and account == _with_common_switches(earlier, account)


def _store(library: Library, account: Account) -> None:
    library.change_entries(settings.ACCOUNTS, {account.name: account.as_json()})
