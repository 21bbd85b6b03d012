"""Ordinary messages that are easy to misread."""

import base64
import binascii
import json
import os
import subprocess

import pytest

from nbmail.engine.models import DEFAULT_MODEL
from nbmail.mail.attachments import attachments
from nbmail.mail.dates import iso_date, separator_date
from nbmail.mail.message import Message
from nbmail.mail.restoring import restored
from nbmail.mail.skeleton import skeleton_of
from nbmail.sources.folders.names import Role, role_of
from tests.sources.test_containers import found, tarred, tree, zipped
from tests.support import column, listed, mbox_bytes, message, nbmail, read_mbox, require_program, write, write_mbox

PNG = b"Content-Type: image/png\nContent-Transfer-Encoding: base64\n%s\niVBORw0KGgo="
INVITATION = b"""Content-Type: text/calendar; method=REQUEST

BEGIN:VCALENDAR
BEGIN:VEVENT
SUMMARY;LANGUAGE=en:Budget\\, and th
 e roof
DTSTART;TZID="Europe/Oslo":20240603T140000
DTEND:20240603T130000Z
LOCATION:Orchard room
DESCRIPTION:One\\nTwo
BEGIN:VALARM
DESCRIPTION:Reminder
END:VALARM
END:VEVENT
END:VCALENDAR"""


def multipart(*parts, kind="mixed"):
    boundary = f"={kind}".encode()
    body = b"".join(b"--%s\n%s\n" % (boundary, part) for part in parts)
    return b'Content-Type: multipart/%s; boundary="%s"\n\n%s--%s--' % (kind.encode(), boundary, body, boundary)


def mail(entity):
    return b"From: ada@example.org\nSubject: Hello\n" + entity + b"\n"


def names(entity):
    parsed = Message(mail(entity))
    assert parsed.has_attachment == bool(attachments(parsed))
    return [file.name for file in attachments(parsed)]


def assert_skeleton_reads_the_same(raw):
    whole = Message(raw)
    kept = Message(skeleton_of(whole), whole.body_digest)
    assert (kept.id, DEFAULT_MODEL.tokenize([kept])) == (whole.id, DEFAULT_MODEL.tokenize([whole]))


@pytest.mark.parametrize(
    ("parts", "expected"),
    [
        ([PNG % b""], ["part 2.png"]),
        ([PNG % b"Content-ID: <unused>\n"], ["part 2.png"]),
        ([PNG % b"Content-ID: <a@b>\n"], []),
        ([b"Content-Type: message/rfc822\n\n" + message("Rota")], ["Rota.eml"]),
        (
            [b'Content-Type: message/rfc822; name="old"\n\n' + mail(multipart(b"\nx", PNG % b"", kind="x"))],
            ["old.eml", "part 2.2.png"],
        ),
        ([b"Content-Type: text/plain; name=a.txt\n\nx"], ["a.txt"]),
        ([b"Content-Type: application/pgp-signature; name=signature.asc\n\nsigned"], []),
        ([b"Content-Type: application/octet-stream\n\n"], []),
        ([b"Content-Type: application/pdf; name=empty.pdf\n\n"], ["empty.pdf"]),
        ([b"Content-Type: application/msword; name=" + "简历.doc".encode("gbk") + b"\n\nx"], ["简历.doc"]),
        ([b"Content-Type: application/msword; name=" + "简历.doc".encode() + b"\n\nx"], ["简历.doc"]),
        ([INVITATION], ["part 2.ics"]),
        ([INVITATION, b"Content-Type: application/ics; name=invite.ics\n\nx"], ["invite.ics"]),
        ([multipart(b"\nplain", b"Content-Type: text/x-amp-html\n\n<amp>", kind="alternative")], []),
    ],
)
def test_which_parts_are_files_and_what_they_are_called(parts, expected):
    entity = multipart(b'Content-Type: text/html; charset=gb2312\n\n<img src="cid:a%40b">', *parts)
    assert names(entity) == expected
    assert_skeleton_reads_the_same(mail(entity))


