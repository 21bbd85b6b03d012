"""Keep passwords and sign-ins in the system's keyring, or get them from the user's command."""

import contextlib
import logging
import subprocess
from collections.abc import Iterator
from typing import Any, NamedTuple

from nbmail.imap.account import Account
from nbmail.imap.failures import SecretUnavailable
from nbmail.patterns import regex
from nbmail.wording import tr

_log = logging.getLogger(__name__)
_SERVICE = "nbmail"
_COMMAND_SECONDS = 120
"""Time enough to unlock a password manager."""
_LONGEST_ENTRY = 1000
"""Windows holds 1,280 characters in an entry, and Microsoft's tokens can be longer. Such a secret is kept in parts."""
_IN_PARTS = regex(r"nbmail keeps this in (\d+) parts, of the series ([AB])")


class _Entry(NamedTuple):
    service: str
    name: str


def check_keyring() -> None:
    """Raise if there is no keyring, or it is locked. This comes before the user is asked for anything to keep there."""
    with _keyring() as keyring:
        keyring.get_password(_SERVICE, "any")


def stored_secret(account: Account) -> str | None:
    """Get what the keyring holds for an account."""
    with _keyring() as keyring:
        head: str | None = keyring.get_password(*_entry(account))
        if parts := [keyring.get_password(*entry) for entry in _parts(account, head)]:
            return "".join(parts) if all(parts) else None
    return head


def store_secret(account: Account, secret: str) -> None:
    """Replace what the keyring holds for an account. The old secret stays whole until the new one is."""
    with _keyring() as keyring:
        old = keyring.get_password(*_entry(account))
        head = secret
        if len(secret) > _LONGEST_ENTRY:
            parts = [secret[start : start + _LONGEST_ENTRY] for start in range(0, len(secret), _LONGEST_ENTRY)]
            head = f"nbmail keeps this in {len(parts)} parts, of the series {'B' if old and old[-1] == 'A' else 'A'}"
            for entry, part in zip(_parts(account, head), parts, strict=True):
                keyring.set_password(*entry, part)
        keyring.set_password(*_entry(account), head)
        _delete(keyring, _parts(account, old))


def forget_secret(account: Account) -> None:
    if not account.command:
        try:
            with _keyring() as keyring:
                _delete(keyring, [_entry(account), *_parts(account, keyring.get_password(*_entry(account)))])
        except SecretUnavailable as error:
            _log.warning("%s: no password was removed from the keyring: %s", account.name, error)


def _delete(keyring: Any, entries: list[_Entry]) -> None:
    for entry in entries:
        if keyring.get_password(*entry) is not None:
            keyring.delete_password(*entry)


def _entry(account: Account, part: str = "") -> _Entry:
    """Name an account's entry. A sign-in has a name of its own, so that it is never sent as a password.

    It has a service of its own too. On Windows, two accounts that write to one service at once can lose an entry.
    """
    name = f"{account.name} ({account.user} at {account.host})"
    if not (account.oauth_issuer or part):
        return _Entry(_SERVICE, name)
    return _Entry(f"{_SERVICE} {'sign-in' if account.oauth_issuer else 'password'}{part}: {name}", account.user)


def _parts(account: Account, head: str | None) -> list[_Entry]:
    found = _IN_PARTS.fullmatch(head or "")
    return [_entry(account, f", part {found[2]}{at}") for at in range(int(found[1]))] if found else []


@contextlib.contextmanager
def _keyring() -> Iterator[Any]:
    from keyring import backend  # slow to load

    backend.get_all_keyring()  # this loads the backends, but its answer is cached, and a keyring may start later
    # Backends with a priority below 1 keep passwords in a file, and a chain of backends might use one of them.
    viable: Iterator[Any] = backend.KeyringBackend.get_viable_backends()
    safe = [one for one in viable if one.priority >= 1 and not hasattr(one, "backends")]
    if not safe:
        raise SecretUnavailable(
            tr("This system has no keyring to keep a password or a sign-in; give a command that prints one instead.")
        )
    try:
        yield max(safe, key=lambda one: one.priority)()
    except Exception as error:  # each backend lets its own system's errors through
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
