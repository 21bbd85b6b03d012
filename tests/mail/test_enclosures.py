"""Messages whose text lies inside something else: a winmail.dat, S/MIME, an invitation or another message."""

import base64

import pytest

from nbmail.mail.attachments import attachments
from nbmail.mail.message import Message
from nbmail.mail.skeleton import skeleton_of
from tests.mail.test_parts import assert_skeleton_reads_the_same, mail, multipart, names
from tests.outlook.builders import attached, item, tnef
from tests.support import column, listed, nbmail, write

TEXT, HTML = b"\nPlain words.", b"Content-Type: text/html\n\n<p>Rich words."
INNER = b"From: bo@example.org\nSubject: %s\nContent-Type: text/plain; charset=koi8-r\n\nInner words." % (
    "привет".encode("koi8-r")
)
ARMOUR = b"-----BEGIN PGP MESSAGE-----\nx"


def encoded(content_type, data):
    return b"Content-Type: %s\nContent-Transfer-Encoding: base64\n\n%s" % (content_type, base64.encodebytes(data))


def text_of(entity):
    assert_skeleton_reads_the_same(mail(entity))
    return Message(mail(entity)).content[1].text


@pytest.mark.parametrize("content_type", [b"application/ms-tnef", b"application/octet-stream; name=WINMAIL.DAT"])
def test_a_winmail_gives_its_text_and_files_and_a_label_keeps_only_the_text(tmp_path, content_type):
    data = tnef(item(body="Orchard minutes.", attachments=[attached("plan.pdf", b"%PDF secret")]))
    entity = multipart(TEXT, encoded(content_type, data))
    assert "Orchard minutes." in text_of(entity)
    assert [(file.name, file.data) for file in attachments(Message(mail(entity)))] == [("plan.pdf", b"%PDF secret")]
    assert [file.data for file in attachments(Message(skeleton_of(Message(mail(entity)))))] == [b""]
    nbmail("train", "ham", write(tmp_path / "a.eml", mail(entity)))
    nbmail("add", tmp_path / "a.eml")
    assert column("label") == ["ham"]
    assert "Orchard" in listed("--body")[0]["body"]


@pytest.mark.parametrize(
    "entity",
    [
        encoded(b"application/pkcs7-mime; smime-type=enveloped-data; name=smime.p7m", b"damaged"),
        encoded(b'application/x-pkcs7-mime; smime-type="authEnveloped-data"; name=mail.p7m', b""),
        multipart(b"\n", encoded(b"application/pgp-encrypted", b"Version: 1"), encoded(b"application/x", ARMOUR)),
        encoded(b"text/plain", ARMOUR),
        b"\n\n" + ARMOUR,
    ],
)
def test_encrypted_mail_says_so_in_any_form(entity):
    assert "encrypted" in Message(mail(entity)).problem.sentence


@pytest.mark.parametrize(
    "content_type",
    [b"application/pkcs7-mime; smime-type=enveloped-data; name=a.pdf.p7m", b"application/pgp-encrypted; name=a.gpg"],
)
def test_an_encrypted_file_does_not_make_its_message_encrypted(content_type):
    assert Message(mail(multipart(TEXT, encoded(content_type, b"x")))).problem is None


@pytest.mark.parametrize("content_type", [b"text/calendar", b"application/ics; name=a.ics", b"text/x-vcalendar"])
def test_an_invitation_is_read_past_an_alarm_and_a_fold_inside_a_character(content_type):
    event = b"BEGIN:VEVENT\r\nBEGIN:VALARM\r\nSUMMARY:Ring\r\nEND:VALARM\r\nSUMMARY:Caf\xc3\r\n \xa9\r\nEND:VEVENT"
    assert text_of(encoded(content_type, event)) == "Café"


def test_what_is_enclosed_in_the_html_rendering_is_not_lost():
    notes = b"Content-Type: text/plain; name=notes.txt\nContent-Disposition: inline\n\nNotes."
    entity = multipart(TEXT, multipart(HTML, notes, b"Content-Type: message/rfc822\n\n" + INNER), kind="alternative")
    assert names(entity) == ["notes.txt", "привет.eml"]
    assert "Inner words." in text_of(entity)
    assert "Plain words." not in text_of(entity)


@pytest.mark.parametrize("content_type", [b"message/rfc822", b"application/octet-stream; name=a.EML"])
def test_a_forwarded_subject_has_its_own_messages_charset(content_type):
    outer = b"Content-Type: text/plain; charset=iso-8859-1\n\nSee below."
    assert "Subject: привет" in text_of(multipart(outer, encoded(content_type, INNER)))


def test_an_empty_page_gives_way_to_the_plain_text():
    empty = b"Content-Type: text/html\n\n<html><body><br>&nbsp;</body></html>"
    assert text_of(multipart(TEXT, empty, kind="alternative")) == "Plain words."


@pytest.mark.parametrize("parameters", [b"; name*=utf-8''%e2%82%ac.pdf; name=E.pdf", '\n name="€.pdf"'.encode()])
def test_sloppy_headers_still_give_a_files_name_and_bytes(parameters):
    part = b"Content-Type: application/pdf%s\nContent-Transfer-Encoding: base64 (MIME)\n\neA==" % parameters
    assert [(file.name, file.data) for file in attachments(Message(mail(multipart(TEXT, part))))] == [("€.pdf", b"x")]


@pytest.mark.parametrize(
    "subject", [b"=?utf-7?q?+AOk?= =?utf-7?q?ab?=", b"=?utf-16?b?//7pAA==?= =?utf-16?b?//5hAGIA?="]
)
def test_encoded_words_that_stand_alone_are_not_joined(subject):
    assert Message(b"Subject: %s\n\n" % subject).subject == "éab"


def test_the_text_that_a_winmail_repeats_is_shown_once():
    entity = multipart(TEXT, encoded(b"application/ms-tnef", tnef(item(body="Plain\r\nwords."))))
    assert text_of(entity).split() == ["Plain", "words."]
