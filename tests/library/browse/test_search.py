import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nbmail.library.browse.rescoring import current
from nbmail.library.browse.search_dates import meanings_of
from nbmail.library.browse.searching import matching
from nbmail.library.ingest import importer, word_indexing
from nbmail.library.task import Task
from nbmail.store import search_writer
from tests.support import column, message, nbmail, read_mbox, write_mbox

ATTACHED = 'Content-Type: application/pdf; name="a.pdf"\n'


@pytest.fixture
def mailbox(tmp_path):
    mail = [
        message("Roof quote", "The café roof leaks.\n", "Ada Lund <ada@example.org>", date="1 Jan 2023 10:00 +0000"),
        message(
            "Lunch?", "<p>roof <b>garden</b><style>hidden{}</style>", "max@example.net", "Content-Type: text/html\n"
        ),
        message("图纸", "请把发票寄给我。\n", "周明远 <zhou@example.org>"),
        message("Scan", "%PDF", headers=ATTACHED, sender="copier@example.com", date="1 Jan 2025 10:00 +0000"),
    ]
    nbmail("add", write_mbox(tmp_path / "box", mail))
    return mail


@pytest.mark.parametrize(
    ("query", "subjects"),
    [
        ("ROOF", ["Roof quote", "Lunch?"]),
        ("roof gar", ["Lunch?"]),
        ('"roof leaks', ["Roof quote"]),
        ('"leaks roof"', []),
        ("cafe", ["Roof quote"]),
        ("发票", ["图纸"]),
        ("票发", []),
        ("from:明远", ["图纸"]),
        ("subject:roof", ["Roof quote"]),
        ("from:max@example.net", ["Lunch?"]),
        ('from:"ada lund" roof', ["Roof quote"]),
        ("before:2024", ["Roof quote"]),
        ("after:2024-03-04 before:2024/03/05", ["Lunch?", "图纸"]),
        ("has:attachment", ["Scan"]),
        ("hidden", []),
        ("gar*", ["Lunch?"]),
        ("g*", ["Lunch?"]),
        ('"roof lea"* subject:quo* from:*@example.org to:lin*', ["Roof quote"]),
        ("roof AND leaks", ["Roof quote"]),
        ("before:31.12.2023", ["Roof quote"]),
        ("before:31 Dec 2023 roof", ["Roof quote"]),
        ("after:December 31st, 2024", ["Scan"]),
        ("filename:a.pdf", ["Scan"]),
        ("?", ["Lunch?"]),
        ("roof AND NOT", []),
        ("from:", ["Roof quote", "Lunch?", "图纸", "Scan"]),
    ],
)
def test_search(mailbox, query, subjects):
    assert column("subject", "--search", query) == subjects


def test_export_by_search(mailbox, tmp_path):
    nbmail("export", tmp_path / "out", "--search", "发票")
    assert read_mbox(tmp_path / "out") == [mailbox[2]]


@given(
    st.lists(
        st.one_of(
            st.text(max_size=5),
            st.sampled_from(
                ['"', "*", "(", "NEAR", " AND ", " -", "is:", "roof", "from:", "after:", "\0", "\udc80", " ", "^", "_"]
            ),
        )
    )
)
def test_no_text_widens_a_search_without_or(mailbox, library, pieces):
    def found(text):
        return set(matching(library, snapshot, text, Task()).nonzero()[0].tolist())

    snapshot = current(library, Task())
    assert len(found("roof")) == 2
    assert found(f"roof {''.join(pieces)}") <= found("roof")
    assert not found(f"nosuchword {''.join(pieces)}")


def test_words_are_indexed_after_the_import_and_without_reloading_the_list(mailbox, library):
    assert search_writer.queued_batches(library.index)
    revision = library.index.revision()
    assert column("subject", "--search", "leaks") == ["Roof quote"]
    assert not search_writer.queued_batches(library.index)
    assert library.index.revision() == revision
    assert not any(search_writer.queue_folder(library.index).iterdir())


def test_workers_prepare_the_words_of_much_mail(mailbox, monkeypatch):
    monkeypatch.setattr(word_indexing, "FEWEST_FOR_WORKERS", 0)
    monkeypatch.setattr(search_writer, "read_texts", None)  # only a worker has the real one
    assert column("subject", "--search", "leaks") == ["Roof quote"]


def test_a_source_that_is_removed_during_indexing_takes_only_its_own_words(library, tmp_path, monkeypatch):
    kept, gone = message("kept", "zeppelin"), message("gone", "zeppelin")
    nbmail("add", write_mbox(tmp_path / "both", [kept, gone]), write_mbox(tmp_path / "one", [kept]))
    add = search_writer.add

    def add_after_removing(index, batches):
        monkeypatch.setattr(search_writer, "add", add)
        batches = list(batches)
        importer.remove(library, [tmp_path / "both"], Task())
        return add(index, batches)

    monkeypatch.setattr(search_writer, "add", add_after_removing)
    word_indexing.index_words(library, Task())
    assert library.index.column("SELECT count(*) FROM search WHERE search MATCH 'zeppelin'") == [1]
    assert not search_writer.queued_batches(library.index)


def test_a_removed_source_leaves_no_text_behind(mailbox, library, tmp_path):
    nbmail("remove", tmp_path / "box")
    assert not any(search_writer.queue_folder(library.index).iterdir())


def test_a_damaged_queue_is_rebuilt_and_the_search_misses_nothing(mailbox, library):
    (file,) = search_writer.queue_folder(library.index).iterdir()
    file.write_bytes(file.read_bytes()[:40])
    assert column("subject", "--search", "leaks") == ["Roof quote"]


