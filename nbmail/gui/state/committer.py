"""Save the window's changes in the background and in order, then score again if they call for it."""

from collections.abc import Callable

from PySide6.QtCore import QObject, Signal

from nbmail.library.browse.snapshot import applied_to
from nbmail.library.changes.commit import Change, Saved, Stale, commit
from nbmail.library.changes.history import Action, Step, describe, next_actions, window_history
from nbmail.library.definitions import load_definitions
from nbmail.library.judging.rules import AppliedDefinitions
from nbmail.library.library import Library
from nbmail.library.scheduling.scheduler import Scheduler, Work
from nbmail.library.task import Task
from nbmail.wording import tr

NextActions = tuple[Action | None, Action | None]


class Committer(QObject):
    """Holds the window's undo history. Every change that the window makes goes through `run`."""

    announced = Signal(str, bool)
    """Emitted with a sentence for the status line, and whether to offer Undo beside it."""
    history_changed = Signal()

    def __init__(self, library: Library, scheduler: Scheduler, parent: QObject) -> None:
        super().__init__(parent)
        self._library, self._scheduler = library, scheduler
        self.history = window_history(library)
        self.next_actions: NextActions = (None, None)
        """What undo would take back, and what redo would do."""
        self._known_revision = -1

    def commit(
        self,
        change: Change,
        done: Callable[[Step], object] = lambda _: None,
        failed: Callable[[Exception], object] | None = None,
        kind: Work = Work.QUICK_CHANGE,
    ) -> None:
        """Queue the saving of a change, as one step to undo."""
        self.run(lambda task: commit(self._library, change, self.history, task), done, failed, kind)

    def announce(self, step: Step, sentence: str = "", if_unchanged: str = "") -> None:
        """Show `sentence`, or else the step's name, in the status line. Say so if the step changed nothing."""
        if step.entries or step.changes:
            self.say(sentence or tr("Done: {action}.", action=describe(step.action)), can_undo=True)
        else:
            self.say(if_unchanged or tr("Nothing has changed."))

    def say(self, sentence: str, can_undo: bool = False) -> None:
        self.announced.emit(sentence, can_undo)

    def run(
        self,
        save: Callable[[Task], Saved | None],
        done: Callable[[Step], object] = lambda _: None,
        failed: Callable[[Exception], object] | None = None,
        kind: Work = Work.QUICK_CHANGE,
        cancelled: Callable[[], object] = lambda: None,
    ) -> None:
        """Queue a function that saves something. Unless it returns None, `done` is called with its step."""
        library, scheduler, catalog = self._library, self._scheduler, self._scheduler.snapshot.catalog

        def work(task: Task) -> tuple[Saved | None, AppliedDefinitions | None, NextActions]:
            saved = save(task)
            has_new_definitions = saved and Stale.DEFINITIONS in saved.stale
            applied = applied_to(catalog, load_definitions(library)) if has_new_definitions else None
            return saved, applied, next_actions(library, self.history)

        def finish(result: tuple[Saved | None, AppliedDefinitions | None, NextActions]) -> None:
            saved, applied, self.next_actions = result
            if saved and saved.stale:
                scheduler.resume()
            if applied:
                scheduler.show_definitions(applied)
            if saved:
                self._known_revision = max(self._known_revision, saved.step.revision)
                done(saved.step)
            self.history_changed.emit()

        scheduler.run(kind, work, finish, failed, cancelled)

    def notice_revision(self, revision: int) -> None:
        """Read the undo history again if another program or window has changed the labels."""
        if revision > self._known_revision:
            self._known_revision = revision
            self.read_history()

    def read_history(self) -> None:
        self.run(lambda _: None)
