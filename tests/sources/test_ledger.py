"""Each file is read, known not to be mail, or named; and what may be mail holds up an export until it is skipped."""

import bz2
import gzip
import json
import lzma
import os
import shutil
import struct
import tarfile
import zipfile
import zlib
from pathlib import Path

import pytest

from nbmail.library.ingest.ledger import LedgerEntry
from nbmail.sources.ledger import Cause
from tests.sources.test_containers import box, found, labelled, tarred, tree, zipped
from tests.support import as_ordinary_user, column, mbox_bytes, message, nbmail, posix_only, read_mbox, write


def by_status(root):
    rows = map(json.loads, nbmail("sources", "--json").out.splitlines())
    return {Path(row["path"]).relative_to(root).as_posix(): (row["fate"], row["cause"]) for row in rows}


def exported(tmp_path):
    nbmail("export", tmp_path / "out", "--force")
    return len(read_mbox(tmp_path / "out"))


def locked(files):
    data = bytearray(zipped(files))
    data[6] |= 1
    data[data.index(b"PK\1\2") + 8] |= 1
    return bytes(data)


def test_the_numbers_add_up(tmp_path):
    files = {
        "Inbox": box("a", "b", headers="X-Mozilla-Status: 0001\n") + box("c", headers="X-Mozilla-Status: 0008\n"),
        "Inbox.msf": b"",
        "photo.jpg": b"\xff\xd8\xff",
        "old.7z": b"7z\xbc\xaf\x27\x1c",
    }
    root = tree(tmp_path / "mail", files)
    assert "old.7z is packed in a way that nbmail cannot open (7z)" in nbmail("add", root, code=1).err
    assert "`nbmail skip`" in nbmail("export", tmp_path / "out", code=1).err
    assert nbmail("skip", root / "old.7z").out.startswith("Skipped: ")
    done = nbmail("export", tmp_path / "out", "--search", "subject:a")
    assert "Exported 1 message" in done.out
    assert "; 1 not included." in done.out
    numbers = (
        "1 file was read. 2 are not mail. 1 is skipped by your choice. "
        "2 messages are listed. 1 is left out as deleted by the mail client."
    )
    assert numbers in done.err
    assert "old.7z" in done.err
    assert numbers in nbmail("sources").out
    assert "Inbox gave 2 messages." in nbmail("sources", "--files").out
    assert by_status(root) == {
        "Inbox": ("read", None),
        "Inbox.msf": ("not_mail", "thunderbird_index"),
        "photo.jpg": ("not_mail", "other_content"),
        "old.7z": ("skipped", "other_archive"),
    }
    nbmail("skip", "--all", "--undo")
    nbmail("export", tmp_path / "again", code=1)


def test_each_cause_has_a_sentence_that_names_the_file():
    assert all("{a}.mbox" in LedgerEntry("{a}.mbox", cause, "7").sentence for cause in Cause)


