"""Name what is wrong with a message. The index stores the code, and the sentence is made when it is shown."""

import enum
from typing import NamedTuple

from nbmail.wording import tr


class Fault(enum.StrEnum):
    """The code for one thing that can be wrong with a message."""

    NO_HEADERS = "no-headers"
    NO_BOUNDARY = "no-boundary"
    TOO_DEEP = "too-deep"
    TOO_MANY_PARTS = "too-many-parts"
    TOO_MANY_HEADERS = "too-many-headers"
    ENCRYPTED = "encrypted"
    PARTLY_ENCRYPTED = "partly-encrypted"
    DETACHED_FILE = "detached-file"
    UNENDED_FILE = "unended-file"
    TOO_LARGE = "too-large"
    UNREADABLE_BODY = "unreadable-body"


class Problem(NamedTuple):
    """A message's fault, with the number that its sentence needs."""

    fault: Fault
    limit: int = 0
    """The limit that the message exceeds, in levels, parts or MB. It is 0 for other faults."""

    @property
    def sentence(self) -> str:
        """A sentence that explains the problem, in the user's language."""
        limit = self.limit
        return {
            Fault.NO_HEADERS: tr("It has no headers."),
            Fault.NO_BOUNDARY: tr("Its parts have no boundary, so it is shown as one text."),
            Fault.TOO_DEEP: tr(
                "It has more than {limit} levels of MIME; the rest is not read, but is exported.", limit=limit
            ),
            Fault.TOO_MANY_PARTS: tr(
                "It has more than {limit:,} parts of MIME; the rest is not read, but is exported.", limit=limit
            ),
            Fault.TOO_MANY_HEADERS: tr(
                "It has more than {limit} MB of headers; the rest of them are not read, but are exported.", limit=limit
            ),
            Fault.ENCRYPTED: tr("It is encrypted, so only its headers are read. Your mail client can open it."),
            Fault.PARTLY_ENCRYPTED: tr("Part of its text is encrypted. Your mail client can open that part."),
            Fault.DETACHED_FILE: tr("An attached file was detached or deleted, and is no longer in this message."),
            Fault.UNENDED_FILE: tr("An attached file lacks its end, so it may be incomplete."),
            Fault.TOO_LARGE: tr(
                "It is larger than {limit} MB, so only its headers are read. Exports hold all of it.", limit=limit
            ),
            Fault.UNREADABLE_BODY: tr("Its body cannot be read. Exports hold all of it."),
        }[self.fault]
