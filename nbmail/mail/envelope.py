"""Read a message's recipients, mailing list, thread and authentication result from its headers."""

import zlib
from typing import NamedTuple

from nbmail.mail.authentication import NO_AUTHENTICATION, Authentication, Proof
from nbmail.mail.headers import unfolded
from nbmail.mail.memo import remembered
from nbmail.mail.sites import site_of
from nbmail.mail.text import decode_header
from nbmail.patterns import regex

MOST_RECIPIENTS = 100

_LONGEST_HEADER = 8000
_LONGEST_RECURRING = 300
_ADDRESS = regex(rb"(?<![\w.+=%'&/-])[\w+%'&/-][\w.+=%'&/-]{0,99}+@[\w-][\w.-]{0,252}+")
_IN_BRACKETS = regex(rb"<([^<> \t-\r]{1,300}+)>")  # `\s` in a set is slower
_UNSUBSCRIBE_TARGET = regex(r"(?i)(?:^|<)((?:https?://|mailto:)[^<>]+)")
_CONTROL = bytes([*range(33), 127])


class Envelope(NamedTuple):
    recipients: str
    """The addresses in To, Cc and Bcc, in lower case, with spaces between."""
    list_id: str
    header_id: str
    """The Message-ID, without its brackets."""
    thread_keys: tuple[int, int, int]
    """Digests of its own Message-ID, its parent's and that of its thread's first message; 0 for none."""
    proof: Proof
    list_carrier: str
    """For a list's mail, the site that has sent it: by the receiver's checks, or without any, by its own headers."""

    @property
    def failed_authentication(self) -> bool:
        return self.proof is Proof.FAILED


NO_ENVELOPE = Envelope("", "", "", (0, 0, 0), Proof.NONE, "")


def read_envelope(first: dict[bytes, bytes], sender: str, authentication: Authentication) -> Envelope:
    """Read a message's envelope. `first` has the first value of each header."""
    get = first.get
    recipients = b" ".join([get(b"to", b""), get(b"cc", b""), get(b"bcc", b"")])[:_LONGEST_HEADER].lower()
    own, references = _identifier(get(b"message-id", b"")), get(b"references", b"")
    parent = _identifier(get(b"in-reply-to", b"")) or _identifier(references[references.rfind(b"<") :])
    list_id = _identifier(get(b"list-id", b"")).lower().translate(None, _CONTROL).decode("ascii", "ignore")
    return Envelope(
        b" ".join(dict.fromkeys(_ADDRESS.findall(recipients)[:MOST_RECIPIENTS])).decode("ascii"),
        list_id,
        own.decode("ascii", "ignore"),
        (_thread_key(own), _thread_key(parent), _thread_key(_identifier(references))),
        _proof(list_id, first, sender, authentication),
        list_id and _list_carrier(list_id, first, sender, authentication),
    )


def _proof(list_id: str, first: dict[bytes, bytes], sender: str, authentication: Authentication) -> Proof:
    if authentication is NO_AUTHENTICATION and b"received" not in first:
        return Proof.NOT_DELIVERED
    if authentication is not NO_AUTHENTICATION and (proof := authentication.proof_of(sender)) is not Proof.NONE:
        return proof
    addressee = _ADDRESS.search(first.get(b"to", b"")[:1000].lower())
    if not addressee or addressee[0].decode() != sender:
        return Proof.NONE
    is_the_lists_address = list_id and site_of(list_id) == site_of(sender.rpartition("@")[2])
    return Proof.NONE if is_the_lists_address else Proof.NONE_AND_TO_ITSELF


def _list_carrier(list_id: str, first: dict[bytes, bytes], sender: str, authentication: Authentication) -> str:
    """Choose among the sites that may have sent a list's mail the one that is likeliest to send all of it."""
    if authentication.is_from_elsewhere:
        authentication = NO_AUTHENTICATION
    author, checks = sender.rpartition("@")[2], authentication.checks
    stated = b" ".join([first.get(b"return-path", b""), first.get(b"sender", b"")])[:1000].lower()
    claimed = [*_sites_in(stated), site_of(author)]
    # SPF is about the server that passed the message on, while a signature may be its author's.
    passes = sorted(authentication.passes, key=lambda check: check.method != b"spf")
    if proven := [site_of(check.domain or author) for check in passes if check.domain or check.method == b"dmarc"]:
        sites = [site for site in proven if authentication.is_sure or site in claimed]
    elif authentication.is_sure and any(check.method == b"spf" and check.result != b"pass" for check in checks):
        sites = []
    else:
        failed = {site_of(check.domain or author) for check in checks if check.has_failed}
        sites = [site for site in claimed[: 1 if checks else None] if site not in failed]
    preferred = [site_of(list_id)] if b"list-post" in first else [site_of(list_id), site_of(author)]
    return next((site for site in (*preferred, *sites) if site and site in sites), "")


@remembered  # most lists send all of their mail from one address
def _sites_in(addresses: bytes) -> list[str]:
    return [site_of(address.rpartition(b"@")[2].decode()) for address in _ADDRESS.findall(addresses)]


def _identifier(value: bytes) -> bytes:
    if not value:
        return b""
    if found := _IN_BRACKETS.search(value):
        return found[1]
    return bare if len(bare := value.strip()) <= 300 and bare.count(b".") and len(bare.split()) == 1 else b""


def _thread_key(identifier: bytes) -> int:
    """Return a fast 63-bit hash of an identifier, or 0 for an empty one."""
    return zlib.crc32(identifier) << 31 ^ zlib.crc32(identifier[::-1]) if identifier else 0


def unsubscribe_targets(value: bytes) -> list[str]:
    """List the web and mail addresses in a List-Unsubscribe header (RFC 2369), the web ones first."""
    return list(_targets_in(value[:_LONGEST_HEADER]))


def _read_targets(value: bytes) -> list[str]:
    if value.isascii() and b"=?" not in value:  # decoding would slow the import down
        text = value.translate(None, _CONTROL).decode()
    else:
        text = "".join(decode_header(unfolded(value)).split())
    targets = _UNSUBSCRIBE_TARGET.findall(text)
    return sorted(targets, key=lambda target: target.lower().startswith("mailto:"))


_targets_in = remembered(_read_targets, only_if=lambda value: len(value) <= _LONGEST_RECURRING)
