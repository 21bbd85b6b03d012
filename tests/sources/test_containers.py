import base64
import io
import struct
import tarfile
import zipfile

import pytest

from nbmail.sources.files import cache
from tests.support import as_ordinary_user, column, listed, mbox_bytes, message, nbmail, posix_only, write

TAKEOUT = b"From 1790000000000000001@xxx Mon Mar 04 08:00:00 +0000 2024\n"


def tree(root, files):
    """A text stands for a message with that subject."""
    for name, content in files.items():
        write(root / name, message(content) if isinstance(content, str) else content)
    return root


def found(path):
    nbmail("add", path)
    return {row["subject"]: (row["folder"], row["source_label"]) for row in listed()}


def box(*subjects, headers=""):
    return mbox_bytes([message(subject, headers=headers) for subject in subjects])


def labelled(**labels):
    return mbox_bytes(
        [message(name, headers=f"X-GM-THRID: 1\nX-Gmail-Labels: {value}\n") for name, value in labels.items()], TAKEOUT
    )


def zipped(files):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as out:
        for name, content in files.items():
            out.writestr(name, content)
    return data.getvalue()


def tarred(files):
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w:gz") as out:
        for name, content in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            out.addfile(entry, io.BytesIO(content))
    return data.getvalue()


def test_thunderbird_profile(tmp_path):
    files = {
        "prefs.js": b"// settings",
        "Mail/Local Folders/Inbox": box("a", headers="X-Mozilla-Status: 0003\n"),
        "Mail/Local Folders/Inbox.msf": b"// <!-- <mdb",
        "Mail/Local Folders/Inbox.sbd/v2.0": box("b"),
        "Mail/Local Folders/Trash": b"",
        "Mail/Local Folders/Trash.msf": b"",
        "ImapMail/host/Junk/cur/1.eml": b"From - Mon Mar 04 08:00:00 2024\n" + message("c"),
        "ImapMail/host/Junk/cur/2.eml": message("gone", headers="X-Mozilla-Status: 0008\n"),
        "ImapMail/host/Junk.msf": b"",
    }
    assert "only the mail that it has downloaded" in nbmail("add", tree(tmp_path, files)).err
    assert found(tmp_path) == {
        "a": ("Local Folders/Inbox", "ham"),
        "b": ("Local Folders/Inbox/v2.0", None),
        "c": ("host/Junk", "spam"),
    }


def test_takeout_labels_act_as_folders(tmp_path):
    encoded = "=?UTF-8?B?" + base64.b64encode("已打开,垃圾邮件".encode()).decode() + "?="
    mail = labelled(a="Important,Inbox,Trips", b=encoded, c='Archived,"Food,Spam",Tins/Spam', d="Отправленные")
    assert found(write(tmp_path / "All mail.mbox", mail)) == {
        "a": ("Inbox", None),
        "b": ("垃圾邮件", "spam"),
        "c": ("Food,Spam", None),
        "d": ("Отправленные", "ham"),
    }
    assert column("subject", "--folder", "Trips") == ["a"]


@pytest.mark.parametrize(("suffix", "pack"), [("zip", zipped), ("tgz", tarred)])
def test_a_takeout_in_parts_is_one_source(tmp_path, home, suffix, pack):
    contents = [
        {"Takeout/archive_browser.html": b"<html>"},
        {"Takeout/Mail/a.mbox": labelled(a="Inbox")},
        {"Takeout/Mail/b.mbox": labelled(b="Spam"), "Takeout/Drive/x.bin": b"\0"},
    ]
    parts = [
        write(tmp_path / f"takeout-20240401T0Z-00{n}.{suffix}", pack(files)) for n, files in enumerate(contents, 1)
    ]
    assert "unpacked into" in nbmail("add", *parts).err
    assert found(parts[1]) == {"a": ("Inbox", None), "b": ("Spam", "spam")}
    assert column("body", "--body") == ["Some text.\n"] * 2
    assert len(list(home.glob("unpacked/*/0/*"))) == 2
    nbmail("remove", parts[0])
    assert not list(home.glob("unpacked/*"))


