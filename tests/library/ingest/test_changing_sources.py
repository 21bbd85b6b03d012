import os
from pathlib import Path

import pytest

from nbmail.errors import NbmailError
from nbmail.library.browse import listing, rescoring
from nbmail.library.exports import exporting
from nbmail.library.exports.items import CopyReader
from nbmail.library.ingest import batch_jobs, importer
from nbmail.library.ingest.message_bytes import MessageFetcher, SourceChanged
from nbmail.library.task import Task
from nbmail.sources import discover, found
from nbmail.store.database import Database
from nbmail.store.index_writer import SourceWriter
from tests.support import column, listed, many, mbox_bytes, message, nbmail, read_mbox, write, write_mbox

THUNDERBIRD = b"From - Mon Mar 04 08:00:00 2024\n"
MAIL = many("ham", 120)


@pytest.fixture
def parsed(monkeypatch):
    """How many messages each import has parsed."""
    counts, parse = [], batch_jobs.parse
    monkeypatch.setattr(batch_jobs, "parse", lambda *given: counts.append(len(given[-1])) or parse(*given))
    return counts


def test_only_appended_mail_is_parsed(tmp_path, parsed):
    nbmail("add", write_mbox(tmp_path / "box", MAIL[:5]))
    nbmail("refresh")
    assert nbmail("add", write_mbox(tmp_path / "box", MAIL[:7])).out == "7 messages, 2 new.\n"
    assert parsed == [5, 3]  # the former last one too, since it might have been half written


def test_a_half_written_message_is_replaced_by_the_whole(tmp_path):
    whole = mbox_bytes([message("a"), message("b", "First half, second half.\n")])
    for data in (whole[:-15], whole):
        nbmail("add", write(tmp_path / "box", data))
    assert column("body", "--body") == ["Some text.\n", "First half, second half.\n"]


def test_flags_rewritten_in_place(tmp_path):
    def store(*flags):
        return write_mbox(
            tmp_path / "box",
            [message(name, headers=f"X-Mozilla-Status: {flag}\n") for name, flag in zip("ab", flags, strict=True)],
            THUNDERBIRD,
        )

    nbmail("add", store("0000", "0000"))
    nbmail("train", "ham", tmp_path / "box")
    nbmail("add", store("0008", "0002"))
    assert [(row["subject"], row["source_label"], row["label"]) for row in listed()] == [("b", "ham", "ham")]


def test_a_file_renamed_by_a_sync_is_found_and_not_parsed_again(tmp_path, parsed):
    (tmp_path / "cur").mkdir()
    nbmail("add", write(tmp_path / "new/1", message()).parents[1])
    (tmp_path / "new/1").rename(tmp_path / "cur/1;2,R")
    assert column("body", "--body") == ["Some text.\n"]
    assert (column("source_label"), parsed) == (["ham"], [1])


def test_a_row_never_shows_another_messages_bytes(library, tmp_path):
    first, second = message("one"), message("two")
    nbmail("add", write_mbox(tmp_path / "box", [first, second]))
    number = int(rescoring.current(library, Task()).catalog.numbers[0])
    write_mbox(tmp_path / "box", [second, first])
    with pytest.raises(SourceChanged):
        MessageFetcher(library).raw(number)
    assert MessageFetcher(library, Task()).raw(number).data == first


def export_while(library, tmp_path, change):
    nbmail("add", write_mbox(tmp_path / "box", MAIL))
    (now, copies), changes = listing.choose(library, listing.Filter(), Task()), [change]
    task = Task(lambda progress: progress[:2] == ("Exporting", 50) and changes and changes.pop()())
    exporting.export(library, now, copies, exporting.Request(tmp_path / "out"), task)


def test_compaction_during_an_export_changes_nothing(library, tmp_path):
    export_while(library, tmp_path, lambda: write_mbox(tmp_path / "box", MAIL[10:]))
    assert read_mbox(tmp_path / "out") == MAIL


@pytest.mark.parametrize(
    "change", [lambda box: write_mbox(box, MAIL[:-1]), lambda box: box.unlink()], ids=["cut", "gone"]
)
def test_mail_that_vanishes_during_an_export_fails_it_by_name(library, tmp_path, change):
    with pytest.raises(NbmailError, match="box"):
        export_while(library, tmp_path, lambda: change(tmp_path / "box"))
    assert {path.name for path in tmp_path.iterdir()} <= {"box"}


def test_an_unplugged_source_keeps_its_rows_and_a_moved_one_its_labels(tmp_path):
    box = write_mbox(tmp_path / "box", MAIL[:3])
    nbmail("add", box)
    nbmail("train", "ham", box)
    box.rename(tmp_path / "moved")
    assert "box: no such file" in nbmail("refresh", code=1).err
    assert "box: no such file" in nbmail("export", tmp_path / "out", code=1).err
    assert "may be incomplete" in nbmail("list").err
    assert column("label") == ["ham"] * 3
    nbmail("remove", box)
    nbmail("add", tmp_path / "moved")
    assert [(row["folder"], row["label"]) for row in listed()] == [("moved", "ham")] * 3


