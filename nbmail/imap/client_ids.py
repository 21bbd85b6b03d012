"""The ids under which nbmail is registered with the providers that need one for signing in.

Only the project's owner can register them, so they are empty until then. Another program's id must never stand here.
An administrator can give an organisation's own in NBMAIL_MICROSOFT_CLIENT_ID, or in NBMAIL_GOOGLE_CLIENT_ID and
NBMAIL_GOOGLE_CLIENT_SECRET. docs/accounts.md has the steps to register one.
"""

import os
from typing import NamedTuple


class ClientId(NamedTuple):
    id: str = ""
    secret: str = ""
    """Google wants one even from a desktop program, which cannot keep it secret."""
    issuer: str = ""
    """The company's own address at Microsoft, for an id that only this company can use."""


_REGISTERED = {"MICROSOFT": ClientId(""), "GOOGLE": ClientId("", "")}


def client_id_at(company: str) -> ClientId:
    if given := os.environ.get(f"NBMAIL_{company}_CLIENT_ID"):
        return ClientId(
            given, *(os.environ.get(f"NBMAIL_{company}_{name}", "") for name in ("CLIENT_SECRET", "ISSUER"))
        )
    return _REGISTERED[company]
