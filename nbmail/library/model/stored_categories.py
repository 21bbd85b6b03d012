"""Keep the trained category model on disk, so that filing a message neither trains it nor loads all of it."""

import json
from collections.abc import Sequence

import numpy as np

from nbmail.engine.categories.model import CategoryModel
from nbmail.engine.categories.votes import ROW
from nbmail.engine.models import DEFAULT_MODEL
from nbmail.library.definitions import load_definitions
from nbmail.library.library import Library, rebuilds_if_damaged
from nbmail.library.model import category_model
from nbmail.library.model.category_model import Guesser
from nbmail.library.task import Task
from nbmail.mail.message import Message
from nbmail.store import entries


@rebuilds_if_damaged
def is_current(library: Library) -> bool:
    return bool(library.examples.meta("trained_on") == _basis(library))


@rebuilds_if_damaged
def update(library: Library, task: Task) -> None:
    """Train and store the model, unless that has been done since the categories last changed."""
    if not is_current(library):
        basis = _basis(library)
        _, model, numbers = category_model.train(library, load_definitions(library), task)
        outline = json.dumps([numbers.tolist(), model.outline()]) if model else ""
        library.examples.set_model(basis, outline, model.votes.rows if model else np.zeros(0, ROW))


@rebuilds_if_damaged
def guesser_for(library: Library, messages: Sequence[Message], task: Task) -> Guesser:
    """Load as much of the model as guessing these messages takes."""
    store, tokens = library.examples, category_model.tokenize(messages)[0].tokens
    outline = None
    while outline is None:  # another program drops the model when it removes an example
        update(library, task)
        with store.reading():
            outline, rows = store.meta("outline"), store.rows_for(tokens)
    if not outline:
        return Guesser({})
    with store.decoding():
        numbers, parts = json.loads(outline)
        return Guesser({}, CategoryModel.from_outline(parts, rows), np.array(numbers, np.int64))


def _basis(library: Library) -> str:
    return f"{DEFAULT_MODEL.key} {library.labels.stamp().epoch} {entries.revision(library.labels)}"
