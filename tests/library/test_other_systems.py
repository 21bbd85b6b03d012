"""What goes wrong mostly on Windows or macOS: open files, long paths, letter case, pipes. The tests run everywhere."""

import contextlib
import errno
import multiprocessing.process
import os
import shutil
import sqlite3
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest.mock import Mock

import pytest

from nbmail.errors import NbmailError, cannot
from nbmail.library import backups
from nbmail.library.accounts import accounts
from nbmail.library.ingest import importer
from nbmail.library.ingest.installed_mail import find_installed_mail
from nbmail.library.ingest.worker import Worker, WorkerDied
from nbmail.library.library import LabelsDamaged, Library
from nbmail.library.task import Task
from nbmail.store.steps import History
from nbmail.windows_files import of_any_length
from tests.sources.test_containers import zipped
from tests.support import listed, many, mbox_bytes, message, nbmail, posix_only, teach, write, write_mbox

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


def test_a_damaged_label_store_is_set_aside_while_another_thread_keeps_trying_it(home, tmp_path):
    nbmail("train", "spam", write_mbox(tmp_path / "box", many("spam", 5)))
    for _ in range(10):
        (home / "labels.sqlite").write_bytes(b"x" * 9000)
        restored = threading.Event()
        with Library() as library, ThreadPoolExecutor() as threads:

            def keep_trying(library=library, restored=restored):
                while not restored.is_set():
                    with contextlib.suppress(LabelsDamaged):
                        library.labels.count()
                return library.labels.count()

            count = threads.submit(keep_trying)
            try:
                backups.restore(library, None, History("window"))
            finally:
                restored.set()
            assert count.result() == 5


@posix_only
def test_an_index_is_opened_while_another_program_keeps_rebuilding_it(library):
    def keep_opening():
        for _ in range(150):
            with Library() as other:
                other.index.set_meta(opened=True)

    with ThreadPoolExecutor() as threads:
        opening = threads.submit(keep_opening)
        while not opening.done():
            library.index.set_meta(rebuilt=True)
            library.index.discard()
        assert opening.exception() is None


def test_an_open_library_notices_that_another_has_rebuilt_the_index(library, tmp_path):
    importer.add(library, [write_mbox(tmp_path / "box", many("ham", 5))], Task())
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


def test_mail_below_a_long_path_is_read_or_named(tmp_path):
    """Windows reads it. Linux has a limit too, and must then name the folder."""
    write_mbox(tmp_path / "mail/Inbox", many("ham", 1))
    levels = ["f" * 200] * (2 if os.name == "nt" else 22)
    if os.name == "nt":
        write_mbox(of_any_length(tmp_path / "mail").joinpath(*levels, "Deep"), many("ham", 1, 1))
        assert nbmail("add", tmp_path / "mail").out == "2 messages.\n"
        assert "Exported 2 messages" in nbmail("export", tmp_path / "out.mbox").out
        shutil.rmtree(of_any_length(tmp_path / "mail"))
        return
    with contextlib.chdir(tmp_path / "mail"):
        for name in levels:
            os.mkdir(name)
            os.chdir(name)
    assert "file name too long" in nbmail("add", tmp_path / "mail", code=1).err


def test_folders_are_told_apart_on_a_drive_that_numbers_nothing(tmp_path, monkeypatch):
    for number, name in enumerate(("a/Inbox", "b/Inbox")):
        write_mbox(tmp_path / "mail" / name, many("ham", 1, number))
    stat = Path.stat

    def without_number(path, **options):
        status = stat(path, **options)
        return os.stat_result((status[0], 0, *status[2:])) if path.name in ("mail", "a", "b") else status

    monkeypatch.setattr(Path, "stat", without_number)
    assert nbmail("add", tmp_path / "mail").out == "2 messages.\n"


def test_a_source_that_is_named_in_another_case_is_listed_once(tmp_path):
    box = write_mbox(tmp_path / "Inbox", many("ham", 3))
    other = box.with_name("inbox") if os.name == "nt" else box
    nbmail("add", box)
    nbmail("add", other)
    assert len(listed()) == 3
    nbmail("remove", other)
    assert listed() == []


def test_names_in_an_archive_may_differ_only_in_case(tmp_path):
    first, second, third, fourth = many("ham", 4)
    files = {"Old.zip": zipped({"a.eml": first}), "old.zip": zipped({"a.eml": second})}
    files |= {"Work": mbox_bytes([third]), "work/b.eml": fourth}
    assert nbmail("add", write(tmp_path / "all.zip", zipped(files))).out == "4 messages.\n"


@pytest.mark.parametrize("refused", ["clean.mbox", "spam.mbox"])
def test_an_export_in_two_parts_replaces_both_or_neither(tmp_path, monkeypatch, refused):
    nbmail("add", write_mbox(tmp_path / "Inbox", many("ham", 3)))
    parts = [write(tmp_path / "out" / name, name.encode()) for name in ("clean.mbox", "spam.mbox")]
    replace = Path.replace

    def refuse_one(source, target):
        if (source.name, target.name) == ("export", refused):
            raise OSError(errno.EIO, "Input/output error")
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", refuse_one)
    assert refused in nbmail("export", parts[0], "--left-out", parts[1], "--force", code=1).err
    assert {path.name: path.read_text() for path in (tmp_path / "out").iterdir()} == {
        one.name: one.name for one in parts
    }


def test_a_refused_restore_adds_no_backup(home, tmp_path, monkeypatch):
    teach(tmp_path)
    backups = sorted(home.glob("backups/*"))
    (home / "labels.sqlite").write_bytes(b"garbage" * 1000)
    monkeypatch.setattr(Path, "rename", Mock(side_effect=PermissionError(errno.EACCES, "In use")))
    assert "Cannot set aside" in nbmail("restore", code=1).err
    assert sorted(home.glob("backups/*")) == backups != []


def test_a_backup_is_restored_from_a_path_in_the_form_of_a_share(tmp_path):
    teach(tmp_path)
    nbmail("backup", tmp_path / "a #1 100%?.sqlite".replace("?", "" if os.name == "nt" else "?"))
    (backup,) = tmp_path.glob("*.sqlite")
    assert "Restored 60 labels" in nbmail("restore", of_any_length(backup)).out


def test_an_account_is_not_named_after_a_device(library):
    assert accounts.name_for("con.murphy@example.org") == "_con.murphy@example.org"
    with pytest.raises(NbmailError, match="for a device"):
        accounts.check_new_name(library, "aux")
