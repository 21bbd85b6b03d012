"""Undo and redo, and what each step is called."""

import contextlib

from nbmail.errors import NbmailError
from nbmail.library.changes.commit import Saved
from nbmail.library.library import Library
from nbmail.store.steps import Action, History, Step, Verb
from nbmail.wording import tr, tr_count

__all__ = ["Action", "History", "Step"]


def command_history() -> History:
    """Get the history that all commands share. It is apart from the window's, so Ctrl+Z never undoes a script."""
    return History("command")


def window_history(library: Library) -> History:
    """Start a window's history. It can undo the marks from before it opened and its own, but no other window's."""
    with contextlib.suppress(NbmailError):  # the window meets it again, and says so
        return History("window", library.labels.last_step_number())
    return History("window", 0)


def undo(library: Library, history: History, redo: bool = False) -> Saved | None:
    """Take back the last step, or with `redo` do the last undone one again. Return None if there is none."""
    step = library.labels.undo(history, redo)
    return step and Saved.of(step)


def next_actions(library: Library, history: History) -> tuple[Action | None, Action | None]:
    """Find what undo would take back, and what redo would do."""
    return library.labels.next_undo(history), library.labels.next_undo(history, redo=True)


def describe(action: Action) -> str:
    """Name an action as a menu would."""
    count, name = action.messages, action.name
    put_in = tr_count("Put {count} message in {name}", "Put {count} messages in {name}", count, name=name)
    taken_out = tr_count(
        "Take {count} message out of its category", "Take {count} messages out of their category", count
    )
    return {
        (Verb.MARK, "spam"): tr_count("Mark {count} message as spam", "Mark {count} messages as spam", count),
        (Verb.MARK, "ham"): tr_count("Mark {count} message as good", "Mark {count} messages as good", count),
        (Verb.MARK, None): tr_count(
            "Remove the label from {count} message", "Remove the label from {count} messages", count
        ),
        (Verb.TRAIN, "spam"): tr("Mark {name} as spam", name=name),
        (Verb.TRAIN, "ham"): tr("Mark {name} as good", name=name),
        (Verb.TRAIN, None): tr("Remove the labels of {name}", name=name),
        (Verb.LEARN, None): tr("Learn from Junk, sent and answered mail"),
        (Verb.RESTORE, None): tr("Restore {name}", name=name),
        (Verb.IMPORT, None): tr("Import {name}", name=name),
        (Verb.ASSIGN, None): put_in if name else taken_out,
        (Verb.LEARN_FOLDERS, None): tr("Learn categories from folders"),
        (Verb.MAKE_CATEGORY, None): tr("Make the category {name}", name=name),
        (Verb.CHANGE_CATEGORY, None): tr("Change the category {name}", name=name),
        (Verb.MERGE_CATEGORY, None): tr("Merge the category {name}", name=name),
        (Verb.DELETE_CATEGORY, None): tr("Delete the category {name}", name=name),
        (Verb.SET_RULE, None): tr("Make a rule for {name}", name=name),
        (Verb.REMOVE_RULE, None): tr("Remove the rule for {name}", name=name),
    }[action.verb, action.label]
