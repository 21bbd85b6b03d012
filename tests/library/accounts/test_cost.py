"""What a change costs must not depend on the size of the folder, and no change may be missed for that."""

import contextlib
import multiprocessing.resource_tracker
import random
import sqlite3
import time
from types import SimpleNamespace

import pytest

from nbmail.engine.tokens import hashing
from nbmail.library.accounts import accounts, downloading, folder_spans, folder_update, memory, syncing
from nbmail.library.accounts.folder_spans import SpanFinder
from nbmail.library.browse.chunks import StoredTokens
from nbmail.library.catalog import load_catalog
from nbmail.library.changes import teaching
from nbmail.library.definitions import load_definitions
from nbmail.library.ingest import acquainting, batch_jobs, importer, ledger, worker
from nbmail.library.model import category_model, stored_categories, training
from nbmail.library.task import Task
from nbmail.mail.message import Message
from nbmail.store import mirror as mirror_module
from nbmail.store import packs, token_chunks
from nbmail.store.labels import KeptMessage
from nbmail.store.mirror import Mirror
from tests import other_servers
from tests.imap_server import FILED, behind_a_proxy
from tests.library.accounts.test_filing import HAM, SPAM, filing
from tests.library.accounts.test_mirroring import GMAIL, downloads
from tests.library.accounts.test_server_habits import ALL_MAIL, WITHOUT_CONDSTORE
from tests.library.categories.topics import TOPICS, on
from tests.support import column, invented, listed, many, message, nbmail, posix_only, read_mbox, write_mbox

__all__ = ["filing"]


@pytest.fixture
def small_pages(monkeypatch):
    """Make a folder of some dozens of messages count as large."""
    for module, limits in (
        (folder_spans, {"_NEWEST": 3, "_PARTS": 4, "_LISTED_FOR_FEW": 4, "_LISTED_FOR_MANY": 16}),
        (folder_update, {"NEWEST_FLAGS": 3}),
        (downloading, {"_FIRST_PACK_MESSAGES": 20, "_PACK_MESSAGES": 20}),
        (mirror_module, {"_COPIES_PER_PAGE": 7}),
        (acquainting, {"_MOST_SHARE_BEHIND": 0.5}),
    ):
        for name, value in limits.items():
            monkeypatch.setattr(module, name, value)


@pytest.fixture
def sqlite_steps(monkeypatch):
    steps, connect = [], sqlite3.connect

    def counting(*arguments, **options):
        connection = connect(*arguments, **options)
        connection.set_progress_handler(lambda: steps.append(None), 1)
        return connection

    monkeypatch.setattr(sqlite3, "connect", counting)
    return steps


def connected(library):
    return accounts.connected(library, accounts.named(library, "home"), Task())


def notes(first, last):
    return [message(f"note {number}", f"Text {'x' * number}\n") for number in range(first, last)]


def change_at(server, position, flag):
    server.client.select("INBOX")
    server.client.store(str(position), "+FLAGS", f"({flag})")
    server.client.expunge()


@pytest.mark.parametrize("settings", ["", f"{WITHOUT_CONDSTORE}\n{ALL_MAIL}"], ids=["usual", "plain"])
def test_a_change_costs_no_more_in_a_larger_folder(small_pages, sqlite_steps, filing, library, settings):
    server, new = filing(settings, older=notes(0, 40)), iter(range(500, 600))
    changes = {
        "good mail": lambda: server.deliver(invented("ham", next(new))),
        "spam": lambda: server.deliver(invented("spam", next(new))),
        "a flag": lambda: change_at(server, server.client.select("INBOX")[1][0].decode(), "\\Flagged"),
        "a deletion": lambda: change_at(server, server.client.select("INBOX")[1][0].decode(), "\\Deleted"),
        "nothing": lambda: None,
    }

    def costs(connection):
        server.deliver(
            *(invented("spam", next(new)) for _ in range(4)), *(invented("ham", next(new)) for _ in range(4))
        )
        syncing.sync(library, connection, Task())
        for name, change in changes.items():
            change()
            before = len(sqlite_steps), server.proxy.bytes_passed
            syncing.sync(library, connection, Task())
            yield name, (len(sqlite_steps) - before[0], server.proxy.bytes_passed - before[1])

    library.close()
    with connected(library) as connection:
        small = dict(costs(connection))
        server.deliver(*notes(40, 100), date=1_700_000_000)
        for _ in range(2):
            server.client.select("INBOX")
            server.client.copy("1:*", "INBOX")
        server.client.select("INBOX")
        server.client.copy("1:100", f'"{FILED}"')
        syncing.sync(library, connection, Task())
        for name, (steps, traffic) in costs(connection):
            assert steps < small[name][0] + 300, name  # reading a row for each message would take thousands
            assert traffic < small[name][1] + 900, name  # the list of UIDs alone would take 1,500 bytes


