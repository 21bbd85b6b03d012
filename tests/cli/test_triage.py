import json

import pytest

from nbmail.engine.estimate import Estimate, Range
from nbmail.library.browse.progress import estimate_text
from tests.support import (
    call,
    column,
    in_japanese,
    invented,
    listed,
    many,
    many_in_japanese,
    nbmail,
    read_mbox,
    teach,
    write_mbox,
)


def status():
    return json.loads(nbmail("status", "--json").out)


def ids(*command):
    return [json.loads(line)["id"] for line in nbmail(*command, "--json").out.splitlines()]


def test_review_mark_and_status_lead_to_a_clean_export(tmp_path):
    nbmail("add", write_mbox(tmp_path / "box", many("spam", 200) + many("ham", 300) + many("ham", 20)))
    truth = {row["id"]: "spam" if row["from"].startswith("s") else "ham" for row in listed()}
    assert (status()["ready"], status()["spam_left"], status()["ham_lost"]) == (False, [0, 500], [0, 0])
    asked = []
    while not status()["ready"]:
        batch = ids("review")
        assert (len(set(batch) - set(asked)), ids("review")) == (10, batch)
        asked += batch
        for label in {truth[key] for key in batch}:
            nbmail("mark", label, *(key for key in batch if truth[key] == label))
    assert len(asked) <= 150
    assert nbmail("status").out.startswith("Ready. At most ")
    nbmail("export", tmp_path / "clean", "--verdict", "ham", "--verdict", "unsure", "--left-out", tmp_path / "rest")
    assert read_mbox(tmp_path / "clean") == many("ham", 300) + many("ham", 20)
    assert read_mbox(tmp_path / "rest") == many("spam", 200)


def test_mark_takes_the_start_of_an_id_and_is_one_step(tmp_path):
    nbmail("add", write_mbox(tmp_path / "box", many("ham", 3)))
    first, second, _ = column("id")
    nbmail("mark", "spam", first[:10], second.upper(), first)
    assert "1 label changed, 1 of them from spam" in nbmail("mark", "ham", first).out
    nbmail("mark", "none", second)
    assert column("label") == ["ham", None, None]
    nbmail("undo")
    nbmail("undo")
    assert column("label") == ["spam", "spam", None]


@pytest.mark.parametrize(("bad", "why"), [("0" * 32, "No added message"), ("inbox", "not a message's id")])
def test_one_bad_id_marks_nothing(tmp_path, bad, why):
    nbmail("add", write_mbox(tmp_path / "box", many("ham", 1)))
    assert why in nbmail("mark", "spam", *column("id"), bad, code=1).err
    assert column("label") == [None]


@pytest.mark.parametrize("command", ["review", "status"])
def test_with_no_mail_it_says_how_to_add_some(command):
    assert "nbmail add" in nbmail(command, code=1).err


@pytest.mark.parametrize("left_out", ["clean", "taken"])
def test_if_the_left_out_mail_cannot_be_written_nothing_is(tmp_path, left_out):
    nbmail("add", write_mbox(tmp_path / "box", many("ham", 1)))
    (tmp_path / "taken").write_text("mine")
    nbmail("export", tmp_path / "clean", "--left-out", tmp_path / left_out, code=1)
    assert ((tmp_path / "clean").exists(), (tmp_path / "taken").read_text()) == (False, "mine")


def test_an_answer_settles_its_pile_for_the_filter_too_and_can_be_taken_back(tmp_path):
    def filtered():
        return call("nbmail-filter", data=in_japanese("spam", 900, delivered=False)).returncode

    teach(tmp_path)
    nbmail("train", "spam", write_mbox(tmp_path / "foreign", many_in_japanese("spam", 20, delivered=False)))
    nbmail("add", write_mbox(tmp_path / "box", many_in_japanese("spam", 8, 500, delivered=False)))
    assert (status()["question"], set(column("verdict")), filtered()) == ("Japanese", {"unsure"}, 2)
    assert "`nbmail answer Japanese no` settles 8 messages" in nbmail("status").out
    nbmail("answer", "japanese", "no")
    assert (status()["question"], set(column("verdict")), filtered()) == (None, {"spam"}, 0)
    assert "good mail in Japanese: no" in nbmail("settings").out
    nbmail("answer", "Japanese", "none")
    assert set(column("verdict")) == {"unsure"}


def test_a_confirmation_ends_with_its_label_and_travels_in_a_backup(tmp_path):
    teach(tmp_path)
    nbmail("add", write_mbox(tmp_path / "box", [invented("ham", 1)]))
    (key,) = column("id")
    nbmail("mark", "spam", key)
    assert (ids("doubted"), "contradict 1 label" in nbmail("status").out) == ([key], True)
    nbmail("mark", "spam", key)
    assert ids("doubted") == []
    nbmail("backup", tmp_path / "backup")

    nbmail("train", "ham", tmp_path / "box")
    nbmail("train", "spam", tmp_path / "box")
    assert ids("doubted") == [key]
    nbmail("mark", "spam", key)
    nbmail("reset", "--yes")
    teach(tmp_path)
    nbmail("mark", "spam", key)
    assert ids("doubted") == [key]
    nbmail("restore", tmp_path / "backup")
    assert ids("doubted") == []


@pytest.mark.parametrize(
    ("spam", "left", "lost", "progress", "text"),
    [
        (900, (21, 58), (0, 5), 1, "Ready. About 21 to 58 spam are left in 5,100 clean messages. At most 5 good ones"),
        (900, (456, 1234), (0, 1), 0.5, "Not ready yet. About 450 to 1,300 spam are left in 5,100 clean messages."),
        (900, (0, 0), (0, 0), 1, "Ready. No spam is left in 5,100 clean messages. No good one is in the spam."),
        (0, (0, 1), (0, 0), 1, "Ready. At most 1 spam is left in 5,100 clean messages."),
        (0, (0, 5100), (0, 0), 0, "Not ready yet. Any of 5,100 clean messages may be spam."),
    ],
)
def test_progress_in_plain_words(spam, left, lost, progress, text):
    assert estimate_text(Estimate(5100, spam, Range(*left), Range(*lost), progress, 1)).startswith(text)


def test_a_fall_of_the_progress_is_explained_once(tmp_path):
    box = write_mbox(tmp_path / "box", many("ham", 2))
    nbmail("add", box)
    nbmail("mark", "ham", *column("id"))
    assert status()["setback"] is None
    write_mbox(box, many("ham", 20))
    assert [status()["setback"] for _ in "12"] == ["Progress went back because the mail has changed.", None]


def test_review_asks_about_a_doubted_label_until_it_is_confirmed(tmp_path):
    teach(tmp_path)
    nbmail("add", write_mbox(tmp_path / "box", many("ham", 30)))
    nbmail("mark", "spam", slip := column("id")[0])
    assert ids("review")[0] == slip
    nbmail("mark", "spam", slip)
    assert slip not in ids("review")


def test_mail_that_is_new_or_unreadable_is_never_ready(tmp_path):
    box = write_mbox(tmp_path / "box", many("ham", 2))
    nbmail("add", box)
    nbmail("mark", "ham", *column("id"))
    assert status()["ready"]
    write_mbox(box, many("ham", 20))
    assert not status()["ready"]
    nbmail("train", "ham", box)
    box.unlink()
    assert not status()["ready"]
    assert nbmail("status").out.startswith("Not ready: some of the mail has not been read.")
