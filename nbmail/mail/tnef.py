"""Unpack winmail.dat, in which Outlook sends a message's formatted body and its attachments."""

from nbmail.mail.outlook.content import OutlookAttachment, blocks_of, message_of
from nbmail.mail.outlook.mime_writer import MimeWriter
from nbmail.mail.outlook.tnef_reader import SIGNATURE, TnefReader

KEPT_ORIGINAL = "winmail-original.bin"
"""A damaged winmail.dat is also attached whole, so that nothing is lost. Under this name it is not unpacked again."""

_MOST_ATTACHMENTS = 2000


def unpack_tnef(data: bytes) -> bytes | None:
    """Return a MIME entity with the body and the attachments in TNEF data, or None if none can be read."""
    if not data.startswith(SIGNATURE):
        return None
    original = OutlookAttachment(KEPT_ORIGINAL, blocks=blocks_of(data))
    for extra in ([], [original]):  # damage in an attached message shows only as that is written
        item = TnefReader().item(data)
        if len(item.attachments) > _MOST_ATTACHMENTS:
            return None
        message, pieces = message_of(item), list[bytes]()
        has_content = message.text or message.html or any(one.blocks or one.open_message for one in message.attachments)
        if not has_content and (message.is_damaged or message.attachments or not item.properties.values):
            return None
        message.attachments += extra
        writer = MimeWriter(pieces.append)
        writer.content(message)
        if not (message.is_damaged or writer.damaged_attachments):
            break
    return b"".join(pieces)
