"""The demo: a bundled mailbox, and a throwaway data directory with some labels for it."""

import contextlib
import json
import tempfile
from collections.abc import Iterator
from pathlib import Path

from nbmail.library.changes import categories
from nbmail.library.changes.commit import Change, Draft, commit
from nbmail.library.ingest import message_bytes
from nbmail.library.library import Library
from nbmail.library.resources import resource
from nbmail.library.task import Task
from nbmail.store.labels import KeptMessage
from nbmail.store.steps import Action, Verb
from nbmail.wording import Translated, tr

_DEMO_CATEGORIES = Translated(
    lambda: {
        "Work": tr("Work"),
        "Family": tr("Family"),
        "Newsletters": tr("Newsletters"),
        "Receipts": tr("Receipts"),
        "Timber list": tr("Timber list"),
    }
)


@contextlib.contextmanager
def demo_library() -> Iterator[tuple[Library, Path]]:
    """Make a throwaway library with some labels and categories in it, and name the mailbox to add."""
    mailbox = resource("demo")
    labelled = json.loads((mailbox / "labels.json").read_text("utf-8"))
    with (
        tempfile.TemporaryDirectory(prefix="nbmail-demo-", ignore_cleanup_errors=True) as home,
        Library(Path(home)) as library,
    ):
        messages = [raw.message() for _, raw in message_bytes.read_unlisted(library, [mailbox], Task())]
        kept = {message.header(b"message-id"): KeptMessage.of(message) for message in messages}
        assigned = json.loads((mailbox / "categories.json").read_text("utf-8"))

        def edit(draft: Draft) -> Action:
            draft.labels = {kept[name].id: label for label, names in labelled.items() for name in names}
            titles = {kept[name].id: _DEMO_CATEGORIES[title] for title, names in assigned.items() for name in names}
            categories.assign(draft, titles)
            return Action(Verb.IMPORT)

        commit(library, Change(edit, lambda _library, _task: kept.values()))
        yield library, mailbox