@pytest.mark.parametrize("seed", range(8))
def test_the_spans_hold_every_difference(small_pages, tmp_path, seed):
    chance = random.Random(seed)
    held = set(chance.sample(range(1, 2000), 600))
    there = sorted((held - set(chance.sample(sorted(held), seed**2))) | set(range(2000, 2000 + 7 * (seed % 3))))
    server = SimpleNamespace(uids_at=lambda positions: [there[position - 1] for position in positions])
    with contextlib.closing(Mirror(tmp_path)) as mirror:
        mirror.add_copies("INBOX", [(uid, "", 1, 1, None, False) for uid in held])
        spans = SpanFinder(mirror, server, "INBOX", is_thorough=False).spans_to_list(len(there))
    differences = held ^ set(there)
    assert all(any(uid in span.uids for span in spans) for uid in differences)
    assert sum(len(span.positions) for span in spans) <= 16 * len(differences) + 4


@pytest.mark.parametrize("name", ["dovecot", "cyrus", "courier"])
def test_old_deletions_are_found_beside_as_much_new_mail(small_pages, serve, tmp_path, library, name):
    with contextlib.ExitStack() as stack:
        server = serve() if name == "dovecot" else None
        server = server or stack.enter_context(behind_a_proxy(tmp_path, getattr(other_servers, name)()))
        server.deliver(*notes(0, 30))
        server.add_account()
        nbmail("sync")
        for position in (12, 1):
            change_at(server, position, "\\Deleted")
        server.deliver(*notes(30, 32))
        server.proxy.commands.clear()
        nbmail("sync")
    assert sorted(column("subject")) == sorted(f"note {number}" for number in range(32) if number not in (0, 11))
    assert not server.proxy.count(r"SEARCH ALL|^FETCH \d+:(?!30 )")
    tallies = ledger.source_states(library, library.sources())
    importer.rebuild(library, Task())
    assert ledger.source_states(library, library.sources()) == tallies


def test_what_the_counts_cannot_show_is_found_within_a_day(small_pages, server, library, monkeypatch):
    server.deliver(*notes(0, 20))
    server.add_account()
    nbmail("sync")
    change_at(server, 5, "\\Deleted")
    with contextlib.closing(Mirror(library.mirror_of("home"))) as mirror:
        mirror.remove_copies("INBOX", [6])  # as if the server had deleted it, and has now brought it back
    nbmail("sync")
    tomorrow = time.time() + 86401
    monkeypatch.setattr(time, "time", lambda: tomorrow)
    nbmail("sync")
    assert sorted(column("subject")) == sorted(f"note {number}" for number in range(20) if number != 4)


def test_a_new_correspondent_counts_at_once_in_a_large_mailbox(small_pages, filing):
    server = filing(older=notes(0, 20))
    server.deliver(message(sender="lin@example.org").replace(b"To: lin@", b"To: ada@"), to="Sent")
    server.deliver(invented("spam", 500, sender="ada@example.org"), SPAM[0], HAM[0])
    nbmail("sync")
    assert server.mail(FILED) == SPAM[:1]


