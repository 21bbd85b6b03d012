"""Carry out the window's commands for categories, rules and unsubscribing, on the page in front."""

from collections.abc import Callable
from functools import partial

import numpy as np
from PySide6.QtCore import QUrl
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QWidget

from nbmail.engine.arrays import Ints
from nbmail.errors import NbmailError
from nbmail.gui.categories.category_dialog import CategoryDialog
from nbmail.gui.categories.folder_dialog import FolderDialog
from nbmail.gui.categories.picker import CategoryPicker
from nbmail.gui.categories.rule_dialog import RuleDialog
from nbmail.gui.frame.actions import Actions
from nbmail.gui.mail.link_question import ask_to_open
from nbmail.gui.mail.mail_page import MailPage
from nbmail.gui.mail.mark_question import CONFIRM_ABOVE
from nbmail.gui.pages.senders import SendersPage
from nbmail.gui.parts.confirmation import confirm
from nbmail.gui.state.marker import BULK
from nbmail.gui.state.session import Session
from nbmail.library.browse import senders
from nbmail.library.browse.snapshot import Snapshot
from nbmail.library.changes import categories, folders, marks
from nbmail.library.definitions import NO_CATEGORY, Scope
from nbmail.library.scheduling.scheduler import Work
from nbmail.wording import sentences, tr, tr_count


