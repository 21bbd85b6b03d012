"""Keep passwords in the system's keyring, or get them from the user's command."""

import contextlib
import logging
import subprocess
from collections.abc import Iterator
from typing import Any

from nbmail.errors import NbmailError
from nbmail.imap.account import Account
from nbmail.wording import tr

_log = logging.getLogger(__name__)
_SERVICE = "nbmail"
_COMMAND_SECONDS = 120
"""Time enough to unlock a password manager."""


class LoginProblem(NbmailError):
    """A login failure that only the user can fix. Trying again at once might lock the account."""


def password_of(account: Account) -> str:
    """Get an account's password or token."""
    if account.command:
        return _output_of(account)
    with _keyring() as keyring:
        password: str | None = keyring.get_password(_SERVICE, _entry(account))
    if password is None:
        raise LoginProblem(tr("The keyring has no password for {name}; enter it again.", name=account.name))
    return password


def store_password(account: Account, password: str) -> None:
    with _keyring() as keyring:
        keyring.set_password(_SERVICE, _entry(account), password)


def forget_password(account: Account) -> None:
    if not account.command:
        try:
            with _keyring() as keyring:
                keyring.delete_password(_SERVICE, _entry(account))
        except LoginProblem as error:
            _log.warning("%s: no password was removed from the keyring: %s", account.name, error)


def _entry(account: Account) -> str:
    return f"{account.name} ({account.user} at {account.host})"


@contextlib.contextmanager
def _keyring() -> Iterator[Any]:
    from keyring import backend, errors  # slow to load

    # Backends with a priority below 1 keep passwords in a file, and a chain of backends might use one of them.
    safe = [one for one in backend.get_all_keyring() if one.priority >= 1 and not hasattr(one, "backends")]
    if not safe:
        raise LoginProblem(tr("This system has no keyring for the password; give a command that prints it instead."))
    try:
        yield max(safe, key=lambda one: one.priority)
    except errors.KeyringError as error:
        raise LoginProblem(tr("The keyring is locked or refuses: {cause}", cause=error)) from error


def _output_of(account: Account) -> str:
    """Run the user's command, and return its first line. Its output never appears in an error."""
    process = subprocess.Popen(account.command, shell=True, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    try:
        output, _ = process.communicate(timeout=_COMMAND_SECONDS)
    except subprocess.TimeoutExpired:
        process.kill()  # reading on would wait, on Windows, for whatever the shell has started
        raise LoginProblem(tr("The password command of {name} did not finish.", name=account.name)) from None
    if process.returncode or not output.strip():
        text = tr(
            "The password command of {name} gave nothing (exit code {code}).",
            name=account.name,
            code=process.returncode,
        )
        raise LoginProblem(text)
    return output.splitlines()[0].decode(errors="replace")
