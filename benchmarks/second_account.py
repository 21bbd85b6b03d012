"""A second account of which only spam is labelled, as when its user only ever presses Junk."""

import random
import re
import string

import numpy as np

from benchmarks.accuracy import first, show
from benchmarks.support import read_messages
from nbmail.engine.arrays import HAM, SPAM
from nbmail.engine.evaluation import Outcome
from nbmail.engine.models import DEFAULT_MODEL
from nbmail.engine.scoring import Scorer
from nbmail.engine.verdicts import Thresholds
from nbmail.mail.message import Message

FIRST_ACCOUNT = """Delivered-To: keller@bigmail.example
Received: by 2002:a05:6a10:{number:x} with SMTP id {number}
X-Received: by bigmail
Received: from mail.{domain} by in.bigmail.example with ESMTPS id {number:x} for <keller@bigmail.example>
"""
SECOND_ACCOUNT = """Delivered-To: maria@posthorn.example
Received: from mx1.posthorn.example ([10.20.0.1]) by store7.posthorn.example (Dovecot) with LMTP id {number:X}
 for <maria@posthorn.example>
Received: from mail.{domain} (using TLSv1.3 with cipher TLS_AES_256_GCM_SHA384) by mx1.posthorn.example (Postfix)
 with ESMTPS id {number:X} for <maria@posthorn.example>
Authentication-Results: mx1.posthorn.example; spf=pass; dkim=none
"""
# Swapping the letters makes a language that the first account's labels know nothing of.
LANGUAGES = {
    "same language": {},
    "other script": str.maketrans(string.ascii_lowercase, "абвгдежзиклмнопрстуфхцчшыя"),
    "other language": str.maketrans(string.ascii_lowercase, string.ascii_lowercase[13:] + string.ascii_lowercase[:13]),
}
LABELS = ((0, 0), (3, 0), (150, 0), (150, 1), (150, 10))
"""The second account's spam and good labels."""
DRAWS = 5
_REPLACED = re.compile(rb"received|delivered-to|authentication-results|subject|content-.*")


def delivered(raw, account, letters):
    """Tokenize a message as it would reach this account, in plain text with these letters."""
    message = Message(raw)
    head = account.format(domain=message.sender.partition("@")[2], number=random.Random(raw).getrandbits(32))
    kept = [(name, value) for name, value in message.headers if not _REPLACED.fullmatch(name)]
    kept += [header for header in message.headers if header[0] == b"received"][-2:]
    if not message.envelope.list_id:
        kept = [header for header in kept if header[0] != b"to"] + [(b"to", head.split()[1].encode())]
    text = f"{message.subject}\n\n{message.plain_text()}".lower().translate(letters)
    tail = f"Content-Type: text/plain; charset=utf-8\nSubject: {text}".encode(errors="replace")
    return DEFAULT_MODEL.tokenize([Message(b"".join([head.encode(), *(b"%s: %s\n" % one for one in kept), tail]))])[0]


def second_account(index):
    """Give each account half of the mail, and learn 200 + 200 of the first. Then judge the second."""
    messages = read_messages(index)
    labels, rows = np.array([label for label, _ in messages]), np.arange(len(messages))
    for language, letters in LANGUAGES.items():
        ways = (FIRST_ACCOUNT, {}), (SECOND_ACCOUNT, letters)
        documents = DEFAULT_MODEL.documents([delivered(raw, *ways[row % 2]) for row, (_, raw) in enumerate(messages)])
        for spam, ham in LABELS:
            outcomes = []
            for seed in range(DRAWS):
                old, new = (np.random.default_rng(seed).permutation(rows[half::2]) for half in (0, 1))
                wanted = (old, SPAM, 200), (old, HAM, 200), (new, SPAM, spam), (new, HAM, ham)
                taught = np.concatenate([first(order, labels, label, count) for order, label, count in wanted])
                tested = np.setdiff1d(new, taught)
                scorer = Scorer.trained(DEFAULT_MODEL, documents.take(taught), labels[taught])
                outcomes.append(Outcome.of(labels[tested], scorer.score(documents.take(tested)), Thresholds()))
            show(index, f"{language}, {spam} + {ham}".ljust(28), outcomes)
