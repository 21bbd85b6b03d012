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

    @property
    def is_filing(self) -> bool:
        return self.files_spam or self.files_categories

    def as_json(self) -> dict[str, object]:
        return self._asdict() | {"folders": dict(self.folders)}
