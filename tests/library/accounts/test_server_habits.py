"""Habits that real servers are known to have, imitated by a proxy in front of Dovecot."""

import re
import time

import pytest

from nbmail.imap.folders import folders_from
from nbmail.library.accounts import allowance, folder_update
from tests.imap_server import FILED
from tests.library.accounts.test_filing import HAM, SPAM, filing, labels
from tests.library.accounts.test_mirroring import GMAIL, downloads
from tests.support import column, listed, many, message, nbmail, teach

__all__ = ["filing"]

WITHOUT_CONDSTORE = "imap_capability = IMAP4rev1 MOVE UIDPLUS"
ALL_MAIL = "namespace inbox {\ninbox = yes\nmailbox Everything {\nspecial_use = \\All\n}\n}"
THROTTLED = "BAD Request is throttled. Suggested Backoff Time: {} milliseconds"


def test_a_short_search_is_made_up_for_or_else_is_an_omission(server, tmp_path):
    server.deliver(*many("ham", 4))
    server.add_account()
    server.proxy.rewrites = {rb"\* SEARCH.* (\d+)\r": rb"* SEARCH \1\r"}
    server.proxy.answer("^FETCH", "NO not by position")
    assert "more messages in home/INBOX than it lists" in nbmail("sync", code=1).err
    nbmail("export", tmp_path / "out", code=1)
    server.proxy.on_command = lambda command: None
    assert "3 new messages" in nbmail("sync").out
    server.proxy.answer("^FETCH", "NO not by position")
    server.deliver(HAM[0])
    nbmail("sync")
    assert len(listed()) == 5


def test_a_change_counter_that_is_offered_and_refused_is_done_without(server):
    server.deliver(HAM[0])
    server.add_account()
    nbmail("sync")
    server.flag(HAM[0], "\\Answered")
    server.proxy.answer("CHANGEDSINCE", "BAD no")
    nbmail("sync")
    assert column("source_label") == ["ham"]


@pytest.mark.parametrize("item", [r"BODY.PEEK\[\]", "RFC822.SIZE"])
@pytest.mark.parametrize("answer", ["NO [UNAVAILABLE] broken", "before"])
def test_a_message_that_is_not_given_is_named_stops_nothing_and_comes_later(filing, tmp_path, item, answer):
    server = filing()
    server.deliver(SPAM[0], *HAM, SPAM[1])
    server.proxy.answer(rf"^UID FETCH \S*3\S* .*{item}", answer)
    assert "home/INBOX/UID 3" in nbmail("sync", code=1).err
    assert (len(listed()), server.mail(FILED)) == (4, SPAM[:2])
    nbmail("export", tmp_path / "out", code=1)
    nbmail("skip", "home/INBOX")
    nbmail("sync")
    server.proxy.on_command = lambda command: None
    nbmail("sync")
    assert (len(listed()), "UID" in nbmail("sources").out) == (5, False)


def test_a_run_of_broken_messages_costs_few_commands_and_holds_up_nothing_for_good(server):
    server.deliver(*many("ham", 20))
    server.add_account()
    server.proxy.answer(r"^UID FETCH \S*(1\d|20)\S* \(BODY", "NO broken")
    nbmail("sync", code=1)
    assert server.proxy.count(r"\(BODY") < 12
    nbmail("sync", code=1)
    assert len(listed()) == 9


def test_many_messages_that_cannot_even_be_described_hold_up_no_other(server):
    server.deliver(*many("ham", 12))
    server.add_account()
    server.proxy.answer(r"^UID FETCH (\S*,)?(\d|10)\b.*SIZE", "NO broken")
    assert "The ledger names 5 more" in nbmail("sync", code=1).err
    assert len(listed()) == 2


def test_a_server_that_hangs_up_at_every_fetch_gets_few_logins(server, monkeypatch):
    monkeypatch.setattr("nbmail.imap.server._MOST_CUTS", 2)
    server.deliver(*many("ham", 12))
    server.add_account()
    server.proxy.answer("^UID FETCH", "before")
    nbmail("sync", code=1)
    assert server.proxy.count("^LOGIN") == 4


@pytest.mark.parametrize("failure", ["NO [OVERQUOTA] full", "before"])
def test_spam_whose_move_has_failed_is_filed_later(filing, failure):
    server = filing(older=SPAM[:1])
    server.deliver(SPAM[1])
    server.proxy.answer("^UID MOVE", failure)
    nbmail("account", "file-older", "home", "--yes", code=1)
    server.proxy.answer(r"^UID STORE \S+ \+", "NO [LIMIT] too many keywords")
    nbmail("sync")
    nbmail("account", "file-older", "home", "--yes")
    assert server.mail() == []


