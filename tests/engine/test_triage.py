from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from nbmail.engine.arrays import HAM, SPAM, UNLABELLED, probability
from nbmail.engine.estimate import LEAST_DRAWS, estimate
from nbmail.engine.mailbox import NOBODY, Mailbox
from nbmail.engine.review import next_batch
from nbmail.engine.scoring import Scores
from nbmail.engine.tokens.kinds import kind_of
from nbmail.engine.verdicts import Thresholds
from nbmail.mail.standing import Standing
from tests.engine.support import documents, trained
from tests.support import many

SURE_HAM, WEAK_HAM, CLOSE, HELD, WEAK_SPAM, SURE_SPAM = (-12, -12), (-2.5, -2.5), (0, 0), (2, 15), (3.5, 3.5), (15, 15)
CALIBRATION = trained([], []).calibration


def scores_of(log_odds, leanings):
    return Scores.unknown(len(log_odds))._replace(log_odds=log_odds, leanings=leanings, wordings=leanings / 2)


def scored(*piles):
    """From (log-odds, leaning) and a count, for each pile."""
    return scores_of(*np.repeat([pair for pair, _ in piles], [count for _, count in piles], axis=0).astype(float).T)


def mailbox(scores, first_labels=(), **columns):
    size = len(scores.log_odds)
    labels, nowhere, nobody = np.full(size, UNLABELLED), np.zeros(size, bool), np.full(size, NOBODY)
    labels[: len(first_labels)] = first_labels
    doubted = scores.contradict(labels)
    return replace(
        Mailbox(scores, labels, nowhere, doubted, nowhere, nowhere, nobody, nobody, np.arange(size), Thresholds()),
        **columns,
    )


def batch(scores, draws=1, first_labels=(), **columns):
    size = len(scores.log_odds)
    tokens, mail = documents(many("spam", size)), mailbox(scores, first_labels, **columns)
    questions = next_batch(mail, np.ones(size, bool), draws, lambda rows: (rows, tokens.take(rows)))
    return np.array([question.row for question in questions])


