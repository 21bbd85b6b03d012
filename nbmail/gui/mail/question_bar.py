"""The line above Review's list, which says what is asked about the current message."""

from functools import partial

import numpy as np
from PySide6.QtCore import Signal

from nbmail.engine.arrays import SPAM
from nbmail.gui.mail.mark_question import CONFIRM_ABOVE
from nbmail.gui.mail.message_model import MessageModel
from nbmail.gui.parts.banner import Banner
from nbmail.gui.parts.confirmation import confirm
from nbmail.gui.state.session import Session
from nbmail.library.browse.triage import OfferedGroup
from nbmail.wording import sentences, tr


class QuestionBar(Banner):
    """Shows Review's question, and applies an answer to a whole group."""

    wants_group = Signal(object)
    """Emitted with the group whose members the user wants to see."""
    answered = Signal()

    def __init__(self, session: Session, messages: MessageModel) -> None:
        super().__init__()
        self._session, self._messages = session, messages
        self.setObjectName("question")  # part of the page, so without a banner's colour
        self.setAccessibleName(tr("Question"))
        self.dismiss_button.hide()

    def ask_about(self, number: int | None) -> None:
        """Show the question about this message, or hide if there is none."""
        snapshot = self._session.snapshot
        row = -1 if number is None else int(snapshot.catalog.rows_of(np.array([number]))[0])
        if number is None or row < 0:
            self.tell("")
        elif group := self._messages.groups.get(number):
            choices = {
                tr("Show them"): partial(self.wants_group.emit, group),
                tr("Only this one"): partial(self._leave_group, number),
            }
            self.tell(tr("Spam (S) or good (H)? Your answer goes for all {group}.", group=group.title), choices)
        elif snapshot.doubted[row]:
            is_spam = snapshot.labels[row] == SPAM
            doubt = (
                tr("You marked this spam, but your other labels say that it is good.")
                if is_spam
                else tr("You marked this good, but your other labels say that it is spam.")
            )
            self.tell(sentences(doubt, tr("Spam (S) or good (H)?")))
        else:
            in_junk = tr("This was in your Spam folder.") if snapshot.catalog.in_junk[row] else ""
            self.tell(sentences(in_junk, tr("Spam (S) or good (H)?")))

    def answer_for(self, offered: OfferedGroup, label: str | None) -> None:
        """Label a group, except members that have their own labels. Ask first before marking many as spam."""
        snapshot, members = self._session.snapshot, offered.group.members
        rows = snapshot.catalog.rows_of(members)
        numbers = members[(rows >= 0) & (~snapshot.has_own_label[rows] | (members == members[0]))]

        def mark() -> None:
            self._session.marker.mark(numbers, label, offered.group)
            if label:
                self.answered.emit()

        if label == "spam" and len(numbers) > CONFIRM_ABOVE:
            question = tr("Mark all {group} as spam?", group=offered.title)
            confirm(self, question, tr("One Undo takes it all back."), tr("Mark"), mark)
        else:
            mark()

    def _leave_group(self, number: int) -> None:
        self._messages.leave_group(number)
        self.ask_about(number)