def test_gmails_labels_share_a_download_across_pages(small_pages, serve):
    server = serve(GMAIL)
    server.proxy.renamed = {b"X-GM-MSGID": b"X-GUID"}
    server.deliver(*many("ham", 25), date=1_700_000_000)
    server.client.create("Work")
    server.client.select("INBOX")
    server.client.copy("10:25", "Work")
    server.add_account()
    nbmail("sync")
    assert (downloads(server), len(column("subject"))) == (25, 25)


def test_the_caches_of_parsing_are_emptied_after_a_sync(library):
    batch_jobs.tokenize_kept(library.model.name, [KeptMessage.of(Message(SPAM[0]))])
    assert hashing._powers.cache_info().currsize
    memory.give_back(library, 0)
    assert not hashing._powers.cache_info().currsize


def test_a_watcher_trains_in_another_process(library, monkeypatch):
    teaching.teach(library, [Message(SPAM[0])], "spam")
    monkeypatch.setattr(training, "update", None)
    assert not training.is_current(library)
    memory.train_apart(library, Task())
    assert training.is_current(library)


@posix_only
def test_no_helper_process_outlasts_a_sync(library):
    one = worker.Worker()
    assert one.call(len, "abc") == 3
    memory.give_back(library, 0)
    assert one.call(len, "ab") == 2
    one.reap()
    memory.give_back(library, 1)
    assert multiprocessing.resource_tracker._resource_tracker._pid is None


def test_what_many_small_syncs_leave_is_merged_daily_and_a_reader_misses_nothing(
    server, library, monkeypatch, tmp_path
):
    monkeypatch.setattr(packs, "_MANY_SMALL_PACKS", 3)
    monkeypatch.setattr(packs, "_SMALL_MESSAGES", 3)
    monkeypatch.setattr(token_chunks, "_MANY_SMALL_CHUNKS", 3)
    server.add_account()
    for raw in notes(0, 5):
        server.deliver(raw)
        nbmail("sync")
    before, reader = listed(), StoredTokens(library, load_catalog(library), library.model)
    tokens = [token for _, some in reader.load(list(reader.rows)) for token in some.ids.tolist()]
    monkeypatch.setattr(syncing, "_MERGING_SECONDS", 0)
    assert nbmail("sync").out == "home: No new mail.\n"
    assert len(list((library.mirror_of("home") / "packs").iterdir())) == 2
    assert len(token_chunks.members(library.index, library.model.key)) == 1
    assert [token for _, some in reader.load(list(reader.rows)) for token in some.ids.tolist()] == tokens
    assert (sorted(column("id")), downloads(server)) == (sorted(row["id"] for row in before), 5)
    nbmail("export", tmp_path / "out.mbox")
    assert sorted(raw.replace(b"\r\n", b"\n") for raw in read_mbox(tmp_path / "out.mbox")) == notes(0, 5)


def test_the_stored_category_model_guesses_the_same_and_is_trained_once_for_each_change(library, tmp_path, monkeypatch):
    for name in ("Garden", "Choir", "Sailing"):
        nbmail("categorize", name, write_mbox(tmp_path / name, on(name, 15, headers=f"List-Id: <{name}.example>\n")))
    mail = [
        Message(raw) for name in TOPICS for raw in on(name, 2, 50) + on(name, 1, 60, f"List-Id: <{name}.example>\n")
    ]
    wanted = category_model.train(library, load_definitions(library), Task()).guess_messages(mail)
    memory.train_categories_apart(library, Task())
    with monkeypatch.context() as patch:
        patch.setattr(category_model, "train", None)
        for row, one in enumerate(mail):
            guessed = stored_categories.guesser_for(library, [one], Task()).guess_messages([one])
            assert (guessed.categories[0], guessed.is_sure[0]) == (wanted.categories[row], wanted.is_sure[row])
    for _ in range(2):
        nbmail("undo")
    assert stored_categories.guesser_for(library, mail, Task()).model is None
    assert not library.examples.rows("SELECT 1 FROM votes")
