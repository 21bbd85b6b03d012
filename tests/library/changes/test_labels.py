import contextlib
import shutil
import sqlite3
import tempfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nbmail.engine import models
from nbmail.engine.models import MODELS
from nbmail.library.browse import rescoring
from nbmail.library.changes import marks
from nbmail.library.changes.commit import Change, commit
from nbmail.library.changes.history import undo
from nbmail.library.library import Library
from nbmail.library.model import training
from nbmail.library.task import Cancelled, Task
from nbmail.mail.message import Message
from nbmail.store import labels as label_store
from nbmail.store import migrations
from nbmail.store.labels import KeptMessage
from nbmail.store.steps import Action, History, Verb
from nbmail.store.user_file import LabelsDamaged
from tests.support import column, invented, listed, many, message, nbmail, teach, write, write_mbox

WINDOW, MARK = History("window"), Action(Verb.MARK)
POOL = [KeptMessage.of(Message(raw)) for raw in many("spam", 4) + many("ham", 4)]
STEPS = st.one_of(
    st.tuples(st.lists(st.integers(0, 7), min_size=1, max_size=4), st.sampled_from(["spam", "ham", None])),
    st.sampled_from(["undo", "redo"]),
)


def mark(library, labels):
    def edit(draft):
        draft.labels = {kept.id: label for kept, label in labels.items()}
        return MARK

    commit(library, Change(edit, lambda *_: labels), WINDOW)


def fingerprint(library):
    scorer = training.trained(library, Task()).scorer
    counts = scorer.extractor.counts
    return (
        counts.ids.tolist(),
        counts.table.tolist(),
        counts.totals.table.tolist(),
        counts.totals.vocabulary,
        scorer.calibration.to_json(),
    )


@pytest.mark.parametrize("model", MODELS)
@settings(max_examples=15)
@given(st.lists(STEPS, min_size=4, max_size=14))
def test_any_history_gives_the_model_of_its_final_labels(model, steps):
    with (
        tempfile.TemporaryDirectory() as folder,
        Library(Path(folder, "a"), model) as lived,
        Library(Path(folder, "b"), model) as fresh,
    ):
        past, future = [{}], []
        for step in steps:
            if step == "undo":
                undo(lived, WINDOW)
                future += [past.pop()] if len(past) > 1 else []
            elif step == "redo":
                undo(lived, WINDOW, redo=True)
                past += [future.pop()] if future else []
            else:
                numbers, label = step
                mark(lived, {POOL[n]: label for n in numbers})
                state = {n: name for n, name in (past[-1] | dict.fromkeys(numbers, label)).items() if name}
                if state != past[-1]:
                    past, future = [*past, state], []
            training.update(lived, Task())
        mark(fresh, {POOL[n]: name for n, name in past[-1].items()})
        assert fingerprint(lived) == fingerprint(fresh)


def test_a_cancelled_bulk_mark_marks_nothing(library, tmp_path):
    nbmail("add", write_mbox(tmp_path / "box", many("spam", 300)))
    catalog = rescoring.current(library, Task()).catalog
    task = Task(lambda progress: progress.done > 200 and task.cancel())
    with pytest.raises(Cancelled):
        commit(library, marks.marking(marks.targets(catalog, catalog.numbers, "spam")), WINDOW, task)
    assert set(column("label")) == {None}


def test_training_with_one_bad_path_labels_nothing(library, tmp_path):
    nbmail("train", "spam", write_mbox(tmp_path / "box", many("spam", 3)), tmp_path / "absent", code=1)
    assert marks.count(library) == 0


def test_the_windows_undo_leaves_a_later_label_from_elsewhere(library, tmp_path):
    path = write(tmp_path / "a.eml", message())
    copy = KeptMessage.of(Message(message()))
    mark(library, {copy: "spam"})
    nbmail("train", "ham", path)
    undo(library, WINDOW)
    assert library.labels.labels_of([copy.id]) == {copy.id: "ham"}


