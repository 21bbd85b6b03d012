"""Two data directories file the mail of one account."""

import contextlib

import pytest

from tests.imap_server import FILED
from tests.library.accounts.test_filing import HAM, SPAM, filing, labels, log
from tests.support import column, nbmail, teach

__all__ = ["filing"]


@pytest.fixture
def server(filing, laptop, tmp_path):
    server = filing()
    with laptop():
        teach(tmp_path)
        server.add_account("--file-spam")
        nbmail("sync")
    return server


@pytest.fixture
def laptop(tmp_path, monkeypatch):
    @contextlib.contextmanager
    def switched():
        with monkeypatch.context() as patch:
            patch.setenv("NBMAIL_HOME", str(tmp_path / "laptop"))
            yield

    return switched


@pytest.fixture
def laptops_labels(laptop):
    """Sync here and then on the laptop, and give the labels there."""

    def synced():
        nbmail("sync")
        with laptop():
            nbmail("sync")
            return labels()

    return synced


def test_a_take_back_teaches_the_other_nothing_and_later_moves_teach_both(server, laptops_labels):
    server.deliver(SPAM[0])
    assert laptops_labels() == []
    nbmail("account", "take-back", log()[0]["number"])
    assert (laptops_labels(), server.mail()) == ([], SPAM[:1])
    for source, target, label in (("INBOX", FILED, "spam"), (FILED, "INBOX", "ham")):
        server.move(SPAM[0], source, target)
        assert (laptops_labels(), labels()) == ([label], [label])


def test_an_undone_mark_teaches_the_other_nothing(server, laptops_labels):
    server.deliver(HAM[0])
    nbmail("sync")
    nbmail("mark", "spam", *column("id"))
    assert (laptops_labels(), server.mail(FILED)) == ([], HAM[:1])
    nbmail("undo")
    assert (laptops_labels(), server.mail()) == ([], HAM[:1])


def test_a_rescue_teaches_the_other_and_undoing_it_does_not(server, laptops_labels):
    server.deliver(SPAM[0])
    laptops_labels()
    nbmail("mark", "ham", *column("id"))
    assert laptops_labels() == ["ham"]
    nbmail("undo")
    assert ("spam" in laptops_labels(), server.mail(FILED)) == (False, SPAM[:1])


def test_a_rescue_teaches_after_a_take_back_that_the_server_refused(server):
    server.deliver(SPAM[0])
    nbmail("sync")
    server.proxy.answer("^UID MOVE", "NO [OVERQUOTA] full")
    nbmail("account", "take-back", log()[0]["number"], code=1)
    nbmail("sync")
    server.move(SPAM[0], FILED, "INBOX")
    nbmail("sync")
    assert labels() == ["ham"]


@pytest.mark.parametrize("saw_it_filed", [False, True])
def test_without_keywords_the_other_leaves_rescued_mail_and_files_the_rest(server, laptop, saw_it_filed):
    server.proxy.answer(r"^UID STORE .*nbmail_", "NO no keywords here")
    server.deliver(SPAM[0])
    nbmail("sync")
    with laptop():
        if saw_it_filed:
            nbmail("sync")
        server.move(SPAM[0], FILED, "INBOX")
        nbmail("sync")
        assert server.mail() == SPAM[:1]
        server.deliver(HAM[0], SPAM[1])
        server.delete(HAM[0])
        nbmail("sync")
    assert (server.mail(), server.mail(FILED)) == (SPAM[:1], SPAM[1:2])


def test_a_rescue_teaches_where_filing_is_off_and_the_keyword_of_a_take_back_stays(filing):
    server = filing()
    server.deliver(SPAM[0])
    nbmail("sync")
    nbmail("account", "take-back", log()[0]["number"])
    server.deliver(SPAM[1])
    nbmail("sync")
    nbmail("account", "set", "home", "--no-file-spam")
    for source, target, label in (("INBOX", FILED, "spam"), (FILED, "INBOX", "ham")):
        server.move(SPAM[0], source, target)
        nbmail("sync")
        assert labels() == [label]
