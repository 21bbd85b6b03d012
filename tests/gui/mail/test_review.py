"""Review's questions about doubted labels and about groups."""

import pytest

from nbmail.library.browse.views import View
from tests.support import column, discussion, many, nbmail, start_groups, teach, write_mbox


def test_a_slip_is_asked_about_again_until_it_is_confirmed(start, taught):
    taught.press("S", "S", "S", "H")
    mistaken = taught.subjects[1]
    taught.go_to(View.REVIEW)
    assert (taught.subjects[0], taught.asked.startswith("You marked this spam, but")) == (mistaken, True)
    taught.press("S")
    assert taught.asked == "Spam (S) or good (H)?"
    taught.close()
    again = start()
    again.go_to(View.REVIEW)
    assert mistaken not in again.subjects


@pytest.fixture
def at_a_list(start, tmp_path):
    """Review, at its question about a list. Five of each class are labelled already."""
    teach(tmp_path)
    nbmail("add", write_mbox(tmp_path / "box", discussion(150) + many("spam", 20)))
    start_groups(column("id")[150:], column("id"))
    user = start()
    user.go_to(View.REVIEW)
    user.size = user.mail.messages.groups[user.mail.list.current_number].size
    assert user.size >= 140
    assert user.asked.endswith(f"all {user.size} posts on the list choir.example.org.")
    return user


def newly_labelled():
    return tuple(column("label").count(label) - 5 for label in ("ham", "spam"))


def test_one_key_answers_for_a_group_and_one_undo_takes_it_back(at_a_list):
    assert at_a_list.mail.messages.row_at(0).aside == f"and {at_a_list.size - 1} like it"
    at_a_list.press("H")
    assert (newly_labelled(), at_a_list.mail.list.position) == ((at_a_list.size, 0), 1)
    at_a_list.press("Ctrl+Z")
    assert (newly_labelled(), at_a_list.mail.list.position) == ((0, 0), 0)


def test_calling_a_large_group_spam_asks_first_and_a_second_answer_corrects_it(at_a_list):
    at_a_list.press("S")
    assert at_a_list.question.startswith(f"Mark all {at_a_list.size} posts on the list choir.example.org as spam?")
    at_a_list.click_button("Mark")
    assert newly_labelled() == (0, at_a_list.size)
    at_a_list.press("K", "H")
    assert newly_labelled() == (at_a_list.size, 0)


def test_a_group_can_be_looked_through_and_a_member_marked_there_keeps_its_label(at_a_list):
    batch = at_a_list.subjects
    at_a_list.click_button("Show them")
    assert (len(at_a_list.subjects), at_a_list.asked) == (at_a_list.size, "")
    at_a_list.press("End" if at_a_list.mail.list.position < 100 else "Home", "S", "Esc")
    assert at_a_list.subjects == batch
    at_a_list.press("H")
    assert newly_labelled() == (at_a_list.size - 1, 1)


def test_only_this_one_leaves_the_group_alone(at_a_list):
    at_a_list.click_button("Only this one")
    at_a_list.press("H")
    assert newly_labelled() == (1, 0)
