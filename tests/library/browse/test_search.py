import pytest
from hypothesis import given
from hypothesis import strategies as st

from nbmail.store.search import search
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
    roof = set(search(library.index, "roof").tolist())
    assert len(roof) == 2
    assert set(search(library.index, f"roof {''.join(pieces)}").tolist()) <= roof
    assert not len(search(library.index, f"nosuchword {''.join(pieces)}"))
