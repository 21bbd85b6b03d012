"""Find an account's server, and get what logs in to it. The web and DNS code is loaded only when it is needed."""

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from nbmail.errors import NbmailError
from nbmail.imap import passwords
from nbmail.imap.account import Account
from nbmail.imap.failures import AccountFailure, LoginProblem, SecretUnavailable, SignInNeeded
from nbmail.imap.passwords import check_keyring
from nbmail.imap.providers import PROVIDERS, Provider, lacking_client_id, preset_for, provider_at, provider_of
from nbmail.library.library import Library
from nbmail.library.task import Task
from nbmail.store.home import account_digest
from nbmail.wording import tr

if TYPE_CHECKING:
    from nbmail.imap.discovery import FoundServer
    from nbmail.imap.sign_in import Invitation

__all__ = [
    "PROVIDERS",
    "AccountFailure",
    "FoundServer",
    "Invitation",
    "LoginProblem",
    "Provider",
    "SecretUnavailable",
    "SignInNeeded",
    "check_keyring",
    "lacking_client_id",
    "provider_at",
    "provider_of",
]


class NewSecret(NamedTuple):
    """A password or a sign-in that the user has just given. It is stored only once it has worked."""

    for_server: str
    for_keyring: str

    @classmethod
    def of_password(cls, password: str) -> "NewSecret":
        return cls(password, password)


GetSecret = Callable[[Library, Account, Task], str]


def find_server(address: str, ca_file: str, task: Task, asks_database: bool = False) -> "FoundServer | None":
    from nbmail.imap import discovery

    task.report(tr("Looking for the server"))
    return task.abandoning(lambda: discovery.find_server(address, ca_file, task.check, asks_database))


def signing_in(account: Account, issuer: str = "", client_id: str = "", scope: str = "") -> Account:
    """Return the account as signing in through the browser. What is not given comes from it or from its provider."""
    provider = provider_at(account.host)
    if not (
        issuer := issuer or account.oauth_issuer or (provider.oauth.usual_issuer if provider and provider.oauth else "")
    ):
        raise NbmailError(
            tr("nbmail does not know where to sign in to {host}; give its OAuth issuer.", host=account.host)
        )
    if issuer == account.oauth_issuer:
        client_id, scope = client_id or account.client_id, scope or account.oauth_scope
    if not (client_id := client_id or (preset.client.id if (preset := preset_for(issuer)) else "")):
        raise NbmailError(lacking_client_id(provider) if provider else tr("Give the client id that the issuer knows."))
    return account.with_issuer(issuer, client_id, scope)


def sign_in(
    account: Account,
    client_secret: str,
    invite: Callable[["Invitation"], object],
    task: Task,
    on_another_device: bool = False,
) -> NewSecret:
    """Have the user sign in at the account's issuer. Without a client secret, any that is known already is used."""
    from nbmail.imap.oauth import Grant
    from nbmail.imap.sign_in import SignIn

    earlier, preset = passwords.stored_secret(account), preset_for(account.oauth_issuer)
    if not client_secret and preset and preset.client.id == account.client_id:
        client_secret = preset.client.secret
    grant = Grant.from_text(earlier) if earlier else None
    if not client_secret and grant and (grant.issuer, grant.client_id) == (account.oauth_issuer, account.client_id):
        client_secret = grant.client_secret
    token, grant = task.abandoning(lambda: SignIn(account, client_secret, invite, task.check).run(on_another_device))
    return NewSecret(token, grant.as_text())


def secret_of(library: Library, account: Account, task: Task) -> str:
    """Get the password or the token for one login."""
    if account.command:
        return passwords.output_of_command(account)
    if account.oauth_issuer:
        return _new_token(library, account, task)
    if (password := passwords.stored_secret(account)) is None:
        raise LoginProblem(tr("The keyring has no password for {name}; enter it again.", name=account.name))
    return password


def keep(library: Library, account: Account, secret: NewSecret, task: Task) -> None:
    with library.lock(f"sign-in-{account_digest(account.name)}", task):
        passwords.store_secret(account, secret.for_keyring)


def _new_token(library: Library, account: Account, task: Task) -> str:
    from nbmail.imap import oauth

    # Some issuers take each refresh token only once, so two programs must not refresh at the same time.
    with library.lock(f"sign-in-{account_digest(account.name)}", task):
        if (stored := passwords.stored_secret(account)) is None:
            raise SignInNeeded(tr("The keyring has no sign-in for {name}; sign in again.", name=account.name))
        token, grant = oauth.refreshed(account, oauth.Grant.from_text(stored))
        if grant.as_text() != stored:
            passwords.store_secret(account, grant.as_text())
    return token
