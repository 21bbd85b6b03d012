"""Ask before marking several messages at once."""

from PySide6.QtWidgets import QWidget

from nbmail.engine.arrays import HAM, SPAM, Bools, Ints
from nbmail.gui.parts.confirmation import Confirmation
from nbmail.gui.state.session import Session
from nbmail.library.browse.snapshot import Snapshot
from nbmail.wording import sentences, tr, tr_count

CONFIRM_ABOVE = 20
"""Marking more messages asks first: that is over a screenful, so the user cannot see them all."""


def marked_otherwise(snapshot: Snapshot, numbers: Ints, label: str | None) -> Bools:
    """Return which of these messages have the opposite label."""
    rows = snapshot.catalog.rows_of(numbers)
    found: Bools = (rows >= 0) & (snapshot.labels[rows] == {"spam": HAM, "ham": SPAM}.get(label or ""))
    return found


def ask_to_mark(parent: QWidget, session: Session, numbers: Ints, label: str | None, detail: str = "") -> None:
    """Ask whether to mark these messages, and do so if the user agrees.

    Those with the opposite label keep it, unless the user asks for them to change or has chosen no others.
    """
    opposed = marked_otherwise(session.snapshot, numbers, label)
    count, option, spared = int(opposed.sum()), "", numbers
    if count == len(numbers):
        detail = sentences(detail, tr("That changes the opposite label that you gave before."))
    elif count:
        spared = numbers[~opposed]
        option = (
            tr("Also change the {count:,} that you marked as good", count=count)
            if label == "spam"
            else tr("Also change the {count:,} that you marked as spam", count=count)
        )
    question = {
        "spam": tr_count("Mark {count} message as spam?", "Mark {count} messages as spam?", len(spared)),
        "ham": tr_count("Mark {count} message as good?", "Mark {count} messages as good?", len(spared)),
        None: tr_count(
            "Remove the label from {count} message?", "Remove the label from {count} messages?", len(spared)
        ),
    }[label]
    detail = sentences(detail, tr("One Undo takes it all back."))
    dialog = Confirmation(parent, question, detail, tr("Mark") if label else tr("Remove"), option=option)
    dialog.accepted.connect(lambda: session.marker.mark(numbers if dialog.option.isChecked() else spared, label))
    dialog.open()