def test_a_short_throttling_is_waited_out_and_a_long_one_ends_the_sync(server):
    server.deliver(*many("ham", 20))
    server.add_account()
    server.proxy.answer("BODY", THROTTLED.format(300_000))
    assert "syncing can go on at" in nbmail("sync", code=1).err
    assert server.proxy.count("BODY") == 1
    answers = iter([THROTTLED.format(10)])
    server.proxy.on_command = lambda command: next(answers, None) if "BODY" in command else None
    assert "20 new messages" in nbmail("sync").out


def test_gmails_daily_limit_is_kept_with_room_for_new_mail(serve, monkeypatch):
    server, mail = serve(GMAIL), [message(f"old {number}", "x" * 900) for number in range(5)]
    server.proxy.renamed = {b"X-GM-MSGID": b"X-GUID"}
    monkeypatch.setattr(allowance, "_BYTES_FOR_OLD_MAIL", 3500)
    server.deliver(*mail, date=1_700_000_000)
    server.add_account()
    assert "the rest is downloaded from" in nbmail("sync", code=1).err
    server.deliver(HAM[0])
    nbmail("sync", code=1)
    assert len(listed()) == 4
    tomorrow = time.time() + 26 * 3600
    monkeypatch.setattr(time, "time", lambda: tomorrow)
    nbmail("sync")
    assert len(listed()) == 6


def test_only_the_mail_that_no_other_folder_has_is_read_from_the_folder_of_all_mail(serve):
    server, (both, twin, only) = serve(ALL_MAIL), [message("both"), message("twin"), message("only there")]
    server.deliver(both, date=1_700_000_000)
    server.deliver(both, only, to="Everything", date=1_700_000_000)
    server.add_account()
    nbmail("sync")
    assert (downloads(server), sorted(column("folder"))) == (2, ["Everything", "INBOX"])
    server.deliver(twin, to="Everything", date=1_700_000_000)  # it has the date and the size of another
    server.delete(both)
    nbmail("sync")
    assert sorted(column("subject")) == ["both", "only there", "twin"]


@pytest.mark.parametrize(("greeting", "left_out"), [("The Microsoft Exchange IMAP4 service", 3), ("Dovecot", 0)])
def test_only_on_exchange_are_calendars_and_contacts_not_mail(greeting, left_out):
    names = [b"INBOX", b"Calendar", b"Calendar/Holidays", b"Kontakte", b"Work/Contacts"]
    folders = folders_from([((), b"/", name) for name in names], "", greeting)
    assert sum(folder.holds_no_mail for folder in folders) == left_out


def test_on_proton_bridge_the_spam_folder_is_made_below_folders(server, tmp_path):
    teach(tmp_path)
    for name in ("Folders.Work", "Labels.Red"):
        server.client.create(name)
    server.proxy.answer('^CREATE "(?!Folders)', "NO operation not allowed")
    server.add_account("--file-spam")
    server.deliver(SPAM[0])
    nbmail("sync")
    server.move(SPAM[0], f"Folders.{FILED}", "INBOX")
    nbmail("sync")
    assert labels() == ["ham"]


def test_without_condstore_new_mail_costs_few_flags_and_a_quiet_sync_reads_all(serve, monkeypatch):
    monkeypatch.setattr(folder_update, "NEWEST_FLAGS", 3)
    server, mail = serve(WITHOUT_CONDSTORE), many("ham", 12)
    server.deliver(*mail)
    server.add_account()
    nbmail("sync")
    server.flag(mail[0], "\\Answered")
    server.deliver(HAM[0])
    nbmail("sync")
    asked = [
        found[1] for command in server.proxy.commands if (found := re.match(r"UID FETCH (\S+) \(FLAGS\)", command))
    ]
    assert asked == ["10,11,12"]
    nbmail("sync")
    assert column("source_label").count("ham") == 1


def test_without_uidnext_only_new_mail_is_filed(serve, filing):
    server = filing(WITHOUT_CONDSTORE, older=SPAM[:2])
    server.proxy.rewrites = {rb"\* OK \[UIDNEXT.*\n": b""}
    for switch in ("--no-file-spam", "--file-spam"):
        nbmail("account", "set", "home", switch)
    for raw in SPAM[2:4]:
        server.deliver(raw)
        nbmail("sync")
    assert server.mail(FILED) == SPAM[2:4]
