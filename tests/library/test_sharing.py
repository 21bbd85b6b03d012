"""What goes wrong only on Windows, where an open file stays and a pipe outlives a process. They run everywhere."""

import contextlib
import errno
import multiprocessing.process
import os
import sqlite3
import subprocess
import sys
from pathlib import Path

import pytest

from nbmail.errors import cannot
from nbmail.library.ingest import importer
from nbmail.library.ingest.installed_mail import find_installed_mail
from nbmail.library.ingest.worker import Worker, WorkerDied
from nbmail.library.task import Task
from tests.support import listed, many, message, nbmail, write_mbox

HOLD = """import sqlite3, sys
connection = sqlite3.connect(sys.argv[1])
print(connection.execute("SELECT count(*) FROM meta").fetchone(), flush=True)
sys.stdin.read()"""


@contextlib.contextmanager
def held_by_another_process(path):
    with subprocess.Popen([sys.executable, "-c", HOLD, path], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        assert holder.stdout.readline()
        yield


def test_a_damaged_index_is_rebuilt_while_another_process_has_it_open(home, tmp_path):
    nbmail("add", write_mbox(tmp_path / "box", many("ham", 5)))
    rows = listed()
    with held_by_another_process(home / "index.sqlite"):
        with contextlib.closing(sqlite3.connect(home / "index.sqlite")) as index:
            index.execute("DROP TABLE messages")
        assert listed() == rows
        assert listed() == rows
    assert listed() == rows
    assert len(list(home.glob("index*.sqlite"))) == 1


def test_an_open_library_notices_that_another_has_rebuilt_the_index(library, tmp_path):
    importer.add(library, [write_mbox(tmp_path / "box", many("ham", 5))], Task())
    library.index.notice_replacement()
    nbmail("refresh", "--rebuild")
    nbmail("add", write_mbox(tmp_path / "more", many("ham", 2, 5)))
    library.index.notice_replacement()
    assert len(library.index.placements()) == 2


def test_a_worker_that_is_killed_as_it_starts_holds_up_no_send(monkeypatch):
    start = multiprocessing.process.BaseProcess.start

    def start_and_kill(process):
        start(process)
        process.kill()

    monkeypatch.setattr(multiprocessing.process.BaseProcess, "start", start_and_kill)
    with pytest.raises(WorkerDied):
        Worker().call(len, bytes(10 << 20))


def test_an_export_may_have_paths_of_over_260_characters(tmp_path):
    deep = "/".join(letter * 80 for letter in "abcd")
    nbmail("add", write_mbox(tmp_path / "All.mbox", [message(headers=f"X-Gmail-Labels: {deep}\n")]))
    for _ in range(2):
        assert "Exported 1 message" in nbmail("export", tmp_path / "out", "--format", "eml", "--force").out


def test_macos_is_asked_for_full_disk_access(monkeypatch):
    mail = Path.home() / "Library/Mail"
    refusal, list_folder = PermissionError(errno.EPERM, "Operation not permitted", mail.as_posix()), os.listdir

    def guarded(path):
        if path == mail:
            raise refusal
        return list_folder(path)

    monkeypatch.setattr(os, "listdir", guarded)
    assert find_installed_mail() == [("Apple Mail", mail)]
    assert "Full Disk Access" not in cannot("read", mail, refusal)
    monkeypatch.setattr(sys, "platform", "darwin")
    assert "Full Disk Access" in cannot("read", mail, refusal)
