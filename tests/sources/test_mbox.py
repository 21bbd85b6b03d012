import gzip
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nbmail.mail.flags import Flag
from nbmail.mail.message import Message
from nbmail.sources.files.sniff import mbox_start
from nbmail.sources.found import reader_of_bytes
from nbmail.sources.ledger import Findings
from nbmail.sources.mbox import splitter
from nbmail.sources.mbox.block import Block
from nbmail.sources.mbox.messages import mbox_messages
from nbmail.sources.walking.identify import identify
from tests.support import SEPARATOR, column, listed, mbox_bytes, message, nbmail, write

ONE, TWO = message("one"), message("two")
THUNDERBIRD = b"From - Mon Mar 04 08:00:00 2024\n"
PATCH = b"From " + b"ab" * 20 + b" Mon Sep 17 00:00:00 2001\n"


def split(data):
    return [found.raw for found in mbox_messages(reader_of_bytes(data), "box", "box", Findings())]


@pytest.mark.parametrize(
    "separator",
    [
        SEPARATOR,
        THUNDERBIRD,
        PATCH,
        b"From \n",
        b"From MAILER-DAEMON\n",
        b"From 1@xxx Mon Mar 04 08:00:00 +0000 2024\n",
        b"From ada at example.org  Mon Mar  4 08:00 CET 2024\n",
        b"From ???@??? 2024-03-04 08:00\n",
        b"From the archive\n",
    ],
)
def test_any_separator_line(separator):
    assert split(mbox_bytes([ONE, TWO], separator)) == [ONE, TWO]


def test_bom_blank_lines_and_mixed_line_ends():
    windows = mbox_bytes([ONE]).replace(b"\n", b"\r\n")
    assert split(b"\xef\xbb\xbf\r\n" + windows + mbox_bytes([TWO])) == [ONE.replace(b"\n", b"\r\n"), TWO]


LINE_ENDS = st.sampled_from([b"\n", b"\r\n", b"\r"])


@given(st.lists(st.tuples(LINE_ENDS, LINE_ENDS), min_size=1), st.sampled_from([SEPARATOR, b"From \n"]), st.booleans())
def test_each_message_and_each_separator_may_have_its_own_line_ends(line_ends, separator, has_blank_lines):
    messages = [message(str(number), "Hi.\n\nFrom now on.\n") for number in range(len(line_ends))]
    data = b"".join(
        separator.replace(b"\n", outer) + (raw + b"\n" * has_blank_lines).replace(b"\n", inner)
        for raw, (outer, inner) in zip(messages, line_ends, strict=True)
    )
    assert identify("Inbox", io.BytesIO(data).read)[0].code == "mbox"
    found = list(mbox_messages(reader_of_bytes(data), "box", "box", Findings()))
    assert [Message(one.raw).id for one in found] == [Message(raw).id for raw in messages]
    first_end = found[0].location.offset + found[0].location.length
    assert list(mbox_messages(reader_of_bytes(data), "box", "box", Findings(), after=first_end)) == found[1:]


def test_blank_lines_that_an_lf_program_adds_to_a_cr_message():
    data = SEPARATOR + ONE.replace(b"\n", b"\r") + b"\n\n\n" + mbox_bytes([TWO])
    assert [Message(raw).subject for raw in split(data)] == ["one", "two"]


def test_a_separator_after_a_cr_is_text_in_an_lf_message_and_in_an_export(tmp_path):
    quoted = b"Look:\r\r" + mbox_bytes([ONE]).replace(b"\n", b"\r")
    first = message(body=quoted + b"\n")
    assert split(mbox_bytes([first, TWO])) == [first, TWO]
    nbmail("add", write(tmp_path / "a.eml", message().replace(b"\n", b"\r") + quoted))
    nbmail("export", tmp_path / "out")
    assert len(split((tmp_path / "out").read_bytes())) == 1


def test_a_cr_message_keeps_its_flags():
    deleted = message(headers="X-Mozilla-Status: 0009\n")
    assert split(mbox_bytes([deleted], THUNDERBIRD).replace(b"\n", b"\r") + mbox_bytes([TWO], THUNDERBIRD)) == [TWO]


