"""Choose the parts of a message that its reader would want as files, and tell whether each is whole."""

import html
import string
from collections.abc import Collection
from urllib.parse import unquote

from nbmail.mail import restoring, uuencoded
from nbmail.mail.attachments import file_parts, is_picture
from nbmail.mail.large_data import blocks_in
from nbmail.mail.message import Message
from nbmail.mail.parts import Part, Use
from nbmail.mail.passages import passage_of
from nbmail.patterns import regex

SMALLEST_PHOTO = 25_000
"""A picture in the text that takes fewer bytes in its message is taken for a logo or an icon."""
NOTE_HEADER = b"X-Detached-By"
"""Marks the note that nbmail leaves in place of a file."""

_LONGEST_NOTE = 1 << 20
_CONTENT_ID = regex(r"""(?i)cid:([^\s"'<>)\]]++)""")
_DRAWN = regex(r"""(?i)(?:(?:src|srcset|background|poster)\s*+=|url\()\s*+["']?+(?>cid:)?+([^\s"'<>)]++)""")
_ALPHABET = (string.ascii_letters + string.digits + "+/").encode()
_WHITE_SPACE = b" \t\r\n"


def parts_to_save(message: Message) -> list[Part]:
    """List a message's files, with the photos in its text. A forwarded message holds those forwarded within it."""
    parts = [part for part in file_parts(message) if not (is_elsewhere(part) or _is_encrypted_body(part))]
    small_pictures = [part for part in parts if part.end - part.start < SMALLEST_PHOTO and is_picture(part)]
    logos = shown_in_text(message, small_pictures)
    return [part for part in parts if part not in logos and not (part.use is Use.FORWARDED and part.is_forwarded)]


def shown_in_text(message: Message, parts: Collection[Part]) -> set[Part]:
    """Return those of the parts that any version of the text shows within itself."""
    named = [part for part in parts if part.content_id or b"content-location" in part.headers]
    if not named:
        return set()
    mentioned, drawn = set[str](), set[str]()
    for part in message.parts:
        if part.use is Use.TEXT or part.media_type == b"text/css":
            text = passage_of(part, part.end - part.start).text
            mentioned.update(map(_as_address, _CONTENT_ID.findall(text)))
            drawn.update(map(_as_address, _DRAWN.findall(text)))

    def is_shown(part: Part) -> bool:
        content_id = part.content_id.decode("latin-1").lower()
        location = _as_address(b"".join(part.headers.get(b"content-location", b"").split()).decode("latin-1"))
        # The text may give only the end of a location, relative to some base.
        addresses = {content_id, location, location.rpartition("/")[2]} - {""}
        return not addresses.isdisjoint(drawn) or (is_picture(part) and content_id in mentioned)

    return set(filter(is_shown, named))


def is_note(part: Part) -> bool:
    """Tell whether a part is the note that nbmail has left in place of a file."""
    is_marked = NOTE_HEADER.lower() in part.headers
    return is_marked and part.media_type == b"text/plain" and part.end - part.start < _LONGEST_NOTE


def is_elsewhere(part: Part) -> bool:
    """Tell whether a part only stands for a file that is not in the message."""
    is_reference = part.use is Use.STUB or part.media_type == b"message/external-body"
    return is_reference or is_note(part) or restoring.is_missing(part)


def is_damaged(part: Part) -> bool:
    """Tell whether a part's encoding is cut short, or holds anything that decoding would drop."""
    if part.encoding != b"base64":
        return uuencoded.lacks_end(part)
    padding = part.raw.find(b"=", part.start, part.end)
    end, count = part.end if padding < 0 else padding, 0
    for block in blocks_in(part.raw, part.start, end, cuts_lines=True):
        others = block.translate(None, _ALPHABET)
        if others.strip(_WHITE_SPACE):
            return True
        count += len(block) - len(others)
    return count % 4 == 1 or part.raw[end : part.end].translate(None, _WHITE_SPACE) != b"=" * (-count % 4)


def _as_address(written: str) -> str:
    """Undo the escapes and quotes around an address in HTML or CSS. Mail programs ignore its case."""
    return unquote(html.unescape(written)).strip("\"'").lower()


def _is_encrypted_body(part: Part) -> bool:
    is_in_pgp = part.above is not None and part.above.media_type == b"multipart/encrypted"
    return is_in_pgp or (not part.above and part.filename.lower() in ("", "smime.p7m") and b"pkcs7" in part.media_type)
