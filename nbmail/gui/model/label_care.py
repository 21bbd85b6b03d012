"""Back up, restore and reset the labels."""

import datetime
from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QWidget

from nbmail.gui.state.pending_marks import PendingMarks
from nbmail.gui.state.session import Session
from nbmail.gui.widgets import confirm
from nbmail.library.labels import marks
from nbmail.library.task import Task
from nbmail.wording import counted

_FILTER = "nbmail labels (*.sqlite)"


class LabelCare:
    def __init__(self, session: Session, pending_marks: PendingMarks, parent: QWidget) -> None:
        self._session, self._library, self._pending_marks, self._parent = (
            session,
            session.library,
            pending_marks,
            parent,
        )

    def back_up(self) -> None:
        suggested = Path.home() / f"nbmail-labels-{datetime.date.today()}.sqlite"
        if chosen := QFileDialog.getSaveFileName(self._parent, "Back up labels", str(suggested), _FILTER)[0]:
            self._run(
                lambda _: f"Backed up {counted(marks.back_up(self._library, Path(chosen), True), 'label')} to {chosen}."
            )

    def restore(self) -> None:
        start = next((path.parent for path in marks.automatic_backups(self._library)), Path.home())
        if chosen := QFileDialog.getOpenFileName(self._parent, "Restore labels", str(start), _FILTER)[0]:
            question = f"Replace your labels with those in {Path(chosen).name}?"
            confirm(self._parent, question, "Undo takes it back.", "Restore", lambda: self.restore_from(Path(chosen)))

    def restore_from(self, backup: Path | None) -> None:
        def work(_: Task) -> str:
            step, count = marks.restore(self._library, backup, marks.WINDOW)
            self._pending_marks.undoable.add(step)
            return f"Restored {counted(count, 'label')}."

        self._run(work)

    def reset(self) -> None:
        def work(task: Task) -> str:
            marks.reset(self._library, task)
            return "All labels are removed."

        detail = "Their undo history and automatic backups go too, so this cannot be undone. No mail is touched."
        confirm(self._parent, "Remove all labels?", detail, "Remove all", lambda: self._run(work), is_final=True)

    def _run(self, work: Callable[[Task], str]) -> None:
        def done(sentence: str) -> None:
            self._session.said.emit(sentence)
            self._pending_marks.read_history()
            self._session.resume()

        self._session.bulk.run(work, done)
