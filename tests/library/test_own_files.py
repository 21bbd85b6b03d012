"""nbmail harms no file of the user's, keeps its backups whatever the clock says, and really removes what it removes."""

import contextlib
import datetime
import os
import sqlite3
import stat
import time
from types import SimpleNamespace

import pytest

from nbmail.library.browse import open_message
from nbmail.mail.attachments import Attachment
from nbmail.store import automatic_backups, forgetting, labels, search_writer
from nbmail.store.home import RANDOM_NAME
from tests.support import column, many, message, nbmail, posix_only, read_mbox, write, write_mbox

DAY = 86400


@pytest.fixture
def clock(home, monkeypatch):
    """Sets the clock that nbmail sees, in days from now. Files that it writes get that time."""
    shift = [0]

    def now():
        return time.time() + shift[0]

    for module in (automatic_backups, forgetting, labels):
        monkeypatch.setattr(module, "time", SimpleNamespace(time=now))
    today = SimpleNamespace(today=lambda: datetime.date.fromtimestamp(now()))
    monkeypatch.setattr(automatic_backups, "datetime", SimpleNamespace(date=today))

    @contextlib.contextmanager
    def at(days):
        shift[0] = days * DAY
        before = {path: path.stat().st_mtime_ns for path in home.glob("backups/*")}
        yield
        for path in home.glob("backups/*"):
            if before.get(path) != path.stat().st_mtime_ns:
                os.utime(path, (now(), now()))

    return at


def label(tmp_path, name, command=("train", "ham")):
    return nbmail(*command, write(tmp_path / f"{name}.eml", message(name)))


def kept_in(path):
    with contextlib.closing(sqlite3.connect(path)) as file:
        return file.execute("SELECT count(*) FROM kept_messages").fetchone()[0]


def everything_in(home):
    queued = [path for path in home.glob("search-queue/*") if RANDOM_NAME.fullmatch(path.name)]
    unpacked = [search_writer.lz4.block.decompress(path.read_bytes()) for path in queued]
    return b"".join([*unpacked, *(path.read_bytes() for path in home.rglob("*") if path.is_file())])


@pytest.mark.parametrize("wrong", [3650, -3650])
def test_a_wrong_clock_neither_stops_backups_nor_misleads_a_restore(tmp_path, clock, library, wrong):
    for number, day in enumerate((0, wrong, 1, 2)):
        with clock(day):
            label(tmp_path, f"note {number}")
    assert [kept_in(path) for path in library.labels.backups()] == [4, 3, 2, 1]
    assert "Restored 4 labels" in nbmail("restore").out


def test_idle_weeks_cost_no_backup_and_only_seven_are_kept(tmp_path, clock, library):
    for count, day in enumerate((0, 1, 2, 40, 41, 42, 43, 44), 1):
        with clock(day):
            label(tmp_path, f"note {day}")
        assert len(library.labels.backups()) == min(count, 7)


def test_a_failed_backup_is_told(tmp_path, home):
    write(home / "backups", b"a file in the folder's place")
    done = label(tmp_path, "a")
    assert ("Labelled 1 message" in done.out, "automatic backup failed" in done.err) == (True, True)


def test_a_removed_labels_message_is_gone_from_every_file_after_sixty_days(tmp_path, clock, home, library):
    label(tmp_path, "kept")
    label(tmp_path, "secret")
    ((packed,),) = library.labels.rows("SELECT packed FROM kept_messages ORDER BY rowid DESC LIMIT 1")
    library.close()
    with clock(1):
        label(tmp_path, "secret", ["untrain"])
    with clock(30):
        label(tmp_path, "another")
    assert packed in everything_in(home)
    with clock(61):
        nbmail("sources")
    assert packed not in everything_in(home)
    assert [kept_in(path) for path in library.labels.backups()] == [2, 1, 1]
    assert "Restored 1 label" in nbmail("restore", library.labels.backups()[-1]).out


def test_a_damaged_store_goes_with_a_reset_or_with_time(tmp_path, clock, home):
    for end in (lambda: nbmail("reset", "--yes"), lambda: nbmail("sources")):
        with clock(0):
            label(tmp_path, "a")
            write(home / "labels.sqlite", b"damaged" * 999)
            nbmail("restore")
        assert list(home.glob("labels-damaged-*"))
        with clock(31):
            end()
        assert not list(home.glob("labels-damaged-*"))


@pytest.mark.parametrize("was_searched", [True, False])
@pytest.mark.parametrize("has_other_mail", [True, False])
def test_a_removed_sources_words_are_gone_at_once(tmp_path, home, was_searched, has_other_mail):
    shared = many("ham", 50)
    private = write_mbox(tmp_path / "private", [message("zanzibar", "quetzal 鹦鹉\n", "xerxes@example.org"), *shared])
    nbmail("add", private, *[write_mbox(tmp_path / "other", shared)] * has_other_mail)
    assert not was_searched or column("subject", "--search", "quetzal") == ["zanzibar"]
    assert b"uetzal" in everything_in(home)
    nbmail("remove", private)
    assert not [word for word in ("anzibar", "uetzal", "erxes", "鹉") if word.encode() in everything_in(home)]
    assert len(column("id", "--search", "example")) == 50 * has_other_mail
    with contextlib.closing(sqlite3.connect(home / "index.sqlite")) as index:
        index.execute("INSERT INTO search (search) VALUES ('integrity-check')")


