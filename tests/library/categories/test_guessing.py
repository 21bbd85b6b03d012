import numpy as np

from nbmail.engine.categories import votes
from nbmail.library.browse import rescoring
from nbmail.library.browse.category_guesses import with_guesses
from nbmail.library.browse.snapshot import Priority, applied_to
from nbmail.library.definitions import load_definitions
from nbmail.library.library import Library
from nbmail.library.model.category_model import tokenize
from nbmail.library.task import Task
from nbmail.mail.message import Message
from tests.library.categories.topics import on
from tests.support import nbmail, write_mbox


def test_votes_do_not_depend_on_the_size_of_the_parts_that_are_counted(monkeypatch):
    examples, _ = tokenize([Message(raw) for raw in on("Garden", 6) + on("Choir", 6)])
    classes = np.repeat([0, 1], 6)
    whole = votes.TokenVotes.counted(examples, classes, 2)
    monkeypatch.setattr(votes, "_EXAMPLES_AT_ONCE", 5)
    monkeypatch.setattr(votes, "_OCCURRENCES_AT_ONCE", 7)
    assert votes.TokenVotes.counted(examples, classes, 2).rows.tobytes() == whole.rows.tobytes()


def test_visible_rows_are_guessed_first_and_the_others_keep_their_guesses_meanwhile(tmp_path):
    for topic in ("Garden", "Choir"):
        nbmail("categorize", topic, write_mbox(tmp_path / "taught", on(topic, 4)))
    for number in range(5):
        nbmail("add", write_mbox(tmp_path / f"box{number}", on("Sailing", 1, 50 + number)))
    with Library() as library:
        before = rescoring.current(library, Task(), guesses=True)
        nbmail("categorize", "Sailing", write_mbox(tmp_path / "taught", on("Sailing", 4)))
        changed, early = before.with_definitions(applied_to(before.catalog, load_definitions(library))), []
        after = with_guesses(library, changed, Task(), Priority(before.catalog.numbers[-1:], early.append))
    sailing = after.definitions.named("Sailing").number
    assert after.guessed.categories.tolist() == [sailing] * 5
    assert early[0].guessed.categories.tolist() == [*before.guessed.categories[:4], sailing]
    assert early[0].guessed.is_done.tolist() == [False] * 4 + [True]
