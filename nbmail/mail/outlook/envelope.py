"""Work out a message's headers from its properties."""

import datetime
import re

from nbmail.mail.outlook.header_writer import (
    Correspondent,
    address_field,
    date_field,
    header_block,
    id_field,
    text_field,
)
from nbmail.mail.outlook.items import MapiItem, MapiProperties, MapiTag
from nbmail.patterns import regex

_TO, _CC, _BCC = 1, 2, 3
_RECIPIENT_TYPE_BITS = 0xF  # the others note whether it was sent yet
_EXCHANGE_AND_SMTP = (
    (MapiTag.ADDRESS, MapiTag.SMTP_ADDRESS),
    (MapiTag.RECEIVER_ADDRESS, MapiTag.RECEIVER_SMTP_ADDRESS),
    (MapiTag.SENDER_ADDRESS, MapiTag.SENDER_SMTP_ADDRESS),
    (MapiTag.AUTHOR_ADDRESS, MapiTag.AUTHOR_SMTP_ADDRESS),
)
_EXCHANGE_NAME = regex(r"(?is)/o=.*/cn=(.+)")
_EPOCH = datetime.datetime(1601, 1, 1)
_TICKS_PER_SECOND = 10_000_000


def headers_of(item: MapiItem, code_page: int) -> bytes:
    """Write the headers of a message, without those that describe its body."""
    own, book = item.properties, _AddressBook(item, code_page)
    author = book.person(own, MapiTag.AUTHOR_NAME, MapiTag.AUTHOR_ADDRESS, MapiTag.AUTHOR_SMTP_ADDRESS)
    sender = book.person(own, MapiTag.SENDER_NAME, MapiTag.SENDER_ADDRESS, MapiTag.SENDER_SMTP_ADDRESS)
    is_senders_own = not author.address and author.name in ("", sender.name)
    fields = {
        "From": address_field([sender if is_senders_own else author]),
        "To": address_field(book.recipients(_TO, MapiTag.DISPLAY_TO)),
        "Cc": address_field(book.recipients(_CC, MapiTag.DISPLAY_CC)),
        "Bcc": address_field(book.recipients(_BCC)),
        "Subject": text_field(own.subject(code_page)),
        # Never the time of creation, which a copy into another store changes.
        "Date": date_field(_time(own, MapiTag.SUBMIT_TIME)) or date_field(_time(own, MapiTag.DELIVERY_TIME)),
        "Message-ID": id_field(own.text(MapiTag.MESSAGE_ID, code_page)),
        "In-Reply-To": id_field(own.text(MapiTag.IN_REPLY_TO, code_page)),
        "References": id_field(own.text(MapiTag.REFERENCES, code_page)),
    }
    return header_block(own.text(MapiTag.TRANSPORT_HEADERS, code_page), fields)


class _AddressBook:
    """Maps Exchange's internal names to SMTP addresses, using only what one message holds.

    If it used the rest of the store, a message's id would depend on the other mail there.
    """

    def __init__(self, item: MapiItem, code_page: int) -> None:
        self._item, self._code_page = item, code_page
        self._smtp = {
            holder.text(name, code_page).lower(): address
            for holder in (*item.recipients, item.properties)
            for name, smtp in _EXCHANGE_AND_SMTP
            if holder.data(name) and "@" in (address := holder.text(smtp, code_page))
        }

    def person(self, holder: MapiProperties, *name_address_and_smtp: MapiTag) -> Correspondent:
        name, address, smtp = (holder.text(tag, self._code_page) for tag in name_address_and_smtp)
        if "@" in smtp:
            return Correspondent(name, smtp)
        if exchange := _EXCHANGE_NAME.match(address):
            stand_in = re.sub(r"[^0-9A-Za-z]+", "-", exchange[1]).lower() + "@exchange.invalid"
            return Correspondent(name, self._smtp.get(address.lower(), stand_in))
        return Correspondent(name, address) if "@" in address else Correspondent(name or address, "")

    def recipients(self, kind: int, summary: MapiTag | None = None) -> list[Correspondent]:
        """List the recipients of one kind. Without a table of them, use the names in the `summary` property."""
        if summary and not self._item.recipients:
            names = self._item.properties.text(summary, self._code_page).split(";")
            return [Correspondent(name, "") for name in names]
        return [
            self.person(row, MapiTag.DISPLAY_NAME, MapiTag.ADDRESS, MapiTag.SMTP_ADDRESS)
            for row in self._item.recipients
            if row.number(MapiTag.RECIPIENT_TYPE) & _RECIPIENT_TYPE_BITS == kind
        ]


def _time(properties: MapiProperties, tag: MapiTag) -> datetime.datetime | None:
    seconds = properties.number(tag, size=8) // _TICKS_PER_SECOND
    try:
        return _EPOCH + datetime.timedelta(seconds=seconds) if seconds else None
    except OverflowError:
        return None
