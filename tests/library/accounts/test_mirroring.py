import contextlib
import re
import shutil
import sqlite3
from types import SimpleNamespace

import pytest

from nbmail.library.accounts import downloading
from nbmail.store.mirror import Mirror
from tests.support import column, listed, many, message, nbmail, read_mbox

SPECIAL_USES = """namespace inbox {
  inbox = yes
  prefix = INBOX.
  separator = .
  mailbox Out {
    special_use = \\Sent
  }
  mailbox Quarantine {
    special_use = \\Junk
  }
}"""
GMAIL = """imap_capability = +X-GM-EXT-1
namespace inbox {
  inbox = yes
  mailbox "[Gmail].All Mail" {
    special_use = \\All
  }
}"""


def downloads(server):
    fetched = (re.match(r"UID FETCH (\S+) \(BODY", command) for command in server.proxy.commands)
    count = sum(len(found[1].split(",")) for found in fetched if found)
    server.proxy.commands.clear()
    return count


def mirrored_bytes(home):
    return b"".join(path.read_bytes() for path in (home / "mirrors").rglob("*") if path.is_file())


@pytest.mark.parametrize("settings", ["", "imap_capability = IMAP4rev1"])
def test_changes_are_followed_with_reading_commands_alone(serve, home, settings):
    server, mail = (
        serve(settings),
        [message(name, f"text of {name}\n") for name in ("kept", "removed", "flagged", "new")],
    )
    server.deliver(*mail[:3])
    server.add_account()
    nbmail("sync")
    server.flag(mail[0], "\\Answered")
    server.delete(mail[1])
    server.flag(mail[2], "\\Deleted")
    server.deliver(mail[3])
    assert {command.removeprefix("UID ").split()[0] for command in server.proxy.commands if command} <= set(
        "CAPABILITY LOGIN ID ENABLE NAMESPACE LIST EXAMINE SEARCH FETCH LOGOUT".split()
    )
    assert downloads(server) == 3
    assert nbmail("sync").out == "home: 1 new message.\n"
    assert downloads(server) == 1
    assert {row["subject"]: row["source_label"] for row in listed()} == {"kept": "ham", "new": None}
    assert b"text of removed" not in mirrored_bytes(home)


def test_special_uses_and_prefixes_give_names_and_roles(serve):
    server = serve(SPECIAL_USES)
    for folder in ("Out", "Quarantine", "&XeVPXA-.2024"):
        server.deliver(message(folder), to=f"INBOX.{folder}")
    server.add_account()
    nbmail("sync")
    assert {row["folder"]: row["source_label"] for row in listed()} == {
        "Out": "ham",
        "Quarantine": "spam",
        "工作/2024": None,
    }


def test_gmails_labels_share_one_download_and_one_copy(serve):
    server, raw = serve(GMAIL), message()
    server.proxy.renamed = {b"X-GM-MSGID": b"X-GUID"}  # Dovecot's own name for a message, which its copies share
    server.deliver(raw)
    server.copy(raw, "INBOX", "[Gmail].All Mail")
    server.add_account()
    nbmail("sync")
    server.move(raw, "INBOX", "Work")
    nbmail("sync")
    assert (downloads(server), column("folder")) == (1, ["Work"])
    server.delete(raw, "Work")
    nbmail("sync")
    assert (downloads(server), column("folder")) == (0, ["All Mail"])


def test_a_cut_download_has_the_newest_mail_blocks_exports_and_resumes(server, tmp_path, monkeypatch):
    monkeypatch.setattr(downloading, "_FIRST_PACK_MESSAGES", 2)
    mail = [message(f"day {day}") for day in range(5)]
    for day, raw in enumerate(mail):
        server.deliver(raw, to=("INBOX", "Work")[day % 2], date=1_700_000_000 + day * 86400)
    server.add_account()
    server.proxy.on_command = lambda command: "before" if server.proxy.count("BODY.PEEK") > 2 else None
    assert "was cut" in nbmail("sync", code=1).err
    assert column("subject") == ["day 4", "day 3"]
    assert "has not been downloaded" in nbmail("export", tmp_path / "out", code=1).err
    downloads(server)
    server.proxy.on_command = lambda command: None
    nbmail("sync")
    assert downloads(server) == 3
    server.proxy.close()
    nbmail("export", tmp_path / "out")
    assert sorted(raw.replace(b"\r\n", b"\n") for raw in read_mbox(tmp_path / "out")) == mail


