"""Read a message's headers, bodies and attachments from the properties of an Outlook item."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from nbmail.mail.outlook.code_pages import WESTERN, charset_of
from nbmail.mail.outlook.compressed_rtf import decompress_rtf
from nbmail.mail.outlook.envelope import headers_of
from nbmail.mail.outlook.items import Blocks, MapiAttachment, MapiItem, MapiTag
from nbmail.mail.outlook.rtf import read_rtf

_LINK_METHODS = (2, 3, 4, 7)


@dataclass
class OutlookAttachment:
    """An attached file or message. If it has neither `blocks` nor `open_message`, its content is lost."""

    name: str
    media_type: str = ""
    content_id: str = ""
    location: str = ""
    blocks: Blocks | None = None
    open_message: "Callable[[], OutlookMessage] | None" = None
    is_damaged: bool = False


@dataclass
class OutlookMessage:
    """A message from any of Outlook's formats, ready to be written as MIME."""

    headers: bytes
    text: str = ""
    html: bytes = b""
    html_charset: str = "utf-8"
    attachments: list[OutlookAttachment] = field(default_factory=list)
    is_damaged: bool = False
    """Whether some of its headers or text may be lost."""


def blocks_of(data: bytes) -> Blocks:
    """Wrap bytes as a file that has a single block."""
    return lambda: (data,)


def message_of(item: MapiItem, inherited_page: int = WESTERN) -> OutlookMessage:
    """Read a message from its properties. Its attachments are read only when they are written."""
    own = item.properties
    page = own.code_page(inherited_page)
    message = OutlookMessage(
        headers_of(item, page),
        own.text(MapiTag.BODY, page) or own.text(MapiTag.REPORT_TEXT, page),
        attachments=[_attachment_of(attachment, page) for attachment in item.attachments],
        is_damaged=any(properties.is_damaged for properties in (own, *item.recipients)),
    )
    if own.is_unicode(MapiTag.HTML):
        message.html = own.text(MapiTag.HTML).encode()
    else:  # it keeps its bytes, and is decoded like the HTML of any other mail
        message.html = own.data(MapiTag.HTML).rstrip(b"\0")
        message.html_charset = charset_of(own.number(MapiTag.INTERNET_CODE_PAGE))
    if not message.html and (compressed := own.data(MapiTag.RTF)):
        _add_rtf(message, compressed)
    return message


def _add_rtf(message: OutlookMessage, compressed: bytes) -> None:
    rtf, is_whole = decompress_rtf(compressed)
    content = read_rtf(rtf)
    message.is_damaged |= not (is_whole and content.is_whole)
    if content.is_html:
        message.html, message.html_charset = content.text.encode(), "utf-8"
    elif not message.text.strip(" \t\r\n"):
        message.text = content.text
    message.attachments += [
        OutlookAttachment(f"picture{number}.{suffix}", blocks=blocks_of(data))
        for number, (suffix, data) in enumerate(content.pictures, 1)
    ]


def _attachment_of(attachment: MapiAttachment, page: int) -> OutlookAttachment:
    own, open_item = attachment.properties, attachment.open_item
    text = partial(own.text, code_page=page)
    name = text(MapiTag.FILE_NAME) or text(MapiTag.SHORT_FILE_NAME) or text(MapiTag.DISPLAY_NAME)
    if open_item:
        name = text(MapiTag.DISPLAY_NAME) or name
        return OutlookAttachment(name, open_message=lambda: message_of(open_item(), page), is_damaged=own.is_damaged)
    link = text(MapiTag.LINK) or text(MapiTag.SHORT_LINK)
    if link and own.number(MapiTag.ATTACHMENT_METHOD) in _LINK_METHODS:  # the file itself was never in the message
        shortcut = f"[InternetShortcut]\r\nURL={link}\r\n".encode(errors="replace")
        return OutlookAttachment(f"{name or 'link'}.url", blocks=blocks_of(shortcut), is_damaged=own.is_damaged)
    media_type, content_id, location = map(text, (MapiTag.MEDIA_TYPE, MapiTag.CONTENT_ID, MapiTag.CONTENT_LOCATION))
    return OutlookAttachment(name, media_type, content_id, location, attachment.blocks, is_damaged=own.is_damaged)
