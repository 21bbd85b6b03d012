import itertools
import json
import os
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from nbmail.integrations.setup import program
from nbmail.library.accounts import accounts, syncing
from nbmail.library.model import training
from nbmail.library.task import Task
from tests.imap_server import FILED
from tests.library.categories.topics import on
from tests.support import invented, listed, many, message, nbmail, teach, write_mbox

WITHOUT_MOVE = "imap_capability = IMAP4rev1 UIDPLUS"
SPAM, HAM = many("spam", 6, 100), many("ham", 3, 100)


@pytest.fixture
def filing(serve, tmp_path):
    def started(settings="", older=(), renamed=()):
        teach(tmp_path)
        server = serve(settings)
        server.proxy.renamed.update(renamed)
        server.deliver(*older)
        server.add_account()
        nbmail("account", "set", "home", "--file-spam")
        nbmail("sync")
        return server

    return started


def log():
    return [json.loads(line) for line in nbmail("account", "log", "--json").out.splitlines()]


def labels():
    return sorted(row["label"] for row in listed() if row["label"])


@pytest.mark.parametrize("settings", ["", WITHOUT_MOVE])
def test_only_new_sure_unprotected_spam_moves(filing, settings):
    server, unsure = filing(settings, older=SPAM[:1]), message("Hm", "Zzz.\n")
    server.deliver(SPAM[1], HAM[0], unsure)
    for raw, flag in zip(SPAM[2:5], ("$NotJunk", "\\Flagged", "\\Deleted"), strict=True):
        server.deliver(raw, flags=f"({flag})")
    assert "1 filed as spam" in nbmail("sync").out
    assert (server.mail(FILED), len(server.mail()), labels()) == ([SPAM[1]], 6, [])
    assert [(row["folder"], row["why"][:18]) for row in log()] == [(FILED, "Spam, with a score")]


def test_mail_that_is_damaged_on_disk_is_not_judged(filing, home):
    server = filing(older=[HAM[0]])
    (pack,) = home.glob("mirrors/*/home/packs/*")
    pack.write_bytes(SPAM[0].ljust(pack.stat().st_size))
    assert "was damaged here" in nbmail("account", "file-older", "home", "--yes", code=1).err
    nbmail("account", "file-older", "home", "--yes")
    assert (server.mail(), [row["verdict"] for row in listed()]) == ([HAM[0]], ["ham"])


def test_without_a_safe_way_to_move_filing_is_refused(serve):
    serve("imap_capability = IMAP4rev1").add_account()
    assert "neither MOVE nor UIDPLUS" in nbmail("account", "set", "home", "--file-spam", code=1).err
    assert "only read" in nbmail("account").out


def test_older_mail_moves_only_after_its_count_is_accepted(filing):
    server = filing(older=[*SPAM[:2], HAM[0]])
    assert "Move 2 messages" in nbmail("account", "file-older", "home", code=1).err
    assert server.mail(FILED) == []
    nbmail("account", "file-older", "home", "--yes")
    assert (server.mail(), server.mail(FILED)) == (HAM[:1], SPAM[:2])


def test_mail_that_came_while_filing_was_off_is_older_mail(filing):
    server = filing()
    nbmail("account", "set", "home", "--no-file-spam")
    server.deliver(SPAM[0])
    nbmail("account", "set", "home", "--file-spam")
    nbmail("sync")
    assert server.mail() == SPAM[:1]


def test_the_users_moves_teach_and_the_providers_do_not(filing):
    server = filing()
    server.deliver(*SPAM[:4], *HAM)
    server.deliver(SPAM[4], to="Junk")
    nbmail("sync")
    server.move(SPAM[0], FILED, "INBOX")
    server.move(SPAM[1], FILED, "Trash")
    server.move(SPAM[2], FILED, "Junk")
    server.delete(SPAM[3], FILED)
    server.move(HAM[0], "INBOX", FILED)
    server.move(HAM[1], "INBOX", "Junk")
    server.move(SPAM[4], "Junk", "INBOX")
    nbmail("sync")
    nbmail("sync")
    assert sorted((row["folder"], row["label"]) for row in listed() if row["label"]) == [
        ("INBOX", "ham"),
        (FILED, "spam"),
    ]
    assert sorted(server.mail()) == sorted([HAM[2], SPAM[0], SPAM[4]])
    server.move(SPAM[0], "INBOX", FILED)
    nbmail("sync")
    assert (labels(), SPAM[0] in server.mail(FILED)) == (["spam", "spam"], True)


def test_a_client_that_copies_now_and_removes_later_teaches_too(filing):
    server = filing()
    server.deliver(SPAM[0])
    nbmail("sync")
    server.copy(SPAM[0], FILED, "INBOX")
    nbmail("sync")
    server.flag(SPAM[0], "\\Deleted", FILED)
    nbmail("sync")
    assert (labels(), server.mail()) == (["ham"], SPAM[:1])


def test_what_another_computer_files_is_not_the_users_word(filing):
    server = filing()
    server.deliver(HAM[0], to=FILED, flags="(nbmail_filed)")
    nbmail("sync")
    assert labels() == []


def test_a_move_is_taken_back_for_good_and_teaches_nothing(filing):
    server = filing()
    server.deliver(*SPAM[:2])
    nbmail("sync")
    nbmail("account", "take-back", log()[0]["number"])
    nbmail("sync")
    assert "Nothing in the inbox would move" in nbmail("account", "file-older", "home").out
    assert (server.mail(), labels()) == (SPAM[1:2], [])
    nbmail("mark", "ham", log()[-1]["id"])
    nbmail("sync")
    assert (server.mail(), server.mail(FILED)) == (SPAM[1::-1], [])


