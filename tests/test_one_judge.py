"""The window, the commands, the filter, the add-on and filing agree about any message."""

import base64
import io
import json
import random

import pytest

from nbmail.integrations.thunderbird.host import serve
from tests.gui.conftest import start  # noqa: F401
from tests.imap_server import FILED, served
from tests.integrations.test_host import framed, replies
from tests.library.categories.topics import on
from tests.support import COMMON, WORDS, call, listed, many, mbox_bytes, message, nbmail, teach, write_mbox

SENDERS = [f"{name}@{domain}" for name in ("ada", "bo", "cy") for domain in ("a.example", "b.example")]
HEADERS = ["", "", "List-Id: <choir.example.org>\n", "Authentication-Results: mx; dmarc=fail\n"]
TOPICS = ("Garden", "Choir", "Receipts")


def any_message(chance, number):
    headers = chance.choice(HEADERS)
    if chance.random() < 0.3:
        return on(chance.choice(TOPICS), 1, 100 + number, headers)[0]
    if chance.random() < 0.6:
        return many(chance.choice(["spam", "ham"]), 1, number, sender=chance.choice(SENDERS), headers=headers)[0]
    words = chance.choices(WORDS["spam"] + WORDS["ham"] + COMMON, k=20)
    return message(f"Note {number}", " ".join(words) + "\n", chance.choice(SENDERS), headers)


def make_any_choices(chance, mail, folder):
    """Give the user some labels, categories, rules and sent mail, many of them about this mail."""
    teach(folder)
    for topic in TOPICS:
        nbmail("categorize", topic, write_mbox(folder / "taught", on(topic, 8) + chance.sample(mail, 1)))
    for label in ("spam", "ham"):
        nbmail("train", label, write_mbox(folder / "taught", chance.sample(mail, 3)))
    origins = [("--address", sender) for sender in SENDERS] + [
        ("--domain", "b.example"),
        ("--list", "choir.example.org"),
    ]
    outcomes = [("--verdict", "spam"), ("--verdict", "ham"), ("--category", "Garden")]
    for origin, outcome in zip(chance.sample(origins, 3), outcomes, strict=True):
        nbmail("rules", "add", *origin, *outcome)
    letter = message(sender="lin@example.org").replace(b"To: lin@example.org", f"To: {chance.choice(SENDERS)}".encode())
    nbmail("add", write_mbox(folder / "Sent", [letter]))


def from_the_add_on(mail):
    output = io.BytesIO()
    encoded = [base64.b64encode(raw).decode() for raw in mail]
    requests = [{"command": command, "message": one} for one in encoded for command in ("score", "categorize")]
    serve(io.BytesIO(framed(*requests)), output)
    answers = replies(output.getvalue())
    return [
        (score["verdict"], score["reason"], placed["category"] and placed["category"]["name"])
        for score, placed in zip(answers[::2], answers[1::2], strict=True)
    ]


@pytest.mark.parametrize("seed", range(3))
def test_all_five_front_ends_agree(start, tmp_path, seed):  # noqa: F811
    chance = random.Random(seed)
    mail = [any_message(chance, number) for number in range(40)]
    make_any_choices(chance, mail, tmp_path)
    nbmail("add", box := write_mbox(tmp_path / "box", mail))
    rows = listed("--source", box)
    expected = [(row["verdict"], row["reason"], row["category"]) for row in rows]
    verdicts = [verdict for verdict, _, _ in expected]
    assert {"label", "rule", "score"} <= {reason for _, reason, _ in expected}

    explained = [json.loads(nbmail("explain", row["id"], "--json").out) for row in rows]
    assert [(one["verdict"], one["reason"], one["category"]) for one in explained] == expected

    user = start()
    shown = [user.mail.messages.row_at(place) for place in range(1, 1 + len(mail))]
    user.close()
    assert [(row.verdict, row.category and row.category.category.name) for row in shown] == [
        one[::2] for one in expected
    ]

    filtered = call("nbmail-filter", "-M", "-T", data=mbox_bytes(mail)).stdout.decode().split()[::2]
    assert filtered == [verdict[0].upper() for verdict in verdicts]
    assert from_the_add_on(mail) == expected

    with served(tmp_path) as server:
        server.add_account()
        nbmail("account", "set", "home", "--file-spam", "--file-categories")
        server.deliver(*mail)
        nbmail("sync")
        due = [FILED if verdict == "spam" else (verdict == "ham" and name) or "INBOX" for verdict, _, name in expected]
        for folder in set(due):
            assert server.mail(folder) == [raw for raw, target in zip(mail, due, strict=True) if target == folder]