def test_an_export_takes_in_mail_that_came_since_the_import(tmp_path):
    nbmail("add", write_mbox(tmp_path / "box", MAIL[:2]))
    write_mbox(tmp_path / "box", MAIL[1:4])
    assert "2 new. 1 is no longer there" in nbmail("export", tmp_path / "out").err
    assert read_mbox(tmp_path / "out") == MAIL[1:4]


def test_a_message_past_the_size_limit_is_listed_and_exported_whole(tmp_path, monkeypatch):
    for module in (found, batch_jobs):
        monkeypatch.setattr(module, "MOST_BYTES", 1 << 20)
    monkeypatch.setattr(found, "BLOCK", 4096)
    mail = [message("huge", "From a line\n" * 200_000), message("small")]
    nbmail("add", write_mbox(tmp_path / "box", mail))
    assert [(row["subject"], "larger than 1 MB" in (row["problem"] or "")) for row in listed()] == [
        ("huge", True),
        ("small", False),
    ]
    nbmail("export", tmp_path / "out")
    assert read_mbox(tmp_path / "out") == mail


def test_the_work_of_adding_files_grows_with_their_number_and_no_faster(tmp_path, monkeypatch):
    fetched, rows = [], Database.rows
    monkeypatch.setattr(Database, "rows", lambda *given: fetched.append(rows(*given)) or fetched[-1])
    work = []
    for count in (25, 100):
        monkeypatch.setenv("NBMAIL_HOME", str(tmp_path / f"data{count}"))
        fetched.clear()
        nbmail("add", *(write(tmp_path / f"{number}.eml", MAIL[number]) for number in range(count)))
        work.append(sum(1 + len(found) for found in fetched))
    assert work[1] < 4.5 * work[0]


def maildirs(root, folders):
    for name in ("A", "M", "Z"):
        (root / name / "cur").mkdir(parents=True)
    return [write(root / folders[number % len(folders)] / f"cur/{number}", raw) for number, raw in enumerate(MAIL)]


@pytest.mark.parametrize("was_indexed", [True, False])
def test_mail_that_moves_behind_the_walks_back_is_found(library, tmp_path, monkeypatch, was_indexed):
    waiting = maildirs(tmp_path / "mail", "MZ")[1::2]
    if was_indexed:
        nbmail("add", tmp_path / "mail")
    visit = SourceWriter.visit

    def move_one(writer, path, stored, position):
        if path.endswith("0") and len(waiting) > 48:  # from a folder that is yet to come, to one that is done
            moved = waiting.pop()
            moved.rename(tmp_path / "mail/A/cur" / moved.name)
        return visit(writer, path, stored, position)

    monkeypatch.setattr(SourceWriter, "visit", move_one)
    report = importer.add(library, [tmp_path / "mail"], Task())
    assert (report.copies, report.gone, report.problems, len(waiting)) == (120, 0, [], 48)


@pytest.mark.parametrize("as_one_source", [True, False])
def test_a_client_may_keep_moving_mail_during_an_export(library, tmp_path, monkeypatch, as_one_source):
    files = maildirs(tmp_path / "mail", "MZ")
    nbmail("add", *([tmp_path / "mail"] if as_one_source else (tmp_path / "mail").iterdir()))
    now, copies = listing.choose(library, listing.Filter(), Task())
    waiting, read = set(files[::9]), CopyReader.verified_blocks

    def moving(reader, location):
        if (path := Path(location.path)) in waiting:
            waiting.remove(path)
            path.rename(tmp_path / "mail/A/cur" / path.name)
        return read(reader, location)

    monkeypatch.setattr(CopyReader, "verified_blocks", moving)
    exporting.export(library, now, copies, exporting.Request(tmp_path / "out"), Task())
    assert (sorted(read_mbox(tmp_path / "out")), waiting) == (sorted(MAIL), set())


@pytest.mark.parametrize("as_mbox", [False, True])
def test_mail_that_keeps_moving_between_sources_is_never_dropped_in_silence(library, tmp_path, monkeypatch, as_mbox):
    held = {"first": MAIL[:5], "second": MAIL[5:30]}

    def store():
        for name, mail in held.items():
            if as_mbox:
                write_mbox(tmp_path / name, mail)
                continue
            for number, raw in enumerate(MAIL[:30]):
                path = tmp_path / name / f"cur/{number}"
                if raw not in mail:
                    path.unlink(missing_ok=True)
                elif not path.exists():
                    write(path, raw)

    def move_before_the_second_is_read(source, walk):
        if source.name == "second":
            held["first"].append(held["second"].pop())
            store()
        yield from find(source, walk)
        if source.name == "second":  # so that it is read again too
            os.utime(source, (len(held["first"]),) * 2)

    store()
    nbmail("add", tmp_path / "first", tmp_path / "second")
    find = discover.mail_files
    with monkeypatch.context() as patch:
        patch.setattr(discover, "mail_files", move_before_the_second_is_read)
        report = importer.refresh(library, Task())
    assert not report.is_settled
    assert "keeps changing" in report.problems[0] if as_mbox else (report.copies, report.problems) == (30, [])
    nbmail("export", tmp_path / "out")
    assert sorted(read_mbox(tmp_path / "out")) == sorted(MAIL[:30])