def test_a_zipped_maildir(tmp_path):
    path = write(
        tmp_path / "backup.zip", zipped({"Maildir/cur/1:2,R": message("a"), "Maildir/.Junk/cur/2:2,": message("b")})
    )
    assert found(path) == {"a": ("INBOX", "ham"), "b": ("INBOX/Junk", "spam")}


def test_an_archives_names_cannot_lead_out_of_the_cache(tmp_path, home):
    nbmail("add", write(tmp_path / "a.zip", zipped({"../../../../x.mbox": box("a"), f"{tmp_path}/y.mbox": box("b")})))
    assert sorted(column("subject")) == ["a", "b"]
    assert not [*home.parent.rglob("*.mbox"), *tmp_path.rglob("*.mbox")]


def test_an_archive_that_expands_too_far_is_refused_alone(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "FREE_EXPANSION", 0)
    tree(tmp_path, {"a.zip": zipped({"a.mbox": box("big") + b"x" * 5_000_000}), "b.eml": "fine"})
    assert "a.zip expands to more than 200 times" in nbmail("add", tmp_path, code=1).err
    assert column("subject") == ["fine"]


def test_unpacking_checks_for_free_space_first(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "SPARE_SPACE", 1 << 60)
    path = write(tmp_path / "a.zip", zipped({"a.mbox": box("a") + b"x" * 2_000_000}))
    assert "more free space" in nbmail("add", path, code=1).err


