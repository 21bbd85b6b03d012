"""Tell from a file's name or first bytes whether it may be mail."""

import os
import re

from nbmail.mail.headers import BOM, head_of, header_start, split_headers
from nbmail.mail.identity import CR
from nbmail.patterns import regex

PEEK = 8192
"""How much of a file is read to tell its kind: enough for a banner and the first headers."""
TAR_HEADER = 512

_COMMON_HEADERS = frozenset(
    b"from to cc subject date message-id received return-path delivered-to mime-version content-type sender "
    b"reply-to status x-mozilla-status x-gm-thrid x-account-key envelope-to x-original-to dkim-signature "
    b"authentication-results arc-seal".split()
)
_TAR_CHECKSUM = regex(rb" *([0-7]{4,7})[\0 ]")
# A header's mode and owners, or its time and checksum. One wrong byte cannot spoil both.
_TAR_NUMBERS = regex(rb"(?s).{100}(?:[ 0-7]{5}[0-7][ 0-7]\0){3}|.{136}[ 0-7]{10}[0-7][ \0][ 0-7]{5}[0-7]{1,2}\0")
_LINE_ENDING_IN_CR = regex(rb"[^\r\n]*+\r++(?!\n)")
DATED_SEPARATOR = regex(rb"^From .{0,300}\d:\d\d.{0,20} \d{4}", re.M)

_OTHER_SUFFIXES = frozenset(
    """pdf ps rtf doc docx docm dotx xls xlsx xlsm ppt pptx odt ods odp odg pages numbers key epub mobi djvu
    jpg jpeg png gif bmp tif tiff webp heic avif svg svgz ico psd raw cr2 nef dng xcf
    mp3 m4a wav flac ogg opus aac wma mp4 m4v mov avi mkv webm wmv mpg ttf otf woff woff2
    exe dll so dylib msi apk ipa jar whl deb rpm xpi crx class pyc wasm lnk jsonlz4 mozlz4
    ini cfg conf plist log lock pid sock socket sqlite sqlite-wal sqlite-shm ics vcf mht mhtml msf json
    csv tsv""".split()
)
# A newsgroup's name can end in one of these too, but it has more dots.
_CODE_NAME = regex(r"\.?[^.]+\.(?:py|js|mjs|ts|[acho]|cpp|java|go|rs|rb|php|sh|css|html?|xml|ya?ml|toml|md|rst)")
_OTHER_NAME = regex(r"\.ds_store|thumbs\.db|singleton(?:socket|lock|cookie)|\._.*")
_COMPRESSED_OR_ROTATED = regex(r"(?:\.\d{1,2})?(?:\.(?:gz|bz2|xz|zst|lz4|lzma))?\Z")
_OTHER_SIGNATURE = regex(
    rb"(?s)%PDF-|\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF|OggS|fLaC|ID3|....ftyp|\x1aE\xdf\xa3|\x7fELF|MZ\x90\x00"
    rb"|SQLite format 3|\x00\x05\x16\x07|bplist00|\{\\rtf|\xd0\xcf\x11\xe0"
    rb"|(?:\xef\xbb\xbf)?\s*+(?i:BEGIN:V(?:CALENDAR|EVENT|CARD|JOURNAL|TODO))"
)
# The system keeps these at the top of a drive, and the user may not read them.
_SYSTEM_FOLDERS = regex(
    r"lost\+found|System Volume Information|\$RECYCLE\.BIN|\.Trashes|\.Trash-(?:0|[15]\d\d|1\d{3}(?<!19\d\d))"
)


def has_cr_line_ends(text: bytes) -> bool:
    """Tell whether the first line ends in a CR alone, as on the classic Mac OS."""
    return CR in text and _LINE_ENDING_IN_CR.match(text) is not None


def with_lf_line_ends(text: bytes) -> bytes:
    """Change the line ends to LF if they are those of the classic Mac OS. All offsets stay the same."""
    return text.replace(b"\r", b"\n") if has_cr_line_ends(text) else text


def has_mail_headers(opening: bytes, stray_lines: bool = True) -> bool:
    """Tell whether the bytes open with two headers, one of them a common one."""
    if has_cr_line_ends(opening) and has_mail_headers(with_lf_line_ends(opening), stray_lines):
        return True
    if not stray_lines and header_start(opening):
        return False
    head = head_of(opening)
    names = split_headers(head, 0, len(head)).names
    return len(names) >= 2 and not _COMMON_HEADERS.isdisjoint(names)


def mbox_start(opening: bytes) -> int:
    """Return where an mbox begins: past a BOM, blank lines, the zeros that a crash leaves, and a banner."""
    start = len(opening) - len(opening.removeprefix(BOM).lstrip(b"\0 \t\r\n"))
    above = opening[start : start + header_start(opening[start:])]
    separator = None if above.startswith(b"From ") else DATED_SEPARATOR.search(above)
    return start + (separator.start() if separator else 0)


def is_tar(opening: bytes) -> bool:
    """Tell whether these are the first bytes of a tar file, even if its first header is cut or damaged."""
    if opening.startswith((b"ustar\0", b"ustar  \0"), 257) or _TAR_NUMBERS.match(opening):
        return True
    checksum = _TAR_CHECKSUM.match(opening, 148)  # the oldest tar format has no signature
    return bool(checksum and int(checksum[1], 8) == sum(opening[:148] + b" " * 8 + opening[156:TAR_HEADER]))


def may_be_mail(name: str) -> bool:
    """Tell whether a file with this name could hold mail. A mailbox may have almost any name."""
    name = _COMPRESSED_OR_ROTATED.sub("", name.lower(), count=1)
    return not (
        os.path.splitext(name)[1][1:] in _OTHER_SUFFIXES or _CODE_NAME.fullmatch(name) or _OTHER_NAME.fullmatch(name)
    )


def has_other_signature(opening: bytes) -> bool:
    """Tell whether a file's first bytes are those of a document, a picture, a program or the like."""
    return _OTHER_SIGNATURE.match(opening) is not None


def is_system_folder(name: str) -> bool:
    """Tell whether a folder is one that the system does not let users read."""
    return _SYSTEM_FOLDERS.fullmatch(name) is not None