def test_categories_are_a_second_switch_and_never_lead_to_the_trash(filing, tmp_path):
    server = filing()
    garden, choir = on("Garden", 12), on("Choir", 12)
    for name, mail in (("Trash", garden[:10]), ("合唱", choir[:10])):
        nbmail("categorize", name, write_mbox(tmp_path / "taught", mail))
        nbmail("train", "ham", tmp_path / "taught")
    server.deliver(garden[10])
    nbmail("sync")
    nbmail("account", "set", "home", "--file-categories")
    server.deliver(garden[11], choir[11])
    nbmail("sync")
    assert [server.mail(name) for name in ("INBOX", "nbmail - Trash", "&VAhVMQ-")] == [
        garden[10:11],
        garden[11:],
        choir[11:],
    ]


@pytest.mark.parametrize("settings", ["", WITHOUT_MOVE])
@pytest.mark.parametrize("fault", ["before", "after", "kill"])
def test_a_cut_or_a_kill_at_any_change_loses_and_repeats_nothing(filing, settings, fault):
    server, delivered = filing(settings), []
    for skipping in itertools.count():
        mail = [invented("spam", 200 + 2 * skipping + more) for more in range(2)]
        server.deliver(*mail)
        delivered += mail
        server.proxy.cut_at("^(UID (STORE|MOVE|COPY|EXPUNGE)|SELECT)", fault.replace("kill", "after"), skipping)
        with subprocess.Popen([program("nbmail"), "sync"], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as sync:
            if fault == "kill":
                cuts = server.proxy.on_command
                server.proxy.on_command = lambda command, cuts=cuts, sync=sync: (
                    cuts(command) and (sync.kill() or "after")
                )
            error = sync.communicate()[1]
        assert set(server.mail()) | set(server.mail(FILED)) == set(delivered)
        server.proxy.on_command = lambda command: None
        nbmail("sync")
        assert (server.mail(), sorted(server.mail(FILED))) == ([], sorted(delivered))
        assert (len(log()), labels()) == (len(delivered), [])
        if not sync.returncode:
            break
        assert fault == "kill" or b"was cut" in error
    assert skipping >= 3


def test_a_full_quota_is_told_and_loses_nothing(filing):
    quota = "mail_plugins = quota\nplugin {\nquota = maildir:User\nquota_rule = *:messages=2\n}"
    server = filing(f"{WITHOUT_MOVE}\n{quota}")
    server.deliver(HAM[0], SPAM[0])
    assert "over its quota" in nbmail("sync", code=1).err
    assert server.mail() == [HAM[0], SPAM[0]]
    server.delete(HAM[0])
    nbmail("sync")
    assert (server.mail(), server.mail(FILED), len(log())) == ([], SPAM[:1], 1)


def test_watch_files_as_mail_arrives_and_reconnects(filing):
    server = filing()
    with subprocess.Popen(
        [program("nbmail"), "watch"], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as watch:
        try:
            assert watch.stdout.readline() == "home: No new mail.\n"
            while "IDLE" not in server.proxy.commands and watch.poll() is None:
                time.sleep(0.05)
            server.deliver(SPAM[0])
            assert watch.stdout.readline() == "home: 1 new message. 1 filed as spam.\n"
            server.proxy.cut_all()
            assert "was cut" in watch.stderr.readline()
            server.deliver(SPAM[1])
            assert any("1 filed as spam" in line for line in watch.stdout)
        finally:
            watch.terminate()
    assert server.mail(FILED) == SPAM[:2]
    assert watch.returncode == 0 or os.name == "nt"  # where `terminate` kills


def test_spam_that_comes_while_the_model_is_rebuilt_is_filed_once_it_is_ready(filing, library):
    server, is_waiting = filing(), threading.Event()
    server.deliver(SPAM[0])

    def sync():
        task = Task(lambda progress: progress.activity.startswith("Waiting") and is_waiting.set())
        with accounts.connected(library, accounts.named(library, "home"), task) as connection:
            return syncing.sync(library, connection, task)

    with ThreadPoolExecutor() as pool, library.lock(f"model-{library.model.name}", Task()):
        library.model_stores[library.model.name].discard()
        synced = pool.submit(sync)
        assert is_waiting.wait(60)
        assert server.mail() == SPAM[:1]
    assert (len(synced.result().moved), server.mail(FILED)) == (1, SPAM[:1])


def test_spam_that_finds_the_model_gone_is_filed_by_the_next_sync(filing, home, monkeypatch):
    server = filing()
    server.deliver(SPAM[0])
    with monkeypatch.context() as patch:
        patch.setattr(training, "update", lambda library, _: library.model_stores[library.model.name].discard())
        assert "being rebuilt" in nbmail("sync", code=1).err
    assert (server.mail(), "the model is not ready" in (home / "nbmail.log").read_text()) == (SPAM[:1], True)
    nbmail("sync")
    assert server.mail(FILED) == SPAM[:1]


def test_previewed_spam_that_the_user_then_moves_is_learnt(filing):
    server = filing(older=SPAM[:1])
    assert "Move 1 message" in nbmail("account", "file-older", "home", code=1).err
    server.move(SPAM[0], "INBOX", FILED)
    assert "Learnt 1 as spam" in nbmail("sync").out
    assert labels() == ["spam"]


def test_a_refused_move_of_older_mail_is_told(filing):
    server = filing(older=SPAM[:1])
    server.proxy.on_command = lambda command: "NO never" if command.startswith("UID MOVE") else None
    assert "could not be moved" in nbmail("account", "file-older", "home", "--yes", code=1).err
