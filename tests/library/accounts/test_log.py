import base64
import logging
import re
import time
from pathlib import Path
from unittest.mock import Mock

import pytest
from imapclient.exceptions import ProtocolError

from nbmail.imap.fetch_answers import by_uid
from nbmail.library import error_log
from tests.imap_server import FILED, PASSWORD
from tests.library.accounts.test_filing import HAM, SPAM, filing, log
from tests.support import message, nbmail

__all__ = ["filing"]


def logged(home):
    return (home / "nbmail.log").read_text("utf-8")


def lines_about(home, uid):
    return " ".join(re.findall(rf"home: INBOX uid {uid}, id \w+: (.*)", logged(home)))


def test_the_log_says_why_each_new_message_moved_or_stayed(filing, home):
    server = filing()
    server.deliver(SPAM[0], HAM[0], message("Hm", "Zzz.\n"))
    server.deliver(SPAM[1], flags="(\\Flagged)")
    server.deliver(SPAM[2], date=time.time() - 9 * 86400)
    server.deliver(SPAM[3], flags="(nbmail_filed)")
    server.deliver(SPAM[4], to="Work")
    server.deliver(SPAM[4], SPAM[5])
    server.proxy.on_command = lambda command: "NO broken" if re.match(r"UID FETCH \S*8\S* \(BODY", command) else None
    nbmail("sync", code=1)
    server.proxy.on_command = lambda command: "NO never" if command.startswith("UID MOVE") else None
    nbmail("sync", code=1)
    expected = (
        rf"spam \(reason: score, score: [\d.]+\); belongs in {FILED} was moved to {FILED}",
        "ham .* filing by category is switched off",
        "unsure .* never filed",
        "a flag protects it",
        "its date is too old",
        "nbmail has moved it before",
        "in another folder",
        "not downloaded yet.* the server refused",
    )
    for uid, pattern in enumerate(expected, 1):
        assert re.search(pattern, lines_about(home, uid))
    for text in (f"uid 1, id {log()[0]['id']}", "connecting to 127.0.0.1", "sync begins", "sync ends", "never"):
        assert text in logged(home)


def test_the_log_says_when_filing_is_off_and_when_the_connection_is_cut(server, home):
    server.add_account()
    nbmail("sync")
    server.deliver(SPAM[0])
    nbmail("sync")
    assert lines_about(home, 1) == "stays, because filing is switched off"
    server.proxy.cut_at("^LIST", "before")
    nbmail("sync", code=1)
    assert "home: stopped: The connection to 127.0.0.1 was cut." in logged(home)


def test_verbose_prints_the_log_with_more_detail_for_one_command(server, home):
    server.add_account()
    printed = nbmail("--verbose", "sync").err
    assert ("sync begins" in printed, "the server offers" in printed) == (True, True)
    assert ("the server offers" in logged(home), nbmail("sync").err) == (False, "")


def test_no_password_token_subject_or_text_is_logged(filing, home):
    server = filing()
    server.deliver(SPAM[0], HAM[0], message("Quokka", "Wombat.\n"))
    printed = nbmail("--verbose", "sync").err
    server.move(SPAM[0], FILED, "INBOX")
    printed += nbmail("--verbose", "account", "file-older", "home").err
    for option in ("--password-command", "--token-command"):
        printed += nbmail("--verbose", "account", "set", "home", option, "echo hunter2", code=1).err
    private = [PASSWORD, "hunter2", base64.b64encode(b"user=lin\1auth=").decode()[:16], "Quokka", "Wombat"]
    for raw in (SPAM[0].decode(), HAM[0].decode()):
        private += [re.search("Subject: (.*)", raw)[1], raw.partition("\n\n")[2][:20]]
    assert "was moved" in printed
    assert [text for text in private if text in printed + logged(home)] == []


def test_an_unreadable_answer_is_not_quoted_in_the_error():
    with pytest.raises(ProtocolError) as caught:
        by_uid([(b"1 (UID 2 BODY[] {6}", b"Wombat"), b" ODD)"])
    assert "Wombat" not in str(caught.value)


def test_a_full_log_is_rotated_and_nbmail_owns_its_files(library, home, monkeypatch):
    monkeypatch.setattr(error_log, "_MOST_LOG_BYTES", 100)
    for word in ("first", "second", "third"):
        logging.getLogger("nbmail.test").info(word * 30)
    assert ("second" in (home / "nbmail.log.1").read_text(), "second" in logged(home)) == (True, False)
    assert all(map(library.owns, home.glob("nbmail.log*")))


def test_a_log_that_windows_will_not_rename_loses_no_line(library, home, monkeypatch):
    monkeypatch.setattr(error_log, "_MOST_LOG_BYTES", 10)
    monkeypatch.setattr(Path, "replace", Mock(side_effect=PermissionError))
    for word in ("first", "second"):
        logging.getLogger("nbmail.test").info(word)
    assert [line.split()[-1] for line in logged(home).splitlines()] == ["first", "second"]
