"""How to reach an account, and what the user has chosen for it."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import NamedTuple

TLS_PORT, STARTTLS_PORT = 993, 143


class Account(NamedTuple):
    """An account's settings. They are stored as JSON under these names, and never hold a password."""

    name: str
    host: str
    user: str
    port: int = TLS_PORT
    starttls: bool = False
    ca_file: str = ""
    """Certificates to trust in place of the system's."""
    command: str = ""
    """A command that prints the password or the token. Without one, the password is in the system's keyring."""
    uses_token: bool = False
    folders: Mapping[str, bool] = MappingProxyType({})
    """Whether to mirror each folder that the user has decided on, by the server's name for it."""
    files_spam: bool = False
    files_categories: bool = False
    oauth_issuer: str = ""
    """The address of the service at which the user signs in through the browser, if they do."""
    client_id: str = ""
    oauth_scope: str = ""
    """What to ask the issuer for, if not the usual."""
    logged_in_anew_at: int = 0
    """When the user last gave a password or signed in. A change tells a waiting watcher to try again."""

    def with_command(self, command: str, prints_token: bool = False) -> "Account":
        """Return the account as logging in with this command, or without one, with a password in the keyring."""
        return self._replace(command=command, uses_token=prints_token, oauth_issuer="", client_id="", oauth_scope="")

    def with_issuer(self, issuer: str, client_id: str, scope: str = "") -> "Account":
        """Return the account as signing in through the browser."""
        return self._replace(command="", uses_token=True, oauth_issuer=issuer, client_id=client_id, oauth_scope=scope)

    @property
    def is_filing(self) -> bool:
        return self.files_spam or self.files_categories

    def as_json(self) -> dict[str, object]:
        return self._asdict() | {"folders": dict(self.folders)}
