"""The page with the message list and the reader. Rows change only when the user asks, or an import adds some."""

from functools import partial
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtGui import QAction

from nbmail.engine import review
from nbmail.engine.arrays import Ints
from nbmail.errors import NbmailError
from nbmail.gui.mail import list_wording
from nbmail.gui.mail.list_order import ListOrder
from nbmail.gui.mail.mark_question import CONFIRM_ABOVE, ask_to_mark, marked_otherwise
from nbmail.gui.mail.message_list import MessageList
from nbmail.gui.mail.message_model import MessageModel
from nbmail.gui.mail.panes import Panes
from nbmail.gui.mail.question_bar import QuestionBar
from nbmail.gui.mail.reader import Reader
from nbmail.gui.mail.verdict_line import VerdictLine
from nbmail.gui.mail.why import WhyPanel
from nbmail.gui.state.session import Session
from nbmail.gui.widgets import ElidedLabel, Sheet, button, column, label, row, set_primary, show_or_hide, styled
from nbmail.library.browse import freshness, views
from nbmail.library.browse.searching import (
    refuse_unless_understood,
    remark_on_unsearched,
    remarks_on,
)
from nbmail.library.browse.snapshot import Snapshot
from nbmail.library.browse.views import Query, Selection, View
from nbmail.library.catalog import Catalog
from nbmail.library.changes.history import Step
from nbmail.library.definitions import NO_CATEGORY
from nbmail.library.scheduling.scheduler import Work
from nbmail.wording import sentences, tr, tr_count

_FEW_NEW = 10
"""This much new mail fits above the open message, which can then stay open without scrolling the list."""


class ListState(NamedTuple):
    """A list as the user left it. It keeps the rows, since Review would not choose the same ones twice."""

    query: Query
    conversation_subject: str
    selection: Selection
    current: int | None
    scrolled: int
    listed: Snapshot
    searched_catalog: Catalog
    is_searched: bool


