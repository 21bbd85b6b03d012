"""The files that ship with nbmail: the demo mailbox, icons and the add-on."""

import contextlib
import json
import tempfile
from collections.abc import Iterator
from importlib import resources
from pathlib import Path

from nbmail.library.ingest import message_bytes
from nbmail.library.library import Library
from nbmail.library.model import classify
from nbmail.library.sorting import categories
from nbmail.library.task import Task
from nbmail.wording import Worded, tr

_DEMO_CATEGORIES = Worded(
    lambda: {
        "Work": tr("Work"),
        "Family": tr("Family"),
        "Newsletters": tr("Newsletters"),
        "Receipts": tr("Receipts"),
        "Timber list": tr("Timber list"),
    }
)


def resource(*names: str) -> Path:
    return Path(str(resources.files("nbmail.resources")), *names)


@contextlib.contextmanager
def demo_library() -> Iterator[tuple[Library, Path]]:
    """Make a throwaway library with some labels and categories in it, and name the mailbox to add."""
    mailbox = resource("demo")
    labelled = json.loads((mailbox / "labels.json").read_text("utf-8"))
    with (
        tempfile.TemporaryDirectory(prefix="nbmail-demo-", ignore_cleanup_errors=True) as home,
        Library(Path(home)) as library,
    ):
        raws = [raw for _, raw in message_bytes.read_unlisted(library, [mailbox], Task())]
        messages = [raw.message() for raw in raws]
        for label, names in labelled.items():
            classify.teach(library, (message for message in messages if message.header(b"message-id") in names), label)
        for name, names in json.loads((mailbox / "categories.json").read_text("utf-8")).items():
            chosen = [
                raw for raw, message in zip(raws, messages, strict=True) if message.header(b"message-id") in names
            ]
            categories.categorize_messages(library, chosen, _DEMO_CATEGORIES[name], Task())
        yield library, mailbox
