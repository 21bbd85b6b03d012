"""Back up, restore and reset the labels."""

import datetime
from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QWidget

from nbmail.gui.dialogs.confirmation import confirm
from nbmail.gui.state.marker import Marker
from nbmail.gui.state.session import Session
from nbmail.library.labels import backups
from nbmail.library.scheduling.scheduler import Work
from nbmail.library.task import Task
from nbmail.wording import counted

_FILTER = "nbmail labels (*.sqlite)"


class LabelCare:
    def __init__(self, session: Session, marker: Marker, parent: QWidget) -> None:
        self._session, self._library, self._marker, self._parent = (
            session,
            session.library,
            marker,
            parent,
        )

    def back_up(self) -> None:
        suggested = Path.home() / f"nbmail-labels-{datetime.date.today()}.sqlite"
        if chosen := QFileDialog.getSaveFileName(self._parent, "Back up labels", str(suggested), _FILTER)[0]:
            self._run(
                lambda _: (
                    f"Backed up {counted(backups.back_up(self._library, Path(chosen), True), 'label')} to {chosen}."
                )
            )

    def restore(self) -> None:
        start = next((path.parent for path in backups.automatic_backups(self._library)), Path.home())
        if chosen := QFileDialog.getOpenFileName(self._parent, "Restore labels", str(start), _FILTER)[0]:
            question = f"Replace your labels with those in {Path(chosen).name}?"
            confirm(self._parent, question, "Undo takes it back.", "Restore", lambda: self.restore_from(Path(chosen)))

    def restore_from(self, backup: Path | None) -> None:
        def work(_: Task) -> str:
            _step, count = backups.restore(self._library, backup, self._marker.history)
            return f"Restored {counted(count, 'label')}."

        self._run(work)

    def reset(self) -> None:
        def work(task: Task) -> str:
            backups.reset(self._library, task)
            return "All labels are removed."

        detail = "Their undo history and automatic backups go too, so this cannot be undone. No mail is touched."
        confirm(self._parent, "Remove all labels?", detail, "Remove all", lambda: self._run(work), is_final=True)

    def _run(self, work: Callable[[Task], str]) -> None:
        def done(sentence: str) -> None:
            self._session.say(sentence)
            self._marker.read_history()
            self._session.scheduler.resume()

        self._session.scheduler.run(Work.BULK_CHANGE, work, done)
