"""Save what a command changes."""

from nbmail.cli.terminal import progress
from nbmail.library.changes.commit import Change, commit
from nbmail.library.changes.history import Step, command_history
from nbmail.library.library import Library


def save(library: Library, change: Change) -> Step:
    """Commit a change with a progress bar, as a step that `nbmail undo` takes back."""
    with progress() as task:
        return commit(library, change, command_history(), task).step