class MailPage(Sheet):
    """Lists the messages of a query, opens the current one, and marks the selected ones."""

    selection_changed = Signal()
    search_changed = Signal()
    """Emitted when choosing the rows starts or ends."""

    def __init__(self, session: Session, shows_evidence: QAction, shows_size: QAction) -> None:
        super().__init__()
        self._shows_evidence = shows_evidence
        self._session, self._jobs = session, session.new_queue(self._note_job)
        self.query, self.conversation_subject = Query(), ""
        self._skipped: dict[View, frozenset[int]] = {}
        """The messages that the user has passed over, in each view that shows batches."""
        self._listed = session.snapshot.without_models()
        """The snapshot that the rows were chosen from."""
        self._searched_catalog = session.snapshot.catalog
        """The newest catalog that has been searched for rows to add."""
        self._last_old: int | None = None
        """The number of the last message that is not new to the list. It is None until the first reading has ended."""
        self._is_touched = False
        """Whether the user has moved, scrolled, selected or marked in the rows. If so, they change only on request."""
        self._needs_scores = False
        """Whether the rows depend on scores, and were selected before scoring had finished."""
        self._is_searched = True
        """Whether the rows are those of the query. They are not while it runs, or if it has failed."""
        self._has_new_files = False
        """Whether attached files have been indexed since the rows were chosen."""

        self.messages = MessageModel(session.library, session.snapshot, self)
        self.list = MessageList(self.messages)
        self.order = ListOrder(self.list, shows_size)
        self.verdict = VerdictLine(shows_evidence)
        self.reader, self.why = Reader(session, self.verdict), WhyPanel(session)
        self.title, self.caption = label(bold=True, wrap=False), styled(ElidedLabel(), faint=True)
        self.refresh_button = button("", self.refresh, flat=True)
        policy = self.refresh_button.sizePolicy()
        policy.setRetainSizeWhenHidden(True)
        self.refresh_button.setSizePolicy(policy)
        self.panes = Panes(self.list, self.reader, self.why)
        self.question = QuestionBar(session, self.messages)
        heading = row(self.title, self.caption, self.refresh_button, margins=(12, 4))
        self.setLayout(column(heading, self.question, self.panes, spacing=0, grow=self.panes))

        self.messages.modelReset.connect(self._score_visible_rows_first)
        self.messages.rowsInserted.connect(self._score_visible_rows_first)
        self.list.verticalScrollBar().valueChanged.connect(self._score_visible_rows_first)
        self.list.verticalScrollBar().rangeChanged.connect(self._score_visible_rows_first)  # its height has changed
        session.changed.connect(self._snapshot_changed)
        session.marker.undone.connect(self._go_to_undone)
        self.messages.rowsInserted.connect(self._update_texts)
        session.activity_changed.connect(self._activity_changed)
        self.list.selectionModel().currentRowChanged.connect(self._open_current)
        self.list.selectionModel().selectionChanged.connect(self.selection_changed)
        self.list.selectionModel().selectionChanged.connect(self._note_selection)
        self.list.enter_pressed.connect(self.next_batch)
        self.order.chosen.connect(self.show_query)
        self.list.verticalScrollBar().actionTriggered.connect(self._note_scrolling)
        self.question.answered.connect(self.move_on)
        self.reader.opened_changed.connect(self._explain)
        self.why.explained.connect(self.verdict.tell)
        self.why.explained.connect(self._tint_clues)
        shows_evidence.toggled.connect(self.panes.show_evidence)
        shows_evidence.toggled.connect(self._tint_clues)

    def show_query(
        self, query: Query, keep_place: bool = False, is_unasked: bool = False, scroll_to: Ints | None = None
    ) -> None:
        """Select the query's rows in the background and show them.

        With `keep_place`, the current message stays current. If `is_unasked`, it also does once the user has moved.
        The first of the messages in `scroll_to` comes into view.
        """
        self.query = query = query._replace(skipped=self._skipped.get(query.view, frozenset()))
        self.reader.tint_search(query.text)
        self.order.show(self.query)
        snapshot, library = self._session.snapshot, self._session.library
        needs_scores = not freshness.is_ready(self.query, snapshot)
        self._is_searched = self._has_new_files = False

        def done(selection: Selection) -> None:
            current, position = self.list.current_number, self.list.position
            stays_touched = (keep_place or is_unasked) and self._is_touched
            stays = keep_place or stays_touched
            self._listed, self._searched_catalog = snapshot.without_models(), snapshot.catalog
            self._last_old = _last_number_if_read(snapshot.catalog)
            self._needs_scores, self._is_searched = needs_scores, True
            self.messages.show(selection, query.view)
            if not (stays and self.list.go_to_number(current)):
                self.list.go_to(position if stays and not query.view.has_batches else 0)
            if scroll_to is not None:
                self.list.scroll_to_first_of(scroll_to)
            self._open_current()
            self._is_touched = stays_touched
            self._update_texts()
            self.selection_changed.emit()

        self._jobs.run_latest(partial(views.selection, library, snapshot, query), done)

    def list_state(self) -> ListState:
        rows = self.messages.selection, self.list.current_number, self.list.verticalScrollBar().value()
        chosen_from = self._listed, self._searched_catalog
        return ListState(self.query, self.conversation_subject, *rows, *chosen_from, self._is_searched)

    def return_to(self, state: ListState) -> None:
        """Show an earlier list again, with the same rows and the same message open."""
        self._jobs.cancel()
        self.query, self.conversation_subject = state.query, state.conversation_subject
        self._listed, self._searched_catalog = state.listed, state.searched_catalog
        self._is_searched, self._last_old = state.is_searched, _last_number_if_read(state.listed.catalog)
        self.reader.tint_search(self.query.text)
        self.order.show(self.query)
        self.messages.show(state.selection, self.query.view)
        self.list.go_to_number(state.current)
        self.list.updateGeometries()
        self.list.verticalScrollBar().setValue(state.scrolled)
        self._open_current()
        self._is_touched = True
        self._update_rows()
        self._update_texts()
        self.selection_changed.emit()

    def refresh(self) -> None:
        """Select the rows again. Review moves on to a new batch, once the last marks have been learnt."""
        view, rows = self.query.view, self.messages.rows
        if view.has_batches:
            is_passed = (rows >= 0) & (view is View.REVIEW or self._session.snapshot.categories[rows] == NO_CATEGORY)
            self._skipped[view] = self.query.skipped.union(self.messages.numbers[is_passed].tolist())
        if view.has_batches and not self._session.scheduler.is_busy(Work.IMPORT):
            self._session.scheduler.when_settled(lambda: self.show_query(self.query, not self.query.view.has_batches))
        else:
            self.show_query(self.query, keep_place=True, scroll_to=self._new_at_the_end())

    def next_batch(self) -> None:
        if self.query.view.has_batches:
            self.refresh()

    def selected_numbers(self) -> Ints:
        return self.messages.numbers[self.list.selected_positions()]

    def check_search(self) -> None:
        """Raise if the rows come from a search that is not understood or not finished, so that no export uses them."""
        if not self.query.text.strip():
            return
        refuse_unless_understood(remarks_on(self._session.snapshot, self.query.text))
        if self._jobs.is_busy:
            raise NbmailError(tr("The search is still running."))
        if not self._is_searched or self.messages.unsearched:
            count = self.messages.unsearched
            advice = tr("Once the search is prepared, close this and update the list with F5.")
            raise NbmailError(sentences(remark_on_unsearched(count) if count else "", advice))

    def mark(self, name: str | None) -> None:
        """Set or remove the label of the selected messages, asking first if they are many or labelled otherwise."""
        positions = self.list.selected_positions()
        numbers = self.messages.numbers[positions[self.messages.rows[positions] >= 0]]
        if not len(numbers):
            return
        self._is_touched, snapshot = True, self._session.snapshot
        if len(numbers) == 1 and (group := self.messages.groups.get(int(numbers[0]))):
            self.question.answer_for(group, name)
        elif len(numbers) > CONFIRM_ABOVE or (len(numbers) > 1 and marked_otherwise(snapshot, numbers, name).any()):
            ask_to_mark(self, self._session, numbers, name)
        else:
            self._session.marker.mark(numbers, name)
            if name:
                self.move_on()

    def move_by(self, step: int) -> None:
        self.list.go_to(self.list.position + step)

    def move_on(self) -> None:
        """Go to the row after the selection, which the user has dealt with."""
        self._is_touched = True
        if len(positions := self.list.selected_positions()):
            self.list.go_to(int(positions[-1]) + 1)

    def _tint_clues(self) -> None:
        self.reader.tint(self.why.words if self._shows_evidence.isChecked() else [])

    def _note_scrolling(self) -> None:
        self._is_touched = True

    def _score_visible_rows_first(self) -> None:
        self._session.scheduler.score_first(self.list.visible_numbers())

    def _activity_changed(self, work: Work) -> None:
        if work is Work.IMPORT:
            self._update_texts()
        elif work is Work.SEARCH_INDEX and not self._session.scheduler.is_busy(work):
            self._has_new_files = True
            self._update_rows()

    def _note_job(self) -> None:
        self._update_rows()
        self._update_caption()
        self.search_changed.emit()

    def _open_current(self) -> None:
        number = self.list.current_number
        if number != self.reader.number:
            self._is_touched |= self.reader.number is not None
            self.reader.open(number, None if number is None else self.messages.row_at(self.list.position).summary)

    def _note_selection(self) -> None:
        self._is_touched |= len(self.list.selected_positions()) > 1
        self._update_texts()

    def _explain(self) -> None:
        self.why.explain(self.reader.opened.message if self.reader.opened else None)

    def _go_to_undone(self, step: Step) -> None:
        """Go to the first message that an undo changed. If it has left Review's batch, add it again."""
        catalog = self._session.snapshot.catalog
        numbers = catalog.numbers[catalog.rows_with(step.message_ids)]
        if self.query.view.has_batches and len(numbers) == 1 and numbers[0] not in self.messages.numbers:
            self.messages.append(numbers)
        if len(places := np.flatnonzero(np.isin(self.messages.numbers, numbers))):
            self._is_touched = True
            self.list.go_to(int(places[0]))

    def _snapshot_changed(self) -> None:
        self.messages.rescore(self._session.snapshot)
        self._update_rows()
        self._update_texts()
        self._explain()

    def _update_rows(self) -> None:
        """Make the changes that need no refresh: fill an empty or untouched list, and add new mail at the end."""
        snapshot = self._session.snapshot
        if self._last_old is None:
            self._last_old = _last_number_if_read(snapshot.catalog)
        if self._jobs.is_busy or not freshness.is_ready(self.query, snapshot):
            return
        is_new = snapshot.catalog is not self._searched_catalog
        nothing_left = not (self.messages.rows >= 0).any()
        lost_source = is_new and not self._searched_catalog.sources.keys() <= snapshot.catalog.sources.keys()
        growth = len(snapshot.catalog) - len(self._listed.catalog)
        may_sort = growth and self.query.order.key and not snapshot.catalog.unfinished_sources
        may_improve = self._needs_scores or may_sort or (self._has_new_files and self.messages.unsearched)
        if (is_new and nothing_left) or lost_source or (may_improve and not self._is_touched):
            was_whole = not nothing_left and self._last_old == _last_number(self._listed.catalog)
            has_few_new = bool(may_sort) and was_whole and 0 < growth <= _FEW_NEW
            self.show_query(self.query, keep_place=self._is_touched or has_few_new, is_unasked=True)
        elif is_new and not self.query.view.has_batches:
            self._append_new_mail(snapshot)

    def _append_new_mail(self, snapshot: Snapshot) -> None:
        newest, query = _last_number(self._searched_catalog), self.query._replace(sort="source")
        self._searched_catalog = snapshot.catalog

        def done(found: Selection) -> None:
            self.messages.unsearched = max(self.messages.unsearched, found.unsearched)
            self.messages.append(found.numbers[found.numbers > newest])
            self._update_texts()

        self._jobs.run_latest(partial(views.selection, self._session.library, snapshot, query), done)

    def _new_at_the_end(self) -> Ints:
        """Return the numbers of the messages that have come since the rows were chosen, and so are not in order yet."""
        numbers = self.messages.numbers
        if self.query.view.has_batches or self._last_old is None:
            return numbers[:0]
        return np.extract(numbers > self._last_old, numbers)

    def _update_texts(self) -> None:
        """Update the title, the caption, the refresh button and the text of an empty list."""
        query, definitions = self.query, self._session.snapshot.definitions
        self.title.setText(list_wording.title_of(query, definitions, self.conversation_subject))
        self._update_caption()
        self.panes.keep_room_for_a_batch(query.view.has_batches)
        self._update_refresh_button()
        self.question.ask_about(self.list.current_number if self.messages.view is View.REVIEW else None)

    def _update_caption(self) -> None:
        """Update the caption and the text of an empty list. Neither counts matches while the search is running."""
        query, snapshot, is_reading = self.query, self._session.snapshot, self._session.scheduler.is_busy(Work.IMPORT)
        if query.text.strip() and self._jobs.is_busy and not self._is_searched:
            caption = self.list.empty_text = list_wording.while_searching(self._jobs.progress is not None)
        else:
            rows = self.messages.selection, len(self.list.selected_positions())
            caption = "  ·  ".join(list_wording.caption_parts(query, snapshot, *rows, is_reading))
            self.list.empty_text = list_wording.empty_text(query, is_reading and not snapshot.catalog)
        self.caption.setText(caption)
        if not self.messages.rowCount():
            self.list.viewport().update()

    def _update_refresh_button(self) -> None:
        if new := len(self._new_at_the_end()):
            title = tr_count("Show {count} new message (F5)", "Show {count} new messages (F5)", new)
        elif self.query.view.has_batches and len(self.messages.numbers):
            title = tr("Next {count} (Enter)", count=review.BATCH)
        else:
            lacks_rows = self.messages.unsearched or (self.messages.rows < 0).any()
            states = self._session.library, self._listed, self._session.snapshot
            title = tr("Update the list (F5)") if lacks_rows or freshness.is_outdated(*states, self.query) else ""
        show_or_hide(self.refresh_button, title)
        set_primary(self.refresh_button, bool(new))


def _last_number(catalog: Catalog) -> int:
    return int(catalog.numbers.max(initial=0))


def _last_number_if_read(catalog: Catalog) -> int | None:
    return _last_number(catalog) if catalog and not catalog.unfinished_sources else None
