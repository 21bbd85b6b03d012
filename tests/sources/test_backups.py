"""Programs that keep labels and flags in files beside the mail."""

import contextlib
import gzip
import json
import sqlite3

import pytest

from tests.sources.test_containers import tarred, tree, zipped
from tests.support import column, listed, mbox_bytes, message, nbmail, write

LACKS = "labels or flags"
DAY = "backup/2024/3/4"


@pytest.fixture(params=["folder", "zip", "tar"])
def add(request, tmp_path):
    """Adds files in one of three forms, and checks that nothing in or beside them is written."""

    def contents():
        return {path: path.is_file() and path.read_bytes() for path in (tmp_path / "a #1%").rglob("*")}

    def add(files, code=0):
        path, pack = tmp_path / "a #1%/mail", {"zip": zipped, "tar": tarred}.get(request.param)
        source = write(path, pack(files)) if pack else tree(path, files)
        before = contents()
        result = nbmail("add", source, code=code)
        assert contents() == before
        return result.out + result.err

    return add


def places():
    return {row["subject"]: (row["folder"], row["source_label"]) for row in listed()}


def unread():
    return sorted(column("subject", "--search", "is:unread"))


def database(tmp_path, name, script, mode="delete"):
    """The files of a database as they are while its program runs."""
    folder = tmp_path / f"made-{len(list(tmp_path.iterdir()))}"
    folder.mkdir()
    with contextlib.closing(sqlite3.connect(folder / "db")) as connection:
        connection.executescript(f"PRAGMA synchronous = OFF; PRAGMA journal_mode = {mode}; {script}")
        return {name + file.name[2:]: file.read_bytes() for file in folder.iterdir() if file.name != "db-shm"}


def got_your_back(tmp_path, more="", mode="delete"):
    script = rf"""CREATE TABLE messages (message_num INTEGER PRIMARY KEY, message_filename TEXT);
        CREATE TABLE labels (message_num INTEGER, label TEXT);
        INSERT INTO messages VALUES
            (1, '2024\3\4\{"a" * 16}.eml'), (2, '2024/3/4/{"b" * 16}.eml'), (3, '2024/3/4/{"c" * 16}.eml');
        INSERT INTO labels VALUES (1, 'SPAM'), (1, 'UNREAD'), (2, 'CATEGORY_UPDATES'), (2, 'Recipes/Spam'); {more}"""
    mail = {f"{DAY}/{name * 16}.eml": message(name) for name in "abc"}
    return mail | database(tmp_path, "backup/msg-db.sqlite", script, mode)


GOT_YOUR_BACK = {"a": ("Spam", "spam"), "b": ("Recipes/Spam", None), "c": ("All Mail", None)}


@pytest.mark.parametrize("mode", ["delete", "wal"])
def test_got_your_back(tmp_path, add, mode):
    assert LACKS not in add(got_your_back(tmp_path, mode=mode))
    assert places() == GOT_YOUR_BACK
    assert unread() == ["a"]


def test_a_transaction_that_was_cut_short_does_not_count(tmp_path):
    unfinished = """PRAGMA cache_size = 1; BEGIN; UPDATE labels SET label = 'SPAM';
        CREATE TABLE filler AS SELECT zeroblob(200000) FROM labels"""
    files = got_your_back(tmp_path, unfinished)
    nbmail("add", tree(tmp_path / "mail", files))
    assert places() == GOT_YOUR_BACK
    assert (tmp_path / "mail/backup/msg-db.sqlite-journal").exists()


@pytest.mark.parametrize("size", [None, 0, 5000])
def test_mail_outlasts_its_database_and_gets_its_labels_once_that_is_back(tmp_path, size):
    files = got_your_back(tmp_path)
    whole, path = files.pop("backup/msg-db.sqlite"), tree(tmp_path / "mail", files) / "backup/msg-db.sqlite"
    if size is not None:
        write(path, whole[:size])
    assert "msg-db.sqlite is missing, damaged" in nbmail("add", tmp_path / "mail").err
    assert "3 lack their labels" in nbmail("refresh").out
    assert len(listed()) == 3
    write(path, whole)
    assert LACKS not in nbmail("refresh").out
    assert places() == GOT_YOUR_BACK


def test_gmvault(add):
    metadata = [
        {"labels": ["\\Spam"], "flags": []},
        {"labels": ["\\Important", "B&APw-ro"], "flags": ["\\Seen", "\\Answered"]},
        {"labels": [2024, "R&Dev-1"], "flags": ["\\Seen"]},
    ]
    files = {f"db/2024-03/{number}.meta": json.dumps(one).encode() for number, one in enumerate(metadata)}
    files |= {f"db/2024-03/{number}.eml.gz": gzip.compress(message(name)) for number, name in enumerate("abcd")}
    files |= {"db/2024-03/3.meta": b'{"lab', "db/2024-04/4.eml": message("e")}
    assert "2 lack their labels" in add(files)
    assert places() == {
        "a": ("Spam", "spam"),
        "b": ("Büro", "ham"),
        "c": ("2024", None),
        "d": ("db/2024-03", None),
        "e": ("db/2024-04", None),
    }
    assert unread() == ["a", "d", "e"]
    assert LACKS in nbmail("refresh").out