@pytest.mark.parametrize("pack", [None, zipped, tarred])
@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("news.zip", locked({"comp.lang.c": box("a")}), "encrypted"),
        ("a.lz4", b"\x02\x21\x4c\x18" + message(), "other_archive"),
        ("a.rar", b"Rar!\x1a\x07\x01\0", "other_archive"),
        ("m.1", b"2 M1e C65e57b00\n\x01\x02N 0000\n" + message(), "other_store"),
        ("Inbox.dbx", b"\xcf\xad\x12\xfe\xc5\xfd", "other_store"),
        ("a.mbox.gpg", b"\x85\x02\x0c", "encrypted"),
        ("cur/1", b"CRYPTED\x03\x07\x02", "encrypted"),
        ("cur/2", gzip.compress(message())[:-9], "damaged"),
        ("a.zip", locked({"Inbox": box("a")}), "encrypted"),
        ("a.mbox", box("a").decode().encode("utf-16"), "utf_16"),
        ("a.mbox", b"\x93 scrambled \x01" * 9, "misnamed"),
        ("a.tgz.ab", b"\x93 second piece \x01", "misnamed"),
        ("a.zip", zipped({"Inbox": box("a")})[:-30], "damaged"),
        ("a.bz2", bz2.compress(box("a"))[:-9], "damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_may_be_mail_holds_up_an_export(tmp_path, pack, name, content, cause):
    files = {name: content, "fine.eml": message()}
    source = write(tmp_path / "all", pack(files)) if pack else tree(tmp_path / "all", files)
    assert os.path.normpath(name) in nbmail("add", source, code=1).err
    assert by_status(source)[name] == ("omitted", cause)
    assert os.path.normpath(name) in nbmail("export", tmp_path / "out", code=1).err
    nbmail("skip", "--all")
    assert exported(tmp_path) >= 1


@pytest.mark.parametrize("pack", [None, zipped, tarred])
def test_what_cannot_be_mail_does_not(tmp_path, pack):
    files = {
        "tax.zip": locked({"2024.pdf": b"%PDF-1.4"}),
        "from a Mac.zip": locked({".DS_Store": b"Bud1"}),
        "report.docx": zipped({"a.xml": b"<a/>"})[:-30],
        "server.log.2.gz": gzip.compress(b"started\n" * 99)[:-9],
        "photos.zip": zipped({"a.jpg": b"\xff\xd8\xff"}),
        "desktop.ini": "[.ShellClassInfo]".encode("utf-16"),
        "pubring.gpg": b"\x99\x02\x0d",
        "Calendar/calendar": b"BEGIN:VCALENDAR\nVERSION:2.0\nBEGIN:VEVENT\nSTATUS:CONFIRMED\n",
        "Contacts/contacts": b"BEGIN:VCARD\nFN:Ada\nSTATUS:\n",
        "sample.py": b'MAIL = """\n\n' + b"\n" * 20 + b"x" * 9000 + b"\n" + box("quoted"),
        ".git/rebase-apply/0001": message("a patch"),
        "._fine.eml": b"\0\5\x16\7",
        "fine.eml": message(),
    }
    nbmail("add", write(tmp_path / "all", pack(files)) if pack else tree(tmp_path / "all", files))
    assert exported(tmp_path) == 1


@posix_only
def test_closed_places_that_cannot_be_mail_do_not_either(tmp_path, home):
    root = tree(tmp_path / "drive", {"a.eml": "fine", "tax.pdf": b"%PDF-", "lost+found/#12": b"x", "notes.md/b": "b"})
    os.mkfifo(root / "pipe")
    (root / "lock").symlink_to("127.0.0.1:+1234")
    nbmail("add", root)  # so that all code is loaded
    nbmail("export", tmp_path / "first")
    for name in ("tax.pdf", "lost+found"):
        (root / name).chmod(0)
    (root / "lock").unlink()  # its owner could not be changed
    with as_ordinary_user(tmp_path, home.parent):
        assert exported(tmp_path) == 2
        (root / "notes.md").chmod(0)  # a folder's name says nothing
        assert "notes.md: permission denied" in nbmail("export", tmp_path / "out", "--force", code=1).err


@posix_only
@pytest.mark.parametrize("leaves_a_mount_point", [False, True])
def test_an_unplugged_drive_is_waited_for_until_it_is_skipped(tmp_path, leaves_a_mount_point):
    root, drive = tree(tmp_path / "mail", {"a.mbox": box("a")}), tree(tmp_path / "drive", {"b.mbox": box("b", "c")})
    (root / "old").symlink_to(drive)

    def unplug():
        drive.rename(tmp_path / "away")
        if leaves_a_mount_point:
            drive.mkdir()

    nbmail("add", root)
    unplug()
    for _ in range(2):
        assert "mail/old" in nbmail("export", tmp_path / "out", code=1).err
    assert column("subject") == ["a", "b", "c"]
    nbmail("skip", root / "old")
    assert [exported(tmp_path), exported(tmp_path), by_status(root)["old"][0]] == [1, 1, "skipped"]
    (tmp_path / "away").replace(drive)
    assert exported(tmp_path) == 3
    unplug()  # the choice has ended
    nbmail("export", tmp_path / "out", "--force", code=1)
    (root / "old").unlink()
    assert exported(tmp_path) == 1


@posix_only
def test_a_link_in_an_archive_is_named_if_it_leads_outside(tmp_path):
    root = tree(tmp_path / "home", {"Inbox": box("a")})
    (root / "same").symlink_to("Inbox")
    (root / "Mail").symlink_to("/var/mail/ada")
    with tarfile.open(tmp_path / "a.tar", "w") as archive:
        archive.add(root, "")
    assert "Mail is a link to /var/mail/ada" in nbmail("add", tmp_path / "a.tar", code=1).err
    assert by_status(tmp_path / "a.tar")["same"] == ("not_mail", "link_within")


def test_hidden_stores_and_folders_with_a_maildirs_names_are_read(tmp_path):
    files = {
        ".local/share/evolution/mail/local/cur/1": "evolution",
        ".mail/cur/2": "hidden",
        ".mail/cur/Saved/3.eml": "inside cur",
        ".mbox": box("dot file"),
        **{
            f"mh/{name}/{file}": f"mh {name}" if file == "1" else b""
            for name in ("cur", "new", "tmp")
            for file in ("1", ".mh_sequences")
        },
        **{f"plain/{name}/a.mbox": box(f"plain {name}") for name in ("new", "tmp")},
        **{f"nested/{name}/cur/1": f"nested {name}" for name in ("new", "tmp")},
    }
    assert {subject: folder for subject, (folder, _) in found(tree(tmp_path, files)).items()} == {
        "evolution": ".local/share/evolution/mail/local",
        "hidden": "mail",
        "inside cur": "mail/Saved",
        "dot file": ".mbox",
        **{f"mh {name}": f"mh/{name}" for name in ("cur", "new", "tmp")},
        **{f"plain {name}": f"plain/{name}/a" for name in ("new", "tmp")},
        **{f"nested {name}": f"nested/{name}" for name in ("new", "tmp")},
    }


@pytest.mark.parametrize("pack", [None, tarred])
@pytest.mark.parametrize("name", ["Inbox", "Inbox.mbox"])
@pytest.mark.parametrize(
    "harm",
    [
        lambda data: data[9:],
        lambda data: data[data.index(b"\n") + 1 :],
        lambda data: data[90:],
        lambda data: data[5000:],
        lambda data: bytes(20_480) + data[20_480:],
        lambda data: b"\xa7\x13" * 300 + data[600:],
    ],
    ids=["in the separator", "no separator", "in the headers", "in the body", "zeros", "noise"],
)
def test_an_mbox_with_a_damaged_start_gives_the_rest_and_loses_no_byte(tmp_path, pack, name, harm):
    rest = [message(subject) for subject in "bcd"]
    files = {
        name: harm(mbox_bytes([message("a", "QUJD" * 19 + "\n" * 1 + "a long text\n" * 3000 + "The end.\n"), *rest]))
    }
    nbmail("add", write(tmp_path / "all", pack(files)) if pack else tree(tmp_path / "all", files))
    exported(tmp_path)
    first, *others = read_mbox(tmp_path / "out")
    assert (first.endswith(b"The end.\n"), others) == (True, rest)


def test_a_message_with_an_mbox_attached_stays_one_message(tmp_path):
    body = b"--x\nContent-Type: application/mbox\n\n" + box(*"abcde") + b"--x--\n"
    tree(tmp_path, {"saved": message("outer", body, headers="Content-Type: multipart/mixed; boundary=x\n")})
    assert list(found(tmp_path)) == ["outer"]


def plain_tar(files):
    return gzip.decompress(tarred(files))


@pytest.mark.parametrize("compress", [bytes, gzip.compress, lzma.compress])
@pytest.mark.parametrize("cut", [1024, 1024 + 100, 1024 + 512 + 200, 2048])
def test_a_tar_that_is_cut_anywhere_is_named_and_gives_what_it_has(tmp_path, compress, cut):
    data = plain_tar({"a.mbox": box("a"), "b.mbox": box("b", "c")})
    source = write(tmp_path / "cut.tar", compress(data[:cut]))
    for command in (["add", source], ["refresh"]):
        assert "cut.tar is damaged or incomplete" in nbmail(*command, code=1).err
    nbmail("skip", source)
    assert exported(tmp_path) == {1024: 1, 1124: 1, 1736: 1, 2048: 3}[cut]


def test_tars_in_a_row_are_all_read_and_a_damaged_header_is_named(tmp_path):
    first, second = plain_tar({"a": box("a"), "b": box("b")}), plain_tar({"c": box("c")})
    assert list(found(write(tmp_path / "both.tar", first + second))) == ["a", "b", "c"]
    damaged = write(tmp_path / "damaged.tar", first[:1024] + bytes(512) + first[1536:])
    assert "damaged.tar is damaged" in nbmail("add", damaged, code=1).err


def test_a_damaged_member_of_a_zip_stops_none_of_the_others(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        for name in "abc":
            archive.writestr(f"{name}.eml", message(f"note {name}"))
    write(tmp_path / "a.zip", (tmp_path / "a.zip").read_bytes().replace(b"note b", b"note x"))
    assert "b.eml is damaged" in nbmail("add", tmp_path / "a.zip", code=1).err
    assert column("subject") == ["note a", "note c"]


def test_archives_nest_up_to_a_limit(tmp_path):
    data = box("a")
    for _ in range(4):
        data = zipped({"inner.zip": data})
    assert list(found(write(tmp_path / "four.zip", data))) == ["a"]
    assert (
        "lies inside 4 other archives" in nbmail("add", write(tmp_path / "five.zip", zipped({"x": data})), code=1).err
    )


def test_an_inner_archive_without_mail_takes_no_room(tmp_path, home):
    photos = zipped({"a.jpg": b"\xff\xd8\xff" + os.urandom(100_000)})
    nbmail("add", write(tmp_path / "a.tgz", tarred({"photos.zip": photos, "a.eml": message()})))
    assert sum(path.stat().st_size for path in (home / "unpacked").rglob("*") if path.is_file()) < 5000
    for _ in range(2):
        assert by_status(tmp_path / "a.tgz")["photos.zip"] == ("not_mail", "no_mail_inside")
        nbmail("refresh")


def test_a_cache_that_rots_unseen_is_made_again(tmp_path, home):
    nbmail("add", write(tmp_path / "a.zip", zipped({"Inbox": box("a", "b")})))
    (cached,) = (path for path in (home / "unpacked").rglob("*/0/*"))
    status = cached.stat()
    cached.write_bytes(cached.read_bytes().replace(b"Some", b"Sume"))
    os.utime(cached, ns=(status.st_atime_ns, status.st_mtime_ns))
    exported(tmp_path)
    assert read_mbox(tmp_path / "out") == [message("a"), message("b")]
    shutil.rmtree(home / "unpacked")
    assert column("body", "--body") == ["Some text.\n"] * 2


class UnflaggedEntry(zipfile.ZipInfo):
    def _encodeFilenameFlags(self):
        return bytes.fromhex(self.filename), 0


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        ("垃圾邮件", "utf-8"),
        ("关于下一季度项目进度以及工作安排的通知" * 5, "gbk"),
        ("收件箱", "gbk"),
        ("Entwürfe", "cp850"),
        ("Éléments envoyés", "cp850"),
        ("Входящие", "cp866"),
        ("予定表とソフト", "cp932"),  # these hold the byte of a backslash
        ("받은편지함", "cp949"),
        ("Re: why?", "ascii"),
    ],
)
def test_a_zips_names_are_read_in_the_encoding_that_they_have(tmp_path, name, encoding):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        for number in range(50):
            archive.writestr(UnflaggedEntry(f"{name}/{number}.eml".encode(encoding).hex()), message())
    assert found(tmp_path / "a.zip")["Hello"][0] == name