class CategoryCommands:
    """Applies each command to the selected messages, or on the Senders page to the selected senders'."""

    def __init__(self, session: Session, mail: MailPage, senders: SendersPage, window: QWidget) -> None:
        self._session, self._mail, self._senders, self._window = session, mail, senders, window
        self._jobs = session.new_queue()

    def handlers(self, actions: Actions) -> dict[QAction, Callable[[], object]]:
        return {
            **{action: partial(self._assign_by_key, place) for place, action in enumerate(actions.category_keys)},
            actions.pick_category: self._pick,
            actions.no_category: lambda: self._assign(self._chosen(), None),
            actions.edit_categories: self._edit,
            actions.learn_folders: self.learn_folders,
            actions.rule: self._make_rule,
            actions.unsubscribe: self._unsubscribe,
        }

    @property
    def offers_to_unsubscribe(self) -> bool:
        """Whether Unsubscribe applies to the one selected sender or message. It never does to spam."""
        if self._senders.isVisible():
            return self._senders.unsubscribe_button.isEnabled()
        listed = self._mail.list
        shown = listed.messages.row_at(listed.position) if len(listed.selected_positions()) == 1 else None
        return bool(shown and shown.summary.can_unsubscribe and shown.verdict != "spam")

    def learn_folders(self) -> None:
        def offer(found: folders.FolderOffer) -> None:
            if found:
                FolderDialog(self._session, found, self._window).open()
            else:
                self._session.say(tr("The added sources have no folders of your own whose mail is in no category yet."))

        snapshot = self._session.snapshot
        self._jobs.run_latest(lambda _: folders.offer(snapshot), offer)

    def _edit(self) -> None:
        def learn() -> None:
            dialog.accept()
            self.learn_folders()

        dialog = CategoryDialog(self._session, learn, self._window)
        dialog.open()

    def _chosen(self) -> Ints:
        """Return the numbers of the selected messages, or of all the selected senders'."""
        catalog = self._session.snapshot.catalog
        if not self._senders.isVisible():
            numbers = self._mail.selected_numbers()
            return numbers.compress(catalog.rows_of(numbers) >= 0)
        return self._senders.selected_numbers()

    def _assign_by_key(self, place: int) -> None:
        keyed = list(self._session.snapshot.definitions.categories.values())
        if place < len(keyed):
            self._assign(self._chosen(), keyed[place].name)
        else:
            self._pick()

    def _pick(self) -> None:
        snapshot, numbers = self._session.snapshot, self._chosen()
        if len(numbers):
            question = tr_count("Put {count} message in…", "Put {count} messages in…", len(numbers))
            likeliest = int(snapshot.guessed.categories[snapshot.catalog.rows_of(numbers[:1])[0]])
            choices = snapshot.definitions.categories.values()
            CategoryPicker(self._window, question, choices, partial(self._put, numbers), likeliest).open()

    def _assign(self, numbers: Ints, name: str | None) -> None:
        """Put messages in a category or take them out, asking first if they are many."""
        count, put = len(numbers), partial(self._put, numbers, name)
        if count > CONFIRM_ABOVE and name:
            question = tr("Put {count:,} messages in {name}?", count=count, name=name)
            confirm(self._window, question, tr("One Undo takes it all back."), tr("Put them there"), put)
        elif count > CONFIRM_ABOVE:
            question = tr("Take {count:,} messages out of the categories that you gave them?", count=count)
            confirm(self._window, question, tr("One Undo takes it all back."), tr("Take them out"), put)
        elif count:
            put()

    def _put(self, numbers: Ints, name: str | None) -> None:
        snapshot, committer, count = self._session.snapshot, self._session.committer, len(numbers)
        if name:
            sentence = tr_count("Put {count} message in {name}.", "Put {count} messages in {name}.", count, name=name)
            unchanged = tr_count("It is in {name} already.", "They are in {name} already.", count, name=name)
        else:
            sentence, unchanged = _taken_out(snapshot, snapshot.catalog.rows_of(numbers))
        committer.commit(
            categories.assigning(marks.targets(snapshot.catalog, numbers, None), name),
            lambda step: committer.announce(step, sentence, unchanged),
            self._session.marker.refused.emit,
            Work.BULK_CHANGE if count > BULK else Work.QUICK_CHANGE,
        )
        if name and self._mail.isVisible():
            self._mail.move_on()

    def _make_rule(self) -> None:
        patterns, carrier = dict[Scope, str](), ""
        if self._senders.isVisible() and (sender := self._senders.current):
            patterns = {sender.origin.scope: sender.origin.name}
        elif self._mail.isVisible() and (summary := self._mail.reader.summary):
            patterns = {Scope.LIST: summary.envelope.list_id, Scope.ADDRESS: summary.sender}
            carrier = summary.envelope.list_carrier
        patterns.setdefault(Scope.DOMAIN, patterns.get(Scope.ADDRESS, "").partition("@")[2])
        patterns = {scope: pattern for scope, pattern in patterns.items() if pattern}
        dialog, snapshot = RuleDialog(self._session, patterns, self._window, carrier), self._session.snapshot
        numbers, counts = np.unique(snapshot.categories[snapshot.catalog.rows_of(self._chosen())], return_counts=True)
        if len(numbers) and (usual := snapshot.definitions.name_of(int(numbers[counts.argmax()]))):
            dialog.suggest_category(usual)
        dialog.open()

    def _unsubscribe(self) -> None:
        session, snapshot, numbers = self._session, self._session.snapshot, self._chosen()

        def ask(targets: list[str]) -> None:
            ask_to_open(self._window, QUrl(targets[0]), tr("The sender says that you can unsubscribe there."))

        def failed(error: Exception) -> None:
            session.say(str(error)) if isinstance(error, NbmailError) else session.fail(error)

        rows = snapshot.catalog.rows_of(numbers)
        self._jobs.run_latest(lambda _: senders.ways_to_unsubscribe(session.library, snapshot, rows), ask, failed)


def _taken_out(snapshot: Snapshot, rows: Ints) -> tuple[str, str]:
    """Return two sentences about taking these rows out of their categories: for a change, and for none."""
    count = int(np.count_nonzero(snapshot.applied.assigned[rows] != NO_CATEGORY)) or len(rows)
    is_shown = snapshot.categories[rows] != NO_CATEGORY
    done = sentences(
        tr_count("Took {count} message out of its category.", "Took {count} messages out of their category.", count),
        tr("A rule or a guess may still show one, in a pale colour."),
    )
    if not is_shown.any():
        return done, tr("There is no category to take away.")
    if (snapshot.applied.categories[rows[is_shown]] != NO_CATEGORY).all():
        return done, tr("That category comes from a rule. Choose another with C, or remove the rule.")
    return done, tr("That category is only a guess. To correct it, choose another with C.")
