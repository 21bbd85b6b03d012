"""Bodies and headers as old or careless programs write them."""

import base64
import binascii

import pytest

from nbmail.engine.models import DEFAULT_MODEL
from nbmail.library.browse.message_page import page_of
from nbmail.mail.attachments import attachments
from nbmail.mail.authentication import Proof
from nbmail.mail.dates import iso_date, parse_date
from nbmail.mail.message import Message
from nbmail.mail.problems import Fault
from tests.mail.test_enclosures import ARMOUR, TEXT, encoded
from tests.mail.test_parts import assert_skeleton_reads_the_same, mail, multipart
from tests.outlook.builders import attached, item, tnef

DATA = bytes(range(256))
RTF = rb"{\rtf1\ansi{\fonttbl{\f0 Arial;}}\pard Caf\'e9 \b open\b0 .\par}"
RTF_BODY = encoded(b"application/rtf\nContent-Disposition: attachment; filename=rtf-body.rtf", RTF)


def read(entity):
    """Return a message's words and files, which its line ends must not change."""
    assert_skeleton_reads_the_same(mail(entity))
    unix, windows = (
        (" ".join(one.plain_text().split()), [(file.name, file.data) for file in attachments(one)])
        for one in (Message(mail(entity)), Message(mail(entity).replace(b"\n", b"\r\n")))
    )
    assert unix[0] == windows[0]
    assert unix[1] == [(name, data.replace(b"\r\n", b"\n") if ".eml" in name else data) for name, data in windows[1]]
    return unix


def uuencoded(name, data, backtick=True):
    lines = b"".join(binascii.b2a_uu(data[at : at + 45], backtick=backtick) for at in range(0, len(data), 45))
    return b"begin 644 %s\n%s%s\nend\n" % (name, lines, b"`" * backtick)


@pytest.mark.parametrize("is_quoted", [False, True])
def test_uuencoded_files_in_a_text_are_attachments(is_quoted):
    winmail = uuencoded(b"WINMAIL.DAT", tnef(item(body="Rich.", attachments=[attached("c.pdf", b"%PDF")])))
    text = b"Before.\n%s%sBetween.\n%sAfter." % (uuencoded(b"a 1.xls", DATA), uuencoded(b"b", DATA, False), winmail)
    entity = b"Content-Transfer-Encoding: quoted-printable\n\n" + binascii.b2a_qp(text) if is_quoted else b"\n" + text
    assert read(entity) == ("Before. Between. Rich. After.", [("a 1.xls", DATA), ("b", DATA), ("c.pdf", b"%PDF")])


@pytest.mark.parametrize(
    ("entity", "text"),
    [
        (b"\nbegin 100 days\nof prose\nend", "begin 100 days of prose end"),
        (b"\nbegin 100 days\nMAKE MONEY\nNOW", "begin 100 days MAKE MONEY NOW"),
        (b"Content-Type: text/enriched\n\n<color><param>red</param>a <<b></color>\nc", "a <b> c"),
        (b"Content-Type: text/richtext\n\n<comment>x</comment>a<nl>b <lt> c", "a b < c"),
        (b"Content-Type: text/rtf\n\n" + RTF, "Café open."),
        (encoded(b"application/rtf", rb"{\rtf1\ansi\fromhtml1 {\*\htmltag <p>}Wrapped{\*\htmltag </p>}}"), "Wrapped"),
        (multipart(b"\n ", RTF_BODY), "Café open."),
        (multipart(TEXT, RTF_BODY), "Plain words."),
        (
            multipart(TEXT, b"Content-Type: message/rfc822\n\n" + multipart(RTF_BODY, kind="x")),
            "Plain words. Café open.",
        ),
        (multipart(encoded(b"application/rtf; name=letter.rtf", RTF)), ""),
        (encoded(b"text/plain; charset=utf-16", "Zähler 1".encode("utf-16-be")), "Zähler 1"),
        (encoded(b"text/plain; charset=utf-16", "一二三".encode("utf-16-be")), "一二三"),
        (encoded(b"text/plain; charset=utf-16", "Привет всем".encode("utf-16-le")), "Привет всем"),
        (encoded(b"text/plain; charset=utf-32", "Zähler".encode("utf-32-be")), "Zähler"),
        (b"Content-Type: multipart/related; boundary=b\n\n<x-html><!x-stuff-for-pete><p>a &amp; b</x-html>", "a & b"),
        (b"Content-Transfer-Encoding: quoted-printable\n\n<x-flowed>\nx=10\n</x-flowed>", "x=10"),
        (b"Content-Transfer-Encoding: base64\n\n<x-rich><bold>Rich</bold></x-rich>", "Rich"),
        (b"Content-Type: multipart/mixed; boundary=b\n\n<x-html><!--\n--b\n\nIn a part.\n--b--", "In a part."),
        (b"\nEudora writes <x-flowed> here.", "Eudora writes <x-flowed> here."),
        (b"Content-Type: message/rfc822\nContent-Transfer-Encoding: base64\n\nTo: bo\n\nInner.", "To: bo Inner."),
    ],
)
def test_a_body_shows_its_text(entity, text):
    assert read(entity)[0] == text


