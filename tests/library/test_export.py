import csv
import errno
import gzip
import mailbox
import os
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nbmail.export.item import safe_name
from nbmail.library.exports.formats import FORMATS
from nbmail.mail.headers import OWN_PADDING
from tests.support import (
    SEPARATOR,
    column,
    listed,
    many,
    mbox_bytes,
    message,
    nbmail,
    posix_only,
    read_mbox,
    teach,
    write,
    write_mbox,
)

LINES = st.sampled_from([b"From ", b">From x", b">>From ", SEPARATOR[:-1], b"Subject: x", b"", b"\r", b".", b"\xff\0"])
BODIES = st.lists(st.one_of(LINES, st.binary(max_size=12)), max_size=8).map(
    lambda lines: b"".join(line + b"\n" for line in lines)
)
HEADERS = st.sampled_from(
    [
        "",
        "Status: RO\n",
        "Content-Length: 0\n",
        "Content-Length: 7\n",
        "X-Mozilla-Status: 0008\n",
        "X-IMAPbase: 1 2\nX-Status: D\n",
    ]
)
MESSAGES = st.builds(message, st.text(max_size=8).filter(str.isprintable), BODIES, headers=HEADERS)
EITHER_LINE_END = st.one_of(MESSAGES, MESSAGES.map(lambda raw: raw.replace(b"\n", b"\r\n")))


@pytest.mark.parametrize("form", ["mbox", "mbox-folders", "maildir", "eml"])
@settings(max_examples=20)
@given(st.lists(EITHER_LINE_END, min_size=1, max_size=5))
def test_any_messages_keep_their_bytes_ids_and_labels_through(form, messages):
    with tempfile.TemporaryDirectory() as name, pytest.MonkeyPatch.context() as patch:
        folder = Path(name)
        patch.setenv("NBMAIL_HOME", str(folder / "home"))
        for number, raw in enumerate(messages):
            write(folder / f"in/{number % 2}/{number}.eml", raw)
        nbmail("add", folder / "in")
        nbmail("train", "spam", folder / "in/0")
        before = sorted((row["id"], row["label"]) for row in listed())
        nbmail("export", folder / "out", "--format", form)
        nbmail("remove", folder / "in")
        nbmail("add", folder / "out")
        assert sorted((row["id"], row["label"]) for row in listed()) == before
        nbmail("export", folder / "again", "--format", "eml")
        assert sorted(path.read_bytes() for path in (folder / "again").rglob("*.eml")) == sorted(messages)
        if form == "mbox":
            box = mailbox.mbox(folder / "out")
            assert len(box) == len(messages)
            box.close()
        elif form == "maildir":
            root = mailbox.Maildir(folder / "out")
            assert sum(len(root.get_folder(name)) for name in root.list_folders()) == len(messages)


def test_clean_mail_and_spam_together_are_everything(tmp_path):
    teach(tmp_path)
    mail = [*many("spam", 4), *many("ham", 4), message("neutral", "zzz\n")]
    nbmail("add", write_mbox(tmp_path / "box", mail))
    assert set(column("verdict")) == {"spam", "ham", "unsure"}
    nbmail("export", tmp_path / "clean", "--verdict", "ham", "--verdict", "unsure")
    assert "Exported 4 messages" in nbmail("export", tmp_path / "spam", "--verdict", "spam").out
    assert read_mbox(tmp_path / "spam") + read_mbox(tmp_path / "clean") == mail


@pytest.mark.parametrize("form", ["mbox-folders", "maildir", "eml"])
def test_folders_are_kept(tmp_path, form):
    write_mbox(tmp_path / "in/工作.sbd/Büro", [message("a")])
    write_mbox(tmp_path / "in/工作", [message("b"), message("b", "Another.\n")])
    nbmail("add", tmp_path / "in")
    nbmail("export", tmp_path / "out", "--format", form)
    nbmail("add", tmp_path / "out")
    assert sorted(column("folder", "--source", tmp_path / "out")) == ["工作", "工作", "工作/Büro"]


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("../../x", "_.._x"),
        ("a:b*c?", "a_b_c_"),
        ("NUL.txt", "_NUL.txt"),
        (" . ", "?"),
        ("-rf", "_-rf"),
        ("好" * 99, "好" * 40),
    ],
)
def test_safe_names(text, name):
    assert safe_name(text, "?") == name


