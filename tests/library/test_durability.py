import contextlib
import logging
import multiprocessing
import os
import signal
import sqlite3
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from unittest.mock import Mock

import pytest

from nbmail.engine.models import DEFAULT_MODEL
from nbmail.errors import NbmailError
from nbmail.integrations.setup import program
from nbmail.library.browse.open_message import details_of
from nbmail.library.changes import marks, teaching
from nbmail.library.error_log import sentence_for
from nbmail.library.ingest import importer, worker_pool
from nbmail.library.ingest.worker import Worker, WorkerBug, WorkerDied
from nbmail.library.library import LabelsDamaged, Library
from nbmail.library.model import evaluation, training
from nbmail.library.task import Task
from nbmail.mail.message import Message
from nbmail.store.database import Busy
from nbmail.store.index import Index
from nbmail.store.labels import LabelStore
from tests.support import (
    as_ordinary_user,
    call,
    column,
    listed,
    many,
    message,
    nbmail,
    posix_only,
    teach,
    write,
    write_mbox,
)


@pytest.fixture
def working(tmp_path):
    teach(tmp_path)
    nbmail("add", write_mbox(tmp_path / "box", many("spam", 60, 990) + many("ham", 60)))
    return listed()


def spoil(path, how):
    data = path.read_bytes()
    path.write_bytes(
        {
            "garbage": b"x" * len(data),
            "cut": data[: len(data) // 2],
            "empty": b"",
            "pages": data[:100] + b"\xff" * (len(data) - 100),
        }[how]
    )
    return path.read_bytes()


@pytest.mark.parametrize("how", ["garbage", "cut", "empty", "pages"])
@pytest.mark.parametrize("name", ["index", "model-default"])
def test_a_damaged_rebuildable_file_is_rebuilt(working, home, name, how):
    spoil(home / f"{name}.sqlite", how)
    assert listed() == working


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("index", "chunks SET documents = x'01'"),
        ("index", f"chunks SET documents = CAST(x'{'ff' * 8}' || substr(documents, 9) AS BLOB)"),
        ("index", "copies SET file = 99 WHERE ordinal = 0"),
        ("model-default", "pages SET records = x'01'"),
    ],
)
def test_damage_that_sqlite_cannot_see_is_mended_too(working, home, name, change):
    with contextlib.closing(sqlite3.connect(home / f"{name}.sqlite")) as store, store:
        store.execute(f"UPDATE {change}")
    assert listed() == working


@pytest.mark.parametrize("how", ["garbage", "cut", "empty", "pages"])
def test_a_damaged_label_store_is_set_aside_and_the_backup_offered(working, home, tmp_path, how):
    damaged = spoil(home / "labels.sqlite", how)
    for command in (["list"], ["train", "ham", tmp_path / "box"]):
        assert "`nbmail restore`" in nbmail(*command, code=1).err
    nbmail("restore")
    assert listed() == working
    assert [path.read_bytes() for path in home.glob("labels-damaged-*.sqlite")] == [damaged]


@posix_only
def test_a_read_only_data_directory_is_named(working, home, tmp_path):
    with as_ordinary_user(tmp_path, home.parent):
        home.chmod(0o500)
        assert "read-only" in nbmail("train", "ham", tmp_path / "box", code=1).err
        home.chmod(0o700)
    assert listed() == working


@posix_only
@pytest.mark.parametrize("command", ["add", "train", "export"])
def test_a_disk_that_takes_no_more_is_a_plain_message_and_loses_nothing(working, tmp_path, command):
    import resource

    more = write_mbox(tmp_path / "more", [message(str(n), os.urandom(300).hex()) for n in range(400)])
    if command == "export":
        nbmail("add", more)
    arguments = {"add": [more], "train": ["spam", more], "export": [tmp_path / "out"]}[command]
    limit = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (100_000, 100_000))
    done = call("nbmail", command, *arguments, preexec_fn=limit)
    assert done.returncode == 1
    assert done.stderr.startswith(b"nbmail: Cannot ")
    assert done.stderr.count(b"\n") == 1
    assert not list(tmp_path.glob("*out*")) + list(tmp_path.glob(".nbmail*"))
    assert listed()[: len(working)] == working


