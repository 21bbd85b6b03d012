import random

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from nbmail.engine import review
from nbmail.engine.advice import next_labels
from nbmail.engine.arrays import HAM, SPAM, UNLABELLED, UNSURE
from nbmail.engine.counts import Counts
from nbmail.engine.documents import Documents
from nbmail.engine.evaluation import Outcome, online
from nbmail.engine.explanation import explain
from nbmail.engine.features import Weigher
from nbmail.engine.models import DEFAULT_MODEL, MODELS
from nbmail.engine.scoring import Scorer, Scores
from nbmail.engine.verdicts import Thresholds, to_log_odds
from nbmail.engine.words import undisguise
from nbmail.mail.message import Message
from tests.support import COMMON, WORDS, invented, many, message

each_model = pytest.mark.parametrize("model", MODELS.values(), ids=MODELS)


def documents(raws, model=DEFAULT_MODEL):
    return model.documents([model.tokenize(Message(raw)) for raw in raws])


def trained(spam, ham, model=DEFAULT_MODEL):
    return Scorer.trained(model, documents(spam + ham, model), np.repeat([SPAM, HAM], [len(spam), len(ham)]))


def verdicts(scorer, raws):
    return set(scorer.score(documents(raws, scorer.model)).verdicts(Thresholds()).tolist())


def log_odds(scorer, raw):
    return scorer.score(documents([raw])).log_odds[0]


@pytest.fixture(scope="module")
def scorer():
    return trained(many("spam", 40), many("ham", 40))


@each_model
def test_each_model_sorts_new_mail(model):
    scorer = trained(many("spam", 60), many("ham", 60), model)
    assert verdicts(scorer, many("ham", 30, 500)) == {HAM}
    assert SPAM in verdicts(scorer, many("spam", 30, 500))
    assert HAM not in verdicts(scorer, many("spam", 30, 500))


@each_model
@pytest.mark.parametrize(("spam", "ham"), [(0, 0), (30, 0), (0, 30), (1, 1), (200, 2)])
def test_too_few_labels_give_no_verdict(model, spam, ham):
    scorer = trained(many("spam", spam), many("ham", ham), model)
    assert verdicts(scorer, many("spam", 5, 500) + many("ham", 5, 500)) == {UNSURE}


@each_model
def test_spam_in_a_script_with_no_ham_loses_no_ham_in_it(model):
    scorer = trained(many("spam", 30) + many("spam", 30, 100, chinese=True), many("ham", 40), model)
    new = many("ham", 20, 500, chinese=True) + many("spam", 5, 500, chinese=True)
    assert SPAM not in verdicts(scorer, new)
    assert next_labels(scorer.calibration) == "Mark 10 more good messages in Chinese, if you have any."


def test_with_ham_in_that_script_its_spam_is_caught():
    chinese = {label: many(label, 20, 100, chinese=True) for label in ("spam", "ham")}
    scorer = trained(many("spam", 30) + chinese["spam"], many("ham", 30) + chinese["ham"])
    assert verdicts(scorer, many("spam", 10, 500, chinese=True)) == {SPAM}
    assert verdicts(scorer, many("ham", 10, 500, chinese=True)) == {HAM}


def test_spam_in_a_language_of_the_same_script_loses_no_ham_in_it():
    def french(number, topic):
        words = random.Random(number).choices(
            ["le", "la", "les", "de", "des", "et", "vous", "nous", "pour", "avec", "votre", "est", "une", "dans"] * 3
            + topic,
            k=60,
        )
        return invented("spam", number, body=" ".join(words))

    offers = [french(number, ["gagnez", "gratuit", "cadeau"]) for number in range(100, 130)]
    scorer = trained(many("spam", 30) + offers, many("ham", 40))
    letters = [
        french(number, ["jardin", "dimanche", "cousine", "déjeuner", "chorale", "marché", "vélo", "école"] * 3)
        for number in range(500, 520)
    ]
    assert min(log_odds(scorer, raw) for raw in letters) > to_log_odds(Thresholds().spam)
    assert verdicts(scorer, letters) == {UNSURE}


@each_model
def test_hundreds_from_one_sender_are_little_evidence(model):
    scorer = trained(many("spam", 50), many("ham", 300, sender="feed@example.org"), model)
    assert SPAM not in verdicts(scorer, many("spam", 10, 500) + many("ham", 10, 500))
    assert "more senders" in next_labels(scorer.calibration)


