import random

import numpy as np
import pytest

from nbmail.engine.models import MODELS
from nbmail.library.ingest import message_bytes
from nbmail.library.resources import resource
from nbmail.library.task import Task
from nbmail.mail import headers
from nbmail.mail.message import Message
from nbmail.mail.parts import Use
from nbmail.store.labels import KeptMessage
from tests.support import invented, message

BASE = invented("ham", 1, body="First line.\nFrom here on,\n>From there.\n")
SAME = {
    "crlf": BASE.replace(b"\n", b"\r\n"),
    "crlf twice": BASE.replace(b"\n", b"\r\r\n"),
    "quoted": BASE.replace(b"\nFrom here", b"\n>From here").replace(b">From there", b">>From there"),
    "blank lines": BASE + b"\n\n",
    "no last line end": BASE.rstrip(),
    "envelope": b"From a@example.org Mon Mar  4 08:00:00 2024\n" + BASE,
    "bom": b"\xef\xbb\xbf" + BASE,
    "banner": b"Exported by some tool\n" + BASE,
    "refolded": BASE.replace(b" by mx", b"\n\tby mx"),
    "client headers": b"Status: RO\nX-Mozilla-Status: 0001\nX-Gmail-Labels: Inbox,\n Spam\nX-TUID: a\n" + BASE,
    "filter headers": BASE.replace(b"\n\n", b"\nX-Bogosity: Spam\nX-Spam-Flag: YES\nContent-Length: 3\n\n", 1),
}


def tokens(model, parsed):
    documents = model.documents(model.tokenize([parsed]))
    return np.concatenate([documents.ids, documents.sizes[0], documents.kinds, documents.senders]).tolist()


@pytest.mark.parametrize("raw", SAME.values(), ids=SAME)
def test_copies_share_their_id_and_their_tokens(raw):
    assert Message(raw).id == Message(BASE).id
    for model in MODELS.values():
        assert tokens(model, Message(raw)) == tokens(model, Message(BASE))


@pytest.mark.parametrize(("old", "new"), [(b"First", b"Other"), (b"To: lin", b"To: max"), (b"08:00:01", b"08:00:02")])
def test_other_content_is_another_message(old, new):
    assert Message(BASE.replace(old, new)).id != Message(BASE).id


def test_a_labels_copy_has_the_id_and_tokens_of_the_whole_but_no_payloads(library):
    messages = [raw.message() for _, raw in message_bytes.read_unlisted(library, [resource("demo")], Task())]
    assert any(parsed.has_attachment for parsed in messages)
    for parsed in messages:
        kept = KeptMessage.of(parsed).message()
        assert kept.id == parsed.id
        assert not any(part.payload() for part in kept.parts if part.use is Use.FILE)
        for model in MODELS.values():
            assert tokens(model, kept) == tokens(model, parsed)


def test_how_long_headers_are_folded_changes_no_token():
    words = [f"word{number}" for number in range(900)]
    copies = [
        Message("".join(f"{name}: {gap.join(words)}\n" for name in ("Received", "To", "From", "Subject")).encode())
        for gap in (" ", "\n\t    ")
    ]
    assert copies[0].id == copies[1].id
    assert tokens(MODELS["default"], copies[0]) == tokens(MODELS["default"], copies[1])


@pytest.mark.parametrize("syntax", [headers.STRICT, headers.LENIENT])
def test_a_line_is_stray_exactly_if_it_starts_no_header(syntax):
    chance = random.Random(1)
    lines = [b"To: a", b"CC :b:c", b"Wide  : d", b" folded: e", b"\tf", b"no colon", b":g", b"\xe9: h", b"Empty:"]
    lines += [b"x" * length + b": i" for length in (200, 201, 300)] + [b"Far" + b" " * 300 + b": j"]
    for _ in range(2000):
        block = b"\n".join([b"First: line", *chance.choices(lines, k=chance.randrange(4))]) + b"\n"
        head = headers.read_headers(block + b"\nBody: text", 0, len(block) + 11, syntax)
        assert head.has_stray_lines == (not syntax.well_formed.fullmatch(block)), block
        if not head.has_stray_lines:
            assert list(head.headers) == list(headers.split_headers(block, 0, len(block), syntax)), block


def test_a_body_with_no_blank_line_before_it_is_the_body():
    assert Message(BASE.replace(b"\n\n", b"\n", 1)).id == Message(BASE).id


@pytest.mark.parametrize("broken", [b"Subject: a\nlong one\nTo: b\n", b'Content-Type: text/plain;\nname="a"\n'])
def test_a_fold_without_its_space_is_not_the_body(broken):
    assert Message(broken + b"\nText.").plain_text() == "Text."


@pytest.mark.parametrize("added", [b"Status: RO\n", b"X-Bogosity: Ham\n", b"Content-Length: 5\n"])
def test_a_clients_header_after_a_stray_line_changes_nothing(added):
    head = b"From: a@example.org\nSubject: a long\nsubject line\n"
    assert Message(head + added + b"\nText\n").id == Message(head + b"\nText\n").id


def test_headers_past_the_limit_are_named_and_still_count_for_the_id(monkeypatch):
    raw = message("long", "Text.\n").replace(b"\n\n", b"\n" + b"X-A: b\nStatus: R\n" * 70_000 + b"\n")
    cut = Message(raw)
    assert (cut.subject, cut.plain_text(), len(cut.headers) < 70_000) == ("long", "Text.\n", True)
    assert "more than 1 MB of headers" in cut.problem.sentence
    monkeypatch.setattr(headers, "MOST_HEAD_BYTES", 1 << 30)
    assert cut.id == Message(raw).id
