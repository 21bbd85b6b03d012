import shutil
import time

import pytest

from tests.imap_server import FILED
from tests.library.accounts.test_filing import HAM, SPAM, filing, labels, log
from tests.library.accounts.test_mirroring import GMAIL
from tests.support import column, many, nbmail

__all__ = ["filing"]


@pytest.fixture
def server(filing):
    """An account on which one message has been filed as spam."""
    server = filing()
    server.deliver(SPAM[0])
    nbmail("sync")
    return server


def test_renaming_the_spam_folder_and_back_teaches_nothing(server):
    for names in ((f'"{FILED}"', "Old"), ("Old", f'"{FILED}"')):
        assert server.client.rename(*names)[0] == "OK"
        nbmail("sync")
    assert labels() == []


def test_a_second_delivery_is_no_rescue(server):
    server.deliver(SPAM[0], date=time.time() + 600)
    nbmail("sync")
    server.delete(SPAM[0], FILED)
    nbmail("sync")
    assert labels() == []


def test_a_rescue_into_a_new_folder_teaches(server):
    server.move(SPAM[0], FILED, "Offers")
    nbmail("sync")
    assert labels() == ["ham"]


def test_only_a_clear_rescue_teaches(filing):
    uses = {"Keep": "Archive", "Held": "Junk"}
    boxes = "".join(f"mailbox {name} {{\nspecial_use = \\{use}\nauto = create\n}}\n" for name, use in uses.items())
    server = filing(f"namespace inbox {{\ninbox = yes\n{boxes}}}")
    targets = ["Keep", "Keep.Work", "Held.2026", "Archives.2026.Work", f"{FILED}.seen", "Phishing to report", "Sent"]
    server.deliver(*(mail := many("spam", len(targets), 300)))
    nbmail("sync")
    for raw, target in zip(mail, targets, strict=True):
        server.move(raw, FILED, target)
    nbmail("sync")
    assert labels() == []


def test_only_the_inbox_overrules_the_users_own_label(server):
    nbmail("mark", "spam", *column("id"))
    for source, target, label in ((FILED, "Offers", "spam"), ("Offers", "INBOX", "ham")):
        server.move(SPAM[0], source, target)
        nbmail("sync")
        assert labels() == [label]


def test_a_rescue_of_the_users_own_spam_is_marked_for_other_computers(server):
    server.deliver(SPAM[1], to=FILED)
    nbmail("sync")
    server.move(SPAM[1], FILED, "INBOX")
    nbmail("sync")
    assert b"nbmail_filed" in server.client.fetch(server.select(SPAM[1], "INBOX"), "FLAGS")[1][0]


def test_on_gmail_a_rescue_that_keeps_the_label_teaches(filing):
    server = filing(GMAIL, renamed={b"X-GM-MSGID": b"X-GUID"})
    server.deliver(SPAM[0])
    nbmail("sync")
    server.copy(SPAM[0], FILED, "INBOX")
    assert "Learnt 1 as good" in nbmail("sync").out
    assert labels() == ["ham"]


def test_a_rescue_teaches_though_the_mail_was_never_seen_in_the_spam_folder(server):
    server.deliver(SPAM[1])
    server.proxy.cut_at("^UID MOVE", "after")
    nbmail("sync", code=1)
    server.move(SPAM[1], FILED, "INBOX")
    nbmail("sync")
    assert (labels(), server.mail()) == (["ham"], SPAM[1:2])


def test_moves_still_teach_after_a_take_back(server):
    nbmail("account", "take-back", log()[0]["number"])
    for source, target, label in (("INBOX", FILED, "spam"), (FILED, "INBOX", "ham")):
        server.move(SPAM[0], source, target)
        nbmail("sync")
        assert labels() == [label]


def test_a_cut_take_back_teaches_nothing_while_it_cannot_be_settled(server):
    server.proxy.cut_at("^UID MOVE", "after")
    nbmail("account", "take-back", log()[0]["number"], code=1)
    server.deliver(HAM[0])
    server.proxy.on_command = lambda command: "NO broken" if "BODY" in command and "3" in command else None
    nbmail("sync", code=1)
    assert (labels(), SPAM[0] in server.mail()) == ([], True)


def test_a_message_that_never_downloads_holds_up_no_learning(server):
    server.deliver(SPAM[1], to=FILED)
    server.deliver(HAM[0], HAM[1], to=FILED)
    server.proxy.on_command = lambda command: "NO broken" if "BODY" in command and "2" in command else None
    nbmail("sync", code=1)
    assert labels() == ["spam", "spam"]


@pytest.mark.parametrize(("command", "code"), [(["sync"], 1), (["account", "file-older", "home"], 0)])
def test_a_failed_backup_after_learning_is_told(server, home, command, code):
    shutil.rmtree(home / "backups")
    (home / "backups").write_text("in the way")
    server.move(SPAM[0], FILED, "INBOX")
    assert "home: Your labels are saved, but their automatic backup failed." in nbmail(*command, code=code).err
    assert labels() == ["ham"]
