"""The fixtures are what the releases wrote. They are never made again."""

import contextlib
import sqlite3
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

from nbmail.library import settings
from nbmail.library.changes.history import command_history, describe, next_actions
from nbmail.library.library import Library
from nbmail.store import migrations
from tests.support import call, column, many, message, nbmail, posix_only, teach, write, write_mbox

FIXTURES = Path(__file__).parents[1] / "fixtures"


@pytest.fixture
def released(home):
    for name in ("labels", "settings"):
        write(home / f"{name}.sqlite", (FIXTURES / f"{name}-format-1.sqlite").read_bytes())


def query(path, statement):
    with contextlib.closing(sqlite3.connect(path)) as file, file:
        return file.execute(statement).fetchall()


def open_lately(home, format_number):
    """Install a released file as if its steps had just been made, since the undo history expires."""
    path = write(home / "labels.sqlite", (FIXTURES / f"labels-format-{format_number}.sqlite").read_bytes())
    query(path, f"UPDATE steps SET time = {time.time()}")


def assert_choices_are_whole(library):
    assert library.sources() == [Path("/mail/Inbox"), Path("/mail/Archiv für 2020")]
    assert (library.setting(settings.THRESHOLDS), library.model.name) == ((0.2, 0.987), "bag-of-words")
    assert (library.setting(settings.THEME), library.setting(settings.SORT)) == ("dark", ("date", True))
    assert (library.setting(settings.EXPORTED_FOLDERS), library.choices.flagged()) == ({"/out/für": "abc"}, [b"g" * 16])


def test_format_1_opens_whole(home):
    open_lately(home, 1)
    nbmail("add", FIXTURES / "labels-format-1.mbox")
    assert column("label") == ["spam"] * 3 + ["ham"] * 3 + [None]
    assert np.round(column("score")[:6]).tolist() == [1, 1, 1, 0, 0, 0]
    nbmail("undo")
    assert column("label")[-1] == "ham"


def test_what_format_6_learnt_from_junk_becomes_hints_unless_the_user_marked_it(home, tmp_path):
    """Of four in Junk, the first was marked before learning. Afterwards the second was confirmed, the third changed."""
    open_lately(home, 6)
    nbmail("add", write_mbox(tmp_path / "box", many("spam", 4) + many("ham", 2, delivered=False)))
    assert column("label") == ["spam", "spam", "ham", None, None, None]
    assert column("hint") == [None, None, None, "spam", "ham", "ham"]
    nbmail("undo")
    assert (column("label")[2], column("hint")[2]) == (None, "spam")
    nbmail("undo")
    assert (column("label"), set(column("hint"))) == (["spam"] + [None] * 5, {None})


def test_a_message_that_an_older_python_misread_keeps_its_label_category_and_history(home, tmp_path):
    """It was put in Garden, then labelled as spam, and then as ham."""
    open_lately(home, "6-python-3.11.2")
    stray = b"From: ada@example.org\nSubject: Seeds\nX-Scanner found nothing\n\nThe seeds have come.\n"
    nbmail("add", write_mbox(tmp_path / "box", [stray]))
    assert (column("label"), column("category")) == (["ham"], ["Garden"])
    nbmail("undo")
    assert column("label") == ["spam"]
    nbmail("undo")
    nbmail("undo")
    assert (column("label"), column("category")) == ([None], [None])


def test_a_csv_from_format_6_reverts_no_later_label(home, tmp_path):
    open_lately(home, 6)
    nbmail("add", write_mbox(tmp_path / "box", many("spam", 4)))
    first = column("id")[0]
    nbmail("mark", "ham", first)
    assert "seems older" in nbmail("import", write(tmp_path / "old.csv", f"id,label\n{first},spam".encode())).err
    assert column("label")[0] == "ham"


def test_a_csv_from_format_6_reverts_no_category_whose_change_has_left_the_history(home, tmp_path):
    nbmail("add", write_mbox(tmp_path / "box", many("ham", 4)))
    changed, removed, cleared, _ = ids = column("id")
    nbmail("categories", "put", "Home", changed, removed, cleared)
    nbmail("categories", "put", "none", removed)
    query(home / "labels.sqlite", "PRAGMA user_version = 10")
    rows = "".join(f"{key},{'none' if key == cleared else 'Work'},\n" for key in ids)
    said = nbmail("import", write(tmp_path / "old.csv", f"id,category,guessed_category\n{rows}".encode())).err
    assert (column("category"), said.count("seems older")) == (["Home", None, None, "Work"], 2)
    nbmail("import", write(tmp_path / "own.csv", f"id,category\n{changed},Work".encode()))
    assert column("category")[0] == "Work"


def test_format_6s_correspondents_are_known_before_its_index_is_made_again(home):
    open_lately(home, 6)
    query(home / "index.sqlite", "CREATE TABLE correspondents AS SELECT 'ada@example.org' AS address, 0 AS is_own")
    assert call("nbmail-filter", data=message()).returncode == 1