@pytest.mark.parametrize("line_end", [b"\n", b"\r\n"])
def test_a_file_is_saved_with_the_bytes_that_were_sent(line_end):
    inner, data = message("inner").replace(b"\n", line_end), b"\0one\r\ntwo\n\xff\r"
    uuencoded = b"begin 644 a\n" + binascii.b2a_uu(data) + b" \nend"
    parts = [
        b"Content-Type: message/rfc822\n\nINNER",
        b"Content-Type: a/b\nContent-Transfer-Encoding: binary\n\nDATA",
        b"Content-Type: a/b\nContent-Transfer-Encoding: x-uuencode\n\n" + uuencoded,
        b"Content-Type: message/rfc822\nContent-Transfer-Encoding: base64\n\n" + base64.b64encode(inner),
    ]
    raw = b"From x Mon Mar  4 08:00:00 2024\n" + mail(multipart(b"\nText.", *parts))
    raw = raw.replace(b"\n", line_end).replace(b"INNER", inner).replace(b"DATA", data)
    assert [file.data for file in attachments(Message(raw))] == [inner, data, data, inner]
    assert Message(raw).plain_text().count("Subject: inner\n") == 2
    assert_skeleton_reads_the_same(raw)


@pytest.mark.parametrize(
    ("entity", "text"),
    [
        (
            INVITATION,
            "Budget, and the roof\n2024-06-03 14:00 Europe/Oslo – 2024-06-03 13:00 UTC\nOrchard room\n\nOne\nTwo",
        ),
        (
            b"Content-Type: text/plain; format=flowed\n\none \ntwo\n>a \n>b \n>> c\n From\n-- \nme",
            "one two\n> a b \n>> c\nFrom\n-- \nme",
        ),
        (b"Content-Type: text/plain; format=Flowed; DelSp=Yes\n\ngreen \nhouse  \ntwo", "greenhouse two"),
        (b"Content-Transfer-Encoding: quoted-printable\n\ngreen= \t\nhouse", "greenhouse"),
        (b"Content-Type: text/plain; charset=UTF-7\n\nf+APw-r", "für"),
        (b"Content-Type: text/plain; charset=hz-gb-2312\n\n" + "明天".encode("hz"), "明天"),
        (b"Content-Type: text/plain; charset=ISO-2022-KR\n\n" + "안녕".encode("iso2022_kr"), "안녕"),
        (b"Content-Type: text/enriched\n\nunknown text", "unknown text"),
        (b"Content-Disposition: attachment\n\nthe only part", "the only part"),
        (multipart(b"\nOdd.", kind="*"), "Odd."),
        (multipart(b"\nFailed.", b"Content-Type: message/delivery-status\n\nStatus: 5.1.1"), "Failed.\nStatus: 5.1.1"),
    ],
)
def test_the_text(entity, text):
    assert Message(mail(entity)).plain_text().strip() == text
    assert_skeleton_reads_the_same(mail(entity))


@pytest.mark.parametrize(
    ("subject", "text"),
    [
        (b"=?gb2312?B?1tzEqQ==", "周末"),
        (b"=?gb2312?B?1tzEqdI", "周末"),
        (b"=?gb2312?B?1tzEqQ==?", "周末"),
        (b"=?utf-8?Q?one =?utf-8?Q?_two?= three", "one two three"),
        (b"=?utf-8?Q?Why?_Because?=", "Why? Because"),
        ("Café 🎉".encode(), "Café 🎉"),
        ("Café".encode("latin-1"), "Café"),
        (b"1+1 is plain", "1+1 is plain"),
    ],
)
@pytest.mark.parametrize("charset", [b"iso-8859-1", b"utf-7", b"utf-16"])
def test_a_subject_borrows_no_charset_that_would_garble_it(subject, text, charset):
    log = b"Content-Type: text/plain; charset=koi8-r\nContent-Disposition: attachment\n\nx"
    body = multipart(log, b"Content-Type: text/plain; charset=%s\n\nx" % charset)
    assert Message(b"Subject: %s\n%s" % (subject, body)).subject == text


@pytest.mark.parametrize(
    ("head", "released_id"),
    [
        (b"From  : <ada@example.org>\nSubject  : Aligned\n", "3efa81f562e810585139ed5ea17a83ad"),
        (b"From: ada@example.org\nSubject \t: Aligned\n", "2d083938681f01c0cabde354115bafea"),
    ],
)
def test_space_before_a_colon_is_read_and_changes_no_id(tmp_path, head, released_id):
    nbmail("add", write(tmp_path / "a.eml", head + b"\nText.\n"))
    ((row,),) = [listed("--body")]
    assert (row["from"], row["subject"], row["body"], row["id"]) == (
        "ada@example.org",
        "Aligned",
        "Text.\n",
        released_id,
    )
    assert_skeleton_reads_the_same(head + b"\nText.\n")


