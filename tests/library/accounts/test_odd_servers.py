import pytest

from nbmail.imap.fetch_answers import by_uid
from nbmail.imap.folders import folders_from
from nbmail.library.accounts import accounts, downloading
from nbmail.library.library import Library
from nbmail.library.task import Task
from tests.support import column, message, nbmail


def test_a_folder_named_in_utf8_is_read(server):
    server.deliver(message(), to="Plain")
    server.proxy.renamed = {"Büro".encode(): b"Plain"}
    server.add_account()
    nbmail("sync")
    assert column("folder") == ["Büro"]


def test_a_folder_may_be_called_nil():
    assert [folder.name for folder in folders_from([((), None, None)], "")] == ["NIL"]


def test_refusing_id_and_enable_stops_nothing(server):
    server.proxy.on_command = lambda command: "BAD no" if command.startswith(("ID ", "ENABLE")) else None
    server.add_account()
    nbmail("sync")


@pytest.mark.parametrize("withheld", ["BODY.PEEK[])", "BODY.PEEK[]<1000."])
def test_a_message_that_is_withheld_in_whole_or_part_is_told_and_not_kept(server, monkeypatch, withheld):
    monkeypatch.setattr(downloading, "_PACK_BYTES", 1000)
    server.deliver(message(body="line\n" * (500 if "<" in withheld else 1)))
    server.add_account()
    server.proxy.on_command = lambda command: "OK nothing" if withheld in command else None
    assert "does not give it" in nbmail("sync", code=1).err
    assert column("subject") == []


@pytest.mark.parametrize("oddity", ["refusal", "news first"])
def test_an_odd_answer_to_idle_keeps_the_connection(server, oddity):
    server.add_account()
    with Library() as library, accounts.connected(library, accounts.named(library, "home"), Task()) as connection:
        connection.open("INBOX")
        if oddity == "refusal":
            server.proxy.on_command = lambda command: "NO later" if command == "IDLE" else None
        else:
            server.proxy.renamed = {b"* 1 EXISTS\r\n+ idling": b"+ idling"}
        connection.wait(0, lambda: False)
        assert connection.open("INBOX").messages == 0


def test_fetch_answers_are_read_in_any_order_and_news_of_other_mail_is_left_out():
    answer = [
        (b"1 (UID 2 BODY[] {2}", b"hi"),
        b")",
        b"2 (FLAGS (\\Deleted))",
        (b"2 (BODY[] {2}", b"ho"),
        b" UID 5)",
        b'3 (FLAGS (\\Seen) INTERNALDATE "never" UID 6)',
        b"4 (MODSEQ (3) FLAGS (UID 9) UID 7)",
    ]
    wanted = b"BODY[]", b"FLAGS", b"INTERNALDATE"
    assert {uid: tuple(map(items.get, wanted)) for uid, items in by_uid(answer).items()} == {
        2: (b"hi", None, None),
        5: (b"ho", None, None),
        6: (None, (b"\\Seen",), None),
        7: (None, (b"UID", b"9"), None),
    }
