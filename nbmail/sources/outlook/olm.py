"""List and open the messages of an .olm: the export of Outlook for Mac, with an XML file for each."""

import datetime
import logging
import os
from functools import partial
from typing import IO, ClassVar
from xml.etree import ElementTree

from nbmail.mail.flags import Flag, combined
from nbmail.mail.outlook.content import OutlookAttachment, OutlookMessage
from nbmail.mail.outlook.damage import surviving_damage
from nbmail.mail.outlook.header_writer import (
    Correspondent,
    address_field,
    date_field,
    header_block,
    id_field,
    text_field,
)
from nbmail.patterns import regex
from nbmail.sources.outlook.olm_zip import OlmMember, member_blocks, members_of
from nbmail.sources.outlook.opening import OpenedItem
from nbmail.sources.outlook.records import StoredItem, StoreListing

_LARGEST_XML = 64 << 20
_MESSAGE = regex(r"(?:(.*)/)?(message_\d+\.xml)")
_OTHER_ITEMS = regex(r"(?:.*/)?(?:Calendar|Contacts|Groups|Notes|Tasks)\.xml")
_ITEM_COUNT = regex(rb'elementCount="(\d{1,9})"')
_NOT_SHOWN = ("Local", "Accounts")
_MESSAGES_FOLDER = "com.microsoft.__Messages"
# Outlook writes a message's control characters as they are, though XML forbids them.
_FORBIDDEN = regex(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]|&#0*+(?:[0-8]|1[124-9]|2\d|3[01]);")
_FORBIDDEN_IN_HEX = regex(r"(?i)&#x0*(?:[0-8bcef]|1[0-9a-f]|fff[ef]);")
_MARKUP = regex(r"(?i)<(?:!doctype|html|meta|body|div|p|br|table|span|font|h[1-6]|a|b|img)[\s/>]")
_FLAGS = {"OPFMessageGetIsRead": Flag.SEEN, "OPFMessageCopyGetFlagStatus": Flag.STARRED}


def list_olm(file: IO[bytes]) -> StoreListing:
    """List an export's messages, and count its other items."""
    members, is_whole = members_of(file)
    items, not_mail = [], 0
    for name, member in members.items():
        if message := _MESSAGE.fullmatch(name):
            items.append(StoredItem(message[2], _folder_of(message[1] or ""), place=member))
        elif _OTHER_ITEMS.fullmatch(name):
            with surviving_damage():  # no mail is lost with them, so they must not hold up an export
                start = next(member_blocks(file, member), b"")
                count = _ITEM_COUNT.search(start)
                not_mail += int(count[1]) if count else bool(start)
    if not (is_whole or items):
        raise ValueError("it has no list of its files")
    return StoreListing(items, [] if is_whole else [()], not_mail)


def _folder_of(path: str) -> tuple[str, ...]:
    names = [name for name in path.split("/") if name not in ("", _MESSAGES_FOLDER)]
    return tuple(names[1:] if names and names[0] in _NOT_SHOWN else names)


class OlmReader:
    """Opens the messages that `list_olm` has listed."""

    _last_members: ClassVar[dict[object, dict[str, OlmMember]]] = {}
    """The last file's members are kept, because listing them again for each batch would take longer than the batch."""

    def __init__(self, file: IO[bytes]) -> None:
        status = os.fstat(file.fileno())
        key = file.name, status.st_size, status.st_mtime_ns, status.st_ctime_ns
        if key not in self._last_members:
            self._last_members.clear()
            self._last_members[key] = members_of(file)[0]
        self._file, self._members = file, self._last_members[key]

    def open(self, item: StoredItem) -> OpenedItem:
        email, is_damaged = self._email(OlmMember(*item.place))
        text, html = _bodies(_field(email, "Body"), _field(email, "HTMLBody"))
        attachments = [self._attachment(element) for element in email.iter("messageAttachment")]
        if (invitation := _field(email, "MeetingData")) in self._members:
            blocks = partial(member_blocks, self._file, self._members[invitation])
            attachments.append(OutlookAttachment("invitation.ics", blocks=blocks))
        message = OutlookMessage(_headers(email), text, html.encode(), attachments=attachments, is_damaged=is_damaged)
        # True is written as "1E0", "1" or "true".
        flags = (flag for tag, flag in _FLAGS.items() if email.findtext(tag, "").strip()[:1] in tuple("12t"))
        return OpenedItem(message, combined(flags), _field(email, "Subject"))

    def _email(self, member: OlmMember) -> tuple[ElementTree.Element, bool]:
        """Parse as much of a message's XML as can be parsed, and tell whether some is lost."""
        data, is_damaged = bytearray(), True
        with surviving_damage():
            for block in member_blocks(self._file, member):
                data += block
                if len(data) > _LARGEST_XML:
                    raise ValueError("it is too large")
            is_damaged = False
        xml = data.decode("utf-16" if data.startswith((b"\xff\xfe", b"\xfe\xff")) else "utf-8-sig", "replace")
        builder = ElementTree.TreeBuilder()
        top, parser = builder.start("top", {}), ElementTree.XMLParser(target=builder)
        try:
            parser.feed(_FORBIDDEN_IN_HEX.sub("", _FORBIDDEN.sub("", xml)))
            parser.close()
        except ElementTree.ParseError:
            is_damaged = True
        email, *others = top.iter("email")
        return email, is_damaged or bool(others)

    def _attachment(self, element: ElementTree.Element) -> OutlookAttachment:
        name, media_type, content_id, url = (
            element.get(f"OPFAttachment{key}", "") for key in ("Name", "ContentType", "ContentID", "URL")
        )
        member = self._members.get(url)
        blocks = partial(member_blocks, self._file, member) if member else None
        return OutlookAttachment(name, media_type, content_id, blocks=blocks)


def _field(email: ElementTree.Element, name: str) -> str:
    return email.findtext(f"OPFMessageCopy{name}", "")


def _bodies(text: str, html: str) -> tuple[str, str]:
    """Return the plain body and the HTML body. Outlook may put the same text in both fields."""
    if text == html:
        return ("", html) if _MARKUP.search(html) else (text, "")
    return ("", html or text) if _MARKUP.match(text) else (text, html)


def _people(email: ElementTree.Element, name: str) -> str:
    return address_field(
        Correspondent(person.get("OPFContactEmailAddressName", ""), person.get("OPFContactEmailAddressAddress", ""))
        for person in email.iterfind(f"OPFMessageCopy{name}/emailAddress")
    )


def _date(email: ElementTree.Element, name: str) -> str:
    if not (text := _field(email, name).strip()):
        return ""
    try:
        time = datetime.datetime.fromisoformat(text)
        return date_field(time - (time.utcoffset() or datetime.timedelta()))
    except (ValueError, OverflowError):
        logging.getLogger(__name__).warning("Leaving out the invalid %s of a message in an .olm file", name)
        return ""


def _headers(email: ElementTree.Element) -> bytes:
    fields = {
        "From": _people(email, "FromAddresses") or _people(email, "SenderAddress"),
        "Reply-To": _people(email, "ReplyToAddresses"),
        "To": _people(email, "ToAddresses"),
        "Cc": _people(email, "CCAddresses"),
        "Bcc": _people(email, "BCCAddresses"),
        "Subject": text_field(_field(email, "Subject")),
        "Date": _date(email, "SentTime") or _date(email, "ReceivedTime"),
        "Message-ID": id_field(_field(email, "MessageID")),
        "In-Reply-To": id_field(_field(email, "InReplyTo")),
        "References": id_field(_field(email, "References")),
    }
    return header_block(_field(email, "Source"), fields)
