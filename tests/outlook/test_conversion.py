"""Outlook's items become the right MIME, and always the same bytes."""

import email
import email.policy
import hashlib
import io
import struct

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nbmail.mail.message import Message
from nbmail.mail.outlook.compressed_rtf import decompress_rtf
from nbmail.mail.outlook.mime_writer import MimeWriter
from nbmail.mail.outlook.rtf import read_rtf
from nbmail.mail.tnef import KEPT_ORIGINAL, unpack_tnef
from nbmail.sources.outlook.msg import MsgReader
from nbmail.sources.outlook.records import StoredItem
from tests.outlook.builders import STRING, attached, compressed_rtf, item, msg, properties, tnef, tnef_attribute

EXCHANGE_NAME = "/O=EXAMPLE/OU=FIRST/CN=RECIPIENTS/CN=ADA"
HTML_IN_RTF = (
    rb"{\rtf1\ansi\ansicpg1252\fromhtml1\deff0{\fonttbl{\f0\fcharset0 Arial;}{\f1\fcharset134 Song;}}"
    rb"{\*\htmltag64 <p title=\'e9>}\htmlrtf {\b only here\f1\htmlrtf0 \'d6\'d0\htmlrtf }\htmlrtf0 caf\'e9 \{\u8364?\}"
    rb'{\*\mhtmltag84 <img src="other">}{\*\htmltag84 <img src="cid:logo">}{\*\htmltag72 </p>}}'
)
PDF = b"%PDF" + bytes(range(256)) * 40 + b"\0\0"


def rich_item(**values):
    files = [attached("logo.png", b"\x89PNG", content_id="logo"), attached("Pläne.pdf", PDF)]
    files.append(attached("Earlier", item("Earlier", [attached("notes.txt", b"one\r\ntwo")])))
    return item("Grüße aus Köln, " * 4 + "Ada", files, rtf=compressed_rtf(HTML_IN_RTF), **values)


def converted(message):
    pieces = []
    writer = MimeWriter(pieces.append)
    writer.message(MsgReader(io.BytesIO(msg(message))).open(StoredItem()).message)
    assert not writer.damaged_attachments
    return b"".join(pieces)


def parsed(raw):
    message = email.message_from_bytes(raw, policy=email.policy.default)
    assert not [part.defects for part in message.walk() if part.defects]
    return message


def files_of(raw):
    return {part.get_filename(): part.get_payload(decode=True) for part in parsed(raw).walk() if part.get_filename()}


def test_bodies_pictures_files_and_attached_messages_get_their_places():
    raw = converted(rich_item())
    types = "mixed alternative plain related html png pdf rfc822 mixed plain plain".split()
    assert [part.get_content_subtype() for part in parsed(raw).walk()] == types
    assert files_of(raw) == {"logo.png": b"\x89PNG", "Pläne.pdf": PDF, "Earlier.eml": None, "notes.txt": b"one\r\ntwo"}
    assert parsed(raw).get_body(["html"]).get_content() == '<p title=é>中café {€}<img src="cid:logo"></p>\n'
    assert parsed(raw)["subject"] == "Grüße aus Köln, " * 4 + "Ada"


def test_the_bytes_never_change_since_labels_depend_on_them():
    assert converted(item(message_id="<1@example.org>")) == (
        b'From: "Ada" <ada@example.org>\nTo: "Lin" <lin@example.org>\nSubject: Hello\n'
        b"Date: Mon, 04 Mar 2024 08:00:00 +0000\nMessage-ID: <1@example.org>\nMIME-Version: 1.0\n"
        b"Content-Type: text/plain; charset=utf-8\nContent-Transfer-Encoding: 8bit\n\nSome text.\n"
    )
    for marks in ({}, {"message_flags": 1, "flag_status": 2, "last_verb": 102, "delivery_time": 1 << 57}):
        assert hashlib.sha256(converted(rich_item(**marks))).hexdigest()[:32] == "76e6bc33f464703149dba7fa1fd137b6"


def test_transport_headers_are_kept_but_for_those_about_the_body():
    route = "Received: from a.example.org\r\n\tby mx.example.org\r\nFrom: Bo <bo@example.org>\r\n"
    stored = f"Microsoft Mail Internet Headers Version 2.0\r\n{route}Content-Type: x/y;\r\n a=b\r\n\r\nX-Of-A-Part: 1"
    raw = converted(item(transport_headers=stored))
    assert raw.startswith(route.replace("\r", "").encode() + b"To: ")
    assert parsed(raw).get_content_type() == "text/plain"
    assert b"X-Of-A-Part" not in raw


@pytest.mark.parametrize(
    ("values", "sender"),
    [
        ({"author_smtp_address": "a@example.org"}, "a@example.org"),
        ({"sender_address": EXCHANGE_NAME.lower(), "sender_smtp_address": "b@example.org"}, "b@example.org"),
        ({"recipients": [properties(address=EXCHANGE_NAME, smtp_address="c@example.org")]}, "c@example.org"),
        ({"sender_address": "/O=EXAMPLE/CN=AIDE", "sender_smtp_address": "aide@example.org"}, "ada@exchange.invalid"),
    ],
)
def test_an_exchange_sender_gets_the_address_that_the_message_knows(values, sender):
    assert Message(converted(item(author_address=EXCHANGE_NAME, **values))).sender == sender


