"""Whom the user writes to, and who writes to them regularly."""

import datetime
import email.utils

import pytest

from tests.support import call, column, invented, message, nbmail, teach, write_mbox

FROM_ADA = invented("spam", 500, sender="ada@friends.example")


def filtered(raw):
    return ("spam", "ham", "unsure")[call("nbmail-filter", data=raw).returncode]


@pytest.fixture
def sent(tmp_path):
    teach(tmp_path)
    letter = message(sender="lin@example.org").replace(b"To: lin@example.org", b"To: ada@friends.example")
    nbmail("add", path := write_mbox(tmp_path / "Sent", [letter]))
    return path


@pytest.mark.parametrize("content", [b"damaged" * 1000, b""], ids=["damaged", "empty"])
def test_a_correspondent_is_known_without_the_index(sent, home, content):
    for path in home.glob("index*"):
        path.write_bytes(content)
    assert (filtered(FROM_ADA), filtered(invented("spam", 500))) == ("ham", "spam")


def test_a_correspondent_is_forgotten_with_the_source(sent):
    nbmail("remove", sent)
    assert filtered(FROM_ADA) == "spam"


@pytest.mark.parametrize(
    ("folder", "days_apart", "verdict"), [("Inbox", 20, "unsure"), ("Inbox", 1, "spam"), ("Junk", 20, "spam")]
)
def test_only_months_of_mail_outside_junk_make_a_sender_regular(tmp_path, folder, days_apart, verdict):
    def issue(number):
        day = datetime.datetime(2023, 1, 1, tzinfo=datetime.UTC) + datetime.timedelta(number * days_apart)
        return invented("spam", number, sender="weekly@example.net", date=email.utils.format_datetime(day))

    teach(tmp_path)
    nbmail("add", write_mbox(tmp_path / folder, map(issue, range(8))))
    assert (set(column("verdict")), filtered(issue(9))) == ({verdict}, verdict)
