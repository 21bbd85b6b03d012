"""Write a converted message's headers. The original ones are kept, and missing ones come from Outlook's fields."""

import base64
import datetime
import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from nbmail.patterns import regex

_HEADER = regex(r"(?m)^([0-9A-Za-z][!-9;-~]*+)[ \t]*+:[^\n]*+(?>\n[ \t][^\n]*+)*+")
_LINE_END = regex(r"\r\r*+\n?")
_BANNER = regex(r"\A[ \t\n]*+(?:Microsoft Mail Internet Headers[^\n]*+\n++)?")
_DESCRIBES_OLD_BODY = regex(r"mime-version|content-(?:type|transfer-encoding|disposition|length|md5|id)")
_SPACES = regex(r"[\x00-\x20\x7f]+")
_PLAIN = regex(r"(?>(?!=\?)[ -~])*+")
_NOT_IN_ADDRESS = regex(r"[\x00-\x20\x7f<>,;]")
_LONG_WORD = regex(r"(?<![^ ])[^ ]{900}")
_LINE = 76
_WORD_BYTES = 39  # with its name, the first line stays within RFC 2047's 76 characters
_DAYS, _MONTHS = "Mon Tue Wed Thu Fri Sat Sun".split(), "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split()
_NO_DATE_FROM = 4500  # Outlook writes "none" as a day in 4501


class Correspondent(NamedTuple):
    """A sender or a recipient. Either field may be empty."""

    name: str
    address: str


def header_block(transport_headers: str, fields: Mapping[str, str]) -> bytes:
    """Join the original headers, without those about the body, and the `fields` that they lack."""
    head = _BANNER.sub("", _LINE_END.sub("\n", transport_headers), count=1).partition("\n\n")[0]
    own = {name.lower(): value for name, value in fields.items() if value}
    lines, present = [], set()
    for header in _HEADER.finditer(head):
        name, line = header[1].lower(), header[0]
        # Outlook has decoded raw 8-bit text with the right charset, and knows the address behind an Exchange name.
        is_worse = name in own and (not line.isascii() or (name == "from" and "@" not in line))
        if not (is_worse or _DESCRIBES_OLD_BODY.fullmatch(name)):
            lines.append(line)
            present.add(name)
    lines += [_folded(f"{name}: {value}") for name, value in fields.items() if value and name.lower() not in present]
    return "".join(f"{line}\n" for line in [*lines, "MIME-Version: 1.0"]).encode(errors="replace")


def _folded(header: str) -> str:
    """Break a header at its spaces, but not before its first word."""
    name, *words = single_spaced(header).split(" ")
    lines = [" ".join([name, *words[:1]])]
    for word in words[1:]:
        if len(lines[-1]) + len(word) >= _LINE:
            lines.append("")
        lines[-1] += f" {word}"
    return "\n".join(lines)


def single_spaced(text: str) -> str:
    """Replace control characters and runs of spaces, so that no value can start a header of its own."""
    return _SPACES.sub(" ", text).strip(" ")


def text_field(text: str) -> str:
    """Write any text as a header's value, in encoded words if it needs them."""
    text = single_spaced(text)
    if _PLAIN.fullmatch(text) and not _LONG_WORD.search(text):
        return text
    words = re.findall(rb"(?s).{1,%d}(?![\x80-\xbf])" % _WORD_BYTES, text.encode(errors="replace"))
    return " ".join(f"=?utf-8?b?{base64.b64encode(word).decode()}?=" for word in words)


def quoted(text: str) -> str:
    """Put text between double quotes."""
    return '"{}"'.format(re.sub(r'["\\]', r"\\\g<0>", text))


def address_field(people: Iterable[Correspondent]) -> str:
    """Write names and addresses as a header's value."""
    return ", ".join(filter(None, map(_mailbox, people)))


def _mailbox(person: Correspondent) -> str:
    name, address = single_spaced(person.name), _NOT_IN_ADDRESS.sub("", person.address)
    phrase = "" if name.strip("'") in ("", address) else quoted(name) if text_field(name) == name else text_field(name)
    return f"{phrase} <{address}>" if phrase and address else phrase or address


def date_field(time: datetime.datetime | None) -> str:
    """Write a time in UTC as a header's value."""
    if not time or time.year >= _NO_DATE_FROM:
        return ""
    day = f"{_DAYS[time.weekday()]}, {time.day:02} {_MONTHS[time.month - 1]} {time.year:04}"
    return f"{day} {time.hour:02}:{time.minute:02}:{time.second:02} +0000"


def id_field(ids: str) -> str:
    """Write message ids as a header's value. Outlook for Mac keeps them without their brackets."""
    return " ".join(f"<{one}>" for one in re.findall(r"[^\x00-\x20<>,]+", ids))
