"""Take labels and categories in from nbmail's own CSV or from a TREC index, as one step to undo."""

import csv
import io
import itertools
import re
from collections.abc import Iterator
from pathlib import Path

from nbmail.errors import NbmailError, failing_as
from nbmail.export.report import from_text
from nbmail.library.changes import categories, marks
from nbmail.library.changes.commit import Change, Draft
from nbmail.library.changes.csv_edits import CsvEdits, DoubtfulCell
from nbmail.library.changes.marks import Target
from nbmail.library.definitions import NONE, folded, load_definitions
from nbmail.library.ingest import batch_jobs, importer
from nbmail.library.library import Library
from nbmail.library.task import Task
from nbmail.library.typed_ids import is_id
from nbmail.mail.text import decode_text, one_line
from nbmail.patterns import regex
from nbmail.store import csv_values
from nbmail.store.entries import assigned_ids
from nbmail.store.labels import KeptMessage
from nbmail.store.steps import Action, Step, Verb
from nbmail.wording import sentences, tr, tr_count

MOST_FILE_BYTES = 1 << 30

_KEY_COLUMNS, _VALUE_COLUMNS = {"id", "message_id"}, {"label", "category"}
_MOST_LINES_ABOVE = 10  # a spreadsheet may put "sep=;" or a title above the names of the columns
_SWALLOWED_ROW = regex(r"[\r\n].*\b[0-9a-f]{32}\b")
_UNSURE_CHARACTERS = regex(r"(?:\?|[^\x00-\x7f])+")
_TREC_LINE = regex(r"(\S+)[ \t]+(\S.*)")


class LabelImport:
    """Collects the labels and categories that a file gives to messages. Where two rows disagree, neither counts."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.labels: dict[bytes, str | None] = {}
        self.categories: dict[bytes, str | None] = {}
        self.rows = 0
        """How many rows named a message."""
        self.unmatched: list[str] = []
        """A sentence for each row that was passed over."""
        self.edits_to_remember: list[csv_values.CsvValue] = []
        self._asked: dict[tuple[bool, bytes], tuple[int, str]] = {}

    @property
    def change(self) -> Change:
        return Change(self._edit, self._read)

    def summary(self, step: Step) -> str:
        passed_over, assigned = len(self.unmatched), len(assigned_ids(step.entries))
        return sentences(
            tr_count("Used {count} row.", "Used {count} rows.", self.rows),
            tr_count("{count} label changed.", "{count} labels changed.", len(step.changes)),
            tr_count("{count} category changed.", "{count} categories changed.", assigned),
            tr_count("{count} row was passed over.", "{count} rows were passed over.", passed_over) * bool(passed_over),
        )

    def add(self, line: int, key: bytes, label: str, category: str) -> None:
        """Take in what one row gives to a message. An empty label or category is left as it is."""
        if label and label.lower() not in ("spam", "ham", NONE):
            text = tr("Row {row}: the label {text} is not spam, ham or none.", row=line, text=label[:40])
            self.unmatched.append(text)
            return
        if len(category) > categories.LONGEST_NAME:
            self.unmatched.append(tr("Row {row}: the category's name is too long.", row=line))
            return
        self.rows += 1
        for asked_for, value in ((self.labels, label.lower()), (self.categories, category)):
            if not value:
                continue
            first_line, first = self._asked.setdefault((asked_for is self.labels, key), (line, folded(value)))
            if first != folded(value):
                asked_for.pop(key, None)
                text = tr("Row {row} contradicts row {first} about the same message.", row=line, first=first_line)
                self.unmatched.append(text)
            elif first_line == line:
                asked_for[key] = None if folded(value) == NONE else value

    def add_edits(self, line: int, key: bytes, row: dict[str, str], edits: CsvEdits) -> None:
        """Take in what the user has changed in a CSV's row. A doubtful cell does not hold back the other."""
        values, doubts = [], []
        for edit_of in (edits.label, edits.category):
            try:
                values.append(edit_of(line, key, row))
            except DoubtfulCell as doubt:
                values.append("")
                doubts.append(str(doubt))
        self.unmatched += [sentences(*doubts)] if doubts else []
        label, category = values
        self.add(line, key, label, category)

    def _read(self, library: Library, task: Task) -> Iterator[KeptMessage]:
        """Read a CSV report or a TREC index. Rows that name no message, or say nothing usable, are passed over."""
        path = self.path
        with failing_as("read", path), path.open("rb") as file:
            if len(data := file.read(MOST_FILE_BYTES + 1)) > MOST_FILE_BYTES:
                raise NbmailError(tr("{path} is larger than 1 GB.", path=path))
        if data.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0")):
            raise NbmailError(tr("{path} is a spreadsheet's own file; save it as CSV first.", path=path))
        text = decode_text(data)
        if not (rows := _csv_rows(text, path)):
            return _from_trec(path, text, self, task)
        importer.read_unindexed(library, task)
        is_unicode = data.startswith((b"\xff\xfe", b"\xfe\xff")) or data.endswith(text.encode())
        _pass_over_garbled_names(library, rows, is_unicode, self)
        return _from_csv(library, rows, self, task)

    def _edit(self, draft: Draft) -> Action:
        # A label that stays the same is left alone, or a group's would become each member's own.
        held = draft.library.labels.labels_of(list(self.labels))
        draft.labels = {key: label for key, label in self.labels.items() if not label or held.get(key) != label}
        categories.assign(draft, self.categories)
        asked_for = {
            csv_values.CsvUse.IMPORTED_LABEL: self.labels,
            csv_values.CsvUse.IMPORTED_CATEGORY: self.categories,
        }
        csv_values.record(draft.library.labels, (one for one in self.edits_to_remember if one.id in asked_for[one.use]))
        return Action(Verb.IMPORT, messages=len(self.categories), name=one_line(self.path.name))


