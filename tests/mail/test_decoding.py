import base64

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nbmail.mail.addresses import parse_sender
from nbmail.mail.attachments import attachments
from nbmail.mail.dates import iso_date, parse_date
from nbmail.mail.details import read_details
from nbmail.mail.message import Message
from nbmail.mail.parts import Use
from nbmail.mail.skeleton import skeleton_of
from nbmail.mail.text import decode_base64, decode_header
from tests.support import message


@pytest.mark.parametrize(
    ("declared", "actual", "text"),
    [
        ("gb2312", "gbk", "陶喆明天来开会"),
        ("big5", "big5", "請確認訂單內容"),
        ("iso-2022-jp", "iso-2022-jp", "明日は休みです"),
        ("shift_jis", "cp932", "①番の資料です"),
        ("ks_c_5601-1987", "cp949", "내일 만나요"),
        ("koi8-r", "koi8-r", "Увидимся завтра"),
        ("iso-8859-1", "cp1252", "It’s 5 €"),
        ("tis-620", "cp874", "สวัสดีครับ"),
        ("windows-1256", "cp1256", "مرحبا بالعالم"),
        ("us-ascii", "utf-8", "Grüße ✓"),
        ("no-such-charset", "utf-8", "Grüße ✓"),
        ("", "cp1251", "Встретимся завтра утром возле вокзала"),
    ],
)
def test_legacy_and_mislabelled_charsets(declared, actual, text):
    data = text.encode(actual)
    parsed = Message(b"Subject: %s\nContent-Type: text/plain; charset=%s\n\n%s" % (data, declared.encode(), data))
    assert (parsed.subject, parsed.plain_text()) == (text, text)


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (b"=?utf-8?B?w6k=?= =?utf-8?Q?t=C3=A9_chaud?=", "été chaud"),
        (b"=?utf-8?Q?caf=C3?=\n =?UTF-8?Q?=A9?=", "café"),
        (b"Re: =?iso-8859-1?q?d=E9j=E0?= vu", "Re: déjà vu"),
        (b"=?utf-8*en?B?aGk?=", "hi"),
        (b"=?iso-2022-jp?B?GyRCJCIbKEI=?= =?iso-2022-jp?B?GyRCJCQbKEI=?=", "あい"),
        (b"=?utf-8?Q?a=0Ab=1B[2J=E2=80=AEc?=", "a b[2Jc"),
        (b"2 =? 3", "2 =? 3"),
    ],
)
def test_encoded_words(value, text):
    assert decode_header(value) == text


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (b'"Lund, Ada" <Ada@Example.org>', ("Lund, Ada", "ada@example.org")),
        (b"Lund, Ada <ada@example.org", ("Lund, Ada", "ada@example.org")),
        (b"ada@example.org (Ada Lund)", ("Ada Lund", "ada@example.org")),
        (b"Ada ada@example.org", ("Ada", "ada@example.org")),
        (b"ada at example.org (Ada)", ("Ada", "ada@example.org")),
        (b'"Bank <help@bank.example>" <x@example.org>', ("Bank <help@bank.example>", "x@example.org")),
        (b"=?utf-8?Q?Zo=C3=AB_=3Czoe=40example=2Eorg=3E?=", ("Zoë", "zoe@example.org")),
        (b"MAILER-DAEMON", ("MAILER-DAEMON", "mailer-daemon")),
        (b"<>", ("", "")),
        (b"ada@example.org via Choir <choir@example.org>", ("ada@example.org via Choir", "choir@example.org")),
        (b'Ada <"ada@example.org">', ("Ada", "ada@example.org")),
        (b"ada@example.org, lin@example.org", ("", "ada@example.org")),
    ],
)
def test_sloppy_senders(value, expected):
    assert parse_sender(value) == expected


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (b"Mon, 4 Mar 2024 09:00:00 +0100 (CET)", "2024-03-04T08:00:00Z"),
        (b"4 Mar 99 03:00 EST", "1999-03-04T08:00:00Z"),
        (b"Mon Mar  4 08:00:00 2024", "2024-03-04T08:00:00Z"),
        (b"Mon Mar 4 08:00:00 2024 +0200", "2024-03-04T06:00:00Z"),
        (b"Monday, March 4, 2024 8:00 PM", "2024-03-04T20:00:00Z"),
        (b"04-Mar-2024 16:00:00 GMT+8", "2024-03-04T08:00:00Z"),
        (b"2024-03-04T13:30:00.25+05:30", "2024-03-04T08:00:00Z"),
        (b"31 Feb 2024 08:00:00 +0000", None),
        (b"soon", None),
        (b"Mon, 4 Mar 2024 17:00:00 JST", "2024-03-04T08:00:00Z"),
        (b"Mon, 22 Jul 0102 15:07:27 +0500", "2002-07-22T10:07:27Z"),
        (b"Mi, 4 Sept. 2024", "2024-09-04T00:00:00Z"),
        (b"2005-9-3 10:00:00", "2005-09-03T10:00:00Z"),
    ],
)
def test_sloppy_dates(value, expected):
    assert iso_date(parse_date(value)) == expected


def test_a_sender_with_endless_comments_does_not_raise():
    assert parse_sender(b"ada@example.org " + b"(" * 999)[1] in ("", "ada@example.org")


