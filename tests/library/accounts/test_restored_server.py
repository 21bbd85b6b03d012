"""A server that is put back to a backup gives out its UIDs again, under the same UIDVALIDITY."""

import imaplib
import shutil
import subprocess

import pytest

from nbmail.library.accounts import accounts, syncing
from nbmail.library.task import Task
from tests.imap_server import FILED, PASSWORD
from tests.library.accounts.test_filing import HAM, SPAM, filing, labels
from tests.support import column, message, nbmail, posix_only

__all__ = ["filing"]

pytestmark = posix_only


@pytest.fixture
def back_up(tmp_path, request):
    def made(server):
        store, backup = server.client.store_path, tmp_path / "backup"
        subprocess.run(["cp", "-a", store, backup], check=True)

        def restore():
            shutil.rmtree(store)
            subprocess.run(["cp", "-a", backup, store], check=True)
            server.client = imaplib.IMAP4("127.0.0.1", server.proxy.upstream)
            request.addfinalizer(server.client.shutdown)
            server.client.login("lin", PASSWORD)

        return restore

    return made


def test_other_mail_of_the_same_count_size_and_date_is_noticed(server, back_up):
    server.deliver(HAM[0])
    restore = back_up(server)
    lost, new = (
        [message(f"{name} {n}", headers=f"Message-ID: <{name}{n}@a>\n") for n in "12"] for name in ("old", "new")
    )
    server.deliver(*lost, date=1_700_000_000)
    server.add_account()
    nbmail("sync")
    restore()
    server.deliver(*new, date=1_700_000_000)
    nbmail("sync")
    assert sorted(subject for subject in column("subject") if subject[:4] in ("old ", "new ")) == ["new 1", "new 2"]


def test_nothing_is_learnt_from_a_restore_and_new_spam_is_still_filed(filing, back_up):
    server = filing()
    server.deliver(SPAM[0])
    nbmail("sync")
    server.deliver(SPAM[1])
    restore = back_up(server)
    server.deliver(*HAM)
    server.move(SPAM[0], FILED, "INBOX")
    nbmail("sync")
    restore()
    server.deliver(SPAM[2])
    nbmail("sync")
    assert (labels(), server.mail()) == (["ham"], [SPAM[1], SPAM[0]])
    server.deliver(SPAM[3])
    nbmail("sync")
    assert server.mail(FILED) == SPAM[2:4]


def test_a_copy_from_before_the_filing_is_no_rescue(filing):
    server = filing()
    server.deliver(SPAM[0], date=(moment := 4_000_000_000))
    nbmail("sync")
    server.delete(SPAM[0], FILED)
    server.deliver(SPAM[0], date=moment)
    nbmail("sync")
    assert labels() == []


def test_a_message_that_is_not_the_judged_one_is_not_moved(filing, back_up, library):
    server = filing(older=[HAM[0]])
    restore = back_up(server)
    server.deliver(SPAM[0])

    def swap(command):
        if command.startswith("SELECT"):
            server.proxy.on_command = lambda command: None
            restore()
            server.deliver(HAM[1])

    server.proxy.on_command = swap
    with accounts.connected(library, accounts.named(library, "home"), Task()) as connection:
        assert syncing.sync(library, connection, Task()).moved == []
    assert server.mail() == HAM[:2]


def test_a_rescue_by_a_mark_is_made_again(filing, back_up):
    server = filing()
    server.deliver(SPAM[0])
    nbmail("sync")
    restore = back_up(server)
    nbmail("mark", "ham", *column("id"))
    nbmail("sync")
    restore()
    nbmail("sync")
    assert (server.mail(), server.mail(FILED)) == (SPAM[:1], [])