def test_one_spam_through_a_list_does_not_condemn_the_list():
    headers = "List-Post: <mailto:choir@example.org>\nList-Id: <choir.example.org>\nPrecedence: list\n"

    def posted(label, number):
        footer = "Choir list: write to choir-request to leave, or see the archive of the choir list online.\n"
        return invented("spam", number, headers=headers, body=Message(invented(label, number)).plain_text() + footer)

    spam, new = many("spam", 20) + [posted("spam", number) for number in range(100, 103)], posted("ham", 500)
    wary = trained(spam, many("ham", 25))
    found = explain(wary, DEFAULT_MODEL.tokenize(Message(new)), UNLABELLED, Thresholds())
    assert (found.score > 0.99, found.verdict, "mailing list" in found.held_back) == (True, "unsure", True)
    vouched = trained(spam, [*many("ham", 25), invented("ham", 200, headers=headers)])
    assert verdicts(vouched, [posted("spam", 500)]) == {SPAM}


def test_one_slip_among_the_good_labels_does_not_stop_the_filter():
    scorer = trained(many("spam", 60), many("ham", 60) + many("spam", 1, 100))
    assert np.mean(scorer.score(documents(many("spam", 20, 500))).verdicts(Thresholds()) == SPAM) >= 0.85


def test_sent_mail_does_not_teach_that_received_mail_is_spam():
    scorer = trained(many("spam", 40), many("ham", 200, delivered=False) + many("ham", 10, 300))
    neutral = {"body": " ".join(COMMON), "subject": "hello", "sender": "new@example.net"}
    received = message(headers="Received: from new.example.org by mx.example.org with ESMTPS\n", **neutral)
    assert log_odds(scorer, received) < log_odds(scorer, message(**neutral)) + 0.5
    assert verdicts(scorer, many("ham", 20, 500)) == {HAM}

    only_sent = trained(many("spam", 40), many("ham", 40, delivered=False))
    assert SPAM not in verdicts(only_sent, many("spam", 10, 500))
    assert next_labels(only_sent.calibration) == "Mark 10 more good messages that you received, if you have any."


@pytest.mark.parametrize(
    ("spam", "ham", "advice"),
    [
        (0, 0, "Mark 10 good messages and 10 spam messages."),
        (12, 2, "Mark 8 more good messages."),
        (9, 20, "Mark 1 more spam message."),
        (200, 10, "Mark more good messages: with far more spam than good mail labelled, much stays unsure."),
        (25, 25, ""),
    ],
)
def test_it_says_which_label_it_needs(spam, ham, advice):
    assert next_labels(trained(many("spam", spam), many("ham", ham)).calibration) == advice


PITCH = "cheap viagra casino bonus offer, claim your prize now, exclusive crypto profit, miracle pills, urgent loan"
HARMLESS = " ".join(random.Random(0).choices(WORDS["ham"] + COMMON, k=3000))


@pytest.mark.parametrize(
    "disguised",
    [
        PITCH.translate({code: code + 0xFEE0 for code in range(97, 123)}),
        PITCH.translate({code: code - 97 + 0x1D41A for code in range(97, 123)}),
        PITCH.translate(str.maketrans("aeoc", "аеос")),
        "\u200b".join(PITCH),
        "\u00ad\ufeff".join(PITCH),
    ],
    ids=["full-width", "mathematical", "look-alike", "zero-width", "soft hyphens"],
)
def test_disguised_letters_change_nothing(scorer, disguised):
    assert log_odds(scorer, message(body=disguised)) == log_odds(scorer, message(body=PITCH)) > 3


def test_real_cyrillic_is_not_mistaken_for_a_disguise():
    words = DEFAULT_MODEL.tokenize(Message(message(body="оса и роса")))
    assert "оса и роса".encode() in [run[2] for run in words.runs]


def test_hidden_html_text_does_not_help_spam(scorer):
    plain, padded = (
        log_odds(scorer, message(headers="Content-Type: text/html\n", body=f"{extra}<p>{PITCH}"))
        for extra in ("", f'<div style="display:none">{HARMLESS}</div>')
    )
    assert padded >= plain - 0.01


def test_harmless_text_before_the_pitch_does_not_hide_it(scorer):
    pitches = {number: Message(invented("spam", number)).plain_text() for number in range(500, 520)}
    padded = [invented("spam", number, body=f"{HARMLESS}\n{pitch}") for number, pitch in pitches.items()]
    found = scorer.score(documents(padded)).verdicts(Thresholds())
    assert HAM not in found
    assert np.mean(found == SPAM) >= 0.85
    assert SPAM not in verdicts(scorer, [invented("spam", number, body=HARMLESS) for number in pitches])


