"""Outlook's files open like any other source, and what cannot be read of them is named."""

import contextlib
import errno
import io
import itertools
import random
import shutil
from pathlib import Path
from unittest.mock import Mock

import pypff
import pytest

from nbmail.mail.flags import Flag
from nbmail.mail.message import Message
from nbmail.mail.outlook import mime_writer
from nbmail.sources import discover
from nbmail.sources.files import cache
from nbmail.sources.ledger import Cause, LeftOut, Omission
from nbmail.sources.outlook import pst as pst_reader
from nbmail.sources.outlook.pst import list_pst, open_pst_item
from nbmail.sources.outlook.pst_index import PstIndex
from tests.outlook.builders import OBJECT, STRING, attached, compound_file, item, msg, olm, olm_message, tnef
from tests.outlook.pst_builder import ANSI, LARGE_PAGES, WIDE, pst
from tests.outlook.test_conversion import PDF, converted, files_of, parsed, rich_item
from tests.sources.test_containers import zipped
from tests.sources.test_walk import new_walk
from tests.support import column, listed, message, nbmail, read_mbox, write

INBOX = "Accounts/Ada/com.microsoft.__Messages/Inbox"


def read(source, home):
    """The mail, the cause of each omission by its path below the source, and what was left out."""
    walk = new_walk(home)
    found = [one for file in discover.mail_files(source, walk) for one in file.messages()]
    omissions = walk.findings.omissions.values()
    return found, {Path(e.path).relative_to(source).as_posix(): e.cause for e in omissions}, walk.findings.left_out


def subjects(found):
    return [Message(one.raw).subject for one in found]


def cached(home):
    return {path: path.stat().st_ctime_ns for path in home.glob("unpacked/**/*") if len(path.name) == 32}


@pytest.mark.parametrize("version", [ANSI, WIDE, LARGE_PAGES])
def test_a_store_gives_its_folders_flags_and_the_same_bytes_as_a_msg(tmp_path, home, version):
    marked = [item(message_flags=1, last_verb=102), item(last_verb=104, flag_status=2), item(message_flags=8)]
    folders = {"Inbox": [rich_item(), rich_item(message_class="REPORT.IPM.Note.NDR")], "Inbox|a/b": marked}
    folders |= {"Rubbish": [item()], "Calendar": [item(message_class="IPM.Appointment")] * 2}
    source = write(tmp_path / "Old.pst", pst(folders, version, junk="Rubbish"))
    assert pypff.open(str(source)).root_folder.number_of_sub_items == 1
    found, omissions, left_out = read(source, home)
    assert [one.raw for one in found[:2]] == [converted(rich_item())] * 2
    assert [(*one.folders, one.flags) for one in found[1:]] == [
        ("Old/Inbox", Flag.NONE),
        ("Old/Inbox/a∕b", Flag.SEEN | Flag.ANSWERED),
        ("Old/Inbox/a∕b", Flag.FORWARDED | Flag.STARRED),
        ("Old/Inbox/a∕b", Flag.DRAFT),
        ("Old/Rubbish", Flag.JUNK),
    ]
    assert (omissions, left_out) == ({}, {LeftOut.NOT_MAIL: 2})
    assert read(source, home) == (found, omissions, left_out)


@pytest.mark.parametrize("version", [ANSI, WIDE, LARGE_PAGES])
def test_a_store_gives_large_empty_and_ole_attachments_whole(tmp_path, home, version):
    large = random.Random(0).randbytes(9 << 20)
    files = [attached("large", large), attached("empty", b""), attached("ole", (OBJECT, PDF), attachment_method=6)]
    (found,), omissions, _ = read(write(tmp_path / "a.pst", pst({"Inbox": [item("a", files)]}, version)), home)
    assert (files_of(found.raw) == {"large": large, "empty": b"", "ole": PDF}, omissions) == (True, {})


def test_files_that_are_held_and_files_that_are_read_again_come_out_the_same(monkeypatch):
    store = pst({"Inbox": [item(attachments=[attached("small", b"abc"), attached("large", b"xyz" * 2000)])]})

    def converted():
        opened = open_pst_item(PstIndex(io.BytesIO(store)), list_pst(io.BytesIO(store)).items[0])
        return [b"".join(attachment.blocks()) for attachment in opened.message.attachments]

    held = converted()
    monkeypatch.setattr("nbmail.sources.outlook.pst_items._MOST_HELD_BYTES", 100)
    assert held == converted() == [b"abc", b"xyz" * 2000]