def test_format_1s_choices_move_in_with_the_labels_after_a_backup(released, home):
    with Library() as library:
        assert_choices_are_whole(library)
        assert (library.labels.count(), len(library.labels.confirmed())) == (6, 1)
    (backup,) = home.glob("backups/labels-*-format-1.sqlite")
    assert (query(backup, "PRAGMA user_version"), query(backup, "SELECT count(label) FROM labels")) == ([(1,)], [(6,)])
    assert ((home / "settings.sqlite").exists(), (home / "backups/settings.sqlite").exists()) == (False, True)


def test_choices_are_kept_where_nothing_was_ever_labelled(released, home):
    (home / "labels.sqlite").unlink()
    with Library() as library:
        assert_choices_are_whole(library)


def test_a_damaged_settings_file_costs_no_label(released, home):
    write(home / "settings.sqlite", b"x" * 9000)
    with Library() as library:
        assert (library.labels.count(), library.sources()) == (6, [])


@pytest.mark.parametrize(
    "description",
    [
        "Mark 1 message as spam",
        "Mark 1,200 messages as ham",
        "Remove the label from 2 messages",
        "Mark a.mbox, b as ham.eml… as spam",
        "Remove the labels of Junk",
        "Learn from Junk, sent and answered mail",
        "Restore labels-2026-01-01.sqlite",
    ],
)
def test_each_step_of_format_1_keeps_its_name(released, home, description):
    query(home / "labels.sqlite", f"UPDATE steps SET description = '{description}'")
    in_todays_words = description.replace("messages as ham", "messages as good")
    with Library() as library:
        assert describe(next_actions(library, command_history())[0]) == in_todays_words


@posix_only
@pytest.mark.parametrize("steps_done", range(2, len(migrations.STEPS) + 1))
def test_kill_9_inside_a_migration_leaves_the_old_format_for_the_next_start(released, home, steps_done):
    script = f"""
import os
from nbmail.library.library import Library
from nbmail.store import migrations
migrations.STEPS = (*migrations.STEPS[:{steps_done}], lambda *_: os.kill(os.getpid(), 9))
Library().labels.count()
"""
    assert subprocess.run([sys.executable, "-c", script], timeout=120).returncode == -9
    assert query(home / "labels.sqlite", "PRAGMA user_version") == [(1,)]
    with Library() as library:
        assert_choices_are_whole(library)
        assert library.labels.count() == 6


def test_a_later_step_runs_once_on_the_current_format(tmp_path, home, monkeypatch):
    teach(tmp_path, 2, 2)
    nbmail("settings", "--spam-above", "0.99")
    monkeypatch.setattr(
        migrations, "STEPS", (*migrations.STEPS, lambda file, _: file.execute("CREATE TABLE later (a)"))
    )
    for _ in range(2):
        with Library() as library:
            assert (library.labels.rows("SELECT * FROM later"), library.labels.count()) == ([], 4)
            assert library.setting(settings.THRESHOLDS).spam == 0.99


def test_a_backup_of_format_1_restores_and_is_not_changed(tmp_path, library):
    before = (FIXTURES / "labels-format-1.sqlite").read_bytes()
    nbmail("restore", write(tmp_path / "old.sqlite", before))
    assert (library.labels.count(), (tmp_path / "old.sqlite").read_bytes()) == (6, before)


def test_an_index_of_another_version_is_made_again_unnoticed(tmp_path, home):
    nbmail("add", write_mbox(tmp_path / "box", many("ham", 2)))
    ids = column("id")
    query(home / "index.sqlite", "PRAGMA user_version = 1")
    nbmail("mark", "ham", ids[0])
    assert (column("id"), column("label")) == (ids, ["ham", None])


def test_a_backup_brings_sources_and_settings_to_a_new_home_and_overturns_no_choice(tmp_path, monkeypatch):
    nbmail("add", write_mbox(tmp_path / "box", many("ham", 2)))
    nbmail("settings", "--spam-above", "0.99", "--model", "set-of-words")
    nbmail("answer", "Thai", "no")
    nbmail("backup", tmp_path / "backup")
    monkeypatch.setenv("NBMAIL_HOME", str(tmp_path / "new"))
    nbmail("settings", "--model", "default")
    nbmail("restore", tmp_path / "backup")
    shown = nbmail("settings").out
    assert ("0.99" in shown, "Thai: no" in shown, "set-of-words" in shown, len(column("id"))) == (True, True, False, 2)


def test_sources_outlast_a_reset_even_of_a_damaged_file(tmp_path, home):
    nbmail("add", write_mbox(tmp_path / "box", many("ham", 2)))
    write(home / "labels.sqlite", b"x" * 9000)
    nbmail("reset", "--yes")
    assert len(column("id")) == 2
