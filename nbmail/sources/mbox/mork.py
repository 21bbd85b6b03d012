"""Read Mork, the text database in which Thunderbird keeps a folder's index.

A file is a log. `<…>` names values and columns by number, `[…]` sets a row's cells, `{…}` adds rows to a table or takes
them out, and `@$${…{@ … @$$}…}@` groups changes that count only if the group was finished.
"""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from nbmail.errors import NbmailError
from nbmail.patterns import regex
from nbmail.wording import tr

MorkCells = dict[str, bytes]
_Key = tuple[bytes, int]
"""The scope and number of a row or a table."""

_SIGNATURE = b'// <!-- <mdb:mork:z v="1.'

# Every repeat is possessive, so that a failed match never backtracks.
_PARTS = {
    b"gap": rb"\s*+(?>//[^\r\n]*+\s*+)*+",
    b"hex": rb"[0-9A-Fa-f]{1,16}+",
    b"name": rb"[A-Za-z_][\w:!?+-]*+",
    b"text": rb"[^)\\]*+(?>\\.[^)\\]*+)*+",
}
_PARTS[b"scope"] = rb"\^%(hex)s|%(name)s" % _PARTS
_PARTS[b"cells"] = rb"(?>%(gap)s-?+\s*+\(%(text)s\))*+" % _PARTS


def _pattern(template: bytes) -> re.Pattern[bytes]:
    return regex(template % _PARTS, re.DOTALL)


_NEXT = _pattern(rb"%(gap)s(.?)")
_DICTIONARY = _pattern(rb"<%(gap)s(?><(%(cells)s)%(gap)s>)?+")
_ALIAS = _pattern(rb"%(gap)s\((%(hex)s)\s*+(?><%(cells)s\s*+>\s*+)?+=(%(text)s)\)")
_ROW = _pattern(
    rb"\[\s*+(-?+)\s*+(%(hex)s)(?>:(%(scope)s))?+"
    rb"(?>%(gap)s\[%(cells)s%(gap)s\])?+"  # facts about the row
    rb"(%(cells)s)%(gap)s\](?>\s*+!\s*+%(hex)s)?+"
)
_CELLS = _pattern(rb"%(cells)s")
_CELL = _pattern(rb"%(gap)s(-?+)\s*+\(([^=)\\]?+[^=^)\\]*+)(%(text)s)\)")
_VALUE_REFERENCE = _pattern(rb"\^(%(hex)s)(?>:(%(scope)s))?+\s*+")
_COLUMN = _pattern(rb"(%(scope)s)\s*+")
_TABLE_OF_REFERENCES = _pattern(rb"\{-?+[\w:^]++ \{\(k(\^%(hex)s:c)\)\(s=\w++\)[\w:\s]*+\}[\w\s!-]*+\}")
_ROW_REFERENCE = _pattern(rb"(%(hex)s)(?>:(%(scope)s))?+(?>\s*+!\s*+%(hex)s)?+")
_TABLE = _pattern(rb"\{\s*+(-?+)\s*+(%(hex)s)(?>:(%(scope)s))?+")
_GROUP_START = _pattern(rb"@\$\$\{(%(hex)s)\{@")
_GROUP_END = _pattern(rb"@\$\$\}(%(hex)s|~[~\w]{0,30}+)\}@")
_ESCAPE = regex(rb"\\(?:\r\n|\n\r|[\r\n]|(.))|\$([0-9A-Fa-f]{2})", re.DOTALL)


class BadMork(NbmailError):
    """The bytes are not a Thunderbird index, or a damaged one."""

    def __init__(self) -> None:
        super().__init__(tr("Thunderbird's index of the folder is damaged."))


class MorkDatabase(NamedTuple):
    """What a Mork file holds once all of its changes are applied."""

    tables: dict[str, dict[int, MorkCells]]
    """The rows by number, for each kind of table that was asked for and is there."""
    is_complete: bool
    """False if a group of changes was begun and neither finished nor called off."""


def read_mork(data: bytes, kinds: Collection[str], columns: Collection[str]) -> MorkDatabase:
    """Read the given columns of the given kinds of table. Raise BadMork if the bytes are not sound Mork."""
    if not data.startswith(_SIGNATURE):
        raise BadMork
    reader = _MorkReader(data, kinds, columns)
    reader.read_file()
    tables: dict[str, dict[int, MorkCells]] = {}
    for table in reader.tables.values():
        if table.kind in kinds:
            tables.setdefault(table.kind, {}).update((key[1], reader.rows.get(key, {})) for key in table.members)
    return MorkDatabase(tables, reader.is_complete)


@dataclass(slots=True)
class _MorkTable:
    kind: str = ""
    members: dict[_Key, None] = field(default_factory=dict)