def test_an_olm_gives_its_messages_and_counts_the_rest(tmp_path, home):
    member, marks = f"{INBOX}/com.microsoft.__Attachments/1", "<OPFMessageGetIsRead>1E0</OPFMessageGetIsRead>"
    members = {
        f"{INBOX}/message_00000.xml": olm_message("Grüße", "<p>a\x0b</p>", marks, {"a.pdf": member}),
        member: PDF,
    }
    members[f"{INBOX}/message_00001.xml"] = olm_message("Plain", "1 < 2")
    members["Accounts/Ada/Calendar/Calendar.xml"] = '<appointments elementCount="3"/>'
    (first, second), omissions, left_out = read(write(tmp_path / "Mac.olm", olm(members)), home)
    assert (first.folders, first.flags, second.flags) == (("Mac/Ada/Inbox",), Flag.SEEN, Flag.NONE)
    assert (parsed(first.raw).get_body().get_content(), files_of(first.raw)) == ("<p>a</p>\n", {"a.pdf": PDF})
    assert second.raw == (
        b"From: ada@example.org\nSubject: Plain\nDate: Mon, 04 Mar 2024 08:00:00 +0000\nMessage-ID: <1@example.org>\n"
        b"MIME-Version: 1.0\nContent-Type: text/plain; charset=utf-8\nContent-Transfer-Encoding: 8bit\n\n1 < 2\n"
    )
    assert (omissions, left_out) == ({}, {LeftOut.NOT_MAIL: 3})


@pytest.mark.parametrize("is_archive", [False, True])
def test_every_kind_is_added_exported_and_removed_without_a_trace(tmp_path, home, is_archive):
    files = {"a.pst": pst({"Junk E-mail": [item("junk")], "Sent Items": [item("sent")]}), "b.msg": msg(item("saved"))}
    files |= {"c.eml": message("plain"), "d.msg": msg(item(message_class="IPM.Contact")), "e.msg": message("text")}
    files |= {"f.olm": olm({f"{INBOX}/message_0.xml": olm_message("mac")}), "winmail.dat": tnef(item("packed"))}
    files["letter.doc"] = compound_file({"WordDocument": b"x"})
    source = write(tmp_path / "all.zip", zipped(files)) if is_archive else tmp_path / "all"
    for name, data in files.items():
        write(tmp_path / "all" / name, data)
    report = nbmail("add", source)
    assert "1 Outlook item is not mail" in report.out + report.err
    labels = dict.fromkeys(["saved", "plain", "text", "mac", "packed"]) | {"junk": "spam", "sent": "ham"}
    assert {row["subject"]: row["source_label"] for row in listed()} == labels
    nbmail("export", tmp_path / "out")
    assert converted(item("saved")) in read_mbox(tmp_path / "out")
    nbmail("remove", source)
    assert not list(home.glob("unpacked/*"))


@pytest.mark.parametrize(("name", "build"), [("a.pst", lambda one: pst({"Inbox": [one]})), ("a.msg", msg)])
def test_a_file_is_converted_again_only_if_it_or_its_cache_has_changed(tmp_path, home, name, build):
    source = write(tmp_path / "mail" / name, build(item()))
    nbmail("add", source.parent)
    ids, before = column("id"), cached(home)
    nbmail("add", source.parent)
    assert (len(before), cached(home)) == (1, before)
    for harm in (Path.unlink, lambda path: path.write_bytes(path.read_bytes().replace(b"Some", b"None"))):
        harm(*cached(home))
        nbmail("add", source.parent)
        assert column("body", "--body")[0].strip() == "Some text."
    write(source, build(item(message_flags=1)))
    nbmail("add", source.parent)
    assert (column("id"), len(cached(home)), cached(home).keys() & before.keys()) == (ids, 1, set())


def test_damage_in_a_store_is_named_on_every_pass(tmp_path, home):
    items = [item("whole"), item("file", [attached("a.pdf", PDF)]), item("text", body=(STRING, b"MARK" * 300))]
    data = bytearray(pst({"Inbox": [*items, item((STRING, b"GONE"))]}))
    data[data.index(b"%PDF")] = data[data.index(b"MARK")] = 0
    heap = data.rindex(b"\xec\xbc", 0, data.index(b"GONE"))
    data[heap : heap + 64] = bytes(64)
    for _ in range(2):
        found, omissions, _ = read(tmp_path / "a.pst" if cached(home) else write(tmp_path / "a.pst", data), home)
        assert subjects(found) == ["whole", "file", "text"]
        assert omissions == {
            "Inbox/2097220 file/a.pdf": Cause.LOST_ATTACHMENT,
            "Inbox/2097252 text": Cause.LOST_TEXT,
            "Inbox/2097284": Cause.LOST_MESSAGE,
        }


def test_a_lost_page_of_the_index_costs_only_its_own_messages(tmp_path, home):
    data = bytearray(pst({"Inbox": [item(str(number)) for number in range(50)]}))
    second_leaf = [offset for offset in range(0, len(data), 512) if data[offset + 496 :][:2] == b"\x81\x81"][1]
    data[second_leaf : second_leaf + 512] = bytes(512)
    found, omissions, _ = read(write(tmp_path / "a.pst", data), home)
    assert (len(found), omissions) == (35, {".": Cause.LOST_MAIL, "Inbox": Cause.LOST_MAIL})