def test_a_missing_date_comes_from_the_last_hop():
    hops = "Received: by b; 5 Mar 2024 10:00:00 +0000\nReceived: by a; 1 Jan 2001 00:00:00 +0000\n"
    assert iso_date(Message(message(headers=hops, date="")).date) == "2024-03-05T10:00:00Z"


@pytest.mark.parametrize(
    ("data", "expected"), [(b"aGVs\n*bG8", b"hello"), (b"aGVsb", b"hel"), (b"aGk=\naGk=", b"hihi"), (b"=", b"")]
)
def test_damaged_base64_gives_what_it_holds(data, expected):
    assert decode_base64(data) == expected


def multipart(*parts, subtype="mixed", parameter='; boundary="b"'):
    body = b"".join(b"--b\n" + part + b"\n" for part in parts) + b"--b--\n"
    return message(headers=f"Content-Type: multipart/{subtype}{parameter}\n", body=body)


@pytest.mark.parametrize("parameter", ["", '; boundary="other"'])
def test_a_multipart_without_its_boundary_is_still_read(parameter):
    part = b"Content-Type: text/plain\nContent-Transfer-Encoding: base64\n\naGVsbG8="
    assert Message(multipart(part, parameter=parameter)).plain_text() == "hello"


def test_a_multipart_with_no_parts_is_shown_as_text_and_says_so():
    parsed = Message(message(headers='Content-Type: multipart/mixed; boundary="b"\n', body="Just text."))
    assert parsed.plain_text() == "Just text."
    assert "boundary" in parsed.problem.sentence


def test_a_forwarded_message_is_part_of_the_text():
    inner = b"Content-Type: message/rfc822\n\n" + message(body="The original.")
    assert Message(multipart(b"\nSee below.", inner)).plain_text() == (
        "See below.\nFrom: ada@example.org\nDate: Mon, 4 Mar 2024 08:00:00 +0000\nSubject: Hello\nTo: lin@example.org\n"
        "\nThe original."
    )


def test_one_rendering_of_alternatives_is_read():
    parsed = Message(multipart(b"\nplain", b"Content-Type: text/html\n\n<b>rich</b>", subtype="alternative"))
    assert (parsed.plain_text(), parsed.content[1].text) == ("plain", "rich")


def test_attachments_keep_their_names_and_bytes():
    name = base64.b64encode("图纸.pdf".encode("gbk"))
    raw = multipart(
        b"\nText.",
        b'Content-Type: application/pdf; name="=?gb2312?B?%s?="\nContent-Transfer-Encoding: base64\n\nAAEC' % name,
        b"Content-Disposition: attachment; filename*0*=utf-8''caf%C3%A9; filename*1=.txt\n\nnotes",
    )
    assert [(one.name, one.data) for one in attachments(Message(raw))] == [
        ("图纸.pdf", b"\0\1\2"),
        ("café.txt", b"notes"),
    ]
    assert Message(raw).plain_text() == "Text."


def test_hops_run_from_the_sender_on():
    hops = "Received: from b by c; 4 Mar 2024 08:00:09 +0000\nReceived: from a by b; 4 Mar 2024 08:00:00 +0000\n"
    found = read_details(message(headers=hops)).hops
    assert [(hop.sender, hop.receiver, hop.delay) for hop in found] == [("a", "b", 0), ("b", "c", 9)]


@pytest.mark.parametrize(
    ("raw", "limit"),
    [
        (b"Content-Type: message/rfc822\n\n" * 5000 + b"deep", "100 levels"),
        (multipart(*[b"\nx"] * 20_000), "10,000 parts"),
    ],
    ids=["depth", "parts"],
)
def test_mime_past_a_limit_says_so(raw, limit):
    assert limit in Message(raw).problem.sentence
    assert read_details(raw) == ([], [])


WHOLE_MESSAGES = [
    multipart(
        b"Content-Type: multipart/alternative; boundary=c\n\n--c\n\nplain\n--c\n"
        b"Content-Type: text/html\n\n<p>rich\n--c--",
        b"Content-Type: text/plain; charset=gbk\nContent-Transfer-Encoding: base64\n\nzbzWvQ==",
        b"Content-Disposition: attachment; filename*0*=utf-8''caf%C3%A9; filename*1=.txt\n\nnotes",
    ),
    multipart(b"Content-Type: message/rfc822\n\n" + message("=?utf-8?Q?caf=C3=A9?="), subtype="digest"),
]
SPLICES = st.one_of(
    st.binary(max_size=6), st.sampled_from([b"\n", b"\n\n", b"\r", b"\n--b\n", b"--c--", b";", b'"', b"=?"])
)


@settings(max_examples=400)
@given(st.sampled_from(WHOLE_MESSAGES), st.lists(st.tuples(st.floats(0, 1), st.integers(0, 30), SPLICES), max_size=4))
def test_a_mutated_message_is_still_read_and_its_skeleton_reads_the_same(raw, mutations):
    for place, cut, splice in mutations:
        at = int(place * len(raw))
        raw = raw[:at] + splice + raw[at + cut :]
    parsed = Message(raw)
    bounds = [bound for part in parsed.parts if part.use is not Use.FORWARDED for bound in (part.start, part.end)]
    assert bounds == sorted(bounds)
    assert bounds[-1] <= len(parsed.raw)
    kept = Message(skeleton_of(parsed), parsed.body_digest)
    assert (kept.id, kept.plain_text()) == (parsed.id, parsed.plain_text())
