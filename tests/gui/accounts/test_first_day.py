from nbmail.library.accounts import marked_mail
from nbmail.library.browse.views import View
from tests.gui.accounts.test_accounts import HAM, SPAM, server
from tests.imap_server import FILED
from tests.support import nbmail, teach

__all__ = ["server"]


def test_a_young_model_says_so_and_a_mark_moves_mail_until_it_is_undone(start, server, monkeypatch, tmp_path):
    monkeypatch.setattr(marked_mail, "_QUIET_SECONDS", 0)
    server.deliver(SPAM[0])
    server.add_account("--file-spam")
    user = start()
    notice = user.window.readiness_notice
    user.until(lambda: user.subjects and notice.isVisible())
    assert "25 good and 10 spam" in notice.message.text()
    user.activate()
    user.press("S")
    user.until(lambda: server.mail(FILED) and "25 good and 9 spam" in notice.message.text())
    user.press("Ctrl+Z")
    user.until(server.mail)
    user.click(notice.buttons[0])
    assert (user.window.sidebar.destination, notice.isVisible()) == (View.REVIEW, False)
    assert "25 good" in user.hint
    teach(tmp_path)
    user.until(lambda: user.hint.startswith("nbmail knows enough to file spam."))
    user.press("Ctrl+1")
    assert (notice.isVisible(), user.hint) == (False, "")


def test_the_digest_rescues_with_one_key_and_is_empty_after_a_look(start, server, monkeypatch, tmp_path):
    monkeypatch.setattr(marked_mail, "_QUIET_SECONDS", 0)
    teach(tmp_path)
    server.add_account("--file-spam")
    server.deliver(HAM[0], *SPAM)
    nbmail("sync")
    user = start()
    user.until(lambda: user.count_of(View.FILED) == "3")
    user.activate()
    user.press("F")
    snapshot = user.session.snapshot
    scores = snapshot.scores.log_odds[user.mail.messages.rows].tolist()
    assert (len(scores), scores) == (3, sorted(scores))
    user.press("H")
    user.until(lambda: len(server.mail()) == 2 and user.count_of(View.FILED) == "2")
    user.press("Ctrl+1")
    user.until(lambda: user.count_of(View.FILED) == "0")


def test_the_digest_is_hidden_without_filing(start):
    assert start().window.sidebar.items[View.FILED].isHidden()