def test_an_rtf_body_is_still_offered_as_a_file():
    assert read(multipart(RTF_BODY))[1] == [("rtf-body.rtf", RTF)]


@pytest.mark.parametrize(
    ("entity", "fault"),
    [
        (b"\nAs agreed:\n" + ARMOUR, Fault.PARTLY_ENCRYPTED),
        (encoded(b"text/html", b"As agreed:<br>" + ARMOUR), Fault.PARTLY_ENCRYPTED),
        (b"\nYou wrote:\n> " + ARMOUR, None),
    ],
)
def test_encrypted_text_after_clear_text_is_named(entity, fault):
    parsed = Message(mail(entity))
    assert (parsed.problem and parsed.problem.fault) == fault


@pytest.mark.parametrize(
    "headers",
    [
        b"Content-Type: message/rfc822; name=plan.eml\nX-Mozilla-External-Attachment-URL: file:///plan.eml",
        b"Content-Disposition: attachment; filename=plan.txt\nX-Mozilla-Altered: AttachmentDetached",
        b'Content-Type: text/x-moz-deleted; name="Deleted: plan.pdf"',
    ],
)
def test_what_thunderbird_leaves_of_a_file_is_neither_file_nor_text(headers):
    entity = multipart(TEXT, headers + b"\n\nThe original headers were these.")
    assert read(entity) == ("Plain words.", [])
    problem, names = page_of(Message(mail(entity)), False)[1]
    assert "detached or deleted" in problem
    assert "plan." in names


def test_a_sender_cannot_hide_text_as_a_stub():
    assert read(multipart(b"X-Mozilla-Altered: AttachmentDetached\n\nBuy now."))[0] == "Buy now."


@pytest.mark.parametrize(
    "raw",
    [
        b"To: bo@example.org\n\nFrom: ada@example.org\nSubject: Hello\n\nText.",
        b"To: bo@example.org\n\nFrom: ada@example.org\n\nSubject: Hello\n\nText.",
        b"From: ada@example.org\nSubject: Hello\n\nTo: bo@example.org\nMessage-ID: <1@example.org>\n\nText.",
        mail(b"\nContent-Type: text/html\n\n<p>Text."),
        mail(b"\nFrom: shop@example.org\nContent-Type: text/html\n\n<p>Text."),
        mail(b"Content-Type: text/plain\n\nContent-Transfer-Encoding: base64\n\n" + base64.b64encode(b"Text.")),
    ],
)
def test_headers_go_on_after_a_stray_blank_line(raw):
    parsed = Message(raw)
    assert (parsed.sender, parsed.subject, parsed.plain_text()) == ("ada@example.org", "Hello", "Text.")
    assert_skeleton_reads_the_same(raw)


@pytest.mark.parametrize(
    "body",
    [
        "From: bo@example.org\nSubject: Quoted\nContent-Type: text/html\n\n<p>Text.\n",
        "To: all staff\n\nText.\n",
        "Content-Type: image/png\n\nText.\n",
    ],
)
def test_headers_that_a_body_quotes_stay_text(body):
    assert Message(mail(b"\n" + body.encode())).plain_text() == body + "\n"


@pytest.mark.parametrize(
    ("header", "sender"),
    [
        ("From: <root>", ("root", "root")),
        ("From: Jörg <Joerg>", ("Jörg", "joerg")),
        ("From: root (Cron Daemon)", ("Cron Daemon", "root")),
        ("Sender: Clerk <clerk@example.net>", ("Clerk", "clerk@example.net")),
        ("From: \nSender: clerk@example.net", ("", "clerk@example.net")),
    ],
)
def test_a_sender_needs_neither_a_domain_nor_from(header, sender):
    parsed = Message(f"{header}\nSubject: Hello\n\nText.".encode())
    assert (parsed.sender_name, parsed.sender) == sender


@pytest.mark.parametrize(("name", "is_proven"), [(b"From", True), (b"Sender", False), (b"\nFrom", False)])
def test_a_pass_for_from_proves_no_other_sender(name, is_proven):
    route = b"Authentication-Results: mx.example.org; dmarc=pass\nReceived: from a.example.net by mx.example.org\n"
    assert (Message(route + name + b": ada@example.com\n\nText.").envelope.proof is Proof.PROVEN) == is_proven