class _MorkReader:
    """Applies a file's changes in order. Each `_read` method takes where its part begins, and returns where it ends."""

    def __init__(self, data: bytes, kinds: Collection[str], columns: Collection[str]) -> None:
        self.rows: dict[_Key, MorkCells] = {}
        self.tables: dict[_Key, _MorkTable] = {}
        self.is_complete = True
        self._data, self._end, self._kinds = data, len(data), kinds
        self._wanted = {column.encode(): column for column in columns}
        self._wanted_by_spelling: dict[bytes, str] = {}
        self._names: dict[int, bytes] = {}
        self._values: dict[int, bytes] = {}

    def read_file(self) -> None:
        for start, end in self._committed_spans():
            self._end = end
            mark, at = self._next(start)
            while mark:
                read = {b"<": self._read_dictionary, b"[": self._read_loose_row, b"{": self._read_table}.get(mark)
                if not read:
                    raise BadMork
                mark, at = self._next(read(at))

    def _committed_spans(self) -> Iterator[tuple[int, int]]:
        """Yield the spans that are not in an unfinished group. Values escape "$", so none can hide a group's mark."""
        data, at = self._data, 0
        while (mark := data.find(b"@$$", at)) >= 0:
            yield at, mark
            opening = _GROUP_START.match(data, mark)
            following = data.find(b"@$$", mark + 3)
            closing = _GROUP_END.match(data, following) if following >= 0 else None
            if not closing:
                self.is_complete = False
                at = data.find(b"@$${", mark + 3)
                if at < 0:
                    return
                continue
            if not closing[1].startswith(b"~"):
                if not opening or int(opening[1], 16) != int(closing[1], 16):
                    raise BadMork
                yield opening.end(), following
            at = closing.end()
        if data.endswith((b"@", b"@$"), at):
            self.is_complete = False
            yield at, data.rindex(b"@")
        else:
            yield at, len(data)

    def _read_dictionary(self, at: int) -> int:
        opening = self._expect(_DICTIONARY, at)
        aliases, at = self._values, opening.end()
        if re.search(rb"\((?:a|atomScope)=c\)", opening[1] or b""):
            aliases = self._names
            self._wanted_by_spelling.clear()
        while alias := _ALIAS.match(self._data, at, self._end):
            aliases[int(alias[1], 16)], at = _unescape(alias[2]), alias.end()
        mark, at = self._next(at)
        if mark != b">":
            raise BadMork
        return at + 1

    def _read_loose_row(self, at: int) -> int:
        return self._read_row(at, b"")[1]

    def _read_row(self, at: int, table_scope: bytes) -> tuple[_Key, int]:
        row = self._expect(_ROW, at)
        key, wanted = self._key(row[2], row[3], table_scope), self._wanted_by_spelling
        cells = {} if row[1] else self.rows.get(key, {})
        for is_cut, spelling, value in _CELL.findall(row[4]):
            if (column := wanted.get(spelling)) is None:
                column = wanted[spelling] = self._wanted.get(self._column(spelling), "")
            if not column:
                continue
            if is_cut:
                cells.pop(column, None)
            else:
                cells[column] = self._value(value)
        if cells or key in self.rows:
            self.rows[key] = cells
        return key, row.end()

    def _read_table(self, at: int) -> int:
        # Each thread has a small table, and stepping over those saves much time.
        plain = _TABLE_OF_REFERENCES.match(self._data, at, self._end)
        if plain and self._value(plain[1]).decode("latin-1") not in self._kinds:
            return plain.end()
        opening = self._expect(_TABLE, at)
        table_key = self._key(opening[2], opening[3], b"")
        scope, table = table_key[0], self.tables.setdefault(table_key, _MorkTable())
        if opening[1]:
            table.members.clear()
        is_cut = False
        mark, at = self._next(opening.end())
        while mark != b"}":
            if mark == b"{":
                at = self._read_table_facts(at, table, scope)
            elif mark == b"-":
                at += 1
            else:
                key, at = self._read_member(at, scope)
                if is_cut:
                    table.members.pop(key, None)
                else:
                    table.members[key] = None
            is_cut = mark == b"-"
            mark, at = self._next(at)
        return at + 1

    def _read_table_facts(self, at: int, table: _MorkTable, scope: bytes) -> int:
        """Read a table's kind, and the row that describes the table without being in it."""
        facts = self._expect(_CELLS, at + 1)
        for _, spelling, value in _CELL.findall(facts[0]):
            if self._column(spelling) == b"k":
                table.kind = self._value(value).decode("latin-1")
        mark, at = self._next(facts.end())
        while mark != b"}":
            mark, at = self._next(self._read_member(at, scope)[1])
        return at + 1

    def _read_member(self, at: int, scope: bytes) -> tuple[_Key, int]:
        if self._data.startswith(b"[", at):
            return self._read_row(at, scope)
        reference = self._expect(_ROW_REFERENCE, at)
        return self._key(reference[1], reference[2], scope), reference.end()

    def _key(self, number: bytes, scope: bytes | None, default_scope: bytes) -> _Key:
        return self._name(scope) if scope else default_scope, int(number, 16)

    def _name(self, spelling: bytes) -> bytes:
        return _look_up(self._names, spelling[1:]) if spelling.startswith(b"^") else spelling

    def _column(self, spelling: bytes) -> bytes:
        if not (column := _COLUMN.fullmatch(spelling)):
            raise BadMork
        return self._name(column[1])

    def _value(self, spelling: bytes) -> bytes:
        if spelling.startswith(b"="):
            return _unescape(spelling[1:])
        if not (reference := _VALUE_REFERENCE.fullmatch(spelling)):
            raise BadMork
        return _look_up(self._names if reference[2] == b"c" else self._values, reference[1])

    def _next(self, at: int) -> tuple[bytes, int]:
        """Find the next byte that is no space or comment, and its position. The byte is empty at the end."""
        found = self._expect(_NEXT, at)
        return found[1], found.start(1)

    def _expect(self, pattern: re.Pattern[bytes], at: int) -> re.Match[bytes]:
        if found := pattern.match(self._data, at, self._end):
            return found
        raise BadMork


def _look_up(aliases: dict[int, bytes], digits: bytes) -> bytes:
    number = int(digits, 16)
    if number in aliases:
        return aliases[number]
    if number >= 0x80:
        raise BadMork
    return bytes([number])  # a low number stands for that character


def _unescape(text: bytes) -> bytes:
    if b"\\" not in text and b"$" not in text:
        return text
    return _ESCAPE.sub(lambda escape: bytes([int(escape[2], 16)]) if escape[2] else escape[1] or b"", text)
