import json

import pytest

from nbmail.library.definitions import Rule, Scope
from nbmail.library.library import Library
from nbmail.store import entries
from tests.support import call, column, invented, listed, message, nbmail, teach, write_mbox

FAILED = "Authentication-Results: mx.example.org; spf=fail; dmarc=fail\n"


def spam_from(sender, headers="", number=100):
    return invented("spam", number, sender=sender, headers=headers)


def verdicts():
    return [(row["verdict"], row["reason"]) for row in listed("--folder", "Inbox")]


@pytest.fixture
def add(tmp_path):
    teach(tmp_path)

    def added(*mail, sent=()):
        write_mbox(tmp_path / "mail/Inbox.mbox", mail)
        write_mbox(tmp_path / "mail/Sent.mbox", sent)
        nbmail("add", tmp_path / "mail")

    return added


def test_a_rule_decides_is_named_and_teaches_nothing(add):
    add(spam_from("shop@example.net"), spam_from("other@example.net", number=101))
    scores = column("score")
    nbmail("rules", "add", "--address", "Shop <SHOP@example.net>", "--verdict", "ham")
    assert column("verdict") == ["ham", "spam"]
    assert column("rule") == ["Always good: mail from shop@example.net", None]
    assert column("score") == scores
    nbmail("undo")
    assert column("verdict") == ["spam", "spam"]


def test_the_narrowest_rule_wins_and_a_label_wins_over_all(add):
    on_list = "List-Id: News <news.example.net>\n"
    senders = [
        ("a@example.net", on_list),
        ("b@example.net", on_list),
        ("c@mail.example.net", ""),
        ("d@example.net", ""),
    ]
    add(*(message(sender=sender, headers=headers) for sender, headers in senders), message(sender="e@notexample.net"))
    nbmail("rules", "add", "--domain", "example.net", "--verdict", "spam")
    nbmail("rules", "add", "--list", "news.example.net", "--verdict", "ham")
    nbmail("rules", "add", "--address", "a@example.net", "--verdict", "spam")
    nbmail("mark", "ham", column("id")[3])
    assert column("verdict")[:4] == ["spam", "ham", "spam", "ham"]
    assert column("rule")[3:] == [None, None]


def test_a_forged_sender_gains_nothing(add):
    letter = message(sender="lin@example.org").replace(
        b"To: lin@example.org", b"To: friend@example.net, lin@example.org"
    )
    add(
        spam_from("friend@example.net"),
        spam_from("friend@example.net", FAILED, 101),
        spam_from("bank@example.com", FAILED, 102),
        spam_from("lin@example.org", number=103),
        sent=[letter],
    )
    for address in ("bank@example.com", "lin@example.org"):
        nbmail("rules", "add", "--address", address, "--verdict", "ham")
    (spared, reason), *others = verdicts()
    assert (spared != "spam", reason) == (True, "correspondent")
    assert [verdict for verdict, _ in others] == ["spam"] * 3


def on_the_list(carrier, number):
    checked = f"Authentication-Results: mx.example.org; spf=pass smtp.mailfrom={carrier}\n"
    return spam_from("ada@example.com", f"{checked}List-Id: <news.club.example>\n", number)


def test_a_list_that_another_domain_sends_is_allowed_only_through_that_domain(add):
    add(on_the_list("mailer.example", 100))
    assert "mailer.example" in nbmail("rules", "add", "--list", "news.club.example", "--verdict", "ham").err
    later = [on_the_list(f"{name}.example", 101) for name in ("bounce.mailer", "club", "deals", "second")]
    assert [call("nbmail-filter", data=raw).returncode for raw in later] == [1, 1, 0, 0]
    nbmail("rules", "add", "--list", "news.club.example", "--verdict", "ham", "--through", "second.example")
    assert [call("nbmail-filter", data=raw).returncode for raw in later] == [1, 1, 0, 1]
    nbmail("undo")
    assert call("nbmail-filter", data=later[3]).returncode == 0


