import numpy as np
import pytest

from nbmail.engine.advice import next_labels, script_question
from nbmail.engine.arrays import HAM, SPAM, UNLABELLED, UNSURE
from nbmail.engine.calibration import Calibration
from nbmail.engine.verdicts import Thresholds, to_log_odds
from nbmail.mail.message import Message
from tests.engine.support import each_model, explained, log_odds, scores, trained, verdicts
from tests.support import COMMON, at_second_account, in_japanese, invented, many, many_in_japanese, message

BARE_SPAM = many_in_japanese("spam", 20, 100, delivered=False)
"""With no headers to go by."""


def caught(scorer, raws):
    return np.mean(scores(scorer, raws).verdicts(Thresholds()) == SPAM)


@each_model
@pytest.mark.parametrize(("spam", "ham"), [(0, 0), (30, 0), (0, 30), (1, 1), (200, 2)])
def test_too_few_labels_give_no_verdict(model, spam, ham):
    scorer = trained(many("spam", spam), many("ham", ham), model)
    assert verdicts(scorer, many("spam", 5, 500) + many("ham", 5, 500)) == {UNSURE}


@each_model
def test_spam_in_a_script_with_no_ham_loses_no_ham_in_it(model):
    scorer = trained(many("spam", 30) + BARE_SPAM, many("ham", 40), model)
    assert SPAM not in verdicts(scorer, many_in_japanese("ham", 20, 500, delivered=False) + many_in_japanese("ham", 20))


def test_held_mail_has_an_unsure_score_and_says_why():
    found = explained(trained(many("spam", 30) + BARE_SPAM, many("ham", 40)), in_japanese("ham", 500, delivered=False))
    assert (found.verdict, 0.5 < found.score < Thresholds().spam) == ("unsure", True)
    assert found.held_back == "It looks like spam, but you have marked too few good messages in Japanese."
    assert found.baseline + sum(clue.share for clue in found.clues) == pytest.approx(to_log_odds(found.score), abs=1e-3)
    assert found.caution > 1


def test_headers_convict_spam_in_a_script_with_no_ham():
    scorer = trained(many("spam", 30) + many_in_japanese("spam", 20, 100), many("ham", 40))
    assert verdicts(scorer, many_in_japanese("spam", 20, 500)) == {SPAM}
    assert SPAM not in verdicts(scorer, many_in_japanese("ham", 20, 500))


@pytest.mark.parametrize("stamp", ["Delivered-To: me@posthorn.example\n", ""])
@pytest.mark.parametrize("spam", [3, 100])
def test_an_account_with_only_spam_labels_loses_no_good_mail(stamp, spam):
    scorer = trained(many("spam", 40) + at_second_account(many("spam", spam, 100), stamp), many("ham", 40))
    assert SPAM not in verdicts(scorer, at_second_account(many("ham", 20, 500), stamp))
    assert verdicts(scorer, at_second_account(many("spam", 20, 500), stamp)) == {SPAM}


def test_mail_that_only_its_account_accuses_says_so():
    scorer = trained(many("spam", 40) + at_second_account(many("spam", 100, 100)), many("ham", 40))
    note = invented("ham", 500, body=" ".join(COMMON), sender="ada@example.org")
    assert "came to this account" in explained(scorer, *at_second_account([note])).held_back


def test_an_account_does_not_convict_the_script_that_it_is_in():
    scorer = trained(many("spam", 40) + at_second_account(many_in_japanese("spam", 20, 100)), many("ham", 40))
    assert SPAM not in verdicts(scorer, at_second_account(many_in_japanese("ham", 20, 500)))


def test_a_near_copy_of_spam_is_caught_in_a_script_with_no_ham():
    scorer = trained(many("spam", 30) + BARE_SPAM, many("ham", 40))
    assert verdicts(scorer, [raw + "もう\n".encode() for raw in BARE_SPAM]) == {SPAM}


def test_more_spam_labels_catch_more_until_caution_has_yielded():
    new = many_in_japanese("spam", 40, 5000, delivered=False)
    shares = [
        caught(trained(many("spam", 30) + many_in_japanese("spam", count, delivered=False), many("ham", 40)), new)
        for count in (20, 300, 1000)
    ]
    assert (shares[0], shares[-1], sorted(shares)) == (0, 1, shares)


@pytest.mark.parametrize("more", [(many("spam", 600, 1000), []), ([], many("ham", 600, 1000))], ids=["spam", "ham"])
def test_a_heap_of_right_labels_frees_no_spam(more):
    spam, ham = many("spam", 40) + many("spam", 20, chinese=True), many("ham", 40) + many("ham", 20, chinese=True)
    new = many("spam", 20, 500) + many("spam", 20, 500, chinese=True)
    assert verdicts(trained(spam, ham), new) == verdicts(trained(spam + more[0], ham + more[1]), new) == {SPAM}


@pytest.mark.parametrize("slips", [([], many("spam", 2, 100)), (many("ham", 2, 100), [])], ids=["H", "S"])
def test_two_slips_of_the_finger_cost_little(slips):
    scorer = trained(many("spam", 60) + slips[0], many("ham", 60) + slips[1])
    assert (caught(scorer, many("spam", 40, 500)) >= 0.9, verdicts(scorer, many("ham", 40, 500))) == (True, {HAM})


