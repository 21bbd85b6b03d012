import pytest

from nbmail.library.browse.views import View
from tests.support import message, write_mbox


@pytest.fixture
def talk(start, tmp_path):
    def mail(subject, sender, day, headers=""):
        headers = f"Message-ID: <{day}@example.org>\n{headers}"
        return message(subject, f"{subject}\n", f"{sender}@example.org", headers, f"{day} Mar 2024 08:00:00 +0000")

    box = [
        mail("Agreed", "ada", 3, "In-Reply-To: <2@example.org>\n"),
        mail("Lunch", "ada", 4),
        mail("Re: Roof", "bo", 2, "References: <1@example.org>\n"),
        mail("Roof", "ada", 1),
    ]
    return start(write_mbox(tmp_path / "box", box))


def where(user):
    return user.mail.title.text(), user.subjects, user.mail.reader.heading.subject.text()


def test_a_conversation_and_a_sender_are_one_key_each_and_escape_retraces_them(talk):
    talk.press("J")
    start = where(talk)
    talk.press("T")
    conversation = where(talk)
    assert conversation == ("Conversation: Agreed", ["Roof", "Re: Roof", "Agreed"], "Agreed")
    assert "Esc goes back" in talk.mail.caption.text()
    talk.press("M", "M")
    assert where(talk) == ("Mail from ada@example.org", ["Lunch", "Agreed", "Roof"], "Agreed")
    talk.press("J", "Esc")
    assert where(talk) == conversation
    talk.press("Esc")
    assert where(talk) == start


def test_escape_brings_back_the_search(talk):
    talk.press("/")
    talk.type("lunch")
    talk.press("Return", "M")
    assert len(talk.subjects) == 3
    talk.press("Esc")
    assert (talk.subjects, talk.window.commands.search_box.text()) == (["Lunch"], "lunch")


def test_choosing_a_view_ends_the_detour(talk):
    talk.press("T")
    talk.go_to(View.UNSURE)
    talk.press("Esc")
    assert (talk.mail.title.text(), len(talk.subjects)) == ("Unsure", 4)


def test_review_keeps_its_batch(user):
    user.go_to(View.REVIEW)
    user.press("S", "H")
    batch = where(user)
    user.press("M", "Esc")
    assert (where(user), user.window.sidebar.destination) == (batch, View.REVIEW)
