"""What one huge or hostile message may cost."""

import binascii
import hashlib
import io
import random
import re
import tracemalloc

import pytest

from nbmail.library.browse.message_page import page_of
from nbmail.library.ingest.client_mail import message_from, messages_in
from nbmail.library.library import Library
from nbmail.mail import identity
from nbmail.mail.attachments import attachment_sizes, attachments
from nbmail.mail.html import read_visible_text
from nbmail.mail.html_limits import HtmlBudget
from nbmail.mail.message import Message
from nbmail.mail.skeleton import skeleton_of
from tests.mail.test_enclosures import HTML, TEXT, encoded
from tests.mail.test_parts import assert_skeleton_reads_the_same, mail, multipart
from tests.support import mbox_bytes, message

LINES = "Grüße, 世界 and more\n>From here\n"


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr("nbmail.mail.large_data.BLOCK_BYTES", 1001)
    monkeypatch.setattr("nbmail.mail.message.MOST_BYTES_AT_ONCE", 3000)


def test_the_parts_of_a_message_share_the_limit_on_tags():
    parsed = Message(mail(multipart(*[HTML + b"<br>" * 15_000] * 10)))
    assert 15_000 < parsed.content[1].text.count("\n") < 30_000
    assert parsed.plain_text().endswith("Exports hold all of it.]")
    assert page_of(parsed, False)[0].is_cut


def test_a_digest_of_ordinary_pages_is_read_whole():
    assert Message(mail(multipart(*[HTML + b"<br>" * 1000] * 30))).plain_text().split() == ["Rich", "words."] * 30


def test_the_parts_of_a_message_share_the_limits_on_styles():
    page, budget = "<style>p{display:none}" + ".a{top:0}" * 5000 + "</style><p>hidden", HtmlBudget()
    assert [read_visible_text(page, budget).hides_text for _ in range(3)] == [True, True, False]


@pytest.mark.parametrize("charset", ["utf-8", "gb18030", "utf-16", "utf-16be", "utf-7"])
def test_a_long_text_is_decoded_in_blocks_to_the_same_text(small_blocks, charset):
    parsed = Message(mail(encoded(f"text/plain; charset={charset}".encode(), (LINES * 300).encode(charset))))
    assert len(list(parsed.plain_text_pieces())) > 3
    assert parsed.plain_text() == LINES * 300


def test_a_long_file_is_decoded_in_blocks_to_the_same_bytes(small_blocks):
    data, head = (LINES * 300).replace("\n", "\r\n").encode(), b"Content-Type: a/b\nContent-Transfer-Encoding: "
    bodies = (
        b"base64\n\n" + binascii.b2a_base64(data),
        b"quoted-printable\n\n" + binascii.b2a_qp(data),
        b"8bit\n\n" + data,
    )
    raw = mail(multipart(*(head + body for body in bodies))).replace(b"\r\n", b"\n").replace(b"\n", b"\r\n")
    assert [file.data for file in attachments(Message(raw))] == [data] * 3


def test_a_bodys_digest_is_that_of_its_unquoted_and_trimmed_bytes():
    chance = random.Random(1)
    for _ in range(2000):
        body = b"".join(chance.choices([b">", b"From ", b"\n", b"\r", b"x", b"\n" * 700], k=chance.randrange(9)))
        expected = hashlib.sha256(re.sub(rb"(?m)^>+From ", b"From ", body).rstrip(b"\r\n")).digest()
        assert identity.body_digest(b"A: b\n\n" + body, 6) == expected


@pytest.mark.parametrize("is_file", [False, True])
def test_a_huge_message_is_copied_only_once(small_blocks, monkeypatch, is_file):
    for module in ("message", "skeleton"):
        monkeypatch.setattr(f"nbmail.mail.{module}.MOST_TEXT_BYTES", 3000)
    monkeypatch.setattr("nbmail.mail.message.MOST_HEAD_BYTES", 3000)
    data = (LINES * 30_000).encode()
    entity = multipart(TEXT, encoded(b"a/b", data) if is_file else b"\n" + data)
    raw = (b"From ada Mon Jan  1 00:00:00 2024\n" + mail(entity)).replace(b"\n", b"\r\n")
    attachment_sizes(Message(mail(multipart(TEXT, encoded(b"a/b", b"so that the imports are done")))))
    tracemalloc.start()
    try:
        parsed = Message(raw)
        sizes, length = attachment_sizes(parsed), sum(map(len, parsed.plain_text_pieces()))
        skeleton, peak = skeleton_of(parsed), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert sizes == [("part 2.bin", len(data))] if is_file else length > len(LINES) * 30_000
    assert peak < 1.5 * len(raw)
    assert len(skeleton) < 10_000


def test_a_large_mbox_on_a_stream_is_read_whole(tmp_path, monkeypatch):
    monkeypatch.setattr("nbmail.library.ingest.rereadable.MOST_HELD_BYTES", 100)
    monkeypatch.setattr("nbmail.library.ingest.rereadable.BLOCK", 70)
    raws = [message(number) for number in range(3)]
    with Library(tmp_path / "home") as library:
        found = [one.message().id for _, one in messages_in(library, None, True, io.BytesIO(mbox_bytes(raws)))]
    assert found == [Message(raw).id for raw in raws]


def test_a_label_keeps_all_the_text_that_is_scored():
    assert_skeleton_reads_the_same(
        mail(multipart(TEXT, b"\n" + b"".join(b"word%d\n" % n for n in range(500_000)), HTML))
    )


def test_line_ends_are_converted_wherever_the_blocks_end():
    raw = b"A: b\r\n\r\r\none\rtwo\n\r"
    for at in range(len(raw)):
        assert identity.joined_with_unix_line_ends([raw[:at], raw[at:]]) == identity.unix_line_ends(raw)


@pytest.mark.parametrize("is_attached", [False, True])
def test_a_huge_message_is_copied_only_once_when_attached_or_in_an_mbox(
    small_blocks, monkeypatch, library, is_attached
):
    monkeypatch.setattr("nbmail.library.ingest.rereadable.MOST_HELD_BYTES", 100)
    monkeypatch.setattr("nbmail.library.ingest.rereadable.BLOCK", 5000)
    monkeypatch.setattr("nbmail.sources.mbox.splitter.BLOCK", 5000)
    raw = message(body=LINES * 30_000).replace(b"\n", b"\r\n")
    raw = mail(encoded(b"message/rfc822", raw)) if is_attached else raw
    data, expected = raw if is_attached else mbox_bytes([raw]), Message(raw).id
    tracemalloc.start()
    try:
        if is_attached:
            parsed, held_before = message_from(data), len(data)
        else:
            [parsed], held_before = [one.message() for _, one in messages_in(library, None, True, io.BytesIO(data))], 0
        peak = held_before + tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert parsed.id == expected
    assert peak < 2.3 * len(data)
