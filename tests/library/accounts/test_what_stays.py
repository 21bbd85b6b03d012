import pytest

from nbmail.errors import NbmailError
from nbmail.library.accounts import accounts, syncing
from nbmail.library.library import Library
from nbmail.library.task import Task
from tests.imap_server import FILED
from tests.library.accounts.test_filing import SPAM, filing
from tests.library.categories.topics import on
from tests.support import nbmail, write_mbox

__all__ = ["filing"]

PUBLIC = """namespace inbox {
  inbox = yes
}
namespace {
  type = public
  prefix = Public.
  location = maildir:~/public
}"""


@pytest.fixture
def garden(tmp_path):
    """Teach two categories, and give new mail of one."""
    for name in ("Garden", "Choir"):
        nbmail("categorize", name, write_mbox(tmp_path / "taught", on(name, 10)))
        nbmail("train", "ham", tmp_path / "taught")
    return on("Garden", 12)[10:]


def test_mail_that_left_the_inbox_and_came_back_stays(filing):
    server = filing(older=SPAM[:1])
    server.move(SPAM[0], "INBOX", "Work")
    server.move(SPAM[0], "Work", "INBOX")
    nbmail("sync")
    assert server.mail() == SPAM[:1]


def test_mail_that_another_computer_once_filed_stays(filing):
    server = filing()
    server.deliver(SPAM[0], flags="(nbmail_filed)")
    nbmail("sync")
    nbmail("account", "file-older", "home", "--yes")
    assert server.mail() == SPAM[:1]


def test_thunderbirds_keyword_protects_only_mail_that_was_read_or_gained_it_later(filing):
    server = filing(older=SPAM[:1])
    server.flag(SPAM[0], "NonJunk")
    server.deliver(SPAM[1], flags="(NonJunk \\Seen)")
    server.deliver(SPAM[2], flags="(NonJunk)")
    nbmail("sync")
    server.flag(SPAM[0], "$Label1")
    nbmail("account", "file-older", "home", "--yes")
    assert server.mail() == SPAM[:2]


def test_the_second_switch_leaves_earlier_mail_that_was_not_yet_synced(filing, garden):
    server = filing()
    server.deliver(garden[0], SPAM[0])
    nbmail("account", "set", "home", "--file-categories")
    server.deliver(garden[1])
    nbmail("sync")
    assert [server.mail(name) for name in ("INBOX", "Garden", FILED)] == [garden[:1], garden[1:], SPAM[:1]]


def test_no_category_leads_to_a_public_folder_or_one_in_the_trash(filing, garden):
    server = filing(PUBLIC)
    for name in ("Public.Garden", "Trash.Garden"):
        assert server.client.create(name)[0] == "OK"
    nbmail("account", "set", "home", "--file-categories")
    server.deliver(garden[0])
    nbmail("sync")
    assert server.mail("nbmail - Garden") == garden[:1]


def test_a_folder_that_cannot_be_made_holds_up_no_other(filing, garden):
    server = filing()
    nbmail("account", "set", "home", "--file-categories")
    server.deliver(garden[0], SPAM[0])
    server.proxy.on_command = lambda command: "NO never" if command == 'CREATE "Garden"' else None
    assert "could not be moved" in nbmail("sync", code=1).err
    assert server.mail(FILED) == SPAM[:1]
    server.proxy.on_command = lambda command: None
    nbmail("sync")
    assert server.mail("Garden") == garden[:1]


def test_switching_off_during_a_download_is_obeyed(filing):
    def on_progress(progress):
        if progress.activity.startswith("Downloading") and accounts.named(library, "home").is_filing:
            accounts.save(library, account._replace(files_spam=False), Task())

    server = filing()
    server.deliver(SPAM[0])
    with (
        Library() as library,
        accounts.connected(library, account := accounts.named(library, "home"), Task()) as connection,
    ):
        syncing.sync(library, connection, Task(on_progress))
    assert server.mail() == SPAM[:1]


def test_an_old_connection_does_no_work_for_a_new_account_of_its_name(server):
    server.add_account()
    with Library() as library, accounts.connected(library, accounts.named(library, "home"), Task()) as connection:
        connection.account = connection.account._replace(user="former")
        with pytest.raises(NbmailError, match="changed meanwhile"):
            syncing.sync(library, connection, Task())
