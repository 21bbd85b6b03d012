"""Why any message, listed or not, gets its score."""

import contextlib
import itertools
import os
from pathlib import Path

from nbmail.engine.explanation import Explanation
from nbmail.engine.verdicts import Thresholds
from nbmail.errors import NbmailError
from nbmail.library.browse.catalog import is_id, number_named
from nbmail.library.ingest import batch_jobs, importer
from nbmail.library.ingest.message_bytes import MessageFetcher, read_unlisted
from nbmail.library.library import Library
from nbmail.library.model.classify import explained
from nbmail.library.model.training import Trained
from nbmail.library.task import Task
from nbmail.mail.message import Message
from nbmail.store.label_forms import MEANINGS
from nbmail.wording import tr


def explain_message(library: Library, trained: Trained, message: Message, thresholds: Thresholds) -> Explanation:
    tokenized = batch_jobs.tokenize(trained.scorer.model, message)
    meaning = MEANINGS[trained.labels.get(message.id)]
    return explained(library, trained.scorer, message, tokenized, meaning, thresholds)


def find_message(library: Library, name: str, task: Task) -> Message:
    """Read the message that `name` stands for: a file that holds one, or the start of a listed one's id."""
    if is_id(name) and not os.path.exists(name):
        importer.read_unindexed(library, task)
        return MessageFetcher(library, task).raw(number_named(library, name)).message()
    with contextlib.closing(read_unlisted(library, [Path(name)], task)) as found:
        raws = [raw for _, raw in itertools.islice(found, 2)]
    if len(raws) != 1:
        raise NbmailError(
            tr("{name} does not hold exactly one message; add it, and give an id from `nbmail list`.", name=name)
        )
    return raws[0].message()
