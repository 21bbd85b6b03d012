import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

from nbmail.engine.arrays import HAM, SPAM, UNLABELLED
from nbmail.engine.counts import Counts
from nbmail.engine.evaluation import Outcome, online
from nbmail.engine.features import FeatureExtractor
from nbmail.engine.lessons import SPAM_HINT
from nbmail.engine.models import DEFAULT_MODEL
from nbmail.engine.scoring import Scorer
from nbmail.engine.tokens.documents import Documents
from nbmail.engine.tokens.hashing import Token, token_names
from nbmail.engine.tokens.words import prose, undisguise
from nbmail.engine.verdicts import Thresholds, to_log_odds
from nbmail.mail.message import Message
from tests.engine.support import documents, each_model, explained, log_odds, scores, trained, verdicts
from tests.support import COMMON, WORDS, invented, many, message


@pytest.fixture(scope="module")
def scorer():
    return trained(many("spam", 40), many("ham", 40))


@each_model
def test_each_model_sorts_new_mail(model):
    scorer = trained(many("spam", 60), many("ham", 60), model)
    assert verdicts(scorer, many("ham", 30, 500)) == {HAM}
    assert SPAM in verdicts(scorer, many("spam", 30, 500))
    assert HAM not in verdicts(scorer, many("spam", 30, 500))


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
    found = scores(scorer, [message(body=disguised), message(body=PITCH)])
    assert (found.log_odds[0], found.leanings[0] > 3) == (found.log_odds[1], True)


def test_real_cyrillic_is_not_mistaken_for_a_disguise():
    names = token_names(DEFAULT_MODEL.tokenize([Message(message(body="оса и роса"))]))
    assert {Token("", ("оса", "и")), Token("", ("и", "роса"))} <= set(names.values())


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


@pytest.mark.parametrize("count", [0, 9])
def test_stored_documents_come_back_whole_or_not_at_all(count):
    packed = (given := documents(many("spam", count))).to_bytes()
    assert Documents.from_bytes(packed).singles() == given.singles()
    assert given.part(slice(2, 5)).singles() == given.singles()[2:5]
    for damaged in (packed[:-1], packed + b"\0"):
        with pytest.raises(ValueError, match=r"buffer|fit"):
            Documents.from_bytes(damaged)


@each_model
def test_a_labelled_message_scores_as_if_it_had_no_label(model):
    all_documents, labels = documents(many("spam", 9) + many("ham", 9), model), np.repeat([SPAM, HAM], 9)
    counts = Scorer.trained(model, all_documents, labels).extractor.counts
    stored = Documents.from_bytes(all_documents.to_bytes())
    for row in (0, 17):
        others, without = np.delete(np.arange(18), row), Counts()
        without.learn(all_documents.take(others), labels[others])
        without.totals.vocabulary = counts.totals.vocabulary
        expected = FeatureExtractor(model, without).features(all_documents.take(np.array([row])), np.array([-1]))
        for bulk in (False, True):
            found = FeatureExtractor(model, counts, bulk).features(stored, labels)
            np.testing.assert_allclose(found.values[row], expected.values[0], atol=1e-5)
            assert found.known[row].tolist() == expected.known[0].tolist()


@each_model
@pytest.mark.parametrize(("number", "lesson"), [(500, UNLABELLED), (3, SPAM), (3, SPAM_HINT)])
def test_shares_and_baseline_add_up_to_the_score(model, number, lesson):
    scorer = trained(many("spam", 20), many("ham", 20), model)
    found = explained(scorer, invented("spam", number), lesson=lesson)
    assert found.baseline + sum(clue.share for clue in found.clues) == pytest.approx(to_log_odds(found.score), abs=1e-3)


def test_clues_are_words_with_their_counts(scorer):
    found = explained(scorer, message(body="casino"))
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


def body_words(body):
    names = token_names(DEFAULT_MODEL.tokenize([Message(message(body=body))]))
    return {token.words[0] for token in names.values() if not token.prefix and len(token.words) == 1}


def test_symbols_and_letters_of_unspaced_scripts_are_words_by_themselves():
    assert body_words("Café—50%!免费🎁𠀋नमस्ते£ok") == {*"café — 50 % ! 免 费 🎁 𠀋 नमस्ते £ ok".split()}


def test_the_passages_of_a_long_body_reach_from_its_first_word_to_its_last():
    found = body_words(" ".join(f"w{number}" for number in range(1050)))
    assert found == {f"w{start + step}" for start in range(0, 1001, 200) for step in range(50)}


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.text(max_size=20), st.text(max_size=80)), max_size=20))
def test_a_message_has_the_same_tokens_alone_as_among_others(drawn):
    raws = [f"Received: {head}\nFrom: {head}\nSubject: {head}\n\n{body}".encode() for head, body in drawn]
    assert documents(raws).singles() == [documents([raw]).singles()[0] for raw in raws]


@pytest.mark.parametrize(
    ("text", "words"), [("“FREE” Café", "“free” café"), ("CAFÉ Да", "café да"), ("OK 园艺", "ok 园艺")]
)
def test_prose_is_in_lower_case_in_any_script(text, words):
    assert prose(text).decode() == words
