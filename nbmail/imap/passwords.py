"""Keep passwords and sign-ins in the system's keyring, or get them from the user's command."""

import contextlib
import logging
import re
import subprocess
from collections.abc import Iterator
from typing import Any

from nbmail.imap.account import Account
from nbmail.imap.failures import SecretUnavailable
from nbmail.wording import tr

_log = logging.getLogger(__name__)
_SERVICE = "nbmail"
_COMMAND_SECONDS = 120
"""Time enough to unlock a password manager."""
_LONGEST_ENTRY = 1000
"""Windows holds 1,280 characters in an entry, and Microsoft's tokens can be longer. Such a secret is kept in parts."""
_IN_PARTS = re.compile(r"nbmail keeps this in (\d+) parts, of the series ([AB])")


def check_keyring() -> None:
    """Raise if there is no keyring, or it is locked. This comes before the user is asked for anything to keep there."""
    with _keyring() as keyring:
        keyring.get_password(_SERVICE, "any")


def stored_secret(account: Account) -> str | None:
    """Get what the keyring holds for an account."""
    with _keyring() as keyring:
        head: str | None = keyring.get_password(_SERVICE, _entry(account))
        if parts := [keyring.get_password(_SERVICE, name) for name in _part_names(account, head)]:
            return "".join(parts) if all(parts) else None
    return head


def store_secret(account: Account, secret: str) -> None:
    """Replace what the keyring holds for an account. The old secret stays whole until the new one is."""
    with _keyring() as keyring:
        old = keyring.get_password(_SERVICE, _entry(account))
        head = secret
        if len(secret) > _LONGEST_ENTRY:
            parts = [secret[start : start + _LONGEST_ENTRY] for start in range(0, len(secret), _LONGEST_ENTRY)]
            head = f"nbmail keeps this in {len(parts)} parts, of the series {'B' if old and old[-1] == 'A' else 'A'}"
            for name, part in zip(_part_names(account, head), parts, strict=True):
                keyring.set_password(_SERVICE, name, part)
        keyring.set_password(_SERVICE, _entry(account), head)
        for name in _part_names(account, old):
            keyring.delete_password(_SERVICE, name)


def forget_secret(account: Account) -> None:
    if not account.command:
        try:
            with _keyring() as keyring:
                head = keyring.get_password(_SERVICE, _entry(account))
                for name in (_entry(account), *_part_names(account, head)):
                    keyring.delete_password(_SERVICE, name)
        except SecretUnavailable as error:
            _log.warning("%s: no password was removed from the keyring: %s", account.name, error)


def _entry(account: Account) -> str:
    """Name an account's entry. A sign-in has a name of its own, so that it is never sent as a password."""
    return f"{account.name} ({account.user} at {account.host})" + ", signed in" * bool(account.oauth_issuer)


def _part_names(account: Account, head: str | None) -> list[str]:
    found = _IN_PARTS.fullmatch(head or "")
    return [f"{_entry(account)}, part {found[2]}{at}" for at in range(int(found[1]))] if found else []


@contextlib.contextmanager
def _keyring() -> Iterator[Any]:
    from keyring import backend, errors  # slow to load

    backend.get_all_keyring()  # this loads the backends, but its answer is cached, and a keyring may start later
    # Backends with a priority below 1 keep passwords in a file, and a chain of backends might use one of them.
    viable: Iterator[Any] = backend.KeyringBackend.get_viable_backends()
    safe = [one for one in viable if one.priority >= 1 and not hasattr(one, "backends")]
    if not safe:
        raise SecretUnavailable(
            tr("This system has no keyring for the password; give a command that prints it instead.")
        )
    try:
        yield max(safe, key=lambda one: one.priority)()
    except errors.KeyringError as error:
        raise SecretUnavailable(tr("The keyring is locked or refuses: {cause}", cause=error)) from error


def output_of_command(account: Account) -> str:
    """Run the user's command, and return its first line. Its output never appears in an error."""
    process = subprocess.Popen(account.command, shell=True, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    try:
        output, _ = process.communicate(timeout=_COMMAND_SECONDS)
    except subprocess.TimeoutExpired:
        process.kill()  # reading on would wait, on Windows, for whatever the shell has started
        raise SecretUnavailable(tr("The password command of {name} did not finish.", name=account.name)) from None
    if process.returncode or not output.strip():
        text = tr(
            "The password command of {name} gave nothing (exit code {code}).",
            name=account.name,
            code=process.returncode,
        )
        raise SecretUnavailable(text)
    return output.splitlines()[0].decode(errors="replace")
