"""Make the user's changes to categories and rules. Each shows as soon as it is saved, and the guesses follow."""

from collections.abc import Callable
from functools import partial

import numpy as np

from nbmail.engine.arrays import Ints
from nbmail.gui.state.marker import BULK, Marker
from nbmail.gui.state.session import Session
from nbmail.library.browse.snapshot import Snapshot
from nbmail.library.browse.sorted_mail import SortedMail
from nbmail.library.labels.history import History, Step, describe
from nbmail.library.scheduling.scheduler import Work
from nbmail.library.sorting import categories
from nbmail.library.sorting.definitions import NO_CATEGORY, Sorting, load_sorting
from nbmail.library.task import Task
from nbmail.wording import sentences, tr, tr_count


class Sorter:
    """Saves changes in the window's history, so that Undo takes them back in turn with the marks."""

    def __init__(self, session: Session, marker: Marker) -> None:
        self._session, self._marker, self.library = session, marker, session.library

    @property
    def sorting(self) -> Sorting:
        return self._session.snapshot.sorted.sorting

    @property
    def history(self) -> History:
        return self._marker.history

    def assign(self, numbers: Ints, name: str | None) -> None:
        """Put messages in a category, which is made if need be, or with None take them out of theirs."""
        count, snapshot = len(numbers), self._session.snapshot
        if name:
            sentence = tr_count("Put {count} message in {name}.", "Put {count} messages in {name}.", count, name=name)
            unchanged = tr_count("It is in {name} already.", "They are in {name} already.", count, name=name)
        else:
            sentence, unchanged = _taken_out(snapshot, snapshot.catalog.rows_of(numbers))
        work = partial(categories.assign, self.library, snapshot.catalog, numbers, name, self.history)
        self.change(work, sentence, is_bulk=count > BULK, failed=self._marker.refused.emit, unchanged=unchanged)

    def undo(self, redo: bool = False) -> None:
        self._marker.undo(redo)

    def change(
        self,
        work: Callable[[Task], Step],
        sentence: str = "",
        is_bulk: bool = False,
        done: Callable[[], object] = lambda: None,
        failed: Callable[[Exception], object] | None = None,
        unchanged: str = "",
    ) -> None:
        """Run a change in the background, show it, and say `sentence` or else what the step is called.

        If it changes nothing, `unchanged` says why.
        """
        session, catalog = self._session, self._session.snapshot.catalog

        def save(task: Task) -> tuple[Step, SortedMail]:
            return work(task), SortedMail.of(catalog, load_sorting(self.library))

        def show(result: tuple[Step, SortedMail]) -> None:
            step, sorted_mail = result
            session.scheduler.show_sorted(sorted_mail)
            if step.entries or step.changes:
                self._marker.marked.emit(sentence or tr("Done: {action}.", action=describe(step.action)))
            else:
                session.say(unchanged or tr("Nothing has changed."))
            self._marker.read_history()
            session.scheduler.resume()
            done()

        kind = Work.BULK_CHANGE if is_bulk else Work.QUICK_CHANGE
        session.scheduler.run(kind, save, show, failed or session.fail)


def _taken_out(snapshot: Snapshot, rows: Ints) -> tuple[str, str]:
    """Word what taking these rows out of their categories does, and why it may do nothing."""
    count = int(np.count_nonzero(snapshot.sorted.own[rows] != NO_CATEGORY)) or len(rows)
    is_shown = snapshot.categories[rows] != NO_CATEGORY
    done = sentences(
        tr_count("Took {count} message out of its category.", "Took {count} messages out of their category.", count),
        tr("A rule or a guess may still show one, in a pale colour."),
    )
    if not is_shown.any():
        return done, tr("There is no category to take away.")
    if (snapshot.sorted.ruling.categories[rows[is_shown]] != NO_CATEGORY).all():
        return done, tr("That category comes from a rule. Choose another with C, or remove the rule.")
    return done, tr("That category is only a guess. To correct it, choose another with C.")