@pytest.mark.parametrize("text", ["is:good", "is:ham"])
def test_good_mail_goes_by_both_names(tmp_path, text):
    nbmail("add", write_mbox(tmp_path / "box", [message("A"), message("B")]))
    nbmail("mark", "ham", column("id")[1])
    assert column("subject", "--search", text) == ["B"]


@pytest.mark.parametrize(
    ("text", "subjects"),
    [
        ("-viagra", "BC"),
        ('-"cheap viagra" -from:cleo', "B"),
        ("viagra OR minutes", "AB"),
        ("viagra OR minutes -is:spam", "B"),
        ("viagra or minutes", ""),
        ("to:team@", "B"),
        ("list:board", "B"),
        ("folder:archive", "C"),
        ('category:"big files"', "C"),
        ("category:none", "AB"),
        ("larger:5k", "C"),
        ("is:spam", "A"),
        ("is:labelled", "A"),
        ("is:unsure", "BC"),
        ("is:unread", "AC"),
        ("-is:newsletter", "ABC"),
        ("e-mail", "B"),
    ],
)
def test_operators(tmp_path, text, subjects):
    on_list = "List-Id: <board.example.org>\nCc: team@example.org\nStatus: RO\n"
    write_mbox(
        tmp_path / "m/Inbox.mbox", [message("A", "cheap viagra\n"), message("B", "e-mail minutes\n", headers=on_list)]
    )
    write_mbox(tmp_path / "m/Archive.mbox", [message("C", "long\n" * 2000, "cleo@example.org")])
    nbmail("add", tmp_path / "m")
    ids = dict(zip(column("subject"), column("id"), strict=True))
    nbmail("mark", "spam", ids["A"])
    nbmail("categories", "put", "Big files", ids["C"])
    assert "".join(sorted(column("subject", "--search", text))) == subjects


def test_an_unknown_operator_is_named(mailbox):
    assert "size: is no operator" in nbmail("list", "--search", "size:5").err
    assert "operator" not in nbmail("list", "--search", "https://example.org Re: roof").err


def test_words_are_found_as_people_type_them(tmp_path):
    typed = {
        "Łódź Søren Đặng cœur Işık": "lodz soren dang coeur isik",
        "Gartenstraße MASSE": "gartenstrasse maße",
        "Ο λογαριασμός ΆΛΦΑ": "ΛΟΓΑΡΙΑΣΜΟΣ αλφα",
        "فَاتُورَة أحمـــد": "فاتورة احمد",
        "חֶשְׁבּוֹן": "חשבון",
        "pr\u064bofi\u0592l\u0e31e": "profile",
        "ёлка мой": "елка мой -мои",
        "がっこう 한국어 काम": "がっこう 국어 काम -かっこう -कम",
    }
    nbmail("add", write_mbox(tmp_path / "box", map(message, typed)))
    for subject, words in typed.items():
        assert column("subject", "--search", words) == column("subject", "--search", subject) == [subject]


def test_recipients_and_message_ids_are_found(tmp_path):
    crowd = ", ".join(f"person{number}@example.org" for number in range(400))
    headers = (
        f"Cc: {crowd},\n =?utf-8?q?Zo=C3=AB_Raman?= <zr@millpond.example>\nMessage-ID: <CA+7f*q$2@relay.example>\n"
    )
    nbmail("add", write_mbox(tmp_path / "box", [message("A", headers=headers), message("B")]))
    for words in ("zoe raman", "to:raman", "zr@millpond.example", "ca+7f*q$2", "Message-ID: <CA+7f*q$2@relay.example>"):
        assert column("subject", "--search", words) == ["A"]
    assert column("subject", "--search", "relay") == []


@pytest.mark.parametrize(
    ("day", "spellings"),
    [
        ("2025-12-31", "31.12.2025|31/12/2025|12/31/2025|12/31/25|31-Dec-2025|20251231|2025年12月31日|31. 12. 2025"),
        ("2025-02-01", "1.2.2025|2025-2-1|2025/02|02/2025|feb 2025|1 février 2025|February 1st, 2025"),
        ("1999-03-03", "3/3/1999|3/3/99|3. März 1999"),
    ],
)
def test_dates_are_read_as_people_type_them(day, spellings):
    for spelling in spellings.split("|"):
        assert meanings_of(spelling) == [datetime.date.fromisoformat(day)], spelling


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("before:01/02/2025", "before:2025-01-02 or before:2025-02-01"),
        ("after:01.02.03", "different days"),
        ("before:30.02.2025", "before:2024-06-30"),
        ("before:2025 Dec 31", "where the date"),
        ("after:2024-03-04 14:00", "where the date"),
        ("before:", "needs a value"),
        ("from: ada", "needs a value"),
        ("-older_than:2d", "no operator"),
        ("larger:1,000", "larger:5M"),
        ("-folder:Nowhere", "No mail is in a folder"),
        ("-category:Nothing", "no category"),
        ("(roof OR lunch) garden", "Brackets"),
        ("roof NOT leaks", "-word"),
        ("roof OR", "each side"),
        ("r*f", "star"),
        ("roof " * 40, "too long"),
    ],
)
def test_no_export_runs_on_a_search_that_is_not_understood(mailbox, tmp_path, text, advice):
    assert advice in nbmail("export", tmp_path / "out", "--search", text, code=1).err
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("text", "wanted"),
    [("subject:***SPAM***", [0]), ("{Spam?}", [0]), ("subject:(draft)", [1]), ("-@example.net", [1]), ("−spam", [1])],
)
def test_tags_and_left_out_domains_export_the_right_mail(tmp_path, text, wanted):
    mail = [message("***SPAM*** Offer", sender="x@example.net"), message("Plan (draft)")]
    nbmail("add", write_mbox(tmp_path / "box", mail))
    nbmail("export", tmp_path / "out", f"--search={text}")
    assert read_mbox(tmp_path / "out") == [mail[number] for number in wanted]