def test_a_batch_has_close_calls_held_mail_the_weakest_spam_and_a_draw():
    piles = (SURE_HAM, CLOSE, HELD, WEAK_SPAM, SURE_SPAM)
    scores = scored(*((pile, 20) for pile in piles))
    assert Counter(piles[row // 20] for row in batch(scores)) == {CLOSE: 4, HELD: 3, WEAK_SPAM: 2, SURE_HAM: 1}


def test_a_batch_has_a_doubted_label_good_looking_junk_and_ham_with_spams_wording():
    scores = scored((SURE_HAM, 40), (CLOSE, 40))
    scores.wordings[20] = 3
    assert {0, 10, 20} <= set(batch(scores, first_labels=[SPAM], in_junk=np.arange(80) == 10).tolist())


def test_unsure_mail_comes_before_a_crowd_that_is_just_ham():
    assert sum(batch(scored((WEAK_HAM, 150), ((-1.5, -1.5), 21))) >= 150) == 9


@pytest.mark.parametrize("draws", [1, 5, 10])
def test_the_draws_are_the_first_in_the_shuffle_whatever_their_scores(draws):
    rows = batch(scored((SURE_HAM, 30), (CLOSE, 30)), draws).tolist()
    assert (len(set(rows)), [row for row in rows if row < 30]) == (10, list(range(draws)))


def test_the_last_few_are_all_offered():
    assert batch(scored((SURE_HAM, 4))).tolist() == [0, 1, 2, 3]


def estimated(scores, drawn=(), taught=(150, 150), **columns):
    return estimate(mailbox(scores, drawn, **columns), replace(CALIBRATION, labels=taught))


def test_the_ranges_hold_the_truth_where_scores_mean_what_they_say():
    for seed in range(30):
        chance = np.random.default_rng(seed)
        log_odds = chance.normal(0, 6, 3000)
        is_spam, is_called = chance.random(3000) < probability(log_odds), probability(log_odds) > 0.95
        log_odds[:LEAST_DRAWS], is_spam[:LEAST_DRAWS], is_called[:LEAST_DRAWS] = -12, False, False
        found = estimated(scores_of(log_odds, log_odds), [HAM] * LEAST_DRAWS)
        assert (
            found.spam_left.low <= np.sum(is_spam & ~is_called) <= found.spam_left.high < 2 * found.spam_left.low + 200
        )
        assert found.ham_lost.low <= np.sum(~is_spam & is_called) <= found.ham_lost.high < 60


def test_labels_from_elsewhere_promise_nothing_until_draws_have_checked_them():
    scores = scored((SURE_HAM, 4000), (SURE_SPAM, 2000))
    found = estimated(scores, taught=(300, 700))
    assert (found.is_checked, found.spam_left.high, found.ham_lost.high) == (False, 4000, 2000)
    assert estimated(scores, [HAM] * 3, taught=(30, 30)).is_checked


def test_held_mail_may_be_all_spam_or_all_good():
    found = estimated(scored((SURE_HAM, 1000), (HELD, 200), (SURE_SPAM, 500)), [HAM] * 30)
    assert (found.spam_left.low, found.spam_left.high >= 200, found.is_ready) == (0, True, False)


def test_sure_scores_are_not_ready_until_random_draws_have_checked_them():
    scores = scored((SURE_HAM, 4000), (SURE_SPAM, 2000))
    unchecked, checked = estimated(scores), estimated(scores, [HAM] * LEAST_DRAWS)
    assert (unchecked.is_ready, unchecked.next_draws, checked.is_ready, checked.next_draws) == (False, 5, True, 1)


@pytest.mark.parametrize(("pile", "drawn"), [(SURE_HAM, [HAM] * 27 + [SPAM] * 3), (SURE_SPAM, [SPAM] * 27 + [HAM] * 3)])
def test_draws_that_contradict_sure_scores_undo_readiness(pile, drawn):
    found = estimated(scored((pile, 4000), (SURE_HAM, 1000), (SURE_SPAM, 1000)), drawn)
    assert (found.is_ready, found.next_draws) == (False, 5)
    assert (found.spam_left if pile == SURE_HAM else found.ham_lost).high > 200


def test_a_mailbox_without_spam_gets_ready_by_sampling_alone():
    def after(count):
        return estimated(Scores.unknown(5000), [HAM] * count, (count, 0))

    assert (after(0).spam_left, after(0).progress) == ((0, 5000), 0)
    assert (after(100).is_ready, after(100).next_draws, after(300).is_ready) == (False, 10, True)


def test_good_mail_marked_in_bulk_is_no_sample():
    labels = np.where(np.random.default_rng(0).random(5000) < 0.7, HAM, UNLABELLED)
    assert not estimated(Scores.unknown(5000), labels, (3500, 0)).is_ready


def test_with_every_message_labelled_nothing_is_in_doubt():
    found = estimated(scored((CLOSE, 4)), [HAM, HAM, HAM, SPAM], (3, 1))
    assert (found.is_ready, found.clean, found.spam, found.spam_left, found.ham_lost) == (True, 3, 1, (0, 0), (0, 0))


def test_a_few_good_messages_swamped_by_a_small_share_of_the_spam_are_not_ready():
    found = estimated(scored((SURE_SPAM, 800), (SURE_HAM, 12), (HELD, 17)), [SPAM] * 30)
    assert (found.spam_left.high < 0.05 * 800, found.is_ready) == (True, False)


def test_a_groups_members_are_no_random_draws_and_may_hide_spam():
    scores, is_grouped = scored((SURE_HAM, 10_000), (SURE_SPAM, 500)), np.arange(10_500) < 9000
    grouped, seen = (estimated(scores, [HAM] * 9000, is_grouped=flags) for flags in (is_grouped, is_grouped & False))
    assert (grouped.is_ready, seen.is_ready) == (False, True)
    checked = estimated(scores, [HAM] * 9030, is_grouped=is_grouped)
    assert (checked.is_ready, checked.spam_left.high > seen.spam_left.high) == (True, True)


def test_spam_from_senders_that_nothing_speaks_against_may_hide_more_good_mail():
    def most_lost(standing):
        scores = scored((SURE_HAM, 5000), (SURE_SPAM, 1000))
        scores.kinds[:] = kind_of("", True, standing)
        return estimated(scores, [HAM] * 30, (30, 30)).ham_lost.high

    assert most_lost(Standing.LETTER) > most_lost(Standing.UNPROVEN) + 2


def test_labels_that_may_be_slips_count_in_the_ranges():
    scores = scored((SURE_HAM, 5), (SURE_SPAM, 2))
    found = estimated(scores, [SPAM] * 5 + [HAM] * 2)
    assert (found.ham_lost, found.spam_left) == ((0, 5), (0, 2))
