"""Marks show at once and are saved in order. One that cannot be saved is taken back in plain sight."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from nbmail.engine.arrays import HAM, NAMES, SPAM, Bools, Ints
from nbmail.gui.state.session import Session
from nbmail.gui.widgets import Question
from nbmail.library.browse.catalog import summaries
from nbmail.library.browse.snapshot import Snapshot
from nbmail.library.labels import marks, suggestions
from nbmail.library.labels.marks import WINDOW, Step
from nbmail.library.task import Cancelled, Task
from nbmail.wording import counted

BULK = 100
"""More than this many show only once they are saved."""


@dataclass(eq=False)
class _Pending:
    labels: dict[bytes, str | None]
    revision: int | None = None
    is_step: bool = False
    """It was saved, and changed something."""
    overruled: set[bytes] = field(default_factory=set)
    """Of a bulk mark: the messages that were marked again while it ran."""


class PendingMarks(QObject):
    changed = Signal()
    """`snapshot` is new."""
    marked = Signal(str)
    undone = Signal(object)
    refused = Signal(object)
    history_changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session, self._library = session, session.library
        self.snapshot = session.snapshot
        """The session's, with the marks that its scores do not reflect yet."""
        self.history = ("", "")
        self._pending: list[_Pending] = []
        self._before: Snapshot | None = None
        self._sentence, self._marks_since = "", 0
        self.undoable = marks.WindowHistory(session.library)
        self._history_read_at: object = None
        session.scored.connect(self._rescored)
        self.read_history()

    def mark(self, numbers: Ints, label: str | None) -> None:
        catalog = self.snapshot.catalog
        count = counted(len(numbers), "message")
        sentence = f"Marked {count} as {label}." if label else f"Removed the label from {count}."

        def work(task: Task) -> Step:
            targets = marks.targets(catalog, numbers, label)
            description = marks.describe(len(targets), label)
            return marks.mark(self._library, targets, description, WINDOW, task, pending.overruled)

        pending, bulk = _Pending({}), len(numbers) > BULK
        if not bulk:
            targets = marks.targets(catalog, numbers, label)
            pending.labels = {target.id: label for target in targets}
            same = [target for target in targets if label == self.snapshot.label_of(catalog.row_of_id[target.id])]
            if same and label:
                self._session.change(lambda: marks.confirm(self._library, same))
            if len(same) == len(targets) and not self._session.bulk.is_busy:
                self._session.said.emit(f"Confirmed as {label}." if label else "There is no label to remove.")
                return
        self._save(work, sentence, pending, bulk)

    def opposed(self, numbers: Ints, label: str | None) -> Bools:
        """Find those of the messages that the user has marked the other way."""
        rows = self.snapshot.catalog.rows_of(numbers)
        opposite = {"spam": HAM, "ham": SPAM}.get(label or "")
        found: Bools = (rows >= 0) & (self.snapshot.labels[rows] == opposite)
        return found

    def ask_to_mark(self, parent: QWidget, numbers: Ints, label: str | None, detail: str = "") -> None:
        """Opposite labels stay unless the user asks for them to change, or has chosen nothing else."""
        opposed, other = self.opposed(numbers, label), "ham" if label == "spam" else "spam"
        count, option, spared = int(opposed.sum()), "", numbers
        if count == len(numbers):
            detail += f"You had marked {'it' if count == 1 else 'all of them'} as {other}. "
        elif count:
            option, spared = f"Also change the {count:,} that you marked as {other}", numbers[~opposed]
        question, verb = f"{marks.describe(len(spared), label)}?", "Mark" if label else "Remove"
        dialog = Question(parent, question, f"{detail}One Undo takes it all back.", verb, option=option)
        dialog.accepted.connect(lambda: self.mark(numbers if dialog.option.isChecked() else spared, label))
        dialog.open()

    def accept(self, offer: suggestions.Suggestion) -> None:
        sentence = f"Marked {offer.spam:,} as spam and {offer.ham:,} as ham."
        pending = _Pending({})
        work = partial(suggestions.accept, self._library, offer, WINDOW, overruled=pending.overruled)
        self._save(work, sentence, pending, bulk=True)

    def undo(self, redo: bool = False) -> None:
        def done(step: Step | None) -> None:
            self._sentence, self._before = "", None
            if step:
                self._pending.append(_Pending(step.changes, step.revision))
                self._show()
                self.undone.emit(step)
                self._session.said.emit(
                    f"{'Redone' if redo else 'Undone'}: {step.description}{self._subject_in(step)}."
                )
            self.read_history()
            self._session.resume()

        # Meant for a mark that is still on its way, it must not take back an earlier one instead.
        meant = [] if redo else [mark for mark in self._pending[-1:] if mark.revision is None]

        def work(_: Task) -> Step | None:
            return marks.undo(self._library, self.undoable.steps, redo) if all(mark.is_step for mark in meant) else None

        self._session.marker.run(work, done)

    def read_history(self) -> None:
        def done(history: tuple[str, str]) -> None:
            self.history = history
            self.history_changed.emit()

        self._session.marker.run(lambda _: marks.next_steps(self._library, self.undoable.steps), done, lambda _: None)

    def _subject_in(self, step: Step) -> str:
        catalog = self.snapshot.catalog
        numbers = catalog.numbers[catalog.rows_with(step.changes)].tolist() if len(step.changes) == 1 else []
        return "".join(f" (“{one.subject[:80] or 'no subject'}”)" for one in summaries(self._library, numbers).values())

    def _save(self, work: Callable[[Task], Step], sentence: str, pending: _Pending, bulk: bool) -> None:
        def announce() -> None:
            self._marks_since = self._marks_since + 1 if self._before else 1
            self._sentence, self._before = sentence, self._before or self.snapshot
            self.marked.emit(sentence)

        def save(task: Task) -> Step:
            step = work(task)
            pending.is_step = bool(step.changes)
            self.undoable.add(step)
            return step

        def done(step: Step) -> None:
            pending.labels, pending.revision = pending.labels | step.changes, step.revision
            if bulk:
                announce()
            if bulk or not step.changes:
                self._rescored()
            self.read_history()
            self._session.resume()

        def failed(error: BaseException) -> None:
            self._pending.remove(pending)
            self._sentence, self._before = "", None
            self._show()
            self._session.said.emit("Nothing was marked.")
            if not isinstance(error, Cancelled):
                self.refused.emit(error)

        for earlier in self._pending:
            if not earlier.labels:
                earlier.overruled.update(pending.labels)
        self._pending.append(pending)
        if not bulk:
            announce()
            self.snapshot = self.snapshot.with_labels(pending.labels)
            self.changed.emit()
        (self._session.bulk if bulk else self._session.marker).run(save, done, failed)

    def _rescored(self) -> None:
        trained = self._session.snapshot.trained
        reached = trained.stamp.revision if trained else -1
        if trained and trained.stamp != self._history_read_at:  # another window may have undone an inherited step
            self._history_read_at = trained.stamp
            self.read_history()
        self._pending = [mark for mark in self._pending if mark.revision is None or mark.revision > reached]
        self._show()
        if self._before and self._session.is_whole and not self._pending:
            self.marked.emit(f"{self._sentence} {_effect(self._before, self.snapshot, self._marks_since)}".strip())
            self._before = None

    def _show(self) -> None:
        labels = {key: label for mark in self._pending for key, label in mark.labels.items()}
        self.snapshot = self._session.snapshot.with_labels(labels)
        self.changed.emit()


def _effect(before: Snapshot, after: Snapshot, marks: int) -> str:
    shifts = [(count, NAMES[verdict]) for verdict in (SPAM, HAM) if (count := after.shift_since(before, verdict))]
    if not shifts:
        return ""
    (count, name), *others = shifts
    effect = f"{_more_or_fewer(count)} {'message now looks' if abs(count) == 1 else 'messages now look'} like {name}"
    for count, name in others:
        effect += f", and {_more_or_fewer(count)} like {name}"
    return f"After the last {marks} marks, {effect}." if marks > 1 else f"{effect}."


def _more_or_fewer(count: int) -> str:
    return f"{abs(count):,} {'more' if count > 0 else 'fewer'}"
