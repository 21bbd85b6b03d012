"""Work out which of a CSV's labels and categories the user has changed since it was exported."""

import functools
from collections.abc import Collection, Mapping

from nbmail.export.report import RowState, from_text
from nbmail.library.changes.rewritten_names import ERROR, is_value, may_be_rewritten
from nbmail.library.definitions import NO_CATEGORY, NONE, folded, load_definitions
from nbmail.library.library import Library
from nbmail.store import csv_values
from nbmail.store.csv_values import CsvUse, CsvValue
from nbmail.wording import tr


class DoubtfulCell(Exception):
    """A cell may or may not be the user's edit. The text says so in a sentence."""


class CsvEdits:
    """Gives the label and the category to set for each row, or an empty text where the user has changed nothing.

    A row's `as_exported` cell says what it held. Without that, a value counts as old if any export has held it.
    """

    def __init__(self, library: Library, category_cells: Collection[str]) -> None:
        self._definitions = load_definitions(library)
        self._labels = library.labels.ever_labelled()
        self._earlier = csv_values.by_message_and_use(library.labels)
        self._known = {folded(one.name): one.name for one in self._definitions.categories.values()}
        self._cells = set(map(folded, category_cells))
        self._known_names_like = functools.cache(self._find_known_names_like)
        self.imported: list[CsvValue] = []
        """The edits to remember, so that importing the file again does not overrule what has changed since."""

    def label(self, line: int, key: bytes, row: Mapping[str, str]) -> str:
        cell, held = row.get("label", "").lower(), self._labels.get(key)
        if not cell:
            return ""
        exported = self._texts(key, CsvUse.EXPORTED_LABEL)
        if state := RowState.of_cell(key, row.get("as_exported", "")):
            if cell == state.label and (held or exported):  # otherwise it comes from another data directory
                return ""
            return self._once(line, CsvValue(key, CsvUse.IMPORTED_LABEL, cell), held)
        # A message that was exported with a label had that as its verdict, and "label" as the reason.
        if (row.get("verdict") or cell).lower() != cell or (row.get("reason") or "label") != "label":
            return cell
        if cell in exported or (row.get("reason") and key in self._labels):
            return _unless_overtaken(line, cell, held)
        return cell

    def category(self, line: int, key: bytes, row: Mapping[str, str]) -> str:
        cell = row.get("category", "")
        if not cell:
            return ""
        held = self._definitions.name_of(self._definitions.assigned.get(key, NO_CATEGORY))
        exported = self._texts(key, CsvUse.EXPORTED_CATEGORY)
        if state := RowState.of_cell(key, row.get("as_exported", "")):
            if not (name := self._among(line, cell, [state.category])):
                name = self._name_meant(line, cell)
            elif state.is_guess:
                if row.get("guessed_category") != "":  # emptying that cell confirms the guess
                    return ""
            elif held or exported:
                return ""
            return self._once(line, CsvValue(key, CsvUse.IMPORTED_CATEGORY, name), held)
        if "guessed_category" not in row and self._among(line, cell, self._texts(key, CsvUse.EXPORTED_GUESS)):
            return _unless_guessed(line, cell, held)
        if name := self._among(line, cell, [held, *exported] if held and "guessed_category" in row else exported):
            return _unless_overtaken(line, name, held)
        if self._may_hold_unrecorded_category(key, row):
            return _unless_overtaken(line, cell, held)
        return self._name_meant(line, cell)

    def _may_hold_unrecorded_category(self, key: bytes, row: Mapping[str, str]) -> bool:
        """Tell whether a row may be as an export wrote it before nbmail kept a record of its exports."""
        is_from_export = "guessed_category" in row or "reason" in row
        is_edited = bool(row.get("guessed_category")) or folded(row["category"]) == NONE
        return is_from_export and not is_edited and bool(self._texts(key, CsvUse.UNRECORDED_CATEGORY))

    def _texts(self, key: bytes, use: CsvUse) -> list[str]:
        return self._earlier.get((key, use), [])

    def _once(self, line: int, edit: CsvValue, held: str | None) -> str:
        if edit.text in self._texts(edit.id, edit.use):
            return _unless_overtaken(line, edit.text, held)
        self.imported.append(edit)
        return edit.text

    def _among(self, line: int, cell: str, names: list[str]) -> str | None:
        """Return the exported name that a cell still stands for, if any."""
        text = folded(cell)
        if same := [name for name in names if text in (folded(name), folded(from_text(name)))]:
            return same[0]
        for name in names:
            if text not in self._known:
                is_failed_formula = name.startswith(("=", "+", "-", "@")) and ERROR.fullmatch(text)
                if is_failed_formula or may_be_rewritten(text, folded(name)):
                    return name
                if name.startswith("=") and is_value(text):
                    raise _may_be_another(line, cell, name)
            elif may_be_rewritten(text, folded(name)) and folded(name) not in self._cells:
                raise _may_be_another(line, cell, name)
        return None

    def _name_meant(self, line: int, cell: str) -> str:
        """Return the category for a name that the user typed, and that the spreadsheet may have rewritten too."""
        text = folded(cell)
        if text in self._known:
            return cell
        if text.startswith("'") and is_value(text[1:]):
            return cell[1:]
        if ERROR.fullmatch(text):
            raise DoubtfulCell(tr("Row {row}: {name} is a spreadsheet's error, not a category.", row=line, name=cell))
        names = self._known_names_like(text)
        if len(names) > 1:
            raise _may_be_another(line, cell, " / ".join(names))
        return names[0] if names else cell

    def _find_known_names_like(self, text: str) -> list[str]:
        return [name for key, name in self._known.items() if may_be_rewritten(text, key)] if is_value(text) else []


def _unless_overtaken(line: int, value: str, held: str | None) -> str:
    """Leave an old value alone, and say so if the message has another by now."""
    if folded(value) != folded(held or NONE):
        raise DoubtfulCell(
            tr(
                "Row {row}: {value} seems older than the message's last change; to go back to it, edit a new export.",
                row=line,
                value=value,
            )
        )
    return ""


def _unless_guessed(line: int, name: str, held: str | None) -> str:
    """Leave an exported guess alone, and say so unless the user has chosen that category since."""
    if folded(name) != folded(held or ""):
        raise DoubtfulCell(
            tr(
                "Row {row}: {name} was nbmail's guess; to confirm it, add an empty column guessed_category.",
                row=line,
                name=name,
            )
        )
    return ""


def _may_be_another(line: int, cell: str, name: str) -> DoubtfulCell:
    return DoubtfulCell(
        tr(
            "Row {row}: {text} may be what a spreadsheet made of the category {name}; open that column as text.",
            row=line,
            text=cell,
            name=name,
        )
    )