def test_an_encrypted_gmvault_message_is_an_omission(add):
    assert "protected by a password" in add({"db/2024-03/1.eml.crypt.gz": gzip.compress(b"\x93\x07" * 99)}, code=1)


def vault_mbox(*subjects):
    return b"".join(
        mbox_bytes(
            [message(subject, headers=f"Message-ID: <{subject[0]}@example.org>\n")],
            b"From %d-0c1d.mbox@xxx Mon Mar 04 08:00:00 +0000 2024\n" % ord(subject[-1]),
        )
        for subject in subjects
    )


def vault_xml(**labels):
    documents = (
        f"<Document><Tags><Tag TagName='Labels' TagValue='{text}'/></Tags>"
        f"<Files><File><ExternalFile FileName='{ord(name)}-0c1d.mbox'/></File></Files></Document>"
        for name, text in labels.items()
    )
    return f"<Root><Batch><Documents>{''.join(documents)}</Documents></Batch></Root>".encode()


def test_vaults_xml(add):
    metadata = vault_xml(a="^SPAM", b="^OPENED,^ARCHIVED,Deals", c="^DELETED,^OPENED")
    assert LACKS not in add({"case-1/case_0.mbox": vault_mbox(*"abc"), "case-metadata.xml": metadata})
    assert places() == {"a": ("Spam", "spam"), "b": ("Deals", None), "c": ("Trash", None)}
    assert unread() == ["a"]


def test_vaults_csv_tells_apart_the_copies_of_one_message_id(add):
    rows = "a@example.org,f1,ada@x.org,^SPAM\n<a@example.org>,f2,lin@x.org,^INBOX\na@example.org,7a,lin@x.org,^SENT\n"
    rows += "b@example.org,f3,lin@x.org,Deals\nb@example.org,f4,ada@x.org,^SPAM\n"
    inner = {"case--ada@x.org-Ab1.mbox": vault_mbox("a"), "case--lin@x.org-Ab2.mbox": vault_mbox("az", "b")}
    header = "\ufeffRfc822MessageId,GmailMessageId,Account,Labels\n"
    add({"case-1.zip": zipped(inner), "case-metadata.csv": (header + rows).encode()})
    assert places() == {"a": ("Spam", "spam"), "az": ("Sent", "ham"), "b": ("Deals", None)}


def test_a_vault_zip_finds_its_metadata_late_and_uses_what_is_whole_of_it(tmp_path):
    source = write(tmp_path / "in/case-1.zip", zipped({"case_0.mbox": vault_mbox(*"ab")}))
    assert "2 lack their labels" in nbmail("add", source).out
    write(tmp_path / "in/case-metadata.xml", vault_xml(a="^SPAM", b="^SPAM")[:-60])
    result = nbmail("refresh")
    assert "1 lacks its labels" in result.out
    assert "case-metadata.xml is missing, damaged" in result.err
    assert column("source_label") == ["spam", None]


@pytest.mark.parametrize("is_numbered", [False, True])
def test_evolutions_cache(tmp_path, add, is_numbered):
    inbox, inner = ("messages_1", "messages_2") if is_numbered else ("INBOX", "'INBOX/v1.2'")
    script = f"""CREATE TABLE folders (folder_name TEXT, {"folder_id" if is_numbered else "version"} INTEGER);
        INSERT INTO folders VALUES ('INBOX', 1), ('INBOX/v1.2', 2), ('Junk', 3);
        CREATE TABLE {inbox} (uid TEXT, flags INTEGER); INSERT INTO {inbox} VALUES (1, 144), (2, 18), (3, 656);
        CREATE TABLE {inner} (uid TEXT, flags INTEGER); INSERT INTO {inner} VALUES (1, 1)"""
    files = {
        "work/folders/INBOX/cur/0a/1": message("marked"),
        "work/folders/INBOX/cur/0a/2": message("deleted"),
        "work/folders/INBOX/cur/3f/3": message("rescued"),
        "work/folders/INBOX/cur/3f/4": b"",
        "work/folders/INBOX/tmp/3f/5": message("unfinished"),
        "work/folders/INBOX/subfolders/v1.2/cur/0a/1": message("answered"),
        "work/folders/Junk/cur/0a/1": message("junk"),
    }
    said = add(files | database(tmp_path, "work/folders.db", script))
    assert "1 lacks its labels" in said
    assert "1 is left out as deleted" in said
    assert places() == {
        "marked": ("work/INBOX", "spam"),
        "rescued": ("work/INBOX", None),
        "answered": ("work/INBOX/v1.2", "ham"),
        "junk": ("work/Junk", "spam"),
    }