def _csv_rows(text: str, path: Path) -> list[tuple[int, dict[str, str]]] | None:
    """Read a table by the names of its columns, with each row's number. Return None if it has no such names."""
    for delimiter in ",;\t|":
        reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
        try:
            for number, cells in enumerate(itertools.islice(reader, _MOST_LINES_ABOVE), 1):
                names = [re.sub(r"[\s-]+", "_", cell.strip(" \ufeff\xa0").lower()) for cell in cells]
                if _KEY_COLUMNS & set(names) and _VALUE_COLUMNS & set(names):
                    table = ((line, _by_column(names, row, line, path)) for line, row in enumerate(reader, number + 1))
                    return [(line, row) for line, row in table if any(row.values())] or [(0, {})]
        except csv.Error as error:
            if reader.line_num > _MOST_LINES_ABOVE:
                raise NbmailError(
                    tr("{path} has a quote that is not closed, before line {line}.", path=path, line=reader.line_num)
                ) from error
    return None


def _by_column(names: list[str], cells: list[str], line: int, path: Path) -> dict[str, str]:
    """Name a row's cells by their columns. A category that only repeats nbmail's guess is emptied."""
    if any(map(_SWALLOWED_ROW.search, cells)):
        raise NbmailError(tr("{path} has a quote that is not closed, in row {row}.", path=path, row=line))
    row = dict.fromkeys(names, "") | dict(zip(names, map(one_line, cells), strict=False))
    category, guess = (from_text(row.get(name, "")) for name in ("category", "guessed_category"))
    return row | {"category": "" if folded(category) == folded(guess) else category}


def _pass_over_garbled_names(
    library: Library, rows: list[tuple[int, dict[str, str]]], is_unicode: bool, asked_for: LabelImport
) -> None:
    """Empty the category cells that a spreadsheet's legacy encoding seems to have spoilt, and report their rows.

    A spreadsheet writes "?" for a character that it lacks, and the encoding of the rest can only be guessed. So a new
    name is doubted if it differs only in such characters from that of a category which the file does not name.
    """
    known = {folded(category.name) for category in load_definitions(library, only_for=()).categories.values()}
    named = {folded(row.get("category", "")) for _, row in rows}
    outlines = {_UNSURE_CHARACTERS.sub("?", name) for name in known - named if not name.isascii()}
    for line, row in rows:
        name = row.get("category", "")
        is_legacy = not (is_unicode or name.isascii())
        is_like_known = ("?" in name or is_legacy) and _UNSURE_CHARACTERS.sub("?", name.lower()) in outlines
        if ("??" in name or is_like_known) and folded(name) not in known:
            text = tr("Row {row}: the category {name} seems garbled; save as CSV UTF-8.", row=line, name=name[:40])
            asked_for.unmatched.append(text)
            row["category"] = ""


def _from_csv(
    library: Library, rows: list[tuple[int, dict[str, str]]], asked_for: LabelImport, task: Task
) -> Iterator[KeptMessage]:
    listed, by_header = library.index.ids_and_header_ids()
    edits = CsvEdits(library, {row.get("category", "") for _, row in rows})
    asked_for.edits_to_remember = edits.imported
    for line, row in rows:
        if not (row.get("label") or row.get("category")):
            continue
        # A spreadsheet turns an id that looks like a number into one, and the Message-ID then stands in.
        own, header_id = row.get("id", "").lstrip("'"), from_text(row.get("message_id", "")).strip("<>")
        is_whole = is_id(own) and len(own) == 32
        keys = [bytes.fromhex(own)] if is_whole else by_header.get(header_id, [])
        if len(keys) == 1 and (keys[0] in listed or library.labels.with_kept_messages(keys)):
            asked_for.add_edits(line, keys[0], row, edits)
        elif len(keys) > 1:
            asked_for.unmatched.append(tr("Row {row}: several messages have that Message-ID.", row=line))
        else:
            text = tr("Row {row}: no added message has the id {id}.", row=line, id=own or header_id)
            asked_for.unmatched.append(text)
    wanted = {key for wished in (asked_for.labels, asked_for.categories) for key, value in wished.items() if value}
    return marks.missing_kept_messages(library, [Target(listed[key], key, None) for key in wanted & set(listed)], task)


def _from_trec(index: Path, text: str, asked_for: LabelImport, task: Task) -> Iterator[KeptMessage]:
    """Read a TREC index. Each line has a label or a category, and a message's path from the index's folder."""
    lines = [(line, _TREC_LINE.fullmatch(row.strip())) for line, row in enumerate(text.splitlines(), 1) if row.strip()]
    if not any(found and _is_file(index.parent / found[2]) for _, found in lines):
        raise NbmailError(
            tr(
                "{path} is neither a CSV with the columns id and label or category, nor a TREC index of messages.",
                path=index,
            )
        )
    asked: list[tuple[int, str]] = []

    def raws() -> Iterator[batch_jobs.Raw]:
        for done, (line, found) in enumerate(lines):
            if done % 100 == 0:
                task.report(tr("Reading {name}", name=index.name), done, len(lines))
            if not found or not _is_file(path := index.parent / found[2]):
                asked_for.unmatched.append(tr("Row {row} names no file that is there.", row=line))
                continue
            asked.append((line, found[1]))
            yield batch_jobs.Raw.of_file(path)

    for number, kept in enumerate(marks.kept_messages_of(raws(), task)):
        line, word = asked[number]
        is_label = word.lower() in ("spam", "ham")
        asked_for.add(line, kept.id, word if is_label else "", "" if is_label else word)
        yield kept


def _is_file(path: Path) -> bool:
    try:
        return path.is_file()
    except (OSError, ValueError):  # the line is no path at all
        return False
