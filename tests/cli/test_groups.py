"""One answer for a list, a sender or a run of near-copies."""

import json

import pytest

from nbmail.engine.groups import TEACHING_MEMBERS
from nbmail.library.library import Library
from nbmail.library.model import training
from nbmail.library.task import Task
from nbmail.mail.message import Message
from tests.support import (
    column,
    discussion,
    in_japanese,
    invented,
    listed,
    many,
    message,
    nbmail,
    start_groups,
    teach,
    write_mbox,
)


def printed(*arguments):
    return [json.loads(line) for line in nbmail(*arguments, "--json").out.splitlines()]


def groups():
    return {row["id"]: row["group"] for row in printed("review") if row["group"]}


def members(key):
    return {row["id"] for row in printed("review", "--group", key)}


def labelled(label):
    return {row["id"] for row in listed() if row["label"] == label}


@pytest.fixture
def shown(tmp_path):
    """Add a list with 95 unlabelled replies and a stranger's spam, and return the id that stands for it."""
    teach(tmp_path)
    stranger = invented("spam", 900, headers="List-Id: <choir.example.org>\n")
    nbmail("add", write_mbox(tmp_path / "box", [*discussion(100), stranger, *many("spam", 20), *many("ham", 20, 200)]))
    start_groups(column("id")[101:], column("id"))
    ((key, group),) = groups().items()
    assert group == {"name": "choir.example.org", "size": len(members(key))}
    return key


def test_one_answer_settles_a_list_but_not_a_strangers_post_and_one_undo_takes_it_back(shown):
    before, group = labelled("ham"), members(shown)
    # The batch's random draws stay out, since they must be answered one by one.
    assert (group <= set(column("id")[5:100]), len(group) >= 90) == (True, True)
    nbmail("mark", "ham", shown, "--group")
    assert (labelled("ham"), groups()) == (before | group, {})
    nbmail("undo")
    assert labelled("ham") == before


def test_a_groups_labels_come_back_from_a_backup(shown, tmp_path):
    nbmail("mark", "ham", shown, "--group")
    before = listed()
    nbmail("backup", tmp_path / "backup")
    nbmail("reset", "--yes")
    nbmail("restore", tmp_path / "backup")
    assert listed() == before


def test_importing_an_unedited_report_leaves_a_groups_labels_as_they_are(shown, tmp_path):
    nbmail("mark", "ham", shown, "--group")
    before = listed()
    nbmail("export", tmp_path / "report.csv")
    nbmail("import", tmp_path / "report.csv")
    assert listed() == before


def test_good_looking_members_of_a_spam_group_are_asked_about(shown):
    nbmail("mark", "spam", shown, "--group")
    assert json.loads(nbmail("status", "--json").out)["ham_lost"][1] > len(members(shown)) / 2
    assert len(members(shown) & {row["id"] for row in printed("review")}) >= 2


def test_a_friends_forward_is_not_grouped_with_the_spam_that_it_quotes(tmp_path):
    teach(tmp_path)
    text = Message(in_japanese("spam", 1)).plain_text()
    copies = [message("Look", f"{text}{name}\n", f"{name}@example.net") for name in ("ada", *"bcdefgh")]
    write_mbox(tmp_path / "mail/Inbox", copies + many("spam", 20) + many("ham", 20))
    write_mbox(
        tmp_path / "mail/Sent",
        [message(sender="lin@example.org").replace(b"To: lin@example.org", b"To: ada@example.net")],
    )
    nbmail("add", tmp_path / "mail")
    ids = column("id", "--folder", "Inbox")
    start_groups(ids[8:], ids[28:])
    grouped = set().union(*map(members, groups()))
    assert (len(grouped & set(ids[1:8])) >= 3, ids[0] in grouped) == (True, False)


def test_without_the_option_only_the_message_is_marked(shown):
    nbmail("mark", "ham", shown)
    assert column("label").count("ham") == 6


def test_a_groups_members_do_not_outvote_the_other_labels(shown):
    nbmail("mark", "ham", shown, "--group")
    with Library() as library:
        calibration = training.trained(library, Task()).scorer.calibration
    assert (calibration.labels, calibration.hints) == ((36, 35), (TEACHING_MEMBERS, 0))


def test_a_second_answer_changes_the_whole_group_but_no_label_of_its_own(shown):
    other = min(members(shown) - {shown})
    nbmail("mark", "spam", other)
    for label in ("spam", "ham"):
        nbmail("mark", label, shown, "--group")
    assert members(shown) - labelled("ham") == {other}


def test_a_senders_mail_is_offered_together_unless_their_labels_differ(tmp_path):
    teach(tmp_path)
    shop = many("spam", 32, sender="shop@example.net")
    nbmail("add", write_mbox(tmp_path / "box", shop + many("ham", 20) + many("spam", 5, 100)))
    start_groups(column("id")[-5:], column("id")[32:])
    assert [group["name"] for group in groups().values()] == ["shop@example.net"]
    for label, key in zip(("spam", "ham"), column("id"), strict=False):
        nbmail("mark", label, key)
    assert "shop@example.net" not in [group["name"] for group in groups().values()]


def test_a_message_without_a_group_says_so(shown):
    assert "offered no group" in nbmail("review", "--group", column("id")[-1], code=1).err