def test_a_removed_labels_copy_goes_when_it_leaves_the_history(library, monkeypatch):
    monkeypatch.setattr(label_store, "UNDO_STEPS", 2)
    first, second = POOL[:2]
    for kept, label in ((first, "spam"), (first, None), (second, "spam")):
        mark(library, {kept: label})
    assert library.labels.with_kept_messages([first.id])
    mark(library, {second: "ham"})
    assert library.labels.with_kept_messages([first.id, second.id]) == {second.id}


def test_a_changed_tokenizer_rebuilds_the_model_though_the_sources_are_gone(tmp_path, monkeypatch):
    teach(tmp_path / "known")
    shutil.rmtree(tmp_path / "known")
    nbmail("add", write_mbox(tmp_path / "box", many("spam", 3) + many("ham", 3)))
    before = column("score")
    monkeypatch.setattr(models, "TOKENIZER_VERSION", models.TOKENIZER_VERSION + 1)
    monkeypatch.setattr("nbmail.engine.tokens.hashing.PASSAGE_WORDS", 20)
    after = column("score")
    assert after != before
    assert np.round(after).tolist() == [1, 1, 1, 0, 0, 0]


def test_switching_model_loses_nothing(tmp_path):
    teach(tmp_path)
    nbmail("add", write_mbox(tmp_path / "box", many("spam", 3, 999) + many("ham", 3)))
    before = listed()
    nbmail("settings", "--model", "bag-of-words")
    assert column("score") == column("score", "--model", "bag-of-words") != column("score", "--model", "set-of-words")
    assert column("label") == [row["label"] for row in before]
    nbmail("settings", "--model", "default")
    assert listed() == before


def test_backup_restore_and_reset(tmp_path, home):
    secret = invented("ham", 1, body="The safe's code is marmalade.\n")
    nbmail("add", write_mbox(tmp_path / "box", [invented("spam", 1)]))
    nbmail("train", "ham", write(tmp_path / "secret.eml", secret))
    nbmail("train", "spam", tmp_path / "box")
    nbmail("backup", tmp_path / "labels.sqlite")
    nbmail("train", "ham", tmp_path / "box")
    nbmail("restore", tmp_path / "labels.sqlite")
    assert column("label") == ["spam"]
    nbmail("undo")
    assert column("label") == ["ham"]

    def holders():
        packed = KeptMessage.of(Message(secret)).packed
        return [path for path in home.rglob("*") if path.is_file() and packed in path.read_bytes()]

    assert len(holders()) >= 2
    assert "--yes" in nbmail("reset", code=1).err
    nbmail("reset", "--yes")
    assert (column("label"), holders()) == ([None], [])
    nbmail("undo", code=1)


@pytest.mark.parametrize("content", [b"", b"not a database"])
def test_restoring_what_is_no_backup_changes_nothing(library, tmp_path, content):
    teach(tmp_path, 2, 2)
    assert "not a backup" in nbmail("restore", write(tmp_path / "x.sqlite", content), code=1).err
    assert marks.count(library) == 4


def test_a_newer_format_is_refused_untouched(tmp_path, home):
    teach(tmp_path, 2, 2)
    with contextlib.closing(sqlite3.connect(home / "labels.sqlite")) as store:
        store.execute(f"PRAGMA user_version = {len(migrations.STEPS) + 1}")
    before = (home / "labels.sqlite").read_bytes()
    for command in (["list"], ["train", "ham", tmp_path / "known-spam.mbox"], ["reset", "--yes"], ["restore"]):
        assert "newer nbmail" in nbmail(*command, code=1).err
    assert (home / "labels.sqlite").read_bytes() == before


def test_marking_again_after_an_undo_keeps_the_copy(library):
    mark(library, {POOL[0]: "spam"})
    undo(library, WINDOW)
    mark(library, {POOL[0]: "spam"})
    assert list(library.labels.kept_messages([POOL[0].id])) == [POOL[0]]


def test_a_label_without_its_message_is_damage(library):
    mark(library, {POOL[0]: "spam"})
    library.labels.rows("DELETE FROM kept_messages")
    assert not library.labels.is_whole()
    with pytest.raises(LabelsDamaged):
        training.trained(library, Task())
