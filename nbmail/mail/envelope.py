"""Read a message's recipients, mailing list, thread and authentication result from its headers."""

import re
import zlib
from typing import NamedTuple

from nbmail.mail.authentication import failed_authentication
from nbmail.mail.headers import Headers, unfolded
from nbmail.mail.text import decode_header

MOST_RECIPIENTS = 100

_LONGEST_HEADER = 8000
_ADDRESS = re.compile(rb"(?<![\w.+=%'&/-])[\w+%'&/-][\w.+=%'&/-]{0,99}+@[\w-][\w.-]{0,252}+")
_IN_BRACKETS = re.compile(rb"<([^<>\s]{1,300}+)>")
_CONTROL = bytes([*range(33), 127])


class Envelope(NamedTuple):
    recipients: str
    """The addresses in To, Cc and Bcc, in lower case, with spaces between."""
    list_id: str
    header_id: str
    """The Message-ID, without its brackets."""
    thread_keys: tuple[int, int, int]
    """Digests of its own Message-ID, its parent's and that of its thread's first message; 0 for none."""
    failed_authentication: bool

    def may_be_forged(self, sender: str) -> bool:
        """Tell whether the message failed authentication, or is not from a list and has its sender as a recipient."""
        return self.failed_authentication or (not self.list_id and sender in self.recipients.split())


NO_ENVELOPE = Envelope("", "", "", (0, 0, 0), False)


def read_envelope(first: dict[bytes, bytes], headers: Headers) -> Envelope:
    """Read a message's envelope from its headers. `first` has the first value of each."""
    get = first.get
    recipients = b" ".join([get(b"to", b""), get(b"cc", b""), get(b"bcc", b"")])[:_LONGEST_HEADER].lower()
    own, references = _identifier(get(b"message-id", b"")), get(b"references", b"")
    parent = _identifier(get(b"in-reply-to", b"")) or _identifier(references[references.rfind(b"<") :])
    return Envelope(
        b" ".join(dict.fromkeys(_ADDRESS.findall(recipients)[:MOST_RECIPIENTS])).decode("ascii"),
        _identifier(get(b"list-id", b"")).lower().translate(None, _CONTROL).decode("ascii", "ignore"),
        own.decode("ascii", "ignore"),
        (_thread_key(own), _thread_key(parent), _thread_key(_identifier(references))),
        (b"authentication-results" in first or b"received-spf" in first) and failed_authentication(headers),
    )


def _identifier(value: bytes) -> bytes:
    if found := _IN_BRACKETS.search(value):
        return found[1]
    return bare if len(bare := value.strip()) <= 300 and bare.count(b".") and len(bare.split()) == 1 else b""


def _thread_key(identifier: bytes) -> int:
    """Return a fast 63-bit hash of an identifier, or 0 for an empty one."""
    return zlib.crc32(identifier) << 31 ^ zlib.crc32(identifier[::-1]) if identifier else 0


def unsubscribe_targets(headers: Headers) -> list[str]:
    """List the web and mail addresses in List-Unsubscribe (RFC 2369), the web ones first."""
    value = next((value for name, value in headers if name == b"list-unsubscribe"), b"")
    text = "".join(decode_header(unfolded(value[:_LONGEST_HEADER])).split())  # some senders encode or fold it
    targets = re.findall(r"(?i)(?:^|<)((?:https?://|mailto:)[^<>]+)", text)
    return sorted(targets, key=lambda target: target.lower().startswith("mailto:"))