def test_the_words_of_mail_that_a_client_deleted_are_gone_after_a_month(tmp_path, home, clock):
    nbmail("add", write_mbox(tmp_path / "box", [message("a", "quetzal\n"), message("b")]))
    nbmail("add", write_mbox(tmp_path / "box", [message("b")]))
    with clock(31):
        nbmail("refresh")
    assert (b"uetzal" in everything_in(home), column("subject", "--search", "text")) == (False, ["b"])


@posix_only
def test_a_data_directory_that_exists_keeps_its_mode_and_its_files_and_leaks_nothing(tmp_path, home):
    names = ["backups/2019.mbox", "backups/labels-old.sqlite", "unpacked/takeout/All.mbox", "search-queue/todo"]
    own = {write_mbox(home / name, [message(name)]) for name in [*names, "scratch-pad/a.mbox", "settings.sqlite.txt"]}
    home.chmod(0o755)
    for path in (*own, *(path.parent for path in own)):
        os.utime(path, (0, 0))
    nbmail("add", home)
    label(tmp_path, "a")
    assert len(column("id")) == len(own)
    nbmail("export", home / "clean.mbox")
    made = [path for path in home.rglob("*") if path.is_file() and path not in own and path.stat().st_size]
    assert {stat.S_IMODE(path.stat().st_mode) for path in made} == {0o600}
    nbmail("reset", "--yes")
    nbmail("refresh", "--rebuild")
    assert (stat.S_IMODE(home.stat().st_mode), all(map(os.path.exists, own))) == (0o755, True)


@pytest.mark.parametrize("name", ["index.sqlite", "labels.sqlite", "settings.sqlite"])
@pytest.mark.parametrize("version", [0, 1])
def test_another_programs_database_under_one_of_nbmails_names_stays_as_it_is(tmp_path, home, name, version):
    home.mkdir()
    with contextlib.closing(sqlite3.connect(home / name)) as other:
        other.executescript(f"CREATE TABLE recipes (title); PRAGMA user_version = {version}")
    before = (home / name).read_bytes()
    done = nbmail("add", write(tmp_path / "a.eml", message()), code=int(name != "settings.sqlite"))
    assert name == "settings.sqlite" or "belongs to another program" in done.err
    assert (home / name).read_bytes() == before


def test_every_write_goes_through_the_guard(tmp_path, home):
    source, other = write_mbox(tmp_path / "box", [message()]), write_mbox(tmp_path / "not added", [message()])
    mail = [write(tmp_path / f"corpus/{number}", message(str(number))) for number in range(2)]
    index = write(tmp_path / "corpus/index", b"spam 0\nham 1\n")
    nbmail("add", source)
    evaluate = ("evaluate", "--online", index, "--scores")
    for command in (evaluate, ("connect", "thunderbird", "--xpi"), ("backup",), ("export",)):
        for target in (source, home / "labels.sqlite", home / "index.sqlite-wal", home / "backups"):
            nbmail(*command, target, "--force", code=1)
        assert "--force" in nbmail(*command, other, code=1).err
    for target in (index, mail[0]):
        assert "would change" in nbmail(*evaluate, target, "--force", code=1).err
    for _ in range(2):  # each replaces what it wrote before
        nbmail(*evaluate, tmp_path / "scores")
        nbmail("connect", "thunderbird", "--xpi", tmp_path / "a.xpi")
    assert read_mbox(source) == read_mbox(other) == [message()]


@posix_only
def test_a_saved_attachment_is_private(tmp_path, library):
    earlier = write(tmp_path / "a.pdf", b"earlier")
    for target in (earlier, tmp_path / "b.pdf"):
        open_message.save_attachment(library, Attachment("a.pdf", "application/pdf", b"%PDF-"), target)
        assert (target.read_bytes(), stat.S_IMODE(target.stat().st_mode)) == (b"%PDF-", 0o600)


@posix_only
def test_a_backup_may_have_a_name_that_is_not_utf8(tmp_path):
    label(tmp_path, "a")
    target = tmp_path / os.fsdecode(b"caf\xe9") / os.fsdecode(b"\xff.sqlite")
    target.parent.mkdir()
    nbmail("backup", target)
    assert "Restored 1 label" in nbmail("restore", target).out


def test_one_run_with_the_clock_years_ahead_costs_no_undo_and_no_backup(tmp_path, clock, library):
    label(tmp_path, "a")
    with clock(1):
        label(tmp_path, "a", ["untrain"])
    with clock(3650):
        nbmail("settings")
    with clock(2):
        assert [kept_in(path) for path in library.labels.backups()] == [1, 1]
        assert "Undone" in nbmail("undo").out
        label(tmp_path, "a", ["untrain"])
    for day in (800, 802):  # a long pause is believed on the second day
        with clock(day):
            nbmail("settings")
        assert kept_in(library.labels.path) == (day == 800)


def test_what_was_removed_before_a_restore_from_damage_still_expires(tmp_path, clock, home, library):
    label(tmp_path, "secret")
    with clock(1):
        label(tmp_path, "secret", ["untrain"])
        write(home / "labels.sqlite", b"damaged" * 999)
        nbmail("restore")
    with clock(70):
        nbmail("settings")
    assert {kept_in(path) for path in library.labels.backups()} == {0}