def test_a_worker_that_is_killed_is_replaced(library, tmp_path):
    killed = []

    def kill_one(_progress):
        if not killed and (children := multiprocessing.active_children()):
            killed.append(children[0].kill())

    mail = [message(str(n), "word " * 400) for n in range(2500)]
    report = importer.add(library, [write_mbox(tmp_path / "box", mail)], Task(kill_one))
    assert killed
    assert (report.copies, report.problems) == (2500, [])
    assert not multiprocessing.active_children()


def crash_if_fatal(function, batch):
    if any(b"fatal" in (item if isinstance(item, bytes) else item.message().raw) for item in batch):
        os._exit(9)
    return function(batch)


@pytest.fixture
def fatal_mail(monkeypatch):
    """Three messages, of which the second kills any worker. All work goes to workers."""
    call_worker = Worker.call
    monkeypatch.setattr(worker_pool, "IN_PROCESS_BYTES", 0)
    monkeypatch.setattr(Worker, "call", lambda self, job, batch: call_worker(self, partial(crash_if_fatal, job), batch))
    return [message(subject) for subject in ("a", "fatal", "b")]


def test_a_message_that_kills_its_worker_still_gets_a_row(fatal_mail, library, tmp_path):
    nbmail("add", write_mbox(tmp_path / "box", fatal_mail))
    assert [(one["subject"], bool(one["problem"])) for one in listed()] == [("a", False), ("fatal", True), ("b", False)]
    for subject in ("a", "fatal", "b"):
        assert column("subject", "--search", f'subject:"{subject}"') == [subject]


def test_a_labelled_message_that_kills_its_worker_stops_no_learning(fatal_mail, library):
    messages = [Message(raw) for raw in fatal_mail]
    teaching.teach(library, messages, "spam")
    training.update(library, Task())
    documents = library.model_stores["default"].documents([one.id for one in messages], DEFAULT_MODEL.columns)
    assert (documents.lengths > 0).tolist() == [True, False, True]


def test_a_message_that_kills_its_worker_stops_no_evaluation(fatal_mail, tmp_path):
    lines = [f"spam {write(tmp_path / str(number), raw).name}\n" for number, raw in enumerate(fatal_mail)]
    corpus = evaluation.read_corpus(write(tmp_path / "index", "".join(lines).encode()), DEFAULT_MODEL, Task())
    assert ((corpus.documents.lengths > 0).tolist(), sorted(corpus.identities)) == ([True, False, True], [0, 1, 2])


def test_a_route_that_kills_its_worker_is_said_to_be_missing(fatal_mail):
    assert details_of(Mock(raw=fatal_mail[1]), Task()) == ([], ["Its route cannot be listed."])


def test_a_mark_that_kills_its_worker_is_a_plain_message_and_saves_nothing(fatal_mail, library, tmp_path):
    failure = nbmail("train", "spam", write_mbox(tmp_path / "box", fatal_mail), code=1).err
    assert (failure, marks.count(library)) == (f"nbmail: {WorkerDied()}\n", 0)


@pytest.mark.parametrize("in_process_bytes", [0, 1 << 20])
def test_a_damaged_kept_message_is_damage_to_the_label_store(library, monkeypatch, in_process_bytes):
    monkeypatch.setattr(worker_pool, "IN_PROCESS_BYTES", in_process_bytes)
    teaching.teach(library, [Message(message())], "spam")
    library.labels.edit("UPDATE kept_messages SET packed = ?", [(b"garbage",)])
    with pytest.raises(LabelsDamaged):
        training.update(library, Task())


def test_a_message_that_is_deleted_mid_read_is_simply_gone(library, tmp_path):
    paths = [write(tmp_path / f"cur/{n}", message(str(n))) for n in range(150)]
    report = importer.add(library, [tmp_path], Task(lambda progress: "100" in progress.activity and paths[-1].unlink()))
    assert (report.copies, report.problems) == (149, [])
    assert importer.refresh(library, Task()).problems == []


