import doctest
from pathlib import Path

import numpy as np
import pytest
from sklearn.naive_bayes import BernoulliNB, MultinomialNB

from nbmail.engine.features import FeatureExtractor
from nbmail.engine.models import MODELS
from nbmail.engine.scoring import Scorer
from nbmail.engine.textbook import BagOfWords, SetOfWords, words
from nbmail.mail.message import Message
from tests.support import many

HOLDERS = {
    "spam": {"viagra": 4, "w2": 10, "groceries": 0, "w4": 12},
    "ham": {"viagra": 1, "w2": 14, "groceries": 8, "w4": 23},
}
CLASSES = ["spam"] * 20 + ["ham"] * 80
ALL_FOUR = ["viagra", "w2", "groceries", "w4"]


@pytest.mark.parametrize(
    ("vocabulary", "document", "smoothing", "expected"),
    [
        (["viagra"], ["viagra"], {"alpha": 0}, 0.8),
        (ALL_FOUR, ["viagra", "w4"], {"alpha": 0}, 0.8490),
        (ALL_FOUR, ALL_FOUR, {"alpha": 0}, 0),
        (ALL_FOUR, ALL_FOUR, {"alpha": 1, "outcomes": 4}, 0.8054),
        (ALL_FOUR, ALL_FOUR, {}, 0.8419),
    ],
)
def test_the_worked_example(vocabulary, document, smoothing, expected):
    documents = [
        [word for word in vocabulary if number < HOLDERS[name][word]]
        for name in ("spam", "ham")
        for number in range(CLASSES.count(name))
    ]
    model = SetOfWords(**smoothing).fit(documents, CLASSES)
    assert model.probabilities(document)["spam"] == pytest.approx(expected, abs=5e-5)


@pytest.mark.parametrize("classes", [2, 5])
@pytest.mark.parametrize("alpha", [1.0, 0.3])
@pytest.mark.parametrize(("ours", "theirs"), [(SetOfWords, BernoulliNB), (BagOfWords, MultinomialNB)])
def test_agreement_with_scikit_learn(ours, theirs, alpha, classes):
    chance = np.random.default_rng(classes)
    names = chance.integers(classes, size=260)
    table = chance.poisson(chance.uniform(0.1, 0.9, (classes, 40))[names])
    documents = [np.repeat([f"w{word}" for word in range(40)], row).tolist() for row in table]
    model = ours(alpha).fit(documents[:200], names[:200].tolist())
    found = [[model.probabilities(document)[name] for name in range(classes)] for document in documents[200:]]
    expected = theirs(alpha=alpha).fit(table[:200], names[:200]).predict_proba(table[200:])
    np.testing.assert_allclose(found, expected, rtol=0, atol=1e-9)


def test_word_rules():
    assert words("The CATS were about, eating fish!") == ["cats", "eating", "fish"]
    assert words("The cat ran", shortest=3, stop_words={"ran"}) == ["the", "cat"]
    assert words("代开发票 text 好") == ["代开", "开发", "发票", "text", "好"]


def test_priors_can_be_smoothed():
    assert BagOfWords(prior_alpha=1).fit([[]] * 4, "aaab").probabilities([])["b"] == pytest.approx(2 / 6)


def test_a_long_text_does_not_underflow():
    model = BagOfWords().fit([["good"], ["evil"]], ["fine", "abusive"])
    assert model.probabilities(["good", "evil"] * 50_000 + ["good"])["fine"] == pytest.approx(2 / 3)


def test_misuse_is_named():
    with pytest.raises(TypeError, match="list of words"):
        SetOfWords().fit(["a text"], ["a"])
    with pytest.raises(ValueError, match="alpha above 0"):
        BagOfWords(alpha=0).fit([["a"], ["b"]], [1, 2]).probabilities(["a", "b"])


@pytest.mark.parametrize(("name", "textbook"), [("set-of-words", SetOfWords), ("bag-of-words", BagOfWords)])
def test_the_apps_weights_are_the_textbooks_log_odds_but_for_a_constant(name, textbook):
    model = MODELS[name]
    messages = [Message(raw) for raw in many("ham", 12) + many("spam", 8) + many("spam", 3, 50) + many("ham", 3, 50)]
    documents, labels = model.documents(model.tokenize(messages)), np.repeat([0, 1], [12, 8])
    extractor = FeatureExtractor(model, Scorer.trained(model, documents.take(np.arange(20)), labels).extractor.counts)
    new = documents.take(np.arange(20, 26))
    ours = new.column_sums(model.weigh(extractor.evidence(new, np.full(6, -1))[0]))[:, 0]

    texts = [words(f"{one.subject} {one.plain_text()}") for one in messages]
    reference = textbook().fit(texts[:20], labels.tolist())
    theirs = [joint[1] - joint[0] for joint in map(reference.log_joint, texts[20:])]
    assert np.ptp(ours - theirs) < 1e-4 < np.ptp(ours)


def test_the_example_in_the_docs():
    result = doctest.testfile(str(Path(__file__).parents[2] / "docs" / "python-api.md"), False, encoding="utf-8")
    assert result.attempted
    assert not result.failed
