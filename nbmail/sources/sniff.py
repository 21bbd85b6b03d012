"""Tell what a file is from its first bytes."""

import enum
import re

from nbmail.mail.headers import BOM, head_of, header_start, split_headers

PEEK = 8192

_COMMON_HEADERS = frozenset(
    b"from to cc subject date message-id received return-path delivered-to mime-version content-type sender "
    b"reply-to status x-mozilla-status x-gm-thrid x-account-key envelope-to x-original-to dkim-signature "
    b"authentication-results arc-seal".split()
)
_DATED_SEPARATOR = re.compile(rb"^From .{0,300}\d:\d\d.{0,20} \d{4}", re.M)
EMLX_BYTE_COUNT = re.compile(rb"(\d{1,12}) *\r?\n")


class Kind(enum.Enum):
    MBOX = enum.auto()
    MESSAGE = enum.auto()
    EMLX = enum.auto()
    ZIP = enum.auto()
    GZIP = enum.auto()
    TAR = enum.auto()
    OUTLOOK = enum.auto()
    OTHER = enum.auto()


ARCHIVES = (Kind.ZIP, Kind.GZIP, Kind.TAR)
ZIPPED_DOCUMENTS = (".docx", ".xlsx", ".pptx", ".odt", ".xpi")


def has_mail_headers(opening: bytes, stray_lines: bool = True) -> bool:
    """Whether it opens with two headers, one of them a common one."""
    if not stray_lines and header_start(opening):
        return False
    head = head_of(opening)
    names = [name for name, _ in split_headers(head, 0, len(head))]
    return len(names) >= 2 and not _COMMON_HEADERS.isdisjoint(names)


def mbox_start(opening: bytes) -> int:
    """Past a BOM, blank lines, the zeros that a crash leaves, and a banner above the first separator."""
    start = len(opening) - len(opening.removeprefix(BOM).lstrip(b"\0 \t\r\n"))
    above = opening[start : start + header_start(opening[start:])]
    separator = None if above.startswith(b"From ") else _DATED_SEPARATOR.search(above)
    return start + (separator.start() if separator else 0)


def sniff(name: str, opening: bytes) -> Kind:
    name = name.lower()
    if opening.startswith(b"PK\x03\x04"):
        return Kind.ZIP
    if opening.startswith(b"\x1f\x8b"):
        return Kind.GZIP
    if opening.startswith(b"ustar", 257):
        return Kind.TAR
    if opening.startswith(b"!BDN") or (opening.startswith(b"\xd0\xcf\x11\xe0") and name.endswith(".msg")):
        return Kind.OUTLOOK
    if (count := EMLX_BYTE_COUNT.match(opening)) and (
        name.endswith(".emlx") or has_mail_headers(opening[count.end() :], False)
    ):
        return Kind.EMLX
    text = opening[mbox_start(opening) :]
    named_mbox = name.endswith((".mbox", ".mbx"))
    may_be_mbox = text.startswith(b"From ") and not name.endswith(".eml")
    if may_be_mbox and (named_mbox or has_mail_headers(text.partition(b"\n")[2]) or _DATED_SEPARATOR.match(text)):
        return Kind.MBOX
    if named_mbox and opening.startswith(b"\0\0"):
        return Kind.MBOX
    if name.endswith((".mht", ".mhtml", ".ics", ".vcf")):
        return Kind.OTHER
    if has_mail_headers(text) or (name.endswith(".eml") and head_of(text)):
        return Kind.MBOX if named_mbox else Kind.MESSAGE
    head = head_of(text)
    return Kind.MESSAGE if head[:8].lower() == b"subject:" else Kind.OTHER


def why_not_mail(opening: bytes) -> str:
    if opening.startswith((b"\xff\xfe", b"\xfe\xff")):
        return "is saved as UTF-16, which mail programs do not write; save it as UTF-8"
    return "is not mail (an mbox, a message, or an archive of them)" if opening else "is empty"


def outlook_advice(path: str) -> str:
    if re.search(r"(?i)\.msg(?: in |$)", path):
        return f"{path} is an Outlook .msg file: save it as .eml, or convert it with msgconvert, and add the result."
    return (
        f"{path} is an Outlook .pst or .ost file: convert it to mbox with "
        "`readpst -r -o FOLDER FILE` (from libpst, or pst-utils) and add that folder."
    )
