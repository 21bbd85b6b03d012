import numpy as np
import pytest

from nbmail.engine.arrays import HAM, NAMES, SPAM, UNLABELLED
from nbmail.engine.explanation import explain
from nbmail.engine.models import DEFAULT_MODEL, MODELS
from nbmail.engine.scoring import Scorer
from nbmail.engine.verdicts import Judgement, Reason, Thresholds, decide
from nbmail.mail.message import Message

each_model = pytest.mark.parametrize("model", MODELS.values(), ids=MODELS)


def documents(raws, model=DEFAULT_MODEL):
    return model.documents(model.tokenize(list(map(Message, raws))))


def trained(spam, ham, model=DEFAULT_MODEL, **answers):
    scorer = Scorer.trained(model, documents(spam + ham, model), np.repeat([SPAM, HAM], [len(spam), len(ham)]))
    return Scorer(scorer.extractor, scorer.calibration, answers)


def scores(scorer, raws):
    return scorer.score(documents(raws, scorer.model))


def explained(scorer, raw, lesson=UNLABELLED, is_regular=False):
    found = scorer.score(documents([raw], scorer.model), np.array([lesson])).sparing(np.array([is_regular]))
    ((verdict,), (reason,)) = decide(found.log_odds, found.leanings, Thresholds())
    judgement = Judgement(NAMES[verdict], Reason(reason), None, float(found.log_odds[0]))
    return explain(scorer, scorer.model.tokenize([Message(raw)])[0], lesson, judgement)


def verdicts(scorer, raws):
    return set(scores(scorer, raws).verdicts(Thresholds()).tolist())


def log_odds(scorer, raw):
    return scores(scorer, [raw]).log_odds[0]
