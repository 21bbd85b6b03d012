"""Cut the attached files out of a message, and put notes in their places. Every other byte stays as it is."""

import re
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple
from urllib.parse import quote

from nbmail.mail.attachments import file_parts, is_picture
from nbmail.mail.headers import LENIENT, block_end, header_start, read_headers
from nbmail.mail.message import Message
from nbmail.mail.original_spans import spans_in_original
from nbmail.mail.parts import Part, Use
from nbmail.mail.passages import passage_of
from nbmail.mail.stranded_files import stranded_in
from nbmail.mail.worth_saving import NOTE_HEADER, is_damaged, is_elsewhere, is_note, shown_in_text
from nbmail.patterns import regex

_SEALED_TYPE = regex(
    rb"multipart/(?:signed|encrypted)|application/(?:(?:x-)?pkcs7-.*|pgp(?:-signature|-encrypted)?|.*rpmsg-message)"
)
_ARMOUR = regex(r"(?m)^[ \t]*+-----BEGIN PGP (?:SIGNED )?MESSAGE-----")
_NEVER_TEXT = (b"image/", b"audio/", b"video/", b"application/pdf")
_ABOUT_THE_FILE = regex(
    rb"(?im)^(?:content-(?:type|transfer-encoding|disposition|md5)|x-apple-content-length|x-nbmail-restored)"
    rb"[ \t]*+:[^\n]*+\n(?>[ \t][^\n]*+\n)*+"
)
_LAST_BLANK_LINE = regex(rb"(?m)^\r*+\n\Z")
_LENGTH = regex(rb"(?im)^((content-length|lines)[ \t]*+:[ \t]*+)\d++")


class Note(NamedTuple):
    """What takes the place of a file."""

    file_name: str
    text: str


class Gap(NamedTuple):
    """Where a file was: the bytes since the gap before, up to the end of the part's remaining headers."""

    before: bytes
    line_end: bytes
    is_in_text: bool
    """Whether the note can be shown after the text. Elsewhere a client might take it for the text, or hide it."""


class Hollow(NamedTuple):
    """A message without its files."""

    gaps: list[Gap]
    rest: bytes

    def filled(self, notes: Sequence[Note]) -> bytes:
        """Return the message with a note in each gap."""
        pieces = [gap.before + _as_part(note, gap) for gap, note in zip(self.gaps, notes, strict=True)]
        return _with_true_length(b"".join([*pieces, self.rest]))


def attached_files(message: Message) -> dict[Part, list[Part]]:
    """Map each part that is attached, and is no part of the text, to the files that only nbmail can open in it."""
    files = [part for part in file_parts(message) if _is_attached(part)]
    shown = shown_in_text(message, files)
    found: dict[Part, list[Part]] = {}
    for part in files:
        if part not in shown:
            holder = next((above for above in reversed(list(_holders(part))) if _is_closed(above)), part)
            found.setdefault(holder, []).extend([part] if holder.use is Use.WRAPPING else [])
    return found


def is_sealed(message: Message) -> bool:
    """Tell whether any of a message is signed or encrypted, so that a change might spoil it."""
    types = {*message.containers, *(part.media_type for part in message.parts)}
    texts = (part for part in message.parts if part.use is Use.TEXT)
    is_named_so = any(part.filename.lower() in ("smime.p7m", "smime.p7s") for part in message.parts)
    return is_named_so or any(map(_SEALED_TYPE.fullmatch, types)) or any(map(_has_armour, texts))


def removable(message: Message, parts: Collection[Part]) -> list[Part]:
    """Return those of the attached parts that can go with no loss to the text, and be saved with no loss to them."""
    with_text = {above for part in message.parts if _is_text(part) for above in _holders(part)}
    misread = stranded_in(message).misread if parts else set()
    return [
        part
        for part in parts
        if not (part.use is Use.WRAPPING and part in with_text)
        and part not in misread
        and not part.media_type.startswith(b"message/")
        and not (part.above and part.above.media_type == b"multipart/alternative")
        and b"uue" not in part.encoding
        and not read_headers(part.raw, part.head_start, part.start, LENIENT).has_stray_lines
        and not is_damaged(part)
    ]