def test_cr_line_ends_after_a_lost_start(tmp_path):
    write(tmp_path / "Inbox", b"the end of a message\r" * 9 + mbox_bytes([ONE, TWO]).replace(b"\n", b"\r"))
    nbmail("add", tmp_path)
    assert column("subject") == ["", "one", "two"]


def test_no_blank_line_before_a_separator():
    assert split(SEPARATOR + ONE + SEPARATOR + TWO) == [ONE, TWO]


@pytest.mark.parametrize(
    "body",
    [
        b"Hi.\n\nFrom Monday on we meet.\n",
        b"\nFrom the agenda:\nTime: ten\nPlace: hall\n",
        b"\nFrom my inbox\nFrom: max@example.org\nSubject: old\n\nText\n",
        b"Patch:\n\n" + PATCH + ONE,
    ],
)
def test_unescaped_from_lines_stay_in_their_message(body):
    first = message(body=body)
    assert split(SEPARATOR + first + b"\n" + SEPARATOR + TWO + b"\n") == [first, TWO]


def with_length(body, length=None):
    return message(headers=f"Content-Length: {len(body) if length is None else length}\n", body=body)


def test_content_length_covers_a_perfect_separator_and_its_text_is_not_unquoted():
    first = with_length(b">From kept\n\n" + SEPARATOR + ONE)
    assert split(SEPARATOR + first + b"\n" + SEPARATOR + TWO + b"\n") == [first, TWO]


@pytest.mark.parametrize("length", [0, 2, 30, 10**9])
def test_a_wrong_content_length_is_ignored(length):
    assert split(mbox_bytes([with_length(b"Text.\n", length), TWO])) == [with_length(b"Text.\n", length), TWO]


def test_a_forged_content_length_swallows_nothing_in_thunderbirds_store():
    forged = with_length(b"x\n", len(b"x\n\n" + THUNDERBIRD + ONE))
    assert split(mbox_bytes([forged, ONE, TWO], THUNDERBIRD)) == [forged, ONE, TWO]


@given(st.integers(7, 400))
def test_where_the_blocks_end_does_not_matter(block):
    messages = [message(body="From a\n>From b\n" * count) for count in range(6)]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(splitter, "BLOCK", block)
        assert split(mbox_bytes(messages)) == messages


@given(
    st.lists(st.sampled_from([SEPARATOR, b"From \n", b"\n", b"\r\n", b"\r", ONE, b"Content-Length: 1\n", b"x", b">"]))
)
def test_every_byte_but_separators_and_blank_lines_is_in_an_entry(pieces):
    data = b"".join(pieces)
    split = splitter.Splitter(reader_of_bytes(data))
    banner = data[: mbox_start(data)] if split.has_banner else b""
    kept = b"".join(entry.separator + data[entry.start : entry.end] for entry in split.entries())
    assert (banner + kept).split() == data.split()
    assert b"Subject" not in banner


def test_stray_lines_before_the_headers(tmp_path):
    nbmail("add", write(tmp_path / "box", SEPARATOR + b"\n>From x\nexported\n" + ONE + b"\n" + SEPARATOR + b"\n" + TWO))
    assert column("subject") == ["one", "two"]


def test_gzip(tmp_path):
    nbmail("add", write(tmp_path / "2024.mbox.gz", gzip.compress(mbox_bytes([ONE, TWO]))))
    assert [(row["subject"], row["folder"]) for row in listed()] == [("one", "2024"), ("two", "2024")]


@pytest.mark.parametrize("flag", ["X-Mozilla-Status: 0009\n", "X-Mozilla-Status: 0001\nX-Mozilla-Status2: 00200000\n"])
def test_a_deleted_flag_counts_only_where_thunderbird_wrote_it(tmp_path, flag):
    deleted, forged = message("deleted", headers=flag), message("forged", headers=f"Received: by mx\n{flag}")
    told = nbmail("add", write(tmp_path / "Inbox", mbox_bytes([deleted, forged], THUNDERBIRD)))
    assert "1 is left out as deleted" in told.out
    nbmail("add", write(tmp_path / "other", mbox_bytes([deleted])))
    assert [(row["subject"], row["folder"]) for row in listed()] == [("forged", "Inbox"), ("deleted", "other")]