def test_dates_and_other_filters_verdicts_are_no_evidence():
    stamped = invented("ham", 1, headers="X-Barracuda-Spam-Score: 9\n", date="Tue, 9 Jul 2030 10:11:12 +0000")
    assert documents([stamped]).ids.tolist() == documents([invented("ham", 1)]).ids.tolist()


@each_model
def test_a_labelled_message_scores_as_if_it_had_no_label(model):
    all_documents, labels = documents(many("spam", 9) + many("ham", 9), model), np.repeat([SPAM, HAM], 9)
    counts = Scorer.trained(model, all_documents, labels).weigher.counts
    stored = Documents.from_bytes(all_documents.to_bytes())
    for row in (0, 17):
        others, without = np.delete(np.arange(18), row), Counts()
        without.learn(all_documents.take(others), labels[others])
        without.totals.vocabulary = counts.totals.vocabulary
        expected = Weigher(model, without).features(all_documents.take(np.array([row])))
        for bulk in (False, True):
            found = Weigher(model, counts, bulk).features(stored, labels)
            np.testing.assert_allclose(found.values[row], expected.values[0], atol=1e-5)
            assert found.familiarity[row] == expected.familiarity[0]


@each_model
@pytest.mark.parametrize(("number", "label"), [(500, UNLABELLED), (3, SPAM)])
def test_shares_and_baseline_add_up_to_the_score(model, number, label):
    scorer = trained(many("spam", 20), many("ham", 20), model)
    found = explain(scorer, model.tokenize(Message(invented("spam", number))), label, Thresholds())
    assert found.baseline + sum(clue.share for clue in found.clues) == pytest.approx(to_log_odds(found.score), abs=1e-3)


def test_clues_are_words_with_their_counts(scorer):
    found = explain(scorer, DEFAULT_MODEL.tokenize(Message(message(body="casino"))), UNLABELLED, Thresholds())
    (clue,) = (clue for clue in found.clues if clue.name == "casino")
    holders = [sum("casino" in Message(raw).plain_text() for raw in many(label, 40)) for label in ("spam", "ham")]
    assert [clue.spam, clue.ham] == holders
    assert clue.share > 0


def test_the_bulk_lookup_finds_what_a_search_finds():
    chance = np.random.default_rng(0)
    ids = np.unique(np.r_[chance.integers(1 << 32, size=20_000), 0:300, 2**32 - 1].astype(np.uint32))
    wanted = np.r_[ids, ids + np.uint32(1), chance.integers(1 << 32, size=5000)].astype(np.uint32)
    counts = Counts(ids)
    expected = counts.positions(wanted)
    counts.prepare_for_bulk()
    assert counts.positions(wanted).tolist() == expected.tolist()


def test_ranking_error_agrees_with_scikit_learn():
    chance = np.random.default_rng(1)
    labels = chance.integers(2, size=300)
    scores = np.round(chance.random(300) + 0.3 * labels, 1)
    assert Outcome(labels, scores, labels).ranking_error == pytest.approx(100 * (1 - roc_auc_score(labels, scores)))


def test_online_scores_never_see_their_own_or_later_labels():
    stream = documents([invented(label, number) for number in range(20) for label in ("ham", "spam")])
    labels, order = np.tile([HAM, SPAM], 20), np.arange(40)
    honest = online(DEFAULT_MODEL, stream, labels, order).log_odds
    flipped = online(DEFAULT_MODEL, stream, np.where(order < 30, labels, 1 - labels), order).log_odds
    np.testing.assert_array_equal(honest[:31], flipped[:31])
    assert np.isnan(honest[:2]).all()
    assert (honest[31:] != flipped[31:]).all()


def test_a_heap_of_combining_marks_is_dropped():
    assert undisguise("x" + "\u0301\u0316" * 200_000 + "y") == "xy"


@pytest.mark.parametrize(("labels", "likely_spam"), [(20, 0), (review.SETTLING_FROM, 5)])
def test_review_asks_about_the_boundary_first_and_later_about_likely_spam_too(labels, likely_spam):
    log_odds = np.repeat([-8.0, -0.5, 2.0, 9.0], 20)
    scores = Scores(log_odds, np.zeros(80), np.zeros(80))
    picks = review.choose(documents(many("spam", 80)), scores, documents(many("ham", labels)))
    assert sorted(log_odds[picks]) == [-0.5] * (10 - likely_spam) + [2.0] * likely_spam