def test_cut_and_overwritten_files_give_what_is_left(tmp_path, home):
    whole = msg(item("cut", [attached("a.pdf", PDF)]))
    write(tmp_path / "a.msg", whole[:-2000])
    write(tmp_path / "b.msg", bytes(512) + whole[512:])
    members = {f"{INBOX}/message_0.xml": olm_message("mac", files={"b.pdf": "last"}), "last": PDF}
    write(tmp_path / "c.olm", olm(members).partition(b"PK\x01\x02")[0][:-20])
    write(tmp_path / "d.ost", pst({"Inbox": [item()]})[:18000])
    found, omissions, _ = read(tmp_path, home)
    assert subjects(found) == ["cut", "mac"]
    assert omissions == {
        "a.msg/a.pdf": Cause.LOST_ATTACHMENT,
        "b.msg": Cause.LOST_MESSAGE,
        "c.olm": Cause.LOST_MAIL,
        "c.olm/Ada/Inbox/message_0.xml mac/b.pdf": Cause.LOST_ATTACHMENT,
        "d.ost": Cause.DAMAGED,
    }


def test_a_msg_that_has_lost_its_table_of_properties_gives_its_text(tmp_path, home):
    data = msg(item("a")).replace("__properties".encode("utf-16-le"), "__xxxxxxxxxx".encode("utf-16-le"))
    found, omissions, _ = read(write(tmp_path / "a.msg", data), home)
    assert (subjects(found), omissions) == (["a"], {".": Cause.LOST_TEXT})


def sentences(source, home):
    """The subjects of the mail, and what is said about each omission."""
    walk = new_walk(home)
    found = []
    for file in discover.mail_files(source, walk):
        with contextlib.suppress(Omission):
            found += file.messages()
    return subjects(found), [entry.sentence for entry in walk.findings.omissions.values()]


@pytest.mark.parametrize(("error", "words"), [(TypeError, "met a bug"), (MemoryError, "not enough memory")])
def test_a_failure_of_nbmail_costs_one_item_and_is_named_and_not_remembered(tmp_path, home, monkeypatch, error, words):
    source = write(tmp_path / "a.pst", pst({"Inbox": [item("a"), item("b", [attached("a.pdf", PDF)]), item("c")]}))
    with monkeypatch.context() as patch:
        patch.setattr(mime_writer, "_disposition", Mock(side_effect=error))  # when half of the message is written
        found, (sentence,) = sentences(source, home)
    assert (found, words in sentence) == (["a", "c"], True)
    assert sentences(source, home) == (["a", "b", "c"], [])


def test_a_bug_in_listing_a_store_is_named_and_logged(tmp_path, home, monkeypatch, caplog):
    monkeypatch.setattr(pst_reader, "_junk_folder", Mock(side_effect=KeyError("oops")))
    _, (sentence,) = sentences(write(tmp_path / "a.pst", pst({"Inbox": [item()]})), home)
    assert "met a bug" in sentence
    assert "KeyError: 'oops'" in caplog.text


@pytest.mark.parametrize(("name", "build"), [("a.pst", lambda one: pst({"Inbox": [one]})), ("a.msg", msg)])
def test_an_error_of_the_disk_is_never_taken_for_damage(tmp_path, home, monkeypatch, name, build):
    source = write(tmp_path / name, build(item("a", [attached("a.pdf", random.Random(0).randbytes(300_000))])))

    class FailingOnce(io.FileIO):
        def readinto(self, buffer):
            if next(reads) == failing:
                raise OSError(errno.EIO, "")
            return super().readinto(buffer)

    monkeypatch.setattr(io, "FileIO", FailingOnce)
    for failing in itertools.count():
        reads = itertools.count()
        found, omitted = sentences(source, home)
        if next(reads) <= failing:
            break
        assert omitted == [f"Cannot read {source}: input/output error."]
    assert (failing > 1, found, omitted) == (True, ["a"], [])


def test_a_disk_too_full_for_the_folder_of_the_cache_is_named(tmp_path, home, monkeypatch):
    source = write(tmp_path / "a.msg", msg(item("a")))
    monkeypatch.setattr(Path, "mkdir", Mock(side_effect=OSError(errno.ENOSPC, "")))
    assert sentences(source, home)[1] == [f"Cannot unpack {source} into the data directory: no space left on device."]


def test_a_full_disk_is_named_and_not_remembered(tmp_path, monkeypatch):
    write(tmp_path / "mail/a.pst", pst({"Inbox": [item("a")]}))
    with monkeypatch.context() as patch:
        patch.setattr(cache, "SPARE_SPACE", 2 * shutil.disk_usage(tmp_path).total)
        assert "more free space" in nbmail("add", tmp_path / "mail", code=1).err
    nbmail("add", tmp_path / "mail")
    assert column("subject") == ["a"]
