"""Evidence that needs no label: what a message shows about its sender, and how that holds a verdict back."""

import pytest

from nbmail.engine.arrays import SPAM, UNSURE
from nbmail.mail.message import Message
from nbmail.mail.sites import site_of
from nbmail.mail.standing import Standing, standing_of
from tests.engine.support import explained, trained, verdicts
from tests.support import invented, many, message

PROOF = "Authentication-Results: mx.example.org; dkim=pass header.d={}\n"
NO_PROOF = "Authentication-Results: mx.example.org; dkim=fail header.d=parcelpost.com\n"
REPLY = "In-Reply-To: <1@example.org>\n"


def notice(headers="", link="parcelpost.com", name="Parcel Post", site="parcelpost.com", text="It is on its way."):
    body = f'<p>{text} <a href="https://track.{link}/1">Track it</a></p>\n'
    return message("Your order", body, f"{name} <news@mail.{site}>", f"{headers}Content-Type: text/html\n")


def pitch(number):
    return Message(invented("spam", number)).plain_text()


@pytest.mark.parametrize(
    ("raw", "standing"),
    [
        (notice(PROOF.format("parcelpost.com")), Standing.PROVEN_COMPANY),
        (notice(PROOF.format("mail.parcelpost.com") + "Reply-To: a@other.com\n"), Standing.COMPANY),
        (notice(PROOF.format("parcelpost.com"), link="tracker.com"), Standing.COMPANY),
        (notice(), Standing.APPARENT_COMPANY),
        (notice(PROOF.format("cheap.com"), site="cheap.com", link="steal.com"), Standing.MAILSHOT),
        (notice(PROOF.format("evilparcelpost.com"), link="steal.com"), Standing.UNPROVEN),
        (notice(NO_PROOF, link="steal.com"), Standing.UNPROVEN),
        (notice(NO_PROOF + "Authentication-Results: own.com; dkim=pass header.d=parcelpost.com\n", "x.com"), 0),
        (message(), Standing.LETTER),
        (message("Re: Lunch", headers=REPLY), Standing.REPLY),
        (message("Re: Lunch"), Standing.LETTER),
    ],
    ids=lambda value: "" if isinstance(value, bytes) else Standing(value).name,
)
def test_a_senders_standing(raw, standing):
    assert standing_of(Message(raw), Message(raw).plain_text()) == standing


@pytest.mark.parametrize(
    ("host", "site"),
    [("mail.shop.co.uk", "shop.co.uk"), ("co.uk", ""), ("bank.firebaseapp.com", "firebaseapp.com"), ("localhost", "")],
)
def test_a_site_is_what_was_bought_from_a_registry(host, site):
    assert site_of(host) == site


@pytest.fixture(scope="module")
def phishing():
    def copy(number):
        site = f"cheap{number}.com"
        return notice(PROOF.format(site), f"steal{number}.com", site=site, text=pitch(number))

    return [copy(number) for number in range(60)]


def test_a_proven_company_is_not_condemned_on_the_wording_that_phishing_copies(phishing):
    scorer, real = trained(phishing[:50], many("ham", 60)), notice(PROOF.format("parcelpost.com"), text=pitch(500))
    assert (verdicts(scorer, phishing[50:]), verdicts(scorer, [real])) == ({SPAM}, {UNSURE})
    assert "proven to come from its company" in explained(scorer, real).held_back


def test_a_spam_label_from_a_proven_company_ends_its_protection(phishing):
    first, second = (notice(PROOF.format("parcelpost.com"), text=pitch(number)) for number in (500, 501))
    assert verdicts(trained([*phishing, first], many("ham", 60)), [second]) == {SPAM}


def test_a_regular_sender_is_spared_until_a_spam_label_comes_from_them():
    first, second = many("spam", 2, 500, sender="weekly@example.net")
    found = explained(trained(many("spam", 60), many("ham", 60)), second, is_regular=True)
    assert (found.verdict, "regularly" in found.held_back) == ("unsure", True)
    assert explained(trained([*many("spam", 60), first], many("ham", 60)), second, is_regular=True).verdict == "spam"
