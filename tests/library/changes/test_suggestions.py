import pytest

from tests.support import call, column, discussion, listed, many, message, nbmail, teach, write_mbox

TO_ADA = message("Hi", sender="lin@example.org").replace(b"To: lin@", b"To: ada@")
OLD = {"date": "4 Mar 2012 08:00 +0000"}
MODERN = {"headers": "ARC-Seal: i=1\nAuthentication-Results: mx; dkim=pass spf=pass dmarc=pass\n"}


def test_learning_from_junk_and_sent_is_one_undoable_step_and_needs_a_yes(tmp_path):
    write_mbox(tmp_path / "Courrier indésirable", many("spam", 4))
    write_mbox(tmp_path / "Sent", many("ham", 2, delivered=False))
    write_mbox(tmp_path / "Inbox", many("ham", 1, 10, headers="X-Status: A\n") + many("ham", 1, 20))
    nbmail("add", tmp_path)
    assert "4 in Junk, 3 sent or answered: learn from them?" in nbmail("learn", code=1).err
    assert set(column("hint")) == {None}
    nbmail("learn", "--yes")
    assert column("hint") == column("source_label") == ["spam"] * 4 + ["ham", None, "ham", "ham"]
    assert set(column("label")) == {None}
    nbmail("undo")
    assert set(column("hint")) == {None}


def test_a_providers_mistake_is_not_hidden_and_review_asks_about_it(tmp_path):
    write_mbox(tmp_path / "mail/Junk", many("ham", 1) + many("spam", 40))
    write_mbox(tmp_path / "mail/Inbox", many("ham", 40, 100))
    nbmail("add", tmp_path / "mail")
    nbmail("learn", "--yes")
    teach(tmp_path)
    mistake, *others = listed("--folder", "Junk")
    assert (mistake["hint"], mistake["verdict"] != "spam", {row["verdict"] for row in others}) == (
        "spam",
        True,
        {"spam"},
    )
    assert mistake["id"] in nbmail("review", "--json").out
    assert "Your provider put it in Junk" in nbmail("explain", mistake["id"]).out
    nbmail("mark", "ham", mistake["id"])
    assert "1 good message was in your Spam folder." in nbmail("status").out


def test_a_sender_gives_one_hint_and_junk_that_the_labels_call_good_gives_none(tmp_path):
    teach(tmp_path)
    nbmail("add", write_mbox(tmp_path / "Junk", many("spam", 3, sender="shop@example.net") + many("ham", 2)))
    for _ in range(2):
        nbmail("learn", "--yes")
    assert column("hint") == ["spam", None, None, None, None]


def test_spam_from_a_friends_address_is_not_called_rescued(tmp_path):
    teach(tmp_path)
    write_mbox(tmp_path / "mail/Junk", many("spam", 2, sender="ada@example.org"))
    write_mbox(tmp_path / "mail/Sent", [TO_ADA])
    nbmail("add", tmp_path / "mail")
    assert "Spam folder" not in nbmail("status").out


def test_hints_alone_call_nothing_spam(tmp_path):
    nbmail("add", write_mbox(tmp_path / "Junk", many("spam", 40)))
    nbmail("learn", "--yes")
    assert set(column("verdict")) == {"unsure"}


def test_replies_and_correspondents_in_junk_teach_nothing(tmp_path):
    write_mbox(tmp_path / "mail/Junk", [*discussion(1), message(), *many("spam", 1)])
    write_mbox(tmp_path / "mail/Sent", [TO_ADA])
    nbmail("add", tmp_path / "mail")
    nbmail("learn", "--yes")
    assert column("hint", "--folder", "Junk") == [None, None, "spam"]


@pytest.mark.parametrize("has_inbox", [True, False])
def test_good_mail_is_not_exported_into_the_junk_folder(tmp_path, has_inbox):
    write_mbox(tmp_path / "mail/Spam", many("ham", 1) + many("spam", 1))
    write_mbox(tmp_path / "mail/Deleted Items/Inbox", many("ham", 1, 200))
    write_mbox(tmp_path / "mail" / ("Posteingang" if has_inbox else "Archive"), many("ham", 1, 100))
    nbmail("add", tmp_path / "mail")
    nbmail("mark", "ham", column("id", "--folder", "Spam")[0])
    nbmail("export", tmp_path / "out", "--format", "maildir")
    nbmail("remove", tmp_path / "mail")
    nbmail("add", tmp_path / "out")
    folders = {row["from"][:2]: row["folder"] for row in listed()}
    assert (folders["s0"], folders["h0"].lower()) == ("Spam", "posteingang" if has_inbox else "inbox")


def test_the_users_own_label_is_not_overruled(tmp_path):
    nbmail("add", write_mbox(tmp_path / "Junk", many("spam", 2)))
    nbmail("train", "ham", write_mbox(tmp_path / "one", many("spam", 1)))
    nbmail("learn", "--yes")
    assert (column("label"), column("hint")) == (["ham", None], [None, "spam"])


def test_recent_junk_does_not_teach_that_recent_mail_is_spam(tmp_path):
    def answered(count, start, headers="", **options):
        return many("ham", count, start, headers=headers + "X-Status: A\n", **options)

    write_mbox(tmp_path / "Junk", many("spam", 30, **MODERN))
    write_mbox(tmp_path / "Archive", answered(200, 0, **OLD) + answered(20, 300, **MODERN))
    write_mbox(tmp_path / "Inbox", many("ham", 10, 500, **MODERN))
    nbmail("add", tmp_path)
    assert "200 more are left out" in nbmail("learn", "--yes").err
    new = listed("--folder", "Inbox")
    assert {row["verdict"] for row in new} == {"ham"}
    shares = [line for line in nbmail("explain", new[0]["id"], "--top", "999").out.splitlines() if "dkim=pass" in line]
    assert all(abs(float(line.split()[0])) < 0.001 for line in shares)


def test_with_no_good_mail_of_the_junks_period_only_good_mail_is_offered(tmp_path):
    write_mbox(tmp_path / "Junk", many("spam", 5))
    write_mbox(tmp_path / "Sent", many("ham", 3, **OLD))
    nbmail("add", tmp_path)
    nbmail("learn", "--yes")
    assert column("hint") == [None] * 5 + ["ham"] * 3


def test_what_the_filter_sent_to_junk_is_not_offered_back(tmp_path):
    teach(tmp_path)
    guessed, by_hand = many("spam", 2)
    assert call("nbmail-filter", data=guessed).returncode == 0
    nbmail("add", write_mbox(tmp_path / "Junk", [guessed, by_hand]))
    nbmail("learn", "--yes")
    assert column("hint") == [None, "spam"]