def test_only_a_servers_first_entry_is_bookkeeping(tmp_path):
    internal = message("DON'T DELETE THIS MESSAGE -- FOLDER INTERNAL DATA", headers="X-IMAP: 1 2\n")
    assert (
        "1 of a mail server's bookkeeping entries"
        in nbmail("add", write(tmp_path / "a", mbox_bytes([internal, ONE]))).out
    )
    assert len(split(mbox_bytes([ONE, internal]))) == 2
    assert len(split(mbox_bytes([message(headers="X-IMAPbase: 1 2\n")]))) == 1


def test_forged_gmail_labels_count_for_nothing_outside_a_takeout(tmp_path):
    nbmail("add", write(tmp_path / "box", mbox_bytes([message(headers="X-Gmail-Labels: Sent\n")])))
    assert [(row["folder"], row["source_label"]) for row in listed()] == [("box", None)]


@pytest.mark.parametrize("name", ["Inbox", "Inbox.mbox"])
@pytest.mark.parametrize("above", [b"Exported on Monday\n", b"# Backup\n\n", b"\0" * 512])
def test_a_banner_or_zeros_above_the_first_separator(tmp_path, name, above):
    told = nbmail("add", write(tmp_path / name, above + mbox_bytes([ONE, TWO])).parent)
    assert ("1 banner above" in told.out) == (b"\0" not in above)
    assert column("subject") == ["one", "two"]


def test_an_mbox_with_a_zeroed_start_keeps_the_rest_and_one_that_is_no_mail_is_named(tmp_path):
    write(tmp_path / "a.mbox", b"\0" * 20_000 + ONE[20:] + b"\n" + mbox_bytes([TWO]))
    assert "b.mbox is named like mail" in nbmail("add", write(tmp_path / "b.mbox", b"Notes").parent, code=1).err
    assert column("subject") == ["one", "two"]


def test_classic_mac_line_ends_there_and_back(tmp_path):
    nbmail("add", write(tmp_path / "In", mbox_bytes([ONE, TWO]).replace(b"\n", b"\r")))
    nbmail("export", tmp_path / "out")
    nbmail("add", tmp_path / "out")
    assert column("id") == [Message(raw).id.hex() for raw in (ONE, TWO)] * 2


@pytest.mark.parametrize("slice_bytes", range(1, 9))
def test_a_block_finds_lines_that_lie_across_its_slices(monkeypatch, slice_bytes):
    monkeypatch.setattr("nbmail.sources.mbox.block._SLICE", slice_bytes)
    block = Block(b"From \nFrom \rFrom \n>From x\nContent-Length:\nContent-Type: >From \nFrom ", 100)
    assert (block.from_after_lf, block.from_after_cr_or_lf) == ([106, 163], [106, 112, 163])
    spans = [(106, 118), (118, 126), (126, 142), (142, 160), (100, 101), (160, 168)]
    assert [block.may_hold_quoted_from(*span) for span in spans] == [False, True, False, False, True, True]
    assert [block.may_hold_content_length(*span) for span in spans] == [False, False, True, False, True, True]


@pytest.mark.parametrize("block", [700, 4000, 1 << 20])
@pytest.mark.parametrize("line_end", [b"\n", b"\r\n"])
def test_flags_and_quoting_are_read_wherever_a_block_ends(monkeypatch, block, line_end):
    monkeypatch.setattr(splitter, "BLOCK", block)
    states = {
        "": Flag.NONE,
        "Status: RO\n": Flag.SEEN,
        "\ufeffStatus: RO\n": Flag.SEEN,
        "X-Status: F\n": Flag.STARRED,
        "X-Keywords: $Junk\n": Flag.JUNK,
        "X-Spam-Status: R\n": Flag.NONE,
    }
    mail = [
        (message(body=f"{'word ' * number}\n{'>' * number}From here\n", headers=headers), flags)
        for number in range(12)
        for headers, flags in states.items()
    ]
    data = mbox_bytes([raw for raw, _ in mail]).replace(b"\n", line_end)
    found = mbox_messages(reader_of_bytes(data), "box", "box", Findings())
    assert [(one.raw.replace(b"\r", b""), one.flags) for one in found] == mail
