"""Back up, restore and reset the labels."""

import datetime
from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QWidget

from nbmail.gui.parts.confirmation import confirm
from nbmail.gui.state.session import Session
from nbmail.library import backups
from nbmail.library.scheduling.scheduler import Work
from nbmail.library.task import Task
from nbmail.wording import tr, tr_count


class LabelCare:
    """Asks for a file or a confirmation, then backs up, restores or resets the labels in the background."""

    def __init__(self, session: Session, parent: QWidget) -> None:
        self._session, self._library, self._parent = session, session.library, parent

    def back_up(self) -> None:
        def work(_: Task) -> str:
            count = backups.back_up(self._library, Path(chosen), True)
            return tr_count(
                "Backed up {count} label to {path}.", "Backed up {count} labels to {path}.", count, path=chosen
            )

        suggested = Path.home() / f"nbmail-labels-{datetime.date.today()}.sqlite"
        if chosen := QFileDialog.getSaveFileName(self._parent, tr("Back up labels"), str(suggested), _file_filter())[0]:
            self._run(work)

    def restore(self) -> None:
        start = next((path.parent for path in backups.automatic_backups(self._library)), Path.home())
        if chosen := QFileDialog.getOpenFileName(self._parent, tr("Restore labels"), str(start), _file_filter())[0]:
            question = tr("Replace your labels, categories and rules with those in {name}?", name=Path(chosen).name)
            confirm(
                self._parent,
                question,
                tr("Undo takes it back."),
                tr("Restore"),
                lambda: self.restore_from(Path(chosen)),
            )

    def restore_from(self, backup: Path | None) -> None:
        """Restore this backup, or the newest automatic one if it is None."""

        def work(_: Task) -> str:
            _step, count = backups.restore(self._library, backup, self._session.committer.history)
            return tr_count("Restored {count} label.", "Restored {count} labels.", count)

        self._run(work)

    def reset(self) -> None:
        def work(task: Task) -> str:
            backups.reset(self._library, task)
            return tr("All labels, categories and rules are removed.")

        detail = tr("Their undo history and automatic backups go too, so this cannot be undone. No mail is touched.")
        confirm(
            self._parent,
            tr("Remove all labels, categories and rules?"),
            detail,
            tr("Remove all"),
            lambda: self._run(work),
            is_final=True,
        )

    def _run(self, work: Callable[[Task], str]) -> None:
        """Run a change, then say the sentence that it returns and score again."""

        def done(sentence: str) -> None:
            self._session.say(sentence)
            self._session.committer.read_history()
            self._session.scheduler.resume()

        self._session.scheduler.run(Work.BULK_CHANGE, work, done)


def _file_filter() -> str:
    return tr("nbmail labels ({pattern})", pattern="*.sqlite")
