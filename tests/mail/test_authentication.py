import pytest

from nbmail.mail.authentication import Proof
from nbmail.mail.message import Message
from tests.support import message

OUTSIDE = "Received: from out.example.net (out.example.net [203.0.113.9]) by mx.example.org with ESMTP\n"
LYING = "Received: from localhost ([127.0.0.1] [203.0.113.9]) by mx.example.org with ESMTP\n"
INSIDE = "Received: from localhost (localhost [127.0.0.1]) by store.example.org with ESMTP\n"
GMAIL = "Received: by 2002:a05::1 with SMTP\nReceived: from a.example.net (a. [203.0.113.9]) by mx.google.com\n"


def results(text, server="mx.example.org"):
    return f"Authentication-Results: {server}; {text}\n"


def envelope(headers, sender="ada@bank.example"):
    return Message(message(sender=sender, headers=headers)).envelope


GOOD, BAD = results("dkim=pass header.d=bank.example"), results("spf=fail smtp.mailfrom=bank.example")


@pytest.mark.parametrize(
    ("headers", "proof"),
    [
        (GOOD + OUTSIDE, Proof.PROVEN),
        (results("spf=pass smtp.mailfrom=x@mail.bank.example") + OUTSIDE, Proof.PROVEN),
        (results('spf=pass smtp.mailfrom="a b@bank.example"') + OUTSIDE, Proof.PROVEN),
        (results("dkim=none") + INSIDE + GOOD + OUTSIDE, Proof.PROVEN),
        (GMAIL + results("dkim=pass header.i=@bank.example", "mx.google.com"), Proof.PROVEN),
        (OUTSIDE + GOOD, Proof.NONE),
        (LYING + GOOD, Proof.NONE),
        (OUTSIDE + results("dmarc=pass", "mx.google.com"), Proof.NONE),
        (results("spf=none smtp.mailfrom=bank.example") + OUTSIDE, Proof.NONE),
        (results("spf=none smtp.mailfrom=deals.example") + OUTSIDE, Proof.OF_ANOTHER_DOMAIN),
        (results("dkim=pass header.d=bank.example.deals.example") + OUTSIDE, Proof.OF_ANOTHER_DOMAIN),
        (results("dkim=pass header.d=notbank.example") + OUTSIDE + GOOD, Proof.OF_ANOTHER_DOMAIN),
        (results("dmarc=pass header.from=deals.example") + OUTSIDE, Proof.OF_ANOTHER_DOMAIN),
        (results("spf=pass smtp.mailfrom=bank.example@deals.example") + OUTSIDE, Proof.OF_ANOTHER_DOMAIN),
        (results("spf=pass smtp.mailfrom=deals.example smtp.helo=bank.example") + OUTSIDE, Proof.OF_ANOTHER_DOMAIN),
        ("Received-SPF: pass (domain of a@deals.example)\n" + OUTSIDE, Proof.OF_ANOTHER_DOMAIN),
        (results('spf=pass smtp.mailfrom="a@bank.example"@deals.example') + OUTSIDE, Proof.OF_ANOTHER_DOMAIN),
        (results("spf=pass smtp.helo=out.deals.example") + OUTSIDE, Proof.OF_ANOTHER_DOMAIN),
        (results("dkim=none header.d=none") + OUTSIDE, Proof.NONE),
        (OUTSIDE + GOOD + BAD, Proof.FAILED),
        (GOOD + OUTSIDE + results("dmarc=fail", "gateway.bank.example"), Proof.PROVEN),
        ('Received: from a.example ([203.0.113.9]) by mx.example.org (for "a with lmtp")\n' + GOOD, Proof.NONE),
        ("Received: from 203.0.113.9 (EHLO [10.0.0.1]) by mx.example.org\n" + GOOD, Proof.NONE),
        (BAD + OUTSIDE + GOOD, Proof.FAILED),
        (BAD + OUTSIDE + INSIDE + GOOD + OUTSIDE, Proof.FAILED),
        (OUTSIDE + BAD + GOOD, Proof.FAILED),
        (results("dmarc=pass", "other.example") + BAD + OUTSIDE, Proof.FAILED),
        ("Received-SPF: fail (domain of a@bank.example)\n" + OUTSIDE + GOOD, Proof.FAILED),
    ],
)
def test_only_the_receivers_results_count_and_only_for_their_domain(headers, proof):
    assert envelope(headers).proof is proof


def test_two_customers_of_one_host_do_not_prove_each_other():
    signed = results("dkim=pass header.d=one.github.io") + OUTSIDE
    assert envelope(signed, "a@other.github.io").proof is Proof.OF_ANOTHER_DOMAIN


@pytest.mark.parametrize(
    ("headers", "carrier"),
    [
        (results("spf=pass smtp.mailfrom=relay.example; dkim=pass header.d=club.example") + OUTSIDE, "club.example"),
        (results("spf=pass smtp.mailfrom=relay.example; dkim=pass header.d=bank.example") + OUTSIDE, "bank.example"),
        (results("dkim=pass header.d=bank.example; spf=pass smtp.mailfrom=r.example") + "List-Post: a\n", "r.example"),
        (results("spf=none smtp.mailfrom=deals.example") + OUTSIDE + "Sender: a@club.example\n", ""),
        (results("spf=fail smtp.mailfrom=club.example") + OUTSIDE, ""),
        (OUTSIDE + results("dkim=pass header.d=club.example"), ""),
        (results("spf=none smtp.mailfrom=made.up.club.example") + OUTSIDE, ""),
        (OUTSIDE + "Sender: owner@lists.club.example\n", "club.example"),
    ],
)
def test_the_carrier_of_a_list(headers, carrier):
    assert envelope(f"{headers}List-Id: <news.club.example>\n").list_carrier == carrier
