"""Say what kinds of file a message holds, and how much of its size each takes. No file is decoded for that."""

from __future__ import annotations

import enum
from collections import Counter
from typing import TYPE_CHECKING

from nbmail.mail.attachments import MOST_ATTACHMENTS, is_picture
from nbmail.mail.parts import Part, Use

if TYPE_CHECKING:
    from nbmail.mail.message import Message


class Content(enum.StrEnum):
    """A kind of file, named as in a search."""

    DOCUMENT = enum.auto()
    PICTURE = enum.auto()
    MEDIA = enum.auto()
    ARCHIVE = enum.auto()
    MESSAGE = enum.auto()
    OTHER = enum.auto()


_ENDINGS = {
    Content.DOCUMENT: """pdf doc docx docm dot dotx xls xlsx xlsm xlsb ppt pptx pptm pps ppsx odt ods odp odg rtf txt
        md csv tsv htm html pages numbers key wps wpd epub xps ofd ps tex vsd vsdx pub one""",
    Content.PICTURE: "jpg jpeg jpe jfif png gif bmp webp tif tiff heic heif avif svg ico psd emf wmf dng cr2 nef arw",
    Content.MEDIA: "mp4 m4v mov avi wmv mkv webm mpg mpeg 3gp flv asf mp3 m4a wav wma aac ogg oga opus flac amr aiff",
    Content.ARCHIVE: "zip rar 7z tar gz tgz bz2 tbz xz zst z cab arj lzh sit sitx iso dmg",
    Content.MESSAGE: "eml emlx msg mbox",
}
_BY_ENDING = {ending: kind for kind, endings in _ENDINGS.items() for ending in endings.split()}
_SIGNS_IN_TYPE = {
    Content.PICTURE: b"image/",
    Content.MEDIA: b"audio/ video/ /ogg",
    Content.DOCUMENT: b"pdf msword ms-word excel powerpoint document rtf postscript epub text/plain text/html text/csv",
    Content.ARCHIVE: b"zip compress x-tar x-gtar rar x-xz",
    Content.MESSAGE: b"message/ ms-outlook",
}


def sizes_by_kind(message: Message, attached: list[Part], size: int) -> dict[Content, int]:
    """Divide a message's `size` among its `attached` parts and the pictures in its text. The rest is text and headers.

    A file counts as it is stored, which is mostly a third more than once it is saved. One inside a forwarded message
    counts for its own kind, and not for that message.
    """
    listed, is_list_cut = set(attached), len(attached) == MOST_ATTACHMENTS
    # What a byte takes in the store differs for CRLF, and inside an encoded part such as a winmail.dat.
    scales, sizes = {id(message.raw): size / max(len(message.raw), 1)}, Counter[Content]()
    for part in message.parts:
        stored = (part.end - part.start) * scales[id(part.raw)]
        if part.inner is not None:
            scales[id(part.inner)] = stored / max(len(part.inner), 1)
        if part.use is Use.FORWARDED:
            sizes[Content.MESSAGE] += 0 if part.is_forwarded else int(stored)
        elif part in listed or (part.use is Use.FILE and (is_list_cut or is_picture(part))):
            sizes[_kind_of(part)] += int(stored)
            if part.is_forwarded:
                sizes[Content.MESSAGE] -= int(stored)
    return dict(sizes)


def _kind_of(part: Part) -> Content:
    """Tell a file's kind by its name, since mailers often give a wrong type, and else by its type."""
    _, dot, ending = part.filename.lower().rpartition(".")
    if dot and (kind := _BY_ENDING.get(ending.strip())):
        return kind
    found = (kind for kind, signs in _SIGNS_IN_TYPE.items() if any(sign in part.media_type for sign in signs.split()))
    return next(found, Content.OTHER)