def hollowed(message: Message, parts: Sequence[Part]) -> Hollow | None:
    """Cut these parts out. Return None unless the result reads as before, with a note in place of each."""
    original, gaps, position = message.original, list[Gap](), 0
    wanted = [(start, part.end) for part in parts for start in (part.head_start, part.start)]
    spans, after_text = spans_in_original(message.raw, original, wanted), _parts_after_text(message)
    for part in parts:
        start, end = spans[part.start, part.end]
        head_start = spans[part.head_start, part.end][0] if part.above else 0
        head = original[head_start:start]
        if not head.endswith(b"\n"):
            return None
        before = original[position:head_start] + _ABOUT_THE_FILE.sub(b"", _LAST_BLANK_LINE.sub(b"", head))
        is_whole_body = not part.above or part.above.use is Use.FORWARDED
        gaps.append(Gap(before, b"\r\n" if head.endswith(b"\r\n") else b"\n", is_whole_body or part in after_text))
        position = end
    hollow = Hollow(gaps, original[position:])
    result = Message(hollow.filled([Note("file", "note\n")] * len(gaps)))
    is_same = (result.subject, result.sender, result.date) == (message.subject, message.sender, message.date)
    return hollow if is_same and _outline(result, set()) == _outline(message, set(parts)) else None


def _is_attached(part: Part) -> bool:
    """Tell whether a part is surely a file. One with no name may be the text, under a type that a mailer made up."""
    if part.use is Use.TEXT or part.is_empty or is_elsewhere(part) or part.media_type.startswith(b"message/"):
        return False
    if part.above and part.above.media_type == b"multipart/related":
        is_layout = part.position == 1 or is_picture(part) or part.media_type == b"text/css"
        if is_layout and not part.is_sent_as_attachment:
            return False
    is_sent_as_file = part.is_sent_as_attachment and not part.media_type.startswith(b"text/")
    return bool(part.filename) or is_sent_as_file or part.media_type.startswith(_NEVER_TEXT)


def _is_closed(part: Part) -> bool:
    """Tell whether the parts inside a part can only go together with it."""
    return part.inner is not None or (part.use is Use.FORWARDED and not part.media_type.startswith(b"message/"))


def _is_text(part: Part) -> bool:
    return part.use is Use.TEXT and not part.is_empty and not part.filename


def _holders(part: Part) -> Iterator[Part]:
    """Yield the parts that a part lies in, from the inside out."""
    while part.above:
        yield (part := part.above)


def _has_armour(part: Part) -> bool:
    passage = passage_of(part, part.end - part.start)
    return "-----BEGIN" in passage.text and bool(_ARMOUR.search(_without_tags(passage.text, passage.is_html)))


def _without_tags(text: str, is_html: bool) -> str:
    return re.sub(r"<[^<>]*+>", "\n", text).replace("&nbsp;", " ") if is_html else text


def _parts_after_text(message: Message) -> set[Part]:
    """Find the parts that follow some text in their own list of parts, unless that is only one version of the body."""
    with_text, found = set[Part](), set[Part]()
    for part in message.parts:
        if part.above in with_text and part.above.media_type == b"multipart/mixed" and not part.above.alternative:
            found.add(part)
        if _is_text(part):
            with_text.update(_holders(part))
    return found


def _outline(message: Message, removed: set[Part]) -> list[object]:
    """List the parts with their depths and bytes. A removed part and a note have only their depths."""
    outline: list[object] = []
    for part in message.parts:
        if part in removed or is_note(part):
            outline.append(part.depth)
        elif removed.isdisjoint(_holders(part)):
            payload = None if part.use is Use.FORWARDED else memoryview(part.raw)[part.start : part.end]
            outline.append((part.depth, part.use, part.headers.get(b"content-type"), part.encoding, payload))
    return outline


def _as_part(note: Note, gap: Gap) -> bytes:
    """Write a note's headers and text."""
    name = f"{note.file_name}.txt"
    named = f'filename="{name}"' if name.isascii() and "=?" not in name else f"filename*=utf-8''{quote(name, safe='')}"
    lines = [
        "Content-Type: text/plain; charset=utf-8",
        f"Content-Transfer-Encoding: {'7bit' if note.text.isascii() else '8bit'}",
        f"Content-Disposition: {'inline' if gap.is_in_text else f'attachment; {named}'}",
        f"{NOTE_HEADER.decode()}: nbmail",
        "",
        note.text,
    ]
    return "\n".join(lines).encode(errors="replace").replace(b"\n", gap.line_end)


def _with_true_length(data: bytes) -> bytes:
    """Correct Content-Length and Lines. By an old length, a client would take the next messages for part of this."""
    start = block_end(data, header_start(data, LENIENT), len(data), LENIENT)[1]
    counts = {b"content-length": len(data) - start, b"lines": data.count(b"\n", start)}
    return _LENGTH.sub(lambda found: b"%s%d" % (found[1], counts[found[2].lower()]), data[:start]) + data[start:]