def test_with_ham_in_that_script_its_spam_is_caught():
    chinese = {label: many(label, 20, 100, chinese=True) for label in ("spam", "ham")}
    scorer = trained(many("spam", 30) + chinese["spam"], many("ham", 30) + chinese["ham"])
    assert verdicts(scorer, many("spam", 10, 500, chinese=True)) == {SPAM}
    assert verdicts(scorer, many("ham", 10, 500, chinese=True)) == {HAM}


def test_a_held_pile_is_asked_about_once_and_a_no_settles_it():
    spam, ham, pile = many("spam", 30) + BARE_SPAM, many("ham", 40), many_in_japanese("spam", 12, 500, delivered=False)

    def question(scorer):
        return script_question(scorer, scores(scorer, pile), np.full(12, UNLABELLED), Thresholds())

    asked = question(trained(spam, ham))
    assert (asked.text, asked.held_back) == ("Do you get good mail in Japanese?", 12)
    no, yes = trained(spam, ham, Japanese=False), trained(spam, ham, Japanese=True)
    assert (verdicts(no, pile), question(no), verdicts(yes, pile), question(yes)) == ({SPAM}, None, {UNSURE}, None)
    assert next_labels(yes.calibration, yes.answers) == "Mark a few good messages in Japanese, from different senders."


def test_after_a_yes_headers_alone_convict_nothing_in_that_script():
    scorer = trained(many("spam", 30) + many_in_japanese("spam", 20, 100), many("ham", 40), Japanese=True)
    assert verdicts(scorer, many_in_japanese("spam", 20, 500)) == {UNSURE}
    assert verdicts(scorer, many("spam", 20, 500)) == {SPAM}


def test_good_labels_in_a_script_overrule_a_no():
    spam, ham = many("spam", 30) + BARE_SPAM, many("ham", 40) + many_in_japanese("ham", 4, words=30, delivered=False)
    new = in_japanese("ham", 500, delivered=False)
    assert log_odds(trained(spam, ham, Japanese=False), new) == log_odds(trained(spam, ham), new)


@each_model
def test_hundreds_from_one_sender_are_little_evidence(model):
    scorer = trained(many("spam", 50), many("ham", 300, sender="feed@example.org"), model)
    assert SPAM not in verdicts(scorer, many("spam", 10, 500) + many("ham", 10, 500))
    assert "more senders" in next_labels(scorer.calibration, {})


def test_one_spam_through_a_list_does_not_condemn_the_list():
    headers = "List-Post: <mailto:choir@example.org>\nList-Id: <choir.example.org>\nPrecedence: list\n"

    def posted(route, wording, number):
        footer = "Choir list: write to choir-request to leave, or see the archive of the choir list online.\n"
        own = "User-Agent: Mutt\nMessage-ID: <1.ada@example.org>\n" * (wording == "ham")
        return invented(
            route, number, headers=headers + own, body=Message(invented(wording, number)).plain_text() + footer
        )

    spam = many("spam", 20) + [posted("spam", "spam", number) for number in range(100, 103)]
    found = explained(trained(spam, many("ham", 25)), posted("spam", "ham", 500))
    assert (found.verdict, "came the same way" in found.held_back) == ("unsure", True)
    vouched = trained(spam, [*many("ham", 25), invented("ham", 200, headers=headers)])
    assert verdicts(vouched, [posted("spam", "spam", 500)]) == {SPAM}


def test_sent_mail_does_not_teach_that_received_mail_is_spam():
    scorer = trained(many("spam", 40), many("ham", 200, delivered=False) + many("ham", 10, 300))
    neutral = {"body": " ".join(COMMON), "subject": "hello", "sender": "new@example.net"}
    received = message(headers="Received: from new.example.org by mx.example.org with ESMTPS\n", **neutral)
    assert log_odds(scorer, received) < to_log_odds(Thresholds().spam)
    assert verdicts(scorer, many("ham", 20, 500)) == {HAM}

    only_sent = trained(many("spam", 40), many("ham", 40, delivered=False, sender="lin@example.org"))
    assert SPAM not in verdicts(only_sent, [received, *many("ham", 10, 500), *many("spam", 10, 500)])


def test_the_advice_ends_once_it_is_followed_on_mail_without_received_lines():
    scorer = trained(many("spam", 20), many("ham", 10, delivered=False))
    assert next_labels(scorer.calibration, {}) == ""


@pytest.mark.parametrize("stamp", ["Received: by mx", "Delivered-To: lin@example.org", "Authentication-Results: mx"])
def test_any_receiving_servers_stamp_means_delivered(stamp):
    assert (Message(message(headers=f"{stamp}\n")).was_delivered, Message(message()).was_delivered) == (True, False)


@pytest.mark.parametrize(
    ("spam", "ham", "advice"),
    [
        (0, 0, "Mark 10 good messages and 10 spam messages."),
        (12, 2, "Mark 8 more good messages."),
        (9, 20, "Mark 1 more spam message."),
        (0, 100, ""),
        (25, 25, ""),
    ],
)
def test_it_says_which_label_it_needs(spam, ham, advice):
    assert next_labels(trained(many("spam", spam), many("ham", ham)).calibration, {}) == advice


@each_model
def test_a_stored_calibration_scores_the_same(model):
    scorer = trained(many("spam", 20), many("ham", 20), model)
    restored = type(scorer)(scorer.extractor, Calibration.from_json(scorer.calibration.to_json()))
    new = many("spam", 3, 500) + many_in_japanese("spam", 3)
    assert scores(restored, new).log_odds.tolist() == scores(scorer, new).log_odds.tolist()