@pytest.mark.parametrize(
    ("text", "codec", "values"),
    [
        ("格式測試", "big5", {"locale": 1028}),
        ("Привет", "cp1251", {"internet_code_page": 20866}),
        ("会議①", "cp932", {"code_page": 932, "internet_code_page": 50220}),
        ("Grüße", "cp1252", {"locale": 1031, "internet_code_page": 65001}),
    ],
)
def test_old_strings_are_read_in_their_code_page(text, codec, values):
    stored = STRING, text.encode(codec)
    raw = converted(item(stored, [attached(stored, b"x")], body=stored, **values))
    assert (parsed(raw)["subject"], parsed(raw).get_body().get_content(), *files_of(raw)) == (text, f"{text}\n", text)


def test_no_field_can_add_a_header_or_a_part():
    body = "text\n--=_nbmail_1_\nContent-Type: text/html\n\nforged\n"
    forged = attached("a.eml", body.encode(), content_id="a\nX-Forged: 1")
    raw = converted(item("a\nX-Forged: 1", [forged], body=body, author_name="b\r\nX-Forged: 1"))
    assert [part["x-forged"] for part in parsed(raw).walk()] == [None] * 3
    assert (parsed(raw).get_body().get_content(), files_of(raw)) == (body, {"a.eml": body.encode()})


def test_a_signed_message_gets_its_own_body_back():
    signed = b'Content-Type: multipart/signed; boundary="b"\r\n\r\n--b\r\n\r\nSigned.\r\n--b--\r\n'
    raw = converted(item(attachments=[attached("smime.p7m", signed, media_type="multipart/signed")]))
    assert raw.endswith(b"MIME-Version: 1.0\n" + signed.replace(b"\r", b""))


def test_rtf_gives_its_text_links_and_pictures():
    content = read_rtf(
        rb"{\rtf1\ansi\ansicpg1251{\colortbl;\red0;}{\*\generator x;}\'c4\'e0\par\uc2\u-10179??\u-8704??\tab"
        rb'{\field{\*\fldinst{HYPERLINK "https://example.org"}}{\fldrslt here}}{\*\shppict{\pict\pngblip 4142}}'
        rb"{\nonshppict{\pict\wmetafile8 00}}{\*\objdata\bin2 }}}.}"
    )
    assert content == ("Да\n😀\t<https://example.org> here.", False, [("png", b"AB")], True)


def test_compressed_rtf_is_read_as_far_as_it_is_there():
    rtf = b"{\\rtf1 " + b"a" * 50 + b"".join(b"the word %d " % n for n in range(900)) + b"}"
    assert decompress_rtf(compressed_rtf(rtf)) == (rtf, True)
    assert decompress_rtf(struct.pack("<II4sI", len(rtf) + 12, len(rtf), b"MELA", 0) + rtf) == (rtf, True)
    start, is_whole = decompress_rtf(compressed_rtf(rtf)[:999])
    assert (rtf.startswith(start), len(start) > 999, is_whole) == (True, True, False)


def test_winmail_gives_the_same_content_as_a_msg():
    assert unpack_tnef(tnef(rich_item())) == converted(rich_item()).partition(b"MIME-Version: 1.0\n")[2]


def test_winmail_in_its_older_form_gives_its_files():
    attributes = [(1, 0x69007, struct.pack("<II", 1251, 0)), (2, 0x69002, bytes(14))]
    attributes += [(2, 0x18010, "счёт.pdf\0".encode("cp1251")), (2, 0x6800F, PDF)]
    entity = unpack_tnef(b"\x78\x9f\x3e\x22\0\0" + b"".join(tnef_attribute(*one) for one in attributes) + b"\r\n")
    assert [part.get_content_subtype() for part in parsed(entity).walk()] == ["mixed", "pdf"]
    assert files_of(entity) == {"счёт.pdf": PDF}


def test_a_damaged_winmail_is_kept_beside_what_it_gives():
    cut = tnef(rich_item())[:-200]
    assert files_of(unpack_tnef(cut)).items() >= {"Pläne.pdf": PDF, KEPT_ORIGINAL: cut}.items()
    assert [unpack_tnef(data) for data in (b"", b"not this", cut[:6], cut[:40])] == [None] * 4


def test_winmail_nested_without_end_is_cut_off_and_kept():
    message = item()
    for _ in range(100):
        message = item(attachments=[attached("inner", message)])
    entity = unpack_tnef(tnef(message))
    assert (entity.count(b"message/rfc822"), files_of(entity)[KEPT_ORIGINAL]) == (30, tnef(message))


@given(st.lists(st.tuples(st.integers(4, 900), st.sampled_from([b"\0", b"\x10", b"\xff\xff\xff\xff"])), max_size=4))
def test_no_winmail_makes_the_reader_raise(changes):
    data = bytearray(tnef(rich_item()))
    for offset, value in changes:
        data[offset : offset + len(value)] = value
    assert (unpack_tnef(bytes(data)) or b"Content-Type: ").startswith(b"Content-Type: ")
