"""A message as a whole document holds all that the message says."""

from email.message import EmailMessage

import pytest

from nbmail.library.browse.message_document import WHITE_PAPER, MessageDocument
from nbmail.mail.message import Message
from nbmail.mail.page.limits import IN_DOCUMENT
from nbmail.mail.styles.colours import Rgb

DARK = WHITE_PAPER._replace(background=Rgb(30, 30, 30), text=Rgb(230, 230, 230))


def document(body, kind="plain", head="", **options):
    raw = f"From: ada@example.org\nSubject: <b>Plan\n{head}Content-Type: text/{kind}; charset=utf-8\n\n{body}"
    return MessageDocument(Message(raw.encode()), "Work/2024", **options)


def test_the_heading_has_every_recipient_the_zone_and_the_folder():
    many = ",\n ".join(f"person{number}@example.org" for number in range(400))
    head = f"To: {many}\nTo: last@example.org\nBcc: quiet@example.org\nDate: Mon, 4 Mar 2024 08:00:00 +0530\n"
    heading = document("Hello", head=head).heading()
    for wanted in ("person399@", "last@", "quiet@", "2024-03-04 08:00:00 UTC+05:30", "Work/2024", "&lt;b&gt;Plan"):
        assert wanted in heading


@pytest.mark.parametrize(
    ("sender", "is_shown"),
    [
        ("bo@example.com", False),
        ("Bo <bo@example.com>", False),
        ("jimbo@example.com", True),
        ("Bo <bo@example.com.au>", True),
        ('"<bo@example.com>" <chief@example.org>', True),
    ],
)
def test_the_address_for_replies_is_left_out_only_if_it_is_the_senders(sender, is_shown):
    made = MessageDocument(Message(f"From: {sender}\nReply-To: bo@example.com\n\nHello".encode()))
    assert ("Reply to" in dict(made.fields)) == is_shown


def test_long_text_is_not_cut():
    made = document("A line of the log.\n" * 5000 + "The end.")
    assert (made.is_whole, made.notices, made.body().count("A line"), "The end." in made.body()) == (
        True,
        [],
        5000,
        True,
    )


def test_a_table_with_more_tags_than_the_reader_takes_keeps_its_cells():
    rows = "".join(f"<tr><td>a{number}</td><td>b{number}</td>{'<!---->' * 100}</tr>" for number in range(250))
    made = document(f"<table>{rows}</table>", "html")
    assert made.is_whole
    assert made.body(dark=DARK).count("<td") >= 500


def test_text_past_the_limits_is_not_lost_silently():
    made = document("word " * 100, limits=IN_DOCUMENT._replace(characters=100))
    assert not made.is_whole
    assert "too large to be shown whole" in made.heading()


def test_the_caller_places_pictures_and_files_and_no_picture_is_lost():
    mail = EmailMessage()
    mail.set_content('<p>See</p><img src="cid:one" width="40">', subtype="html")
    for data in (b"first", b"second"):
        mail.add_related(data, "image", "png", cid="<one>", filename="same.png")
    mail.add_attachment(b"x" * 2000, "application", "pdf", filename="a&b.pdf")
    made = MessageDocument(Message(mail.as_bytes()))
    body = made.body({name: data.decode() for name, data in made.page.pictures.shown.items()})
    assert '<img src="second" alt="" width="40">' in body
    assert '<img src="first" alt="">' in body
    assert made.body({}).count("A picture that cannot be shown here") == 2
    assert '<a href="files/1">a&amp;b.pdf</a>' in made.heading(["files/1"])
    assert "2.0 kB" in made.heading()


def test_a_browser_gets_the_colours_of_both_themes():
    body = document('<p style="color:#000;background:#eee">Hello</p>', "html").body(dark=DARK)
    assert "--ink:#" in body
    assert "--back:#" in body
