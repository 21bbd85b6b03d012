import pytest
from hypothesis import given
from hypothesis import strategies as st

from nbmail.library.browse.rescoring import current
from nbmail.library.browse.searching import matching
from nbmail.library.task import Task
from nbmail.store import search_writer
from tests.support import column, message, nbmail, read_mbox, write_mbox

ATTACHED = 'Content-Type: application/pdf; name="a.pdf"\n'


@pytest.fixture
def mailbox(tmp_path):
    mail = [
        message("Roof quote", "The café roof leaks.\n", "Ada Lund <ada@example.org>", date="1 Jan 2023 10:00 +0000"),
        message(
            "Lunch?", "<p>roof <b>garden</b><style>hidden{}</style>", "max@example.net", "Content-Type: text/html\n"
        ),
        message("图纸", "请把发票寄给我。\n", "周明远 <zhou@example.org>"),
        message("Scan", "%PDF", headers=ATTACHED, sender="copier@example.com", date="1 Jan 2025 10:00 +0000"),
    ]
    nbmail("add", write_mbox(tmp_path / "box", mail))
    return mail


@pytest.mark.parametrize(
    ("query", "subjects"),
    [
        ("ROOF", ["Roof quote", "Lunch?"]),
        ("roof gar", ["Lunch?"]),
        ('"roof leaks', ["Roof quote"]),
        ('"leaks roof"', []),
        ("cafe", ["Roof quote"]),
        ("发票", ["图纸"]),
        ("票发", []),
        ("from:明远", ["图纸"]),
        ("subject:roof", ["Roof quote"]),
        ("from:max@example.net", ["Lunch?"]),
        ('from:"ada lund" roof', ["Roof quote"]),
        ("before:2024", ["Roof quote"]),
        ("after:2024-03-04 before:2024/03/05", ["Lunch?", "图纸"]),
        ("has:attachment", ["Scan"]),
        ("hidden", []),
        ("?", ["Lunch?"]),
        ("roof AND NOT", []),
        ("from:", ["Roof quote", "Lunch?", "图纸", "Scan"]),
    ],
)
def test_search(mailbox, query, subjects):
    assert column("subject", "--search", query) == subjects


def test_export_by_search(mailbox, tmp_path):
    nbmail("export", tmp_path / "out", "--search", "发票")
    assert read_mbox(tmp_path / "out") == [mailbox[2]]


@given(
    st.lists(
        st.one_of(
            st.text(max_size=5),
            st.sampled_from(
                ['"', "*", "(", "NEAR", " AND ", " -", "is:", "roof", "from:", "after:", "\0", "\udc80", " ", "^", "_"]
            ),
        )
    )
)
def test_no_text_widens_a_search_without_or(mailbox, library, pieces):
    def found(text):
        return set(matching(library, snapshot, text, Task()).nonzero()[0].tolist())

    snapshot = current(library, Task())
    assert len(found("roof")) == 2
    assert found(f"roof {''.join(pieces)}") <= found("roof")
    assert not found(f"nosuchword {''.join(pieces)}")


def test_words_are_indexed_after_the_import_and_without_reloading_the_list(mailbox, library):
    assert search_writer.queued_batches(library.index)
    revision = library.index.revision()
    assert column("subject", "--search", "leaks") == ["Roof quote"]
    assert not search_writer.queued_batches(library.index)
    assert library.index.revision() == revision
    assert not any(search_writer.queue_folder(library.index).iterdir())


def test_a_removed_source_leaves_no_text_behind(mailbox, library, tmp_path):
    nbmail("remove", tmp_path / "box")
    assert not any(search_writer.queue_folder(library.index).iterdir())


def test_a_damaged_queue_is_rebuilt_and_the_search_misses_nothing(mailbox, library):
    (file,) = search_writer.queue_folder(library.index).iterdir()
    file.write_bytes(file.read_bytes()[:40])
    assert column("subject", "--search", "leaks") == ["Roof quote"]


@pytest.mark.parametrize(
    ("text", "subjects"),
    [
        ("-viagra", "BC"),
        ('-"cheap viagra" -from:cleo', "B"),
        ("viagra OR minutes", "AB"),
        ("viagra OR minutes -is:spam", "B"),
        ("viagra or minutes", ""),
        ("to:team@", "B"),
        ("list:board", "B"),
        ("folder:archive", "C"),
        ('category:"big files"', "C"),
        ("category:none", "AB"),
        ("larger:5k", "C"),
        ("is:spam", "A"),
        ("is:labelled", "A"),
        ("is:unsure", "BC"),
        ("is:unread", "AC"),
        ("e-mail", "B"),
    ],
)
def test_operators(tmp_path, text, subjects):
    on_list = "List-Id: <board.example.org>\nCc: team@example.org\nStatus: RO\n"
    write_mbox(
        tmp_path / "m/Inbox.mbox", [message("A", "cheap viagra\n"), message("B", "e-mail minutes\n", headers=on_list)]
    )
    write_mbox(tmp_path / "m/Archive.mbox", [message("C", "long\n" * 2000, "cleo@example.org")])
    nbmail("add", tmp_path / "m")
    ids = dict(zip(column("subject"), column("id"), strict=True))
    nbmail("mark", "spam", ids["A"])
    nbmail("categories", "put", "Big files", ids["C"])
    assert "".join(sorted(column("subject", "--search", text))) == subjects


def test_an_unknown_operator_is_named(mailbox):
    assert "size: is no operator" in nbmail("list", "--search", "size:5").err
    assert "operator" not in nbmail("list", "--search", "https://example.org Re: roof").err