def test_a_zips_own_unicode_name_counts(tmp_path):
    entry, name = UnflaggedEntry(b"\x80\x81/a.eml".hex()), "Αρχείο/a.eml".encode()
    entry.extra = struct.pack("<HHBI", 0x7075, 5 + len(name), 1, zlib.crc32(b"\x80\x81/a.eml")) + name
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr(entry, message())
    assert found(tmp_path / "a.zip")["Hello"][0] == "Αρχείο"


@pytest.mark.parametrize("order", [1, -1])
def test_a_takeouts_bare_mbox_is_one_of_its_parts(tmp_path, order):
    first = write(tmp_path / "takeout-20260101T0Z-001.zip", zipped({"Takeout/archive_browser.html": b"<html>"}))
    bare = write(tmp_path / "All mail Including Spam and Trash-002.mbox", labelled(a="Inbox"))
    write(tmp_path / "unrelated-123.mbox", box("b"))
    for path in (first, bare)[::order]:
        nbmail("add", path)
    assert column("subject") == ["a"]
    assert "would change the mail" in nbmail("export", bare, "--force", code=1).err


def test_a_takeouts_missing_part_is_named(tmp_path):
    parts = [write(tmp_path / f"takeout-1-00{n}.zip", zipped({"a.mbox": box(str(n))})) for n in (1, 3)]
    assert "takeout-1-002.zip is missing" in nbmail("add", parts[0], code=1).err
    assert column("subject") == ["1", "3"]


def test_no_name_of_a_folder_or_a_file_hides_its_mail(tmp_path):
    files = {
        "0A1B2C3D-0000-4000-8000-00000000000A/Mail/Attachments/a.eml": "on a drive without a label",
        "Maildir/cur/1": "inbox",
        "Maildir/new/2": "new",
        "Maildir/tmp/saved.eml": "saved in tmp",
        **{f"Maildir/{name}/cur/1": name for name in (".git", ".svn", ".Work.mozmsgs")},
        "plain/cur/1": "current",
        "plain/tmp/1": "temporary",
        "comp.lang.c.gz": gzip.compress(box("newsgroup")),
        "list.log.xz": lzma.compress(box("named like a log")),
        "old.lzma": lzma.compress(box("lzma"), lzma.FORMAT_ALONE),
        "Old": gzip.compress(box("compressed by hand")),
        "Old.msf": b"",
    }
    assert len(found(tree(tmp_path, files))) == len(files) - 1
    assert "" not in column("subject")
