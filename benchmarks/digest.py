"""How much of the wrongly filed good mail is called worth a look, and how much of the spam."""

import numpy as np

from benchmarks.accuracy import first, joined, shuffled
from benchmarks.support import name_of
from nbmail.engine.arrays import HAM, SPAM
from nbmail.engine.models import DEFAULT_MODEL
from nbmail.engine.scoring import Scorer
from nbmail.engine.verdicts import Reason, Thresholds
from nbmail.library.browse.digest import least_certain
from nbmail.store.moves import Move, Purpose

LABELS_PER_CLASS = (50, 150, 500)
DRAWS = 5


def worth_a_look(index, with_only_good_mail):
    """Learn from random labels of one corpus. Then file the rest of it, and the corpora that hold only good mail."""
    labels, documents = joined(index, *with_only_good_mail)
    for count in LABELS_PER_CLASS:
        filed, chosen = np.zeros((2, 2), np.int64)
        for seed in range(DRAWS):
            taught = np.concatenate([first(shuffled(index, seed), labels, label, count) for label in (HAM, SPAM)])
            scores = Scorer.trained(DEFAULT_MODEL, documents.take(taught), labels[taught]).score(documents)
            rows = np.setdiff1d(np.flatnonzero(scores.verdicts(Thresholds()) == SPAM), taught)
            moves = [_filing(row, score) for row, score in zip(rows, scores.probabilities[rows], strict=True)]
            filed += np.bincount(labels[rows], minlength=2)
            chosen += np.bincount(labels[[move.uid for move in least_certain(moves)]], minlength=2)
        good, spam = f"{chosen[HAM]} of {filed[HAM]}", f"{chosen[SPAM] / max(filed[SPAM], 1):.0%}"
        print(f"{name_of(index):14}{count:4} + {count:<6}good mail {good:12}spam {spam}", flush=True)


def _filing(row, score):
    return Move("", b"", Purpose.SPAM, Reason.SCORE.code, score, "", 0, row, "", 0)
