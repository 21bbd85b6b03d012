"""Walk a message's MIME tree in place, noting damage and never raising."""

import binascii
import re
from dataclasses import dataclass, field

from nbmail.mail.headers import MOST_HEAD_BYTES, first_values, parameters, read_headers
from nbmail.mail.problems import Fault, Problem
from nbmail.mail.text import decode_base64, decode_header

MOST_DEPTH = 100  # the walk recurses, and must stay within Python's limit
MOST_PARTS = 10_000  # far more than a list's digest has; it bounds the time for one message

_MEDIA_TYPE = re.compile(rb"[\w.+-]{1,80}/[\w.+-]{1,120}")
_DELIMITER_BEFORE_HEADERS = re.compile(rb"\n--([!-~]{1,200}+)[ \t]*+\ncontent-", re.I)


@dataclass(slots=True)
class Part:
    """A part of a message that holds no other parts. Its encoded payload is `raw[start:end]`."""

    media_type: bytes
    charset: bytes
    encoding: bytes
    filename: str
    content_id: bytes
    is_text: bool
    """Whether it is shown as the message's text, as opposed to attached to it."""
    alternative: int
    """Parts with the same number other than 0 are renderings of the same content."""
    start: int
    end: int

    def payload(self, raw: bytes, most: int | None = None) -> bytes:
        """Undo the transfer encoding of the payload, or of its first `most` bytes."""
        data = raw[self.start : self.end if most is None else min(self.end, self.start + most)]
        if self.encoding == b"base64":
            return decode_base64(data)
        return binascii.a2b_qp(data) if self.encoding == b"quoted-printable" else data


@dataclass(slots=True)
class Tree:
    """Collects a message's parts, the types of their containers, and any problem with them."""

    raw: bytes
    parts: list[Part] = field(default_factory=list)
    containers: list[bytes] = field(default_factory=list)
    problem: Problem | None = None
    is_past_limits: bool = False

    def walk(self, headers: dict[bytes, bytes], start: int, end: int, depth: int = 0, alternative: int = 0) -> None:
        """Add the part that has these headers and the body `raw[start:end]`, and all parts inside it."""
        content_type = headers.get(b"content-type", b"")
        declared = _MEDIA_TYPE.search(content_type.partition(b";")[0])
        media_type = declared[0].lower() if declared else b"text/plain"
        options = parameters(content_type) if b"=" in content_type else {}
        encoding = headers.get(b"content-transfer-encoding", b"").strip(b' \t\n";').lower()

        children = []
        if media_type.startswith(b"multipart/"):
            children = self._sections(options.get(b"boundary", b""), start, end)
            if not children:
                self.problem = Problem(Fault.NO_BOUNDARY)
                media_type = b"text/plain"
        elif media_type == b"message/rfc822" and encoding not in (b"base64", b"quoted-printable"):
            children = [(start, end)]
        if not children:
            self.parts.append(_leaf(headers, media_type, options, encoding, alternative, start, end))
            return

        self.containers.append(media_type)
        if media_type == b"multipart/alternative":
            alternative = alternative or len(self.containers)
        for child_start, child_end in children:
            if depth >= MOST_DEPTH or len(self.parts) + len(self.containers) >= MOST_PARTS:
                is_deep = depth >= MOST_DEPTH
                self.pass_limit(*((Fault.TOO_DEEP, MOST_DEPTH) if is_deep else (Fault.TOO_MANY_PARTS, MOST_PARTS)))
                self.parts.append(Part(b"application/octet-stream", b"", b"", "", b"", False, 0, child_start, end))
                return
            own, body_start, _, is_cut = read_headers(self.raw, child_start, child_end)
            if is_cut:
                self.pass_limit(Fault.TOO_MANY_HEADERS, MOST_HEAD_BYTES >> 20)
            child = first_values(own)
            if media_type == b"multipart/digest":
                child.setdefault(b"content-type", b"message/rfc822")
            self.walk(child, body_start, child_end, depth + 1, alternative)

    def pass_limit(self, fault: Fault, limit: int) -> None:
        """Note that the message is past a limit, so that some of it is not read."""
        self.problem, self.is_past_limits = Problem(fault, limit), True

    def _sections(self, boundary: bytes, start: int, end: int) -> list[tuple[int, int]]:
        """Split a multipart body at its boundary, or at the one that it really uses if that is wrong."""
        if boundary and (sections := self._split(boundary, start, end)):
            return sections
        seen = _DELIMITER_BEFORE_HEADERS.search(self.raw, max(start - 1, 0), end)
        return self._split(seen[1], start, end) if seen else []

    def _split(self, boundary: bytes, start: int, end: int) -> list[tuple[int, int]]:
        raw, delimiter = self.raw, b"\n--" + boundary.rstrip()
        sections: list[tuple[int, int]] = []
        opened = None
        position = max(start - 1, 0)
        while len(sections) <= MOST_PARTS and (found := raw.find(delimiter, position, end)) >= 0:
            position = raw.find(b"\n", found + len(delimiter), end)
            position = end if position < 0 else position
            rest = raw[found + len(delimiter) : position].strip()
            if rest not in (b"", b"--"):
                continue
            if opened is not None:
                sections.append((opened, max(opened, found)))
            if rest:
                return sections
            opened = min(position + 1, end)
        if opened is not None:
            sections.append((opened, end))
        return sections


def _leaf(
    headers: dict[bytes, bytes],
    media_type: bytes,
    options: dict[bytes, bytes],
    encoding: bytes,
    alternative: int,
    start: int,
    end: int,
) -> Part:
    disposition = headers.get(b"content-disposition", b"")
    if b"=" in disposition:
        options = options | parameters(disposition)
    key = b"filename" if b"filename" in options else b"name"
    filename = decode_header(options[key][:2000], options.get(key + b"*", b"").lower()) if key in options else ""
    is_text = media_type in (b"text/plain", b"text/html") and not disposition.lower().startswith(b"attachment")
    charset = options.get(b"charset", b"")[:60].strip(b"'").lower()
    content_id = headers.get(b"content-id", b"").strip(b"<> \t\n")
    return Part(media_type, charset, encoding[:30], filename, content_id, is_text, alternative, start, end)