def test_a_large_message_comes_in_pieces(server, tmp_path, monkeypatch):
    monkeypatch.setattr(downloading, "_PACK_BYTES", 1000)
    raw = message(body="".join(f"line {number}\n" for number in range(500)))
    server.deliver(raw)
    server.add_account()
    nbmail("sync")
    nbmail("export", tmp_path / "out")
    assert downloads(server) > 4
    assert read_mbox(tmp_path / "out") == [raw.replace(b"\n", b"\r\n")]


def test_the_user_picks_the_folders(server):
    server.deliver(message("in"))
    server.deliver(message("work"), to="Work")
    server.add_account()
    nbmail("sync")
    nbmail("account", "set", "home", "--without-folder", "work")
    assert nbmail("account", "folders", "home").out.split() == ["*", "1", "INBOX", "1", "Work"]
    nbmail("sync")
    assert column("subject") == ["in"]


def test_free_space_is_checked_first(server, monkeypatch):
    server.deliver(message())
    server.add_account()
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=1000))
    assert "choose fewer folders" in nbmail("sync", code=1).err
    assert downloads(server) == 0


@pytest.mark.parametrize("pattern", ["packs/*", "mirror.sqlite"])
def test_a_damaged_mirror_is_downloaded_again(server, home, pattern):
    server.deliver(message("kept"))
    server.add_account()
    nbmail("sync")
    (path,) = home.glob(f"mirrors/*/home/{pattern}")
    path.write_bytes(b"x" * 50)
    nbmail("sync")
    assert [(row["subject"], row["body"]) for row in listed("--body")] == [("kept", "Some text.\n")]


def test_removing_an_account_erases_its_mail(server, home):
    server.deliver(message())
    server.add_account()
    nbmail("sync")
    assert "is an account" in nbmail("remove", "home", code=1).err
    nbmail("account", "remove", "home")
    assert (listed(), mirrored_bytes(home), len(server.mail())) == ([], b"", 1)


@pytest.mark.parametrize("bring", [shutil.copytree, shutil.move])
def test_a_copied_or_moved_data_directory_reads_its_own_mirror(server, home, tmp_path, monkeypatch, bring):
    server.deliver(*many("ham", 3))
    server.add_account()
    nbmail("sync")
    bring(home, tmp_path / "other")
    monkeypatch.setenv("NBMAIL_HOME", str(tmp_path / "other"))
    nbmail("export", tmp_path / "out")
    assert (len(read_mbox(tmp_path / "out")), len(listed())) == (3, 3)


def test_another_data_directorys_mirror_does_not_pass_for_a_few_messages(server, home, tmp_path, monkeypatch):
    server.deliver(*many("ham", 3))
    server.add_account()
    nbmail("sync")
    monkeypatch.setenv("NBMAIL_HOME", str(tmp_path / "other"))
    assert "is in the format of nbmail" in nbmail("add", home / "mirrors", code=1).err


def test_a_mirror_of_the_release_is_kept(server, home):
    server.deliver(message())
    server.add_account()
    nbmail("sync")
    with contextlib.closing(sqlite3.connect(*home.glob("mirrors/*/home/mirror.sqlite"))) as file:
        for kind, name in file.execute("SELECT type, name FROM sqlite_schema WHERE sql NOT NULL").fetchall():
            if f" {name} " not in Mirror.schema and name != "meta":
                file.execute(f"DROP {kind} IF EXISTS {name}")
        file.executescript("ALTER TABLE copies DROP is_repeat; PRAGMA user_version = 1")
        file.execute("ALTER TABLE folders DROP unused_uid")
    nbmail("sync")
    assert (downloads(server), len(listed())) == (1, 1)


def test_a_backup_brings_an_account_to_another_data_directory(server, tmp_path, monkeypatch):
    server.deliver(message())
    server.add_account()
    nbmail("backup", tmp_path / "backup.sqlite")
    monkeypatch.setenv("NBMAIL_HOME", str(tmp_path / "other"))
    nbmail("restore", tmp_path / "backup.sqlite")
    assert "not been downloaded" in nbmail("export", tmp_path / "out", code=1).err
    nbmail("sync")
    nbmail("export", tmp_path / "out")
    assert len(read_mbox(tmp_path / "out")) == 1
