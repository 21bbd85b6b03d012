"""Show what became of each file of the sources, and let the user go on without what cannot be read."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtWidgets import QAbstractItemView, QTreeWidget, QTreeWidgetItem, QWidget

from nbmail.gui.parts.confirmation import confirm
from nbmail.gui.parts.dialog import Dialog
from nbmail.gui.state.session import Session
from nbmail.gui.widgets import as_tooltip, button, label, named
from nbmail.library.ingest import ledger
from nbmail.library.ingest.ledger import LedgerEntry, SourceState
from nbmail.mail.text import one_line
from nbmail.wording import tr, tr_count

_MOST_ROWS = 500
"""The most rows that each list shows. `nbmail sources --files` prints them all."""

_Lists = dict[Path, tuple[list[LedgerEntry], list[tuple[str, int]]]]
"""Each source's files that are not mail, and those that were read."""


class LedgerDialog(Dialog):
    """Lists which files of each source were read. Its buttons act on the selected files, or else on all."""

    help_topic = "mail-sources.md#the-ledger"

    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(tr("What was read"), parent)
        self._session, self._jobs = session, session.new_queue()
        self._states: dict[Path, SourceState] | None = None
        self._entries: list[tuple[QTreeWidgetItem, LedgerEntry]] = []
        self.summary = label(bold=True)
        self.tree = named(QTreeWidget(), tr("The files of each source"))
        self.tree.setHeaderHidden(True)
        self.tree.setSelectionMode(QAbstractItemView.SelectionMode.ExtendedSelection)
        self.skip_button = button("", self._skip, primary=True)
        self.unskip_button = button("", lambda: session.sources.skip(self._chosen(skipped=True), undo=True))
        again = button(tr("Try again"), lambda: session.sources.refresh(quietly=True))
        self.fill(self.summary, self.tree, buttons=(self.skip_button, self.unskip_button, again))
        self.resize(820, 460)
        self.tree.itemSelectionChanged.connect(self._update_buttons)
        session.scored.connect(self._load)
        self.closed.connect(self._leave)
        self._load()

    def _leave(self) -> None:
        self._session.scored.disconnect(self._load)
        self._session.release_queue(self._jobs)

    def _load(self) -> None:
        states, library = self._session.snapshot.catalog.sources, self._session.library
        if states == self._states:
            return
        self._states = states
        self.summary.setText(ledger.summary(states.values()))
        self._update_buttons()
        self._jobs.run_latest(
            lambda _: {one: (ledger.not_mail(library, one), ledger.files_read(library, one)) for one in states},
            lambda lists: self._show(states, lists),
        )

    def _show(self, states: dict[Path, SourceState], lists: _Lists) -> None:
        self._entries.clear()
        self.tree.clear()
        for source, state in sorted(states.items(), key=lambda pair: not pair[1].omissions)[:_MOST_ROWS]:
            top, (not_mail, read) = _add_row(self.tree, str(source)), lists[source]
            top.setExpanded(True)
            for title, entries in (
                (tr("Not read, and may hold mail ({count:,})", count=len(state.omissions)), state.omissions),
                (tr("Skipped by your choice ({count:,})", count=len(state.skipped)), state.skipped),
            ):
                rows = _add_list(top, title, [_sentence_about(source, entry) for entry in entries], is_open=True)
                self._entries += zip(rows, entries, strict=False)
            counts = [
                tr_count(
                    "{path} gave {count} message.", "{path} gave {count} messages.", count, path=_relative(source, path)
                )
                for path, count in read[: _MOST_ROWS + 1]
            ]
            _add_list(top, tr("Read ({count:,})", count=len(read)), counts)
            others = [_sentence_about(source, entry) for entry in not_mail[: _MOST_ROWS + 1]]
            _add_list(top, tr("Not mail ({count:,})", count=len(not_mail)), others)

    def _chosen(self, skipped: bool) -> list[LedgerEntry]:
        """Return the selected files that are skipped, or the unread ones that are not. No selection means all."""
        states = (self._states or {}).values()
        entries = [entry for state in states for entry in (state.skipped if skipped else state.omissions)]
        selected = {entry for row, entry in self._entries if row.isSelected()}
        return [entry for entry in entries if entry in selected or not selected]

    def _update_buttons(self) -> None:
        to_skip, to_unskip = len(self._chosen(skipped=False)), len(self._chosen(skipped=True))
        self.skip_button.setText(tr_count("Go on without {count}…", "Go on without {count}…", to_skip))
        self.unskip_button.setText(tr_count("Stop skipping {count}", "Stop skipping {count}", to_unskip))
        self.skip_button.setVisible(bool(to_skip))
        self.unskip_button.setVisible(bool(to_unskip))

    def _skip(self) -> None:
        entries = self._chosen(skipped=False)
        question = tr_count(
            "Go on without {count} file or folder?", "Go on without {count} files or folders?", len(entries)
        )
        detail = tr("Exports will lack any mail that cannot be read there, so keep the original.")
        confirm(self, question, detail, tr("Go on"), lambda: self._session.sources.skip(entries))


def _add_list(
    parent: QTreeWidgetItem, title: str, lines: Sequence[str], is_open: bool = False
) -> list[QTreeWidgetItem]:
    """Add a heading with a row for each of the first lines, and return those rows. An empty list adds nothing."""
    if not lines:
        return []
    heading = _add_row(parent, title)
    heading.setExpanded(is_open)
    rows = [_add_row(heading, line) for line in lines[:_MOST_ROWS]]
    if len(lines) > _MOST_ROWS:
        _add_row(heading, tr("`nbmail sources --files` names the rest."))
    return rows


def _add_row(parent: QTreeWidget | QTreeWidgetItem, text: str) -> QTreeWidgetItem:
    row = QTreeWidgetItem(parent, [one_line(text)])
    row.setToolTip(0, as_tooltip(one_line(text)))
    return row


def _sentence_about(source: Path, entry: LedgerEntry) -> str:
    return entry._replace(path=_relative(source, entry.path)).sentence


def _relative(source: Path, path: str) -> str:
    """Leave out the part of a path that the row above it shows."""
    inner = Path(path)
    return str(inner.relative_to(source)) if source in inner.parents else inner.name