def session_members(leader):
    rows = subprocess.run(["ps", "-A", "-o", "pgid=,stat="], capture_output=True, text=True, check=True).stdout
    return sum(group == str(leader) and "Z" not in state for group, state in map(str.split, rows.splitlines()))


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@posix_only
def test_after_kill_9_no_worker_lives_on_and_the_next_command_finishes_the_import(working, library, tmp_path):
    big = write_mbox(tmp_path / "big", [message(str(n), "word " * 400) for n in range(8000)])
    with subprocess.Popen([program("nbmail"), "add", big], start_new_session=True) as parent:
        wait_for(lambda: len(library.sources()) == 2)  # a worker starts before the import does
        assert session_members(parent.pid) >= 3
        parent.send_signal(signal.SIGKILL)
    wait_for(lambda: not session_members(parent.pid))
    assert "not read to the end" in nbmail("sources").out
    rows = listed()
    assert (rows[: len(working)], len(rows)) == (working, len(working) + 8000)


def test_commands_and_filters_at_once_keep_every_label(library, tmp_path):
    paths = [write(tmp_path / f"{n}.eml", raw) for n, raw in enumerate(many("spam", 6))]
    commands = [["nbmail", "train", "spam", path] for path in paths[:3]] + [
        ["nbmail-filter", "-s", "-I", path] for path in paths[3:]
    ]
    commands += [["nbmail", "add", tmp_path]] * 2
    running = [subprocess.Popen([program(name), *rest], stdout=subprocess.DEVNULL) for name, *rest in commands]
    assert [process.wait(120) for process in running] == [0] * 8
    assert (marks.count(library), column("label")) == (6, ["spam"] * 6)


def test_damage_that_only_a_search_meets_is_mended(working, home):
    found = listed("--search", "casino")
    with contextlib.closing(sqlite3.connect(home / "index.sqlite")) as index, index:
        index.execute("UPDATE search_data SET block = x'ffffffffffff'")
    assert listed("--search", "casino") == found != []


def test_a_locked_index_is_not_taken_for_unreadable_mail(working, monkeypatch):
    monkeypatch.setattr(Index, "locations", Mock(side_effect=Busy("It is locked.")))
    assert "It is locked." in nbmail("list", "--model", "set-of-words", code=1).err


def test_damage_that_is_met_late_is_gone_on_the_next_run(working, home):
    with contextlib.closing(sqlite3.connect(home / "index.sqlite")) as index, index:
        index.execute("UPDATE messages SET subject = CAST(x'ff' AS TEXT)")
    assert "Run the command again" in nbmail("list", code=1).err
    assert listed() == working


def test_a_transaction_outlasts_another_threads_closing_of_the_file(home):
    with Library(patience=0.2) as library, library.labels.writing(), ThreadPoolExecutor() as other:
        other.submit(library.labels.close).result()
        library.labels.set_meta(note="kept")
    with Library() as again:
        assert again.labels.meta("note") == "kept"


def test_a_restore_that_fails_halfway_leaves_its_backup_safe(working, home, tmp_path, monkeypatch):
    spoil(home / "labels.sqlite", "garbage")
    with monkeypatch.context() as patch:
        patch.setattr(LabelStore, "apply", Mock(side_effect=NbmailError("The disk is full.")))
        nbmail("restore", code=1)
    nbmail("train", "ham", write(tmp_path / "one.eml", message()))
    nbmail("restore", *home.glob("backups/*before-damage*"))
    assert listed() == working


def divide_by_zero(batch):
    logging.getLogger("nbmail.test").error("logged in a worker")
    return len(batch) / 0


def test_a_bug_in_a_worker_reaches_the_log_with_its_traceback(library, home):
    with pytest.raises(WorkerBug) as caught:
        list(worker_pool.in_workers(divide_by_zero, [(None, [1], 1 << 30)], Task()))
    assert "(ZeroDivisionError: division by zero)" in sentence_for(caught.value)
    log = (home / "nbmail.log").read_text()
    assert ("logged in a worker" in log, "in divide_by_zero\n    return len(batch) / 0" in log) == (True, True)
