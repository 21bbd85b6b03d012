"""Show the user's marks at once and save them in order. A mark that fails is taken back, and the user is told."""

from dataclasses import dataclass, field

from PySide6.QtCore import QObject, Signal

from nbmail.engine.arrays import HAM, SPAM, Ints
from nbmail.engine.groups import Group
from nbmail.gui.state.committer import Committer
from nbmail.library.browse.snapshot import Snapshot
from nbmail.library.catalog import summaries
from nbmail.library.changes import marks, suggestions
from nbmail.library.changes.commit import Change, Saved, commit
from nbmail.library.changes.history import Step, describe, undo
from nbmail.library.library import Library
from nbmail.library.scheduling.scheduler import PendingMark, Scheduler, Work
from nbmail.library.task import Task
from nbmail.wording import sentences, tr, tr_count

BULK = 100
"""A mark on more messages shows only once it is saved, since reading them may take a while or fail."""


@dataclass(eq=False)
class _MarkBeingSaved(PendingMark):
    """A pending mark, with the state of its saving."""

    is_step: bool = False
    """Whether it was saved and changed something, so that there is a step to undo."""
    overruled: set[bytes] = field(default_factory=set)
    """The messages that the user marked again while this bulk mark was being saved."""


class Marker(QObject):
    """Marks, undoes and redoes for all of the window's pages, and says what each did."""

    undone = Signal(object)
    refused = Signal(object)

    def __init__(self, library: Library, scheduler: Scheduler, committer: Committer) -> None:
        super().__init__(committer)
        self._library, self._scheduler, self._committer = library, scheduler, committer
        self._before: Snapshot | None = None
        """The snapshot from before the marks whose effect has not been reported yet."""
        self._sentence, self._marks_since = "", 0

    def mark(self, numbers: Ints, label: str | None, group: Group | None = None) -> None:
        """Set or remove labels, of single messages or of a group's members. Setting them again confirms them."""
        snapshot, saving = self._scheduler.snapshot, _MarkBeingSaved()
        targets, is_bulk = marks.targets(snapshot.catalog, numbers, label), len(numbers) > BULK and not group
        targets = marks.as_members(targets, group) if group else targets
        if not is_bulk:
            saving.labels = {target.id: target.label for target in targets}
            if snapshot.has_labels(saving.labels) and not self._scheduler.is_busy(Work.BULK_CHANGE):
                self._committer.commit(marks.marking([], confirmed=targets))
                self._committer.say(_confirmed(label))
                return
        self._save(marks.marking(targets, saving.overruled), _marked(len(numbers), label), saving, is_bulk)

    def accept(self, offer: suggestions.Suggestion) -> None:
        """Store the hints that a suggestion offers, as one step to undo."""
        saving = _MarkBeingSaved()
        self._save(suggestions.accepting(offer, saving.overruled), offer.outcome, saving, is_bulk=True)

    def undo(self, redo: bool = False) -> None:
        """Take back the last step, or with `redo` do the last undone one again."""
        # If the mark that the user means is still being saved and then fails, no earlier one may be undone instead.
        meant = [] if redo else [mark for mark in self._unsaved() if mark is self._scheduler.pending_marks[-1]]
        library, history = self._library, self._committer.history

        def done(step: Step) -> None:
            self._before = None
            self._scheduler.pending_marks.append(PendingMark(step.changes, step.revision))
            self._scheduler.show_pending_marks()
            self.undone.emit(step)
            self._committer.say(self._undo_sentence(step, redo))

        self._committer.run(lambda _: undo(library, history, redo) if all(one.is_step for one in meant) else None, done)

    def _unsaved(self) -> list[_MarkBeingSaved]:
        return [
            mark
            for mark in self._scheduler.pending_marks
            if isinstance(mark, _MarkBeingSaved) and mark.revision is None
        ]

    def _undo_sentence(self, step: Step, redo: bool) -> str:
        """Say what was undone or redone, with the subject if it was one message."""
        catalog, action = self._scheduler.snapshot.catalog, describe(step.action)
        numbers = catalog.numbers[catalog.rows_with(ids)].tolist() if len(ids := step.message_ids) == 1 else []
        for summary in summaries(self._library, numbers).values():
            action = tr("{action} (“{subject}”)", action=action, subject=summary.subject[:80])
        return tr("Redone: {action}.", action=action) if redo else tr("Undone: {action}.", action=action)

    def _save(self, change: Change, sentence: str, saving: _MarkBeingSaved, is_bulk: bool) -> None:
        """Queue the saving of a mark and announce it: at once, or for a bulk mark when it is saved."""

        def announce() -> None:
            self._marks_since = self._marks_since + 1 if self._before else 1
            self._sentence, self._before = sentence, self._before or self._scheduler.snapshot.without_models()
            self._committer.say(sentence, can_undo=True)

        def save(task: Task) -> Saved:
            saved = commit(self._library, change, self._committer.history, task)
            saving.is_step = bool(saved.step.changes)
            return saved

        def done(step: Step) -> None:
            saving.labels, saving.revision = saving.labels | step.changes, step.revision
            if is_bulk:
                announce()
            self._scheduler.show_pending_marks()
            self.report_effect()

        def take_back() -> None:
            self._scheduler.pending_marks.remove(saving)
            self._before = None
            self._scheduler.show_pending_marks()
            self._committer.say(tr("Nothing was marked."))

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
        self._committer.run(save, done, failed, Work.BULK_CHANGE if is_bulk else Work.QUICK_CHANGE, take_back)

    def report_effect(self) -> None:
        """Say how many other verdicts the last marks changed, once the model has learnt them all."""
        now = self._scheduler.snapshot
        if self._before and now.is_whole and not self._scheduler.pending_marks:
            spam, ham = (now.shift_since(self._before, verdict) for verdict in (SPAM, HAM))
            self._committer.say(sentences(self._sentence, _effect(spam, ham, self._marks_since)), can_undo=True)
            self._before = None


def _marked(count: int, label: str | None) -> str:
    return {
        "spam": tr_count("Marked {count} message as spam.", "Marked {count} messages as spam.", count),
        "ham": tr_count("Marked {count} message as good.", "Marked {count} messages as good.", count),
        None: tr_count("Removed the label from {count} message.", "Removed the label from {count} messages.", count),
    }[label]


def _confirmed(label: str | None) -> str:
    if not label:
        return tr("There is no label to remove.")
    return tr("Confirmed as spam.") if label == "spam" else tr("Confirmed as good.")


def _effect(spam: int, ham: int, marks: int) -> str:
    """Say how far the last marks changed the counts of spam and ham, or nothing if they did not."""
    if not (spam or ham):
        return ""
    return tr_count(
        "That mark moved other messages: Spam {spam:+,}, Good {ham:+,}.",
        "The last {count} marks moved other messages: Spam {spam:+,}, Good {ham:+,}.",
        marks,
        spam=spam,
        ham=ham,
    )
