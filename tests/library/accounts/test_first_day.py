import json
import shutil

import pytest

from nbmail.library import settings
from nbmail.library.accounts import accounts, downloading, marked_mail
from nbmail.library.browse import digest
from nbmail.library.changes import marks
from nbmail.library.changes.commit import commit
from nbmail.store.moves import Move, Purpose
from tests.imap_server import FILED
from tests.library.accounts.test_filing import HAM, SPAM, filing, labels, log
from tests.support import column, listed, nbmail, teach, write, write_mbox

__all__ = ["filing"]


def id_of(raw):
    (key,) = {row["id"] for row in listed() if f"Subject: {row['subject']}\n".encode() in raw}
    return key


def synced_after(*command):
    nbmail(*command)
    return nbmail("sync").out


def subscribed(server):
    return any(line and FILED.encode() in line for line in server.client.lsub()[1])


def test_switching_on_makes_the_folder_and_says_what_is_missing_until_it_is_taught(server, tmp_path):
    assert "25 good and 10 spam" in server.add_account("--file-spam").out
    assert subscribed(server)
    server.deliver(SPAM[0], to=FILED)
    said = nbmail("sync").out
    assert ("Learnt 1 as spam" in said, said.count("25 good and 9 spam")) == (True, 1)
    teach(tmp_path, ham=24)
    assert "Mark 1 more good message." in nbmail("sync").out
    teach(tmp_path, ham=25)
    assert nbmail("sync").out == "home: No new mail.\n"


def test_a_refused_folder_leaves_filing_off_and_an_existing_one_is_subscribed(server):
    server.add_account()
    server.proxy.answer("^CREATE", "NO never")
    assert "could not be made" in nbmail("account", "set", "home", "--file-spam", code=1).err
    assert "only read" in nbmail("account").out
    server.deliver(to=FILED)
    nbmail("account", "set", "home", "--file-spam")
    assert subscribed(server)


def test_an_account_that_filed_before_gets_the_folder_once_and_its_old_labels_move_nothing(server, library):
    server.deliver(SPAM[0])
    server.add_account()
    nbmail("sync")
    nbmail("mark", "spam", id_of(SPAM[0]))
    account = accounts.named(library, "home")._replace(files_spam=True)
    library.change_entries(settings.ACCOUNTS, {"home": account.as_json()})
    server.proxy.answer("^CREATE", "NO later")
    assert "could not be made" in nbmail("sync", code=1).err
    server.proxy.on_command = lambda command: None
    nbmail("sync")
    nbmail("sync")
    assert (subscribed(server), server.proxy.count("^CREATE"), server.mail()) == (True, 2, SPAM[:1])


def test_a_mark_files_old_mail_and_undoing_it_brings_that_back_without_teaching(filing):
    server = filing(older=HAM[:2])
    server.flag(HAM[0], "NonJunk \\Seen \\Flagged")
    for command, filed, label in (
        (("mark", "spam", id_of(HAM[0])), HAM[:1], ["spam"]),
        (("undo",), [], []),
        (("undo", "--redo"), HAM[:1], ["spam"]),
    ):
        assert "Learnt" not in synced_after(*command)
        assert (server.mail(FILED), len(server.mail()), labels()) == (filed, 2 - len(filed), label)
    assert [row["why"] for row in log()] == ["You marked it spam", "You removed your mark", "You marked it spam"]


def test_the_users_last_word_decides_where_mail_lies(filing, tmp_path):
    server = filing()
    server.deliver(SPAM[0])
    nbmail("sync")
    server.move(SPAM[0], FILED, "INBOX")
    nbmail("sync")
    assert synced_after("train", "spam", write(tmp_path / "one.eml", SPAM[0])) == "home: 1 filed as spam.\n"
    nbmail("mark", "spam", id_of(SPAM[0]))
    synced_after("account", "take-back", log()[0]["number"])
    assert server.mail() == SPAM[:1]
    synced_after("mark", "spam", id_of(SPAM[0]))
    nbmail("mark", "spam", id_of(SPAM[0]))
    server.move(SPAM[0], FILED, "INBOX")
    nbmail("sync")
    assert (server.mail(), labels()) == (SPAM[:1], ["ham"])


def test_earlier_labels_restored_ones_hints_and_a_groups_starred_mail_stay(filing, library, tmp_path):
    server = filing(older=SPAM[:4])
    server.flag(SPAM[2], "\\Flagged")
    nbmail("account", "set", "home", "--no-file-spam")
    nbmail("mark", "spam", id_of(SPAM[0]))
    synced_after("account", "set", "home", "--file-spam")
    nbmail("backup", tmp_path / "backup.sqlite")
    synced_after("mark", "ham", id_of(SPAM[0]))
    synced_after("restore", tmp_path / "backup.sqlite")
    for raw, label in zip(SPAM[1:4], ("spam hint", "spam group", "spam group"), strict=True):
        commit(library, marks.marking(marks.targets_named(library, [id_of(raw)], label)))
    nbmail("sync")
    assert (server.mail(), server.mail(FILED)) == (SPAM[:3], SPAM[3:4])