def test_the_csv_report_opens_as_text_in_a_spreadsheet(tmp_path):
    subjects = ["=1+1", "@SUM(A1)", "-2", "a;=1+1", '发票, "好"']
    nbmail("add", write_mbox(tmp_path / "+box", map(message, subjects)))
    nbmail("export", tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_bytes().startswith(b"\xef\xbb\xbfdate,from,subject")
    with open(tmp_path / "out.csv", encoding="utf-8-sig", newline="") as report:
        rows = list(csv.DictReader(report))
    assert [row["subject"] for row in rows] == ["'=1+1", "'@SUM(A1)", "'-2", "a;'=1+1", '发票, "好"']
    assert rows[0]["folder"] == "'+box"


def test_a_source_is_never_overwritten(tmp_path):
    box, inner = write_mbox(tmp_path / "box", [message()]), write(tmp_path / "folder/a.eml", message())
    nbmail("add", box, inner.parent)
    os.link(box, tmp_path / "link")
    for target in (box, tmp_path / "link", inner, inner.parent, tmp_path):
        nbmail("export", target, "--force", "--format", "eml", code=1)
        nbmail("export", target, "--force", code=1)
    assert (read_mbox(box), inner.read_bytes()) == ([message()], message())


def test_force_replaces_an_earlier_export_but_no_other_folder(tmp_path):
    nbmail("add", write_mbox(tmp_path / "box", [message()]))
    nbmail("export", tmp_path / "out", "--format", "maildir")
    assert "--force" in nbmail("export", tmp_path / "out", "--format", "maildir", code=1).err
    nbmail("export", tmp_path / "out", "--format", "maildir", "--force")
    delivered = write(tmp_path / "out/new/1", message("arrived since"))
    assert "other files in it" in nbmail("export", tmp_path / "out", "--format", "maildir", "--force", code=1).err
    assert delivered.exists()


def test_force_leaves_a_folder_of_mail_that_nbmail_did_not_write(tmp_path):
    nbmail("add", write_mbox(tmp_path / "box", [message()]))
    saved = write(tmp_path / "saved/only copy.eml", message("precious"))
    assert "other files in it" in nbmail("export", saved.parent, "--format", "eml", "--force", code=1).err
    assert saved.exists()


@posix_only
@pytest.mark.parametrize("command", ["export", "backup"])
def test_a_takeouts_other_parts_and_what_links_lead_to_are_sources_too(tmp_path, command):
    parts = [write(tmp_path / f"takeout-1-00{n}.tgz", gzip.compress(mbox_bytes([message(str(n))]))) for n in (1, 2)]
    linked = write_mbox(tmp_path / "elsewhere/box", [message()])
    (tmp_path / "mail").mkdir()
    (tmp_path / "mail/link").symlink_to(linked)
    nbmail("add", parts[0], tmp_path / "mail")
    for target in (parts[1], linked):
        before = target.read_bytes()
        assert "would change the mail in" in nbmail(command, target, "--force", code=1).err
        assert target.read_bytes() == before


def test_an_export_inside_a_source_says_that_it_will_be_listed(tmp_path):
    nbmail("add", write_mbox(tmp_path / "box", [message()]).parent)
    assert "will be listed too" in nbmail("export", tmp_path / "out").err


def test_what_a_killed_export_left_goes_with_a_later_one(tmp_path):
    old, running = (write(tmp_path / f".nbmail-partial-{name}/export", b"x").parent for name in ("old", "new"))
    os.utime(old, (0, 0))
    nbmail("add", write_mbox(tmp_path / "box", [message()]))
    nbmail("export", tmp_path / "out")
    assert (old.exists(), running.exists()) == (False, True)


def test_an_exported_mbox_reads_back_whole_whatever_its_messages_claim(tmp_path):
    last = message("dated like a patch", date="17 Sep 2001 00:00:00 +0000")
    reach = len(b"x\n\nFrom nbmail Mon Sep 17 00:00:00 2001\n" + last)
    internal = message("FOLDER INTERNAL DATA", headers="X-IMAP: 1 2\n")
    mail = [internal, message("greedy", "x\n", headers=f"X-Status: D\nContent-Length: {reach}\n"), last]
    for number, raw in enumerate(mail):
        write(tmp_path / f"in/{number}.eml", raw)
    nbmail("add", tmp_path / "in")
    nbmail("export", tmp_path / "out")
    nbmail("add", tmp_path / "out")
    assert column("id", "--source", tmp_path / "out") == column("id", "--source", tmp_path / "in")


AWKWARD_FOLDERS = [
    *("Переписка с клиентами по проекту Альфа и его приложениям за весь год " + year for year in ("2023", "2024")),
    *("v1.2", "v1_2", "a:b", "a?b", "Inbox/Work", "Work", "work", "new", "new_", "x.msf", "x.sbd", "~x", "Inbox"),
    *(f"{top}/" + "/".join(["很长的文件夹名称"] * 12) for top in "ab"),
]


@posix_only
@pytest.mark.parametrize("form", ["mbox-folders", "maildir", "maildir-utf8", "eml"])
def test_no_two_folders_are_merged(tmp_path, form):
    labelled = [
        message(str(n), headers=f"X-GM-THRID: 1\nX-Gmail-Labels: {name}\n") for n, name in enumerate(AWKWARD_FOLDERS)
    ]
    nbmail("add", write_mbox(tmp_path / "box", labelled))
    assert column("folder") == AWKWARD_FOLDERS
    nbmail("export", tmp_path / "out", "--format", form)
    holders = {path for path in (tmp_path / "out").rglob("*") if path.is_file() and b"Subject" in path.read_bytes()}
    places = {str(path if form == "mbox-folders" else path.parent).casefold() for path in holders}
    assert len(places) == len(AWKWARD_FOLDERS)
    assert (
        b"Subject: 3\n" in next(path for path in holders if "v1_2" in str(path) and "(" not in str(path)).read_bytes()
    )


def test_mbox_folders_lie_as_thunderbird_keeps_them(tmp_path):
    nbmail("add", write_mbox(tmp_path / "in/Work/2024/Bills.mbox", [message()]).parents[2])
    nbmail("export", tmp_path / "out", "--format", "mbox-folders")
    files = {path.relative_to(tmp_path / "out").as_posix() for path in (tmp_path / "out").rglob("*") if path.is_file()}
    assert files == {"Work", "Work.sbd/2024", "Work.sbd/2024.sbd/Bills"}


def test_a_folder_name_matches_the_same_whatever_else_is_added(tmp_path):
    nbmail("add", write_mbox(tmp_path / "a/Local Folders/Inbox", [message("a")]).parents[1])
    nbmail("add", write_mbox(tmp_path / "b/INBOX", [message("b")]).parent)
    assert (column("subject", "--folder", "Inbox"), column("subject", "--folder", "/Inbox")) == (["a", "b"], ["b"])


def test_claws_mails_own_lines_with_the_blind_copies_stay_behind(tmp_path):
    own = b"AF:\nNF:0\nS:ada@example.org\nR:<lin@example.org>,\n <secret@example.org>\nX-Claws-Sign:0\n"
    own += b"X-Claws-End-Special-Headers: 1\n"
    received = message("received", headers=f"Received: by mx\n{own.decode()}")
    for name, data in {".claws_cache": b"", "1": own + message("sent"), "2": received}.items():
        write(tmp_path / "sent" / name, data)
    nbmail("add", tmp_path / "sent")
    nbmail("export", tmp_path / "out")
    assert read_mbox(tmp_path / "out") == [message("sent"), received]


@pytest.mark.parametrize("form", ["mbox", "maildir"])
def test_an_export_that_reads_back_with_other_bytes_is_not_kept(tmp_path, monkeypatch, form):
    def faulty(job):
        written = output.write(job)
        for file in filter(Path.is_file, [job.path, *job.path.rglob("*")]):
            file.write_bytes(file.read_bytes().replace(b"Some", b"Sume"))
        return written

    output = FORMATS[form]
    monkeypatch.setitem(FORMATS, form, output._replace(write=faulty))
    nbmail("add", write_mbox(tmp_path / "box", [message()]))
    assert "other bytes" in nbmail("export", tmp_path / "out", "--format", form, code=1).err
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(("line", "complaint"), [("From here", "as 2 messages"), (">From here", "other bytes")])
def test_an_mbox_whose_quoting_is_wrong_is_not_kept(tmp_path, monkeypatch, line, complaint):
    monkeypatch.setattr("nbmail.export.mbox._quoted", bytes)
    nbmail("add", write(tmp_path / "a.eml", message(body=f"One\n{line}\n")))
    assert complaint in nbmail("export", tmp_path / "out", code=1).err


@pytest.mark.parametrize("block_bytes", [1, 90, 1000])
def test_an_mbox_is_whole_wherever_its_spans_end(tmp_path, monkeypatch, block_bytes):
    mail = [message(str(number), "From a\n>From b\n" * number) for number in range(9)]
    for number, raw in enumerate(mail):
        write(tmp_path / f"in/{number}.eml", raw)
    nbmail("add", tmp_path / "in")
    monkeypatch.setattr("nbmail.export.spans.SPAN_BYTES", 300)
    monkeypatch.setattr("nbmail.sources.found.BLOCK", block_bytes)
    nbmail("export", tmp_path / "out")
    assert read_mbox(tmp_path / "out") == mail


def test_a_span_that_cannot_be_written_ends_the_export(tmp_path, monkeypatch):
    failures = [OSError(errno.ENOSPC, "full")]

    def append(path, data):
        if failures:
            raise failures.pop()

    monkeypatch.setattr("nbmail.export.spans.SPAN_BYTES", 1)
    monkeypatch.setattr("nbmail.export.mbox._append", append)
    nbmail("add", write_mbox(tmp_path / "box", [message()]))
    assert "no space left" in nbmail("export", tmp_path / "out", code=1).err
    assert not (tmp_path / "out").exists()


ODD_STARTS = [
    b"From  : <ada@example.org>\nTo    : <lin@example.org>\nSubject: Odd\n\nHello.\n",
    b"\n" + message("After a blank line"),
    b"Subject: Alone\n\nHello.\n",
    OWN_PADDING + message("Padded already"),
]


def test_mail_that_starts_oddly_gets_two_header_lines_for_thunderbird_and_reads_back_without_them(tmp_path):
    messages = [*ODD_STARTS, b"Received: from a\r\n by b\r\n" + message()]
    for number, raw in enumerate(messages):
        write(tmp_path / f"mail/{number}.eml", raw)
    nbmail("add", tmp_path / "mail")
    before = column("id")
    nbmail("export", tmp_path / "out.mbox")
    assert read_mbox(tmp_path / "out.mbox") == [OWN_PADDING * (raw in ODD_STARTS) + raw for raw in messages]
    nbmail("remove", tmp_path / "mail")
    nbmail("add", tmp_path / "out.mbox")
    nbmail("export", tmp_path / "again", "--format", "eml")
    assert sorted(path.read_bytes() for path in (tmp_path / "again").rglob("*.eml")) == sorted(messages)
    assert column("id") == before
