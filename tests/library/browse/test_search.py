import pytest
from hypothesis import given
from hypothesis import strategies as st

from nbmail.library.browse.searching import index_words
from nbmail.library.task import Task
from nbmail.store import search_writer
from nbmail.store.search import parse_search, search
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
        ("roof OR NOT", []),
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
            st.sampled_from(['"', "*", "(", "NEAR", " OR ", "roof", "from:", "after:", "\0", "\udc80", " ", "^", "_"]),
        )
    )
)
def test_no_text_widens_a_search_or_acts_as_an_operator(mailbox, library, pieces):
    def found(text):
        return set(search(library.index, parse_search(text)).tolist())

    index_words(library, Task())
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
