import tracemalloc

import pytest

from nbmail.engine.models import DEFAULT_MODEL
from nbmail.engine.tokens.documents import Documents
from nbmail.library.ingest import batch_jobs, importer, scan
from nbmail.library.task import Task
from nbmail.mail import html_tags
from nbmail.mail import message as parsing
from nbmail.mail.message import Message
from nbmail.mail.problems import Fault
from tests.support import many, message, write_mbox

HTML = "Content-Type: text/html\n"
MAIL = [
    *many("spam", 3),
    message(body="<p>One<div style='display:none'>hidden</div><blockquote>two", headers=HTML),
    *many("ham", 3, delivered=False),
    message(body="<b>园艺</b><br>" * 1500, headers=HTML),
    message(body="", headers=HTML),
    message(body="<TABLE><td>last<", headers=HTML),
]


def tokens_of(raws):
    return batch_jobs.documents_of(DEFAULT_MODEL, list(map(Message, raws)))


@pytest.mark.parametrize("characters", [10, 400_000])
def test_a_message_has_the_same_tokens_in_any_batch(monkeypatch, characters):
    monkeypatch.setattr(html_tags, "_CHARACTERS_AT_ONCE", characters)
    alone = [tokens_of([raw]).singles()[0] for raw in MAIL]
    assert tokens_of(MAIL).singles() == alone
    assert tokens_of(MAIL[::-1]).singles() == alone[::-1]


def test_a_message_whose_pages_share_too_little_budget_has_the_same_tokens_in_any_batch():
    pages = ["<p style='display:none'>hidden</p>shown", "<style>" + "p {color:red}" * 20_000 + "</style>more"]
    body = "".join(f"--b\n{HTML}\n{page}\n" for page in pages) + "--b--\n"
    raw = message(body=body, headers="Content-Type: multipart/mixed; boundary=b\n")
    assert Message(raw).scored_text.split() == ["shown", "more"]
    assert tokens_of([MAIL[3], raw, MAIL[3]]).singles()[1] == tokens_of([raw]).singles()[0]


def test_short_pages_that_make_huge_trees_are_not_all_held_at_once():
    body = "<p>" + "".join(f"<b a={number}>" for number in range(300)) + "<p>x" * 430

    def peak_for(count):
        tracemalloc.start()
        try:
            tokens_of([message(body=body, headers=HTML)] * count)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert 20 << 20 < peak_for(10) < 4 * peak_for(1)


def test_chunks_that_are_loaded_together_keep_their_tokens():
    chunks = [tokens_of(some).to_bytes() for some in (MAIL[:4], [], MAIL[4:])]
    together = Documents.from_bytes(*chunks)
    assert together.singles() == tokens_of(MAIL).singles()
    assert together.to_bytes() == tokens_of(MAIL).to_bytes()


def test_a_body_that_cannot_be_read_spoils_no_other_message(monkeypatch):
    expected, decode = tokens_of(MAIL).singles(), parsing.passage_of
    monkeypatch.setattr(parsing, "passage_of", lambda part, most: 1 / 0 if b"boom" in part.raw else decode(part, most))
    messages = list(map(Message, [message(body="boom"), *MAIL]))
    documents = batch_jobs.documents_of(DEFAULT_MODEL, messages)
    assert (documents.lengths[0], documents.singles()[1:]) == (0, expected)
    assert [one.problem and one.problem.fault for one in messages] == [Fault.UNREADABLE_BODY, *[None] * len(MAIL)]


def test_the_bar_of_an_import_follows_one_named_file(library, tmp_path, monkeypatch):
    write_mbox(tmp_path / "mail" / "Small", many("ham", 210))
    large = write_mbox(tmp_path / "mail" / "Vast", many("ham", 400, 210))
    monkeypatch.setattr(scan, "_LARGE_FILE_BYTES", large.stat().st_size)
    reports = []
    importer.add(library, [tmp_path / "mail"], Task(reports.append))
    with_bar = [report for report in reports if report.total]
    assert {report.activity.partition(":")[0] for report in with_bar} == {"Reading Vast"}
    assert [report.done for report in with_bar] == sorted({report.done for report in with_bar})
    assert "Reading mail: 200 messages" in [report.activity for report in reports]
