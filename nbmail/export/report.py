"""Write a CSV report that spreadsheets open as text."""

import csv
import re
from collections.abc import Collection, Iterable
from pathlib import Path

from nbmail.export.item import Item
from nbmail.mail.dates import iso_date

COLUMNS = (
    *("date", "from", "subject", "folder", "verdict", "score", "label", "id"),
    *("message_id", "recipients", "source_file", "reason", "category", "guessed_category"),
)

# Where the list separator is a semicolon, Excel starts a cell after each one, quoted or not.
_BEFORE_FORMULA = re.compile(r'(?:^|;)(?=[\s"]*+[=+@＝＋－＠-])')
_AFTER_APOSTROPHE = re.compile(r"""(^|;)'(?=[\s"]*+[=+@＝＋－＠-])""")


def write_csv(path: Path, items: Iterable[Item], folders: Collection[str]) -> None:
    """Write a row for each message."""
    # Excel takes a file for UTF-8 only if it starts with a BOM.
    with path.open("w", encoding="utf-8-sig", errors="replace", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(COLUMNS)
        for item in items:
            score = "" if item.score is None else f"{item.score:.6f}"
            header_id, category = f"<{item.header_id}>" if item.header_id else "", item.category or ""
            guessed_category = "" if item.is_category_own else category
            texts = map(_as_text, (item.sender, item.subject, item.folder))
            first = iso_date(item.date) or "", *texts, item.verdict, score, item.label or "", item.id
            more = header_id, item.recipients, item.file, item.reason, category, guessed_category
            writer.writerow((*first, *map(_as_text, more)))


def _as_text(cell: str) -> str:
    """Put an apostrophe before whatever a spreadsheet would run as a formula."""
    return _BEFORE_FORMULA.sub(r"\g<0>'", cell)


def from_text(cell: str) -> str:
    """Remove the apostrophes that `write_csv` put into a cell."""
    return _AFTER_APOSTROPHE.sub(r"\1", cell)