@pytest.mark.parametrize(
    "sender",
    ["Bank (<bank@example.com>) <a@example.org>", "a@example.org (Bo <bo@example.com>)", "<@mx:a@example.org>"],
)
def test_an_address_in_a_comment_or_a_route_is_not_the_sender(sender):
    assert Message(message(sender=sender)).sender == "a@example.org"


def test_comments_are_no_part_of_an_address():
    assert Message(message(sender="Ada <ada(at (my) home) @ example.org(main)>")).sender == "ada@example.org"


@pytest.fixture(scope="module")
def smime(tmp_path_factory):
    """Runs OpenSSL's cms command on an entity, with a key made for the test."""
    openssl, key = require_program("openssl"), tmp_path_factory.mktemp("key") / "key.pem"
    request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=ada -keyout"
    subprocess.run([openssl, *request.split(), key, "-out", key], capture_output=True, check=True)

    def run(options, entity):
        done = subprocess.run([openssl, "cms", *options.split(), key], input=entity, capture_output=True, check=True)
        return done.stdout.replace(os.linesep.encode(), b"\n")

    return run


@pytest.mark.parametrize("options", ["-sign -nodetach -signer", "-sign -nodetach -stream -signer", "-sign -signer"])
def test_signed_mail_shows_its_text_and_files(smime, options):
    text = "The lease runs until October.\n" * 400
    secret = b"Content-Type: application/pdf; name=lease.pdf\n\n" + b"payload" * 9000
    raw = mail(smime(options, multipart(b"\n" + text.encode(), secret)))
    parsed = Message(raw)
    assert (parsed.plain_text(), parsed.problem) == (text, None)
    assert [(file.name, len(file.data)) for file in attachments(parsed)] == [("lease.pdf", 63_000)]
    assert len(skeleton_of(parsed)) < 20_000
    assert_skeleton_reads_the_same(raw)


def test_encrypted_mail_says_so(smime):
    version, armour = b"Content-Type: application/pgp-encrypted\n\nVersion: 1", b"\n-----BEGIN PGP MESSAGE-----\nx"
    for entity in (smime("-encrypt -recip", b"\nSecret."), multipart(version, armour, kind="encrypted"), armour):
        assert "encrypted" in Message(mail(entity)).problem.sentence


@pytest.mark.parametrize(
    ("results", "failed"),
    [
        (["mx; dmarc=fail header.from=a.org; spf=pass"], True),
        (["mx; dmarc=pass; dkim=fail"], False),
        (["mx; dmarc=fail", "forged; dmarc=pass"], True),
        (["mx; dkim=fail; dkim=pass; spf=softfail"], False),
        (["mx; dkim=none (dmarc=pass)", "mx; spf=fail"], True),
        (["spf=none; dkim=none; dmarc=none; compauth=fail reason=001"], True),
        (["mx; spf=none"], False),
        (["mx.example.org; spf=fail", "forged.example.net; dmarc=pass; dkim=pass"], True),
        (["spf=fail", "dmarc=pass"], True),
        (["spf.example.org; spf=fail", "dmarc.example.org; dmarc=pass"], False),
        (["localhost; dkim=none", "mx.example.org; dmarc=fail"], True),
        (['mx; dmarc=fail; spf=none smtp.mailfrom="a dmarc=pass "@example.net'], True),
        (["mx; spf=fail; arc=pass (i=1 (ok) dmarc=pass)"], True),
        ([], False),
    ],
)
def test_failed_authentication(results, failed):
    headers = "".join(f"Authentication-Results: {result}\n" for result in results)
    assert Message(message(headers=headers)).envelope.failed_authentication == failed


@pytest.mark.parametrize(
    ("line", "date"),
    [
        (b"From 16@xxx Tue Mar 10 14:25:07 +0000 2020\n", "2020-03-10T14:25:07Z"),
        (b"From - Tue Mar  3 14:25:07 2020\r\n", "2020-03-03T14:25:07Z"),
        (b"From a@b Tue Mar  3 14:25:07 2020 +0100\n", "2020-03-03T13:25:07Z"),
        (b"From nbmail Thu Jan  1 00:00:00 1970\n", None),
        (b"From \n", None),
    ],
)
def test_the_date_on_a_separator(line, date):
    assert iso_date(separator_date(line)) == date


@pytest.mark.parametrize("date", [b"Mon, 2 Jan 2006 11:00:00 +0100\n", b"Mon Jan  2 02:00:00 2006 PST\n"])
def test_other_forms_of_a_separators_date(date):
    assert iso_date(separator_date(b"From ada " + date)) == "2006-01-02T10:00:00Z"


