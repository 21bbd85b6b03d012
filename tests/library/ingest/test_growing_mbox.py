"""An mbox that has grown is read from where the last reading ended, with the same result as reading it all."""

import itertools

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nbmail.sources.mbox import messages
from tests.support import column, listed, many, mbox_bytes, message, nbmail, read_mbox, write, write_mbox

THUNDERBIRD = b"From - Mon Mar  4 08:00:00 2024\n"


@pytest.fixture
def messages_read(monkeypatch):
    """Collects each message that is read from an mbox."""
    read, locate = [], messages.locate

    def recording(*arguments):
        location, raw = locate(*arguments)
        read.append(raw)
        return location, raw

    monkeypatch.setattr(messages, "locate", recording)
    return read


def append(path, data):
    with path.open("ab") as file:
        file.write(data)


def test_only_the_new_end_is_read(tmp_path, messages_read):
    old, new = [message("Quoted", "From here on.\n"), *many("ham", 50)], many("spam", 4)
    box = write_mbox(tmp_path / "box", old)
    nbmail("add", box)
    for last, added in (old[-1], new[:2]), (new[1], new[2:]):
        messages_read.clear()
        append(box, mbox_bytes(added))
        assert "2 new" in nbmail("add", box).out
        assert messages_read == [last, *added]
    assert len(listed()) == 55


def test_a_status_changed_in_place_is_seen_although_the_file_also_grew(tmp_path):
    mail = many("ham", 6, headers="X-Mozilla-Status: 0001\n")
    box = write_mbox(tmp_path / "Inbox", mail[:5], THUNDERBIRD)
    nbmail("add", box)
    write(box, mbox_bytes(mail, THUNDERBIRD).replace(b"Status: 0001", b"Status: 0009", 1))
    assert "1 is left out as deleted" in nbmail("add", box).out
    assert len(listed()) == 5


def test_an_export_checks_every_byte_of_a_file_that_was_edited_and_grew(tmp_path):
    mail = [message(f"Note {number}", "filler " * 80 + "\nPay 100.\n") for number in range(5)]
    box = write_mbox(tmp_path / "box", mail[:4])
    nbmail("add", box)
    mail[0] = mail[0].replace(b"100", b"900")
    nbmail("add", write_mbox(box, mail))
    nbmail("export", tmp_path / "out")
    assert read_mbox(tmp_path / "out") == mail


_folders = itertools.count()
_BODIES = ["Plain.\n", "From the start.\n\nFrom again.\n", "", "No line end", "\n\n"]


@settings(max_examples=25)
@given(st.lists(st.sampled_from(_BODIES), min_size=4, max_size=8), st.lists(st.floats(0.2, 1), min_size=1, max_size=3))
def test_a_file_that_grows_by_any_steps_ends_as_if_read_once(tmp_path, monkeypatch, bodies, cuts):
    whole = mbox_bytes([message(f"Note {number}", body) for number, body in enumerate(bodies)])
    results = []
    for steps in sorted(cuts), []:
        folder = tmp_path / str(next(_folders))
        monkeypatch.setenv("NBMAIL_HOME", str(folder / "data"))
        for share in [*steps, 1]:
            nbmail("add", write(folder / "box", whole[: round(len(whole) * share)]))
        results.append((column("id"), column("subject")))
    assert results[0] == results[1]
    assert len(results[0][0]) == len(bodies)
