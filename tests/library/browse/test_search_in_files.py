import os
import threading

import pytest

from nbmail.library.ingest import file_indexing
from nbmail.library.ingest.file_indexing import searchable_text
from nbmail.mail.documents import reading
from nbmail.mail.documents.files import documents_in
from nbmail.mail.message import Message
from nbmail.store import search_files
from tests.documents import doc, docx, pdf, with_files, zipped
from tests.outlook.builders import item, msg
from tests.support import column, message, nbmail, read_mbox, write_mbox


def read(data):
    (document,) = documents_in(Message(with_files("A file", {"file": data})))
    return reading.read_document(document)


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (pdf("One wheel-", "barrow"), "One wheelbarrow wheel-barrow"),
        (docx("The ten|ancy", "ends &amp; starts"), "The tenancy ends & starts"),
        (doc('Café \x13HYPERLINK "x"\x14', "До\x1fговор"), "Café \x14Договор"),
        (zipped("content.xml", "<a><text:p>o<text:span>ne</text:span><text:s/>two</text:p></a>"), "one two"),
        (zipped("xl/sharedStrings.xml", "<sst><si><t>one</t></si><si><t>two</t></si></sst>"), "one two"),
        (zipped("photo.jpg", b"\0none"), "photo.jpg"),
        (zipped("a.zip", zipped("lease.docx", docx("tenancy"))), "a.zip lease.docx tenancy"),
        (rb"{\rtf1\ansi{\fonttbl{\f0 Arial;}}Caf\'e9 hours}", "Café hours"),
        (b"<html><style>p {}</style><p>Se<b>en</b>", "Seen"),
        ("Notes à part".encode("utf-16"), "Notes à part"),
    ],
    ids=["pdf", "docx", "doc", "odt", "xlsx", "zip", "zip of documents", "rtf", "html", "utf-16"],
)
def test_each_format_is_read(data, words):
    text, is_whole = read(data)
    assert (text.split(), is_whole) == (words.split(), True)


def test_an_attached_outlook_message_is_read():
    assert "Gutter" in read(msg(item("Gutter"))).text


def test_reading_stops_at_the_limit_and_says_so(monkeypatch):
    monkeypatch.setattr(reading, "MOST_CHARACTERS", 9)
    assert read(b"some long text") == ("some long", False)


def test_a_zip_that_is_nested_too_deeply_is_not_called_whole():
    data = b"text"
    for _ in range(5):
        data = zipped("a.zip", data)
    assert not read(data).is_whole


def test_files_are_searched_after_the_import_and_erased_with_their_source(tmp_path, library):
    forwarded = message(
        "Forwarded", with_files("Inner", {"a": docx("quince")}), headers="Content-Type: message/rfc822\n"
    )
    kept = [
        with_files("Kept", {"floor_plan.dwg": b"\0", "order": pdf("trowel"), "cut.docx": docx("x")[:50]}),
        forwarded,
    ]
    nbmail("add", write_mbox(tmp_path / "kept", kept))
    nbmail("add", write_mbox(tmp_path / "gone", [with_files("Gone", {"xylophone.txt": b"zeppelin trowel"})]))
    assert not library.index.rows("SELECT * FROM file_queue")
    assert column("subject", "--search", "trowel") == ["Kept", "Gone"]
    assert column("subject", "--search", "plan.dwg enclosed trowel has:unreadable") == ["Kept"]
    assert column("subject", "--search", "quince") == ["Forwarded"]
    assert "1 message has a file that could not be searched" in nbmail("list", "--search", "x").err
    (gone,) = library.index.column("SELECT number FROM messages WHERE subject = 'Gone'")
    library.close()

    nbmail("remove", tmp_path / "gone")
    search_files.add(library.index, [search_files.FileWords(gone, "zeppelin", True)])  # from a worker that ends late
    assert column("subject", "--search", "trowel") == ["Kept"]
    stored = b"".join(path.read_bytes() for path in library.home.glob("index.sqlite*"))
    assert (b"trowel" in stored, b"eppelin" in stored, b"ylophone" in stored) == (True, False, False)


def misread(documents):
    """Run in a worker."""
    data = b"".join(document.data for document in documents)
    if data == b"crash":
        os._exit(1)
    if data == b"swell":
        _held = b"x" * (300 << 20)
        threading.Event().wait()
    return searchable_text(documents)


def test_a_file_that_ends_its_worker_costs_only_its_own_text(tmp_path, monkeypatch):
    monkeypatch.setattr(file_indexing, "searchable_text", misread)
    monkeypatch.setattr(file_indexing, "MOST_WORKER_BYTES", 250 << 20)
    monkeypatch.setattr(file_indexing, "TIMEOUT", None)
    bad = with_files("Bad", {"a": b"first", "b": b"crash", "c": b"swell", "d": b"last"})
    nbmail("add", write_mbox(tmp_path / "box", [bad, with_files("Good", {"a": b"first last"})]))
    assert column("subject", "--search", "first last") == ["Bad", "Good"]
    assert column("subject", "--search", "has:unreadable") == ["Bad"]


def test_files_that_are_out_of_reach_are_named_and_searched_once_they_are_back(tmp_path):
    mail = [with_files("List", {"a": b"turmeric"})]
    box, other = write_mbox(tmp_path / "box", mail), write_mbox(tmp_path / "other", [message("Turmeric")])
    nbmail("add", box, other)
    box.rename(tmp_path / "away")
    assert "1 message are not searched yet" in nbmail("list", "--search", "turmeric").err
    nbmail("export", tmp_path / "out", "--search", "turmeric", code=1)
    nbmail("export", tmp_path / "part", "--search", "turmeric", "--source", other)
    (tmp_path / "away").rename(box)
    nbmail("export", tmp_path / "out", "--search", "turmeric")
    assert read_mbox(tmp_path / "out") == [*mail, message("Turmeric")]