@pytest.mark.parametrize(
    ("date", "day"),
    [
        ("Di, 10 Okt 2023 12:00:00 +0200", "2023-10-10"),
        ("mar ago 15 10:00:00 2023", "2023-08-15"),
        ("mar., 4 juil. 2023 12:00:00 +0200", "2023-07-04"),
        ("Montag, 6. März 2023 um 11:00 Uhr MEZ", "2023-03-06"),
        ("=?utf-8?q?ven.=2C_3_f=C3=A9vr.?= 2023 05:00:00 HNE", "2023-02-03"),
        ("5 de diciembre de 2023, 1:00 p. m. +0300", "2023-12-05"),
        ("Пт, 5 мая 2023 13:00:00 МСК", "2023-05-05"),
        ("Di, 10.10.2023 12:00 MESZ", "2023-10-10"),
        ("2023年11月5日 18:00:00 +0800", "2023-11-05"),
        ("2023年11月5日 星期日 18时00分00秒 CST", "2023-11-05"),
        ("星期日, 05 十一月 2023 18:00:00 GMT+8", "2023-11-05"),
        ("月, 6 11月 2023 19:00:00 +0900 (東京 (標準時))", "2023-11-06"),
        ("月 11月  6 19:00:00 JST 2023", "2023-11-06"),
        ("周一 十一月 6 18:00:00 2023 +08:00", "2023-11-06"),
        ("2023年11月6日(月) 午後7:00 JST", "2023-11-06"),
        ("2023년 11월 6일 월요일 오후 7:00:00 +0900", "2023-11-06"),
        ("4. července 2023 12:00:00 +0200", "2023-07-04"),
        ("4 červen 2023 12:00:00 +0200", "2023-06-04"),
        ("4 Ιουλίου 2023 13:00:00 +0300", "2023-07-04"),
        ("4 жовтня 2023 13:00:00 +0300", "2023-10-04"),
        ("4 Okt 2002 12:00:00 Westeuropäische Sommerzeit", "2002-10-04"),
        ("1 Jun 1997 12:00:00 MET DST", "1997-06-01"),
    ],
)
def test_months_and_zones_may_be_in_other_languages(date, day):
    assert iso_date(parse_date(date.encode())) == f"{day}T10:00:00Z"


@pytest.mark.parametrize(
    "start",
    [
        b"\n<x-html><!-- ",
        b"Content-Type: text/html\n\n<x-rich><param>",
        b"\nContent-Type: text/html\n\n<!-- ",
        b"\nContent-Type: text/plain; charset=utf-16\n\n",
        b"\nContent-Type: multipart/mixed; boundary=b\n\n--b\n\nHello.\n--b--\n",
        b"Content-Type: text/plain\n\nContent-Transfer-Encoding: base64\n\n",
    ],
)
def test_a_sender_cannot_hide_text_from_scoring_behind_a_repair(start):
    raw = b"Received: from a.example.net by mx.example.org\n" + mail(start + b"Buy cheap pills.")
    assert "cheap pills" in repr(DEFAULT_MODEL.tokenize([Message(raw)]))
    assert_skeleton_reads_the_same(raw)


def test_a_repair_that_hides_only_markup_adds_nothing_to_the_scored_text():
    body = b'\n<x-html><p align="left">Lunch&nbsp;on <b>Friday</b></p></x-html>'
    parsed = Message(b"Received: from a.example.net by mx.example.org\n" + mail(body))
    assert parsed.scored_text == parsed.content[1].text


def test_a_label_on_a_repaired_message_teaches_the_same_without_its_files():
    entity = b"\n" + multipart(TEXT, encoded(b"image/png", DATA))
    assert_skeleton_reads_the_same(b"Received: from a.example.net by mx.example.org\n" + mail(entity))


def test_a_date_may_be_in_the_charset_of_the_text():
    raw = "Date: 2023年11月6日 19:00 JST\nContent-Type: text/plain; charset=shift_jis\n\nText.".encode("shift_jis")
    assert iso_date(Message(raw).date) == "2023-11-06T10:00:00Z"


@pytest.mark.parametrize(
    ("lines", "after", "size"), [(8, "REGARDS, ADA", 256), (7, "", 256), (3, "", 90), (3, "MORE SOON\nAda", 90)]
)
def test_a_uuencoded_file_without_its_end_is_an_attachment_and_is_named(lines, after, size):
    entity = b"\nBefore.\n" + b"".join(uuencoded(b"a.xls", DATA).splitlines(True)[:lines]) + after.encode()
    assert read(entity) == (" ".join(["Before.", *after.split()]), [("a.xls", DATA[:size])])
    assert Message(mail(entity)).problem.fault is Fault.UNENDED_FILE
