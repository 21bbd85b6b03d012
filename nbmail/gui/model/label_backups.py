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


def back_up_labels(session: Session, parent: QWidget) -> None:
    def work(_: Task) -> str:
        count = backups.back_up(session.library, Path(chosen), True)
        return tr_count("Backed up {count} label to {path}.", "Backed up {count} labels to {path}.", count, path=chosen)

    suggested = Path.home() / f"nbmail-labels-{datetime.date.today()}.sqlite"
    if chosen := QFileDialog.getSaveFileName(parent, tr("Back up labels"), str(suggested), _file_filter())[0]:
        _run(session, work)


def restore_labels(session: Session, parent: QWidget) -> None:
    start = next((path.parent for path in backups.automatic_backups(session.library)), Path.home())
    if chosen := QFileDialog.getOpenFileName(parent, tr("Restore labels"), str(start), _file_filter())[0]:
        question = tr("Replace your labels, categories and rules with those in {name}?", name=Path(chosen).name)
        confirm(parent, question, tr("Undo takes it back."), tr("Restore"), lambda: restore_from(session, Path(chosen)))


def restore_from(session: Session, backup: Path | None) -> None:
    """Restore this backup, or the newest automatic one if it is None."""

    def work(_: Task) -> str:
        _step, count = backups.restore(session.library, backup, session.committer.history)
        return tr_count("Restored {count} label.", "Restored {count} labels.", count)

    _run(session, work)


def reset_labels(session: Session, parent: QWidget) -> None:
    def work(task: Task) -> str:
        backups.reset(session.library, task)
        return tr("All labels, categories and rules are removed.")

    question = tr("Remove all labels, categories and rules?")
    detail = tr("Their undo history and automatic backups go too, so this cannot be undone. No mail is touched.")
    confirm(parent, question, detail, tr("Remove all"), lambda: _run(session, work), is_final=True)


def _run(session: Session, work: Callable[[Task], str]) -> None:
    """Run a change in the background, then say the sentence that it returns and score again."""

    def done(sentence: str) -> None:
        session.say(sentence)
        session.committer.read_history()
        session.scheduler.resume()

    session.scheduler.run(Work.BULK_CHANGE, work, done)


def _file_filter() -> str:
    return tr("nbmail labels ({pattern})", pattern="*.sqlite")