def test_a_list_that_the_release_allowed_keeps_the_domain_that_has_sent_it(add, library):
    rule = Rule(Scope.LIST, "news.club.example", "ham")
    with library.labels.writing():
        entries.write(library.labels, {rule.key: rule.value})
    add(*(on_the_list(f"{name}.example", 100 + at) for at, name in enumerate(("mailer", "mailer", "deals"))))
    assert column("verdict") == ["ham", "ham", "spam"]


def test_no_rule_condemns_the_users_own_mail_in_any_front_end(add):
    note = invented("ham", 100, sender="lin@example.org")
    add(invented("ham", 101, sender="lin@example.org"), sent=[note])
    nbmail("rules", "add", "--domain", "example.org", "--verdict", "spam")
    assert column("verdict") == ["spam", "ham"]
    assert call("nbmail-filter", data=note).returncode == 1


def test_a_correspondent_may_copy_herself(add):
    letter = message(sender="lin@example.org").replace(b"To: lin@example.org", b"To: friend@example.net")
    add(spam_from("friend@example.net", "Cc: friend@example.net\n"), sent=[letter])
    assert verdicts()[0][1] == "correspondent"


def test_the_filter_and_explain_obey_a_rule(add):
    raw = spam_from("shop@example.net")
    add(raw)
    assert b"X-Bogosity: Spam" in call("nbmail-filter", "-p", data=raw).stdout
    nbmail("rules", "add", "--domain", "example.net", "--verdict", "ham")
    assert b"X-Bogosity: Ham" in call("nbmail-filter", "-p", data=raw).stdout
    assert "Always good: mail from the domain example.net" in nbmail("explain", *column("id")).out


def test_a_category_rule_follows_a_merge_and_goes_with_a_deletion(add):
    add(invented("ham", 100, sender="shop@example.net"))
    nbmail("rules", "add", "--address", "shop@example.net", "--category", "Shops")
    nbmail("categories", "add", "Receipts")
    nbmail("categories", "merge", "Shops", "Receipts")
    assert column("category") == ["Receipts"]
    nbmail("categories", "delete", "Receipts")
    assert (column("category"), nbmail("rules").out) == ([None], "")


def test_a_list_is_one_row_and_its_share_of_spam_follows_the_scores(add):
    header = "List-Id: <talk.example.org>\nList-Unsubscribe: <mailto:a@example.org>, <https://example.org/leave>\n"
    phish = spam_from("desk@example.net", "List-Unsubscribe: <https://example.net/x>\n")
    add(*(invented("ham", 100 + n, sender=f"p{n}@example.org", headers=header) for n in range(3)), phish)

    def ranked(scope):
        rows = map(json.loads, nbmail("senders", "--by", scope, "--json").out.splitlines())
        return [(row["name"], row["messages"], round(row["spam_share"])) for row in rows]

    assert ranked("list") == [("talk.example.org", 3, 0)]
    assert ranked("domain") == [("example.org", 3, 0), ("example.net", 1, 1)]
    assert nbmail("unsubscribe", "--list", "talk.example.org").out.split()[0] == "https://example.org/leave"
    assert "looks like spam" in nbmail("unsubscribe", "--address", "desk@example.net", code=1).err


def test_a_list_that_writes_to_itself_can_be_always_good(add):
    raw = spam_from("news@example.net", "List-Id: <news.example.net>\n").replace(
        b"To: lin@example.org", b"To: news@example.net"
    )
    add(raw)
    nbmail("rules", "add", "--list", "news.example.net", "--verdict", "ham")
    assert verdicts() == [("ham", "rule")]
    assert b"X-Bogosity: Ham" in call("nbmail-filter", "-p", data=raw).stdout


@pytest.mark.parametrize("harm", [lambda path: path.unlink(), lambda path: path.write_bytes(b"damaged" * 1000)])
def test_the_filter_obeys_a_rule_without_the_index(add, harm):
    add(raw := spam_from("shop@example.net"))
    nbmail("rules", "add", "--domain", "example.net", "--verdict", "ham")
    with Library() as library:
        path = library.index.path
    harm(path)
    assert b"X-Bogosity: Ham" in call("nbmail-filter", "-p", data=raw).stdout
