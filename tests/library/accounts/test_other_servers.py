import pytest

from tests import other_servers
from tests.imap_server import FILED, behind_a_proxy
from tests.library.accounts.test_filing import HAM, SPAM, labels
from tests.support import listed, nbmail, teach


@pytest.mark.parametrize(("name", "filed"), [("cyrus", FILED), ("courier", f"INBOX.{FILED}")])
def test_mirroring_filing_and_rescuing(name, filed, tmp_path):
    teach(tmp_path)
    with behind_a_proxy(tmp_path, getattr(other_servers, name)()) as server:
        server.deliver(SPAM[0], *HAM)
        server.add_account()
        nbmail("account", "set", "home", "--file-spam")
        nbmail("sync")
        server.delete(HAM[2])
        nbmail("sync")
        server.flag(HAM[0], "\\Answered")
        server.deliver(*SPAM[1:3])
        assert "2 filed as spam" in nbmail("sync").out
        assert (server.mail(), server.mail(filed)) == ([SPAM[0], *HAM[:2]], SPAM[1:3])
        assert [row["source_label"] for row in listed("--folder", "INBOX")].count("ham") == 1
        server.move(SPAM[1], filed, "INBOX")
        server.move(SPAM[0], "INBOX", filed)
        nbmail("sync")
        assert (labels(), len(listed()), SPAM[1] in server.mail()) == (["ham", "spam"], 5, True)