@pytest.mark.parametrize("pack", [zipped, tarred])
def test_a_half_downloaded_archive_is_named(tmp_path, pack):
    data = pack({"a.mbox": box(*map(str, range(300)))})
    assert (
        "part.bin is damaged or incomplete"
        in nbmail("add", write(tmp_path / "part.bin", data[: len(data) // 2]), code=1).err
    )


def emlx(subject, flags, count=None):
    raw = message(subject)
    return b"%d  \n%s<?xml version='1.0'?><plist><key>flags</key>\n<integer>%d</integer></plist>\n" % (
        count or len(raw),
        raw,
        flags,
    )


def test_apple_mail(tmp_path):
    store = "0A1B2C3D-0000-4000-8000-00000000000A/Work.mbox/0A1B2C3D-0000-4000-8000-00000000000B/Data/3"
    files = {
        "Trips.mbox/mbox": box("a"),
        f"{store}/Messages/1.emlx": emlx("b", 1 << 24),
        f"{store}/Messages/2.emlx": emlx("deleted", 2),
        f"{store}/Messages/3.emlx": emlx("c", 4, count=20),
        f"{store}/Attachments/1/2/forwarded.eml": "an attachment",
    }
    assert found(tree(tmp_path, files)) == {"a": ("Trips", None), "b": ("Work", "spam"), "c": ("Work", "ham")}
    assert set(column("body", "--body")) == {"Some text.\n"}


@pytest.mark.parametrize("separator", [pytest.param(":", marks=posix_only), ";", "!"])
def test_maildir_plus_plus(tmp_path, separator):
    files = {
        f"cur/1{separator}2,Sb": "flagged as junk",
        f"cur/2{separator}2,ST": "deleted",
        "new/3": "new",
        "tmp/4": "half delivered",
        "dovecot-keywords": b"0 $Forwarded\n1 $Junk\n",
        f".&V4NXPpCuTvY-/cur/5{separator}2,": "in junk",
        f".Work.R&-D/cur/6{separator}2,RS": "answered",
    }
    assert found(tree(tmp_path, files)) == {
        "flagged as junk": ("INBOX", "spam"),
        "new": ("INBOX", None),
        "in junk": ("垃圾邮件", "spam"),
        "answered": ("Work/R&D", "ham"),
    }


def test_nested_and_flat_maildirs(tmp_path):
    files = {"INBOX/Bills/cur/1": "a", "INBOX/cur/2": "b", "[Gmail].Sent Mail/cur/3": "c", "Acme Ltd. v2.0/cur/4": "d"}
    assert found(tree(tmp_path, files)) == {
        "a": ("INBOX/Bills", None),
        "b": ("INBOX", None),
        "c": ("[Gmail]/Sent Mail", "ham"),
        "d": ("Acme Ltd. v2.0", None),
    }


def test_mh_folders(tmp_path):
    marks = struct.pack("<9I", 2, 2, 0x4003, 10, 0x4010, 11, 0x4008, 12, 0x6000)
    tree(tmp_path, {"inbox/11": "deleted", "inbox/12": "junk"})
    tree(
        tmp_path,
        {"inbox/10": "ten", "inbox/2": "two", "inbox/,3": "removed", "inbox/.claws_mark": marks, "spam/1": "x"},
    )
    assert list(found(tmp_path).items()) == [
        ("two", ("inbox", None)),
        ("ten", ("inbox", "ham")),
        ("junk", ("inbox", "spam")),
        ("x", ("spam", "spam")),
    ]


def test_a_broken_eml_gets_a_row_and_is_exported_whole(tmp_path):
    tree(
        tmp_path / "saved", {"a.EML": "fine", "b.eml": b"\0\1 not mail\n", "._a.eml": b"\0\5", "notes.txt": b"Buy milk"}
    )
    nbmail("add", tmp_path / "saved")
    assert [(row["subject"], row["problem"]) for row in listed()] == [("fine", None), ("", "It has no headers.")]
    nbmail("export", tmp_path / "out")
    assert b"\n\0\1 not mail\n" in (tmp_path / "out").read_bytes()


@pytest.mark.parametrize(
    ("name", "content", "advice"),
    [
        ("a.pst", b"!BDN\0", "damaged"),
        ("Inbox.msf", b"// <!-- <mdb", "without .msf"),
        ("a.pdf", b"%PDF-1.4\n", "is not mail"),
        ("notes.txt", b"From Monday on\nwe meet at ten.\n", "is not mail"),
        ("photos.zip", zipped({"a.jpg": b"\xff\xd8"}), "holds no mail"),
        ("a.eml", b"", "is empty"),
        ("a.mbox", box("a").decode().encode("utf-16"), "saved as utf-16"),
        ("absent", None, "no such file"),
    ],
)
def test_what_is_not_mail_is_refused_by_name(tmp_path, name, content, advice):
    if content is not None:
        write(tmp_path / name, content)
    error = nbmail("add", tmp_path / name, code=1).err
    assert name in error
    assert advice in error.lower()
    assert error.count("\n") == 1
    assert nbmail("sources").out == ""


@posix_only
def test_read_only_sources_work_and_an_unreadable_file_stops_nothing_else(tmp_path, home):
    source = tree(tmp_path / "mail", {"a.eml": "fine", "b.eml": "locked"})
    for path, mode in ((source / "a.eml", 0o400), (source / "b.eml", 0), (source, 0o500)):
        path.chmod(mode)
    nbmail("add", write(tmp_path / "first.eml", message("first")))  # so that all code is loaded
    with as_ordinary_user(tmp_path, home.parent):
        assert "b.eml: permission denied" in nbmail("add", source, code=1).err
        assert column("subject") == ["first", "fine"]
        assert "b.eml: permission denied" in nbmail("export", tmp_path / "out", code=1).err


def test_overlapping_sources_list_mail_once(tmp_path):
    tree(tmp_path, {"a.mbox": box("a"), "b.mbox": box("b")})
    for path in (tmp_path / "a.mbox", tmp_path, tmp_path / "b.mbox"):
        nbmail("add", path)
    assert column("subject") == ["a", "b"]


def test_a_renamed_emlx_file_keeps_the_id_under_which_it_may_be_labelled(tmp_path):
    nbmail("add", write(tmp_path / "renamed", emlx("b", 1)))
    assert column("id") == ["d72c6a85b1c9fa7b7ff6ba0f893803d4"]
