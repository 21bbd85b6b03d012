"""Make the user's marks.

Each shows at once and is saved in order; one that fails is taken back, and the user is told.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from PySide6.QtCore import QObject, Signal

from nbmail.engine.arrays import HAM, SPAM, Ints
from nbmail.engine.groups import Group
from nbmail.gui.state.session import Session
from nbmail.library.browse.catalog import summaries
from nbmail.library.browse.snapshot import Snapshot
from nbmail.library.browse.sorted_mail import SortedMail
from nbmail.library.labels import marks, suggestions
from nbmail.library.labels.history import Action, Step, describe, next_actions, undo, window_history
from nbmail.library.scheduling.scheduler import PendingMark, Work
from nbmail.library.sorting.definitions import load_sorting
from nbmail.library.task import Task
from nbmail.wording import sentences, tr, tr_count

BULK = 100
"""A mark on more messages shows only once it is saved, since reading them may take a while or fail."""


@dataclass(eq=False)
class _Saving(PendingMark):
    """A pending mark, with what is learnt about it while it is saved."""

    is_step: bool = False
    """It was saved, and changed something."""
    overruled: set[bytes] = field(default_factory=set)
    """Of a bulk mark: the messages that were marked again while it ran."""


class Marker(QObject):
    """Marks, undoes and redoes for all of the window's pages, and says what each did."""

    marked = Signal(str)
    undone = Signal(object)
    refused = Signal(object)
    history_changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session, self._library, self._scheduler = session, session.library, session.scheduler
        self.history = window_history(session.library)
        self.next_actions: tuple[Action | None, Action | None] = (None, None)
        """What undo and redo would take back or do."""
        self._history_read_at: object = None
        self._before: Snapshot | None = None
        """As things stood before the marks whose effect has not been told yet."""
        self._sentence, self._marks_since = "", 0
        session.scored.connect(self._rescored)
        self.read_history()

    def mark(self, numbers: Ints, label: str | None, group: Group | None = None) -> None:
        """Set or remove labels, of single messages or of a group's members. Setting them again confirms them."""
        snapshot, saving = self._session.snapshot, _Saving()
        catalog, is_bulk = snapshot.catalog, len(numbers) > BULK and not group

        def find_targets() -> list[marks.Target]:
            targets = marks.targets(catalog, numbers, label)
            return marks.as_members(targets, group) if group else targets

        def work(task: Task) -> Step:
            return marks.mark(self._library, find_targets(), self.history, task, saving.overruled)

        if not is_bulk:
            targets = find_targets()
            saving.labels = {target.id: target.label for target in targets}
            if snapshot.has_labels(saving.labels) and not self._scheduler.is_busy(Work.BULK_CHANGE):
                self._session.change(lambda: marks.confirm(self._library, targets))
                self._session.say(_confirmed(label))
                return
        self._save(work, _marked(len(numbers), label), saving, is_bulk)

    def accept(self, offer: suggestions.Suggestion) -> None:
        """Store the hints that a suggestion offers, as one step to undo."""
        saving = _Saving()
        work = partial(suggestions.accept, self._library, offer, self.history, overruled=saving.overruled)
        self._save(work, offer.outcome, saving, is_bulk=True)

    def undo(self, redo: bool = False) -> None:
        """Take back the last step, or with `redo` do the last undone one again."""
        # Meant for a mark that is still on its way, it must not take back an earlier one instead.
        meant = [] if redo else [mark for mark in self._unsaved() if mark is self._scheduler.pending_marks[-1]]
        catalog = self._session.snapshot.catalog

        def work(_: Task) -> tuple[Step | None, str, SortedMail | None]:
            step = undo(self._library, self.history, redo) if all(mark.is_step for mark in meant) else None
            sorted_mail = SortedMail.of(catalog, load_sorting(self._library)) if step and step.entries else None
            return step, self._tell_of_undo(step, redo) if step else "", sorted_mail

        def done(result: tuple[Step | None, str, SortedMail | None]) -> None:
            step, sentence, sorted_mail = result
            self._before = None
            if sorted_mail:
                self._scheduler.show_sorted(sorted_mail)
            if step:
                self._scheduler.pending_marks.append(PendingMark(step.changes, step.revision))
                self._scheduler.show_pending_marks()
                self.undone.emit(step)
                self._session.say(sentence)
            self.read_history()
            self._scheduler.resume()

        self._scheduler.run(Work.QUICK_CHANGE, work, done)

    def read_history(self) -> None:
        """Look up `next_actions` in the background, then emit `history_changed`."""

        def done(actions: tuple[Action | None, Action | None]) -> None:
            self.next_actions = actions
            self.history_changed.emit()

        self._scheduler.run(
            Work.QUICK_CHANGE, lambda _: next_actions(self._library, self.history), done, lambda _: None
        )

    def _unsaved(self) -> list[_Saving]:
        return [mark for mark in self._scheduler.pending_marks if isinstance(mark, _Saving) and mark.revision is None]

    def _tell_of_undo(self, step: Step, redo: bool) -> str:
        """Word what was undone or redone, with the subject if it was one message."""
        catalog, action = self._session.snapshot.catalog, describe(step.action)
        numbers = catalog.numbers[catalog.rows_with(ids)].tolist() if len(ids := step.message_ids) == 1 else []
        for summary in summaries(self._library, numbers).values():
            action = tr("{action} (“{subject}”)", action=action, subject=summary.subject[:80])
        return tr("Redone: {action}.", action=action) if redo else tr("Undone: {action}.", action=action)

    def _save(self, work: Callable[[Task], Step], sentence: str, saving: _Saving, is_bulk: bool) -> None:
        """Queue the saving of a mark and announce it: at once, or for a bulk mark when it is saved."""

        def announce() -> None:
            self._marks_since = self._marks_since + 1 if self._before else 1
            self._sentence, self._before = sentence, self._before or self._session.snapshot
            self.marked.emit(sentence)

        def save(task: Task) -> Step:
            step = work(task)
            saving.is_step = bool(step.changes)
            return step

        def done(step: Step) -> None:
            saving.labels, saving.revision = saving.labels | step.changes, step.revision
            if is_bulk:
                announce()
            self._scheduler.show_pending_marks()
            self._tell_effect()
            self.read_history()
            self._scheduler.resume()

        def take_back() -> None:
            self._scheduler.pending_marks.remove(saving)
            self._before = None
            self._scheduler.show_pending_marks()
            self._session.say(tr("Nothing was marked."))

        def failed(error: Exception) -> None:
            take_back()
            self.refused.emit(error)

        for earlier in self._unsaved():
            if not earlier.labels:
                earlier.overruled.update(saving.labels)
        self._scheduler.pending_marks.append(saving)
        if not is_bulk:
            announce()
            self._scheduler.show_pending_marks()
        self._scheduler.run(Work.BULK_CHANGE if is_bulk else Work.QUICK_CHANGE, save, done, failed, take_back)

    def _rescored(self) -> None:
        trained = self._session.snapshot.trained
        if trained and trained.stamp != self._history_read_at:  # another window may have undone an inherited step
            self._history_read_at = trained.stamp
            self.read_history()
        self._tell_effect()

    def _tell_effect(self) -> None:
        """Say how the verdicts have moved, once the model has learnt every mark."""
        now = self._session.snapshot
        if self._before and now.is_whole and not self._scheduler.pending_marks:
            spam, ham = (now.shift_since(self._before, verdict) for verdict in (SPAM, HAM))
            self.marked.emit(sentences(self._sentence, _effect(spam, ham, self._marks_since)))
            self._before = None


def _marked(count: int, label: str | None) -> str:
    return {
        "spam": tr_count("Marked {count} message as spam.", "Marked {count} messages as spam.", count),
        "ham": tr_count("Marked {count} message as ham.", "Marked {count} messages as ham.", count),
        None: tr_count("Removed the label from {count} message.", "Removed the label from {count} messages.", count),
    }[label]


def _confirmed(label: str | None) -> str:
    return {"spam": tr("Confirmed as spam."), "ham": tr("Confirmed as ham."), None: tr("There is no label to remove.")}[
        label
    ]


def _effect(spam: int, ham: int, marks: int) -> str:
    """Say how far the last marks changed the counts of spam and ham, or nothing if they did not."""
    if not (spam or ham):
        return ""
    return tr_count(
        "That mark moved other messages: Spam {spam:+,}, Ham {ham:+,}.",
        "The last {count} marks moved other messages: Spam {spam:+,}, Ham {ham:+,}.",
        marks,
        spam=spam,
        ham=ham,
    )
