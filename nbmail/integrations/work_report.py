"""What the tray's worker tells the tray. The tray loads this module, so it imports none of the library."""

import json
from collections.abc import Sequence
from typing import NamedTuple


class Trouble(NamedTuple):
    """Something that keeps an account from being in sync."""

    sentence: str
    needs_user: bool
    failed_login: str = ""
    """The account's name, if the trouble is that nbmail cannot log in to it."""


class WorkReport(NamedTuple):
    language: str = ""
    is_filing: bool = False
    troubles: Sequence[Trouble] = ()
    advice: str = ""
    """How to teach nbmail, while it knows too little to file spam."""
    filed: int = 0
    """How many messages were filed as spam since the user last looked."""
    worth_a_look: int = 0
    newest_worth_a_look: int = 0
    """The number of the last move that is worth a look."""

    def as_line(self) -> str:
        return json.dumps(self)

    @classmethod
    def from_line(cls, line: bytes) -> "WorkReport":
        report = cls(*json.loads(line))
        return report._replace(troubles=[Trouble(*one) for one in report.troubles])