def test_a_mark_outlasts_a_refusal_and_a_copy_in_the_spam_folder_is_not_doubled(filing):
    server = filing(older=SPAM[:2])
    server.copy(SPAM[1], "INBOX", FILED)
    nbmail("mark", "spam", id_of(SPAM[0]))
    server.proxy.answer("^UID MOVE", "NO later")
    nbmail("sync", code=1)
    server.proxy.on_command = lambda command: None
    nbmail("sync")
    assert server.mail(FILED) == [SPAM[1], SPAM[0]]


def test_the_digest_puts_the_doubtful_first_and_a_rescue_can_be_undone(filing):
    def shown(*options):
        return [json.loads(line)["id"] for line in nbmail("account", "digest", "--json", *options).out.splitlines()]

    server = filing(older=HAM[:1])
    server.deliver(*SPAM[:3])
    synced_after("mark", "spam", id_of(HAM[0]))
    scores = dict(zip(column("id"), column("score"), strict=True))
    *by_score, marked = shown()
    assert (len(by_score), by_score, marked) == (3, sorted(by_score, key=scores.get), id_of(HAM[0]))
    synced_after("mark", "ham", id_of(SPAM[0]))
    assert (server.mail(), len(shown())) == (SPAM[:1], 3)
    synced_after("undo")
    assert (server.mail(), labels(), len(shown("--seen")), shown()) == ([], ["spam"], 4, [])


@pytest.mark.parametrize(("scores", "worth_a_look"), [([0.9999] * 9, 0), ([0.9999] * 9 + [0.96], 1), ([0.97] * 19, 3)])
def test_little_is_worth_a_look(library, scores, worth_a_look):
    library.change_entries(settings.ACCOUNTS, {"home": {"files_spam": True}})
    moves = [
        Move("home", bytes([at]), Purpose.SPAM, "score", score, "INBOX", 1, at, FILED, 1)
        for at, score in enumerate(scores)
    ]
    library.moves.finish(library.moves.begin(moves))
    assert digest.unseen(library)[:2] == (len(scores), worth_a_look)
    digest.note_look(library, digest.Extent.now(library))
    assert digest.unseen(library) == (0, 0, 0)


def test_only_a_pause_after_marks_on_misplaced_mail_calls_for_a_sync(filing, library, monkeypatch, tmp_path):
    filing(older=HAM[:1])
    monkeypatch.setattr(marked_mail, "_QUIET_SECONDS", 0)
    monitor = marked_mail.MarkMonitor(library, "home")
    for command, is_due in (
        (("train", "spam", write(tmp_path / "elsewhere.eml", SPAM[0])), False),
        (("mark", "ham", id_of(HAM[0])), False),
        (("mark", "spam", id_of(HAM[0])), True),
    ):
        nbmail(*command)
        assert (monitor.calls_for_sync(), monitor.calls_for_sync()) == (False, is_due)


def test_a_mark_on_several_leaves_starred_and_answered_mail_until_it_is_marked_alone(filing, tmp_path):
    server = filing(older=HAM)
    nbmail("train", "spam", write(tmp_path / "one.eml", SPAM[0]))
    server.flag(HAM[0], "\\Flagged")
    server.flag(HAM[1], "\\Answered")
    synced_after("train", "spam", write_mbox(tmp_path / "inbox.mbox", HAM))
    assert server.mail() == HAM[:2]
    synced_after("mark", "spam", id_of(HAM[0]))
    assert server.mail() == HAM[1:2]
    nbmail("mark", "none", id_of(HAM[1]))
    synced_after("train", "spam", tmp_path / "inbox.mbox")  # only one of these marks is new
    assert server.mail() == HAM[1:2]


def test_undoing_a_restore_moves_nothing(filing, tmp_path):
    server = filing(older=SPAM[:1])
    nbmail("backup", tmp_path / "backup.sqlite")
    nbmail("account", "set", "home", "--no-file-spam")
    nbmail("mark", "spam", id_of(SPAM[0]))
    nbmail("account", "set", "home", "--file-spam")
    synced_after("restore", tmp_path / "backup.sqlite")
    synced_after("undo")
    assert (server.mail(), labels()) == (SPAM[:1], ["spam"])


@pytest.mark.parametrize("event", ["upgrade", "reset", "lost mirror", "unfinished index"])
def test_a_mark_is_followed_whatever_has_happened_since_the_last_sync(filing, library, tmp_path, event):
    server = filing(older=SPAM[:1])
    if event == "upgrade":
        library.labels.edit("DELETE FROM meta WHERE key = ?", [("followed by home",)])
    elif event == "reset":
        nbmail("reset", "--yes")
    elif event == "lost mirror":
        shutil.rmtree(library.mirror_of("home"))
    else:
        with library.index.writing() as index:
            for statement in ("DELETE FROM copies", "DELETE FROM files", "UPDATE sources SET complete = 0"):
                index.execute(statement)
    synced_after("train", "spam", write(tmp_path / "one.eml", SPAM[0]))
    assert server.mail(FILED) == SPAM[:1]


def test_a_mark_waits_for_mail_that_is_not_downloaded_yet(server, tmp_path, monkeypatch):
    server.deliver(SPAM[0])
    server.add_account("--file-spam")
    with monkeypatch.context() as patch:
        patch.setattr(downloading, "download", lambda *_: [])  # as when Gmail's allowance is used up
        synced_after("train", "spam", write(tmp_path / "one.eml", SPAM[0]))
    nbmail("sync")
    assert server.mail(FILED) == SPAM[:1]
