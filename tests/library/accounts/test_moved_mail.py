import pytest

from nbmail.imap.new_uids import new_uids_from
from nbmail.mail.message import Message
from tests.imap_server import FILED
from tests.library.accounts.test_filing import HAM, SPAM, WITHOUT_MOVE, filing, labels, log
from tests.library.accounts.test_mirroring import downloads
from tests.support import listed, nbmail, read_mbox

__all__ = ["filing"]


@pytest.fixture
def parsed(monkeypatch):
    """The bytes of each message that is parsed, once for each time."""
    found, parse = [], Message.__init__

    def counting(self, raw, *more, **options):
        found.append(raw.replace(b"\r\n", b"\n"))
        parse(self, raw, *more, **options)

    monkeypatch.setattr(Message, "__init__", counting)
    return found


@pytest.mark.parametrize("settings", ["", WITHOUT_MOVE])
def test_filed_spam_is_downloaded_once_and_parsed_once(filing, parsed, settings, tmp_path):
    server, mail = filing(settings), [SPAM[0], HAM[0], *SPAM[1:3]]
    server.deliver(*mail)
    assert "3 filed as spam" in nbmail("sync").out
    nbmail("sync")
    assert (downloads(server), [parsed.count(raw) for raw in mail]) == (4, [1, 1, 1, 1])
    assert sorted(row["folder"] for row in listed()) == ["INBOX", FILED, FILED, FILED]
    nbmail("account", "take-back", log()[1]["number"])
    assert (downloads(server), server.mail(), labels()) == (0, [HAM[0], SPAM[1]], [])
    nbmail("export", tmp_path / "out")
    assert {raw.replace(b"\r\n", b"\n") for raw in read_mbox(tmp_path / "out")} == set(mail)


@pytest.mark.parametrize(
    ("shown", "real"),
    [(b"[OTHER ", b"[COPYUID "), (b"[COPYUID 1", b"[COPYUID "), (b" 1:2 2,1]", b" 1:2 1:2]")],
    ids=["no answer", "another folder's UIDs", "the wrong order"],
)
def test_mail_is_downloaded_again_unless_the_server_says_where_it_went(filing, parsed, shown, real):
    server = filing()
    mail = [SPAM[0], SPAM[1] + b"\n" * 500]
    server.deliver(*mail)
    server.proxy.renamed = {shown: real}
    assert "2 filed as spam" in nbmail("sync").out
    assert (downloads(server), [parsed.count(raw) for raw in mail], labels()) == (4, [1, 1], [])


def test_copyuid_pairs_old_uids_with_new_ones():
    assert new_uids_from(b"7 3,6:5 10:12", [3, 5, 6]) == {3: (7, 10), 5: (7, 11), 6: (7, 12)}


@pytest.mark.parametrize("answer", [b"", b"7 3", b"7 3,5 9", b"7 3,4 8:9", b"7 3,5 9,9", b"7 3 1:4000000000", b"7 3 *"])
def test_a_doubtful_copyuid_is_ignored(answer):
    assert new_uids_from(answer, [3, 5]) == {}
