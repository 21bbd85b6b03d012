"""Write a CSV report that spreadsheets open as text."""

import base64
import csv
import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from nbmail.export.item import Item
from nbmail.mail.dates import iso_date
from nbmail.patterns import regex

COLUMNS = (
    *("date", "from", "subject", "folder", "verdict", "score", "label", "id"),
    *("message_id", "recipients", "source_file", "reason", "category", "guessed_category", "as_exported"),
)

# Where the list separator is a semicolon, Excel starts a cell after each one, quoted or not.
_BEFORE_FORMULA = regex(r'(?:^|;)(?=[\s"]*+[=+@＝＋－＠-])')
_AFTER_APOSTROPHE = regex(r"""(^|;)'(?=[\s"]*+[=+@＝＋－＠-])""")
_STATE_CELL = regex(r"x([0-9a-f]{8})((?:[a-z2-7]{8})+)")


class RowState(NamedTuple):
    """The label and category with which a row was exported.

    Its cell is a code, so that neither a spreadsheet's conversions nor "replace all" change it with the other cells.
    """

    label: str
    category: str
    is_guess: bool

    @classmethod
    def of_item(cls, item: Item) -> "RowState":
        return cls(item.label or "", item.category or "", bool(item.category) and not item.is_category_own)

    @classmethod
    def of_cell(cls, message_id: bytes, cell: str) -> "RowState | None":
        """Return None unless the cell is whole and was written for this message."""
        if not (found := _STATE_CELL.fullmatch(cell.lower())):
            return None
        data = base64.b32decode(found[2], casefold=True)
        if zlib.crc32(message_id + data) != int(found[1], 16) or data.count(b",") < 2:
            return None
        label, guess, category = data.decode(errors="replace").rstrip(" ").split(",", 2)
        return cls(label, category, bool(guess))

    def as_cell(self, message_id: bytes) -> str:
        data = f"{self.label},{'?' * self.is_guess},{self.category}".encode(errors="replace")
        data += b" " * (-len(data) % 5)  # base32 then needs no "="
        return f"x{zlib.crc32(message_id + data):08x}{base64.b32encode(data).decode().lower()}"


def write_csv(path: Path, items: Iterable[Item]) -> None:
    """Write a row for each message."""
    # Excel takes a file for UTF-8 only if it starts with a BOM.
    with path.open("w", encoding="utf-8-sig", errors="replace", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(COLUMNS)
        for item in items:
            score = "" if item.score is None else f"{item.score:.6f}"
            header_id, category = f"<{item.header_id}>" if item.header_id else "", item.category or ""
            guessed_category = "" if item.is_category_own else category
            texts = map(as_text, (item.sender, item.subject, item.folder))
            first = iso_date(item.date) or "", *texts, item.verdict, score, item.label or "", item.id
            more = header_id, item.recipients, item.file, item.reason, category, guessed_category
            state = RowState.of_item(item).as_cell(bytes.fromhex(item.id))
            writer.writerow((*first, *map(as_text, more), state))


def as_text(cell: str) -> str:
    """Put an apostrophe before whatever a spreadsheet would run as a formula."""
    return _BEFORE_FORMULA.sub(r"\g<0>'", cell)


def from_text(cell: str) -> str:
    """Remove the apostrophes that `write_csv` put into a cell."""
    return _AFTER_APOSTROPHE.sub(r"\1", cell)