@pytest.mark.parametrize("name", ["Junk_Mail", "Spam-Verdacht", "İstenmeyen", "Correo electrónico no deseado"])
def test_junk_is_known_however_it_is_spelled(name):
    assert role_of(name) is Role.JUNK


def test_only_mail_without_a_date_takes_its_separators(tmp_path):
    nbmail("add", write_mbox(tmp_path / "box", [message(date=""), message(date="1 Jan 2020 00:00 +0000")]))
    assert column("date") == ["2024-03-04T08:00:00Z", "2020-01-01T00:00:00Z"]


@pytest.mark.parametrize("pack", [None, zipped, tarred])
def test_a_partial_emlx_gets_its_files_back_and_keeps_its_id(tmp_path, pack):
    stub = b"Content-Type: a/b; name=%s\nContent-Transfer-Encoding: %s\nX-Apple-Content-Length: 9\n\n"
    inner = multipart(b"\nText.", stub % (b"a", b"base64"), stub % (b"b", b"quoted-printable"), kind="related")
    partial = mail(multipart(inner, (stub % (b"c", b"7bit"))[:-1], stub % (b"absent", b"base64")))
    data, payloads = "W.mbox/0A1B2C3D-0000-4000-8000-00000000000B/Data/", [b"\0\xff" * 99, b"a=b \r\nc\n", b"plain\n"]
    files = {f"{data}Messages/7.partial.emlx": b"%d\n%s" % (len(partial), partial)}
    files |= {f"{data}Attachments/7/{part}/x.pdf": one for part, one in zip(("1.2", "1.3", "2"), payloads, strict=True)}
    source = write(tmp_path / "in", pack(files)) if pack else tree(tmp_path / "in", files)
    assert "1 lacks attachments that Apple Mail has not downloaded" in nbmail("add", source).out
    nbmail("export", tmp_path / "out")
    nbmail("add", tmp_path / "out")
    assert column("id") == [Message(partial).id.hex()] * 2
    assert [file.data for file in attachments(Message(*read_mbox(tmp_path / "out")))] == [*payloads, b""]
    assert column("attachments", "--body")[0][0] == {"name": "a", "size": 198}
    if not pack:
        write(source / f"{data}Attachments/7/3/x.pdf", b"came later")
        nbmail("refresh")
        assert column("attachments", "--body", "--source", source)[0][3] == {"name": "absent", "size": 10}


def test_a_message_that_is_only_a_file_keeps_its_id_when_that_is_put_back():
    partial = Message(mail(multipart(b"Content-Type: a/b\nX-Apple-Content-Length: 9\n\n")))
    whole = Message(restored(partial.raw, partial.parts, {"1": b"data"}))
    assert (whole.id, attachments(whole)[0].data) == (partial.id, b"data")


@pytest.mark.parametrize("pack", [None, tarred])
def test_protons_labels_are_folders(tmp_path, pack):
    def described(payload):
        return json.dumps({"Version": 1, "Payload": payload}).encode()

    files = {f"mail/{name}.eml": message(name) for name in "abcd"} | {
        "mail/a.metadata.json": described({"LabelIDs": ["5", "4"]}),
        "mail/b.metadata.json": described({"LabelIDs": ["15", "aWQ=", "10"], "IsReplied": 1}),
        "mail/c.metadata.json": b"damaged",
        "mail/d.metadata.json": described({"LabelIDs": ["5"]}),
        "mail/labels.json": described(
            [{"ID": "aWQ=", "Name": "Bills", "Path": "Home/Bills"}, {"ID": "15", "Name": "x"}]
        ),
    }
    assert found(write(tmp_path / "in", pack(files)) if pack else tree(tmp_path / "in", files)) == {
        "a": ("Spam", "spam"),
        "b": ("Home/Bills", "ham"),
        "c": ("mail", None),
        "d": ("All Mail", None),
    }


def test_dotted_mbox_names(tmp_path):
    folders = {
        "INBOX.Junk.mbox": "INBOX/Junk",
        "[Gmail].Entw&APw-rfe": "[Gmail]/Entwürfe",
        "v1.2.mbox": "v1.2",
        "Bulk": "Bulk",
    }
    tree(tmp_path, {name: mbox_bytes([message(name)]) for name in folders})
    labels = {"INBOX/Junk": "spam", "Bulk": "spam"}
    assert found(tmp_path) == {name: (folder, labels.get(folder)) for name, folder in folders.items()}
