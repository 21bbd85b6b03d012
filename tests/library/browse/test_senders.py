import json

import pytest

from nbmail.mail.list_names import list_name
from nbmail.mail.message import Message
from tests.support import column, message, nbmail, write_mbox

FORGED = """Authentication-Results: mx.example.org; dmarc=fail header.from=example.org
Received: from a.example.net by mx.example.org; Mon, 4 Mar 2024 08:00:01 +0000
"""


@pytest.mark.parametrize(
    ("header", "name"),
    [
        ("The choir\n <choir.example.org>", "The choir"),
        (r'"Altos, \"low\" <voices>" <choir.example.org>', 'Altos, "low" <voices>'),
        ("=?utf-8?b?5ZCI5ZSx5Zui?= <choir.example.org>", "合唱团"),
        ("0123456789abcdef012345678mc list <1.list-id.example.net>", "Ada"),
        ("<choir.example.org>", "Ada"),
        ("choir.example.org\nList-Post: <mailto:choir@example.org>", ""),
    ],
)
def test_a_list_goes_by_its_own_name(header, name):
    assert list_name(Message(message(sender="Ada <ada@example.org>", headers=f"List-Id: {header}\n"))) == name


def test_a_newsletter_has_a_way_to_unsubscribe_that_can_be_used(tmp_path):
    headers = {
        "folded": "List-Unsubscribe: <https://example.org/\n leave>\n",
        "encoded": "List-Unsubscribe: =?utf-8?q?=3Cmailto:leave@example.org=3E?=\n",
        "script": "List-Unsubscribe: <javascript:leave()>\n",
        "forged": f"{FORGED}List-Unsubscribe: <https://example.net/>\n",
        "plain": "",
    }
    nbmail("add", write_mbox(tmp_path / "box", [message(name, headers=text) for name, text in headers.items()]))
    assert column("subject", "--search", "is:newsletter") == ["folded", "encoded"]


def test_an_older_way_to_unsubscribe_and_the_newest_name_are_found(tmp_path):
    first = "List-Id: Old <choir.example.org>\nList-Unsubscribe: <https://example.org/leave>\n"
    mail = [message(str(number), headers="List-Id: New <choir.example.org>\n") for number in range(8)]
    mail.append(message(headers=first, date="1 Mar 2020 08:00:00 +0000"))
    mail.append(message(headers=f"{FORGED}List-Id: Fake <choir.example.org>\n", date="1 Mar 2025 08:00:00 +0000"))
    nbmail("add", write_mbox(tmp_path / "box", mail))
    row = json.loads(nbmail("senders", "--by", "list", "--json").out)
    assert (row["name"], row["title"], row["can_unsubscribe"]) == ("choir.example.org", "New", True)
    assert nbmail("unsubscribe", "--list", "choir.example.org").out == "https://example.org/leave\n"


def test_the_way_out_of_a_list_is_not_offered_for_one_of_its_writers(tmp_path):
    leave = "List-Unsubscribe: <https://example.org/leave>\n"
    mail = [message(sender=f"a@example.{end}", headers=f"List-Id: <a.example.org>\n{leave}") for end in ("org", "net")]
    nbmail("add", write_mbox(tmp_path / "box", [*mail, message(sender="shop@example.com", headers=leave)]))
    rows = [
        json.loads(line)
        for by in ("address", "list")
        for line in nbmail("senders", "--by", by, "--json").out.splitlines()
    ]
    assert [row["name"] for row in rows if row["can_unsubscribe"]] == ["shop@example.com", "a.example.org"]
