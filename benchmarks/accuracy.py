"""How often the verdicts are wrong: online, from few labels, on padded spam and on mail that no label covers."""

import functools
import itertools
import re
import subprocess
import tempfile

import numpy as np

from benchmarks.support import BOGOFILTER, name_of, read_messages
from nbmail.engine.arrays import HAM, SPAM, UNSURE
from nbmail.engine.evaluation import Outcome
from nbmail.engine.models import DEFAULT_MODEL, MODELS
from nbmail.engine.scoring import Scorer
from nbmail.engine.tokens.documents import Documents
from nbmail.engine.verdicts import Thresholds
from nbmail.library.model import evaluation
from nbmail.library.task import Task
from nbmail.mail.message import Message

STARTS = ((10, 10), (25, 25), (100, 100), (200, 10), (10, 200))
DRAWS = 20
PAD_BYTES = 2000
UNMET_DRAWS = 5


@functools.cache
def corpus(index, model=DEFAULT_MODEL):
    return evaluation.read_corpus(index, model, Task())


def show(index, what, outcomes):
    error, lost, caught = np.mean([(one.ranking_error, one.ham_lost, one.spam_caught) for one in outcomes], axis=0)
    worst = f" (worst draw {max(one.ham_lost for one in outcomes):.2f}%)" if len(outcomes) > 1 else ""
    print(
        f"{name_of(index):14}{what:26}1-ROCA% {error:.3f}  ham lost {lost:.2f}%{worst}  spam caught {caught:.1f}%",
        flush=True,
    )


def online(index):
    for name, model in MODELS.items():
        show(index, name, [evaluation.online(corpus(index, model), model, Task())])
    if BOGOFILTER:
        show(index, "bogofilter", [bogofilter_online(read_messages(index))])


def bogofilter_online(messages):
    scores = []
    with tempfile.TemporaryDirectory() as folder:
        for label, raw in messages:
            command = [BOGOFILTER, "-C", "-d", folder]
            scores.append(float(subprocess.run([*command, "-TT"], input=raw, capture_output=True).stdout or 0.5))
            subprocess.run([*command, "-s" if label else "-n"], input=raw, check=True)
    scores = np.array(scores)
    verdicts = np.select([scores >= 0.99, scores <= 0.45], [SPAM, HAM], UNSURE)  # its default cut-offs
    return Outcome(np.array([label for label, _ in messages]), scores, verdicts)


def on_the_rest(index, labelled):
    labels, documents, _ = corpus(index)
    rest = np.setdiff1d(np.arange(len(labels)), labelled)
    scores = Scorer.trained(DEFAULT_MODEL, documents.take(labelled), labels[labelled]).score(documents)
    return Outcome.of(labels[rest], scores.take(rest), Thresholds())


def shuffled(index, seed):
    return np.random.default_rng(seed).permutation(len(corpus(index).labels))


def starts(index):
    labels = corpus(index).labels
    for spam, ham in STARTS:
        orders = (shuffled(index, seed) for seed in range(DRAWS))
        draws = (np.r_[first(order, labels, SPAM, spam), first(order, labels, HAM, ham)] for order in orders)
        show(index, f"{spam} spam + {ham} ham", [on_the_rest(index, draw) for draw in draws])


def padding(index):
    """Learn half of the corpus. Then put good mail's text before the pitch of the other half's plain spam."""
    messages = read_messages(index)
    half, (labels, documents, _) = len(messages) // 2, corpus(index)
    scorer = Scorer.trained(DEFAULT_MODEL, documents.take(np.arange(half)), labels[:half])
    texts = (Message(raw).plain_text().encode("ascii", "ignore") for label, raw in messages[:half] if label == HAM)
    pads = [text[:PAD_BYTES] for text in texts if len(text) >= PAD_BYTES]
    spam = [raw for label, raw in messages[half:] if label == SPAM and not re.search(rb"(?i)multipart|base64", raw)]
    if not pads or not spam:
        return
    padded = [raw.replace(b"\n\n", b"\n\n" + pad + b"\n", 1) for raw, pad in zip(spam, itertools.cycle(pads))]
    for what, raws in (("as sent", spam), ("padded", padded)):
        scores = scorer.score(DEFAULT_MODEL.documents(DEFAULT_MODEL.tokenize(list(map(Message, raws)))))
        outcome = Outcome.of(np.full(len(raws), SPAM), scores, Thresholds())
        missed = outcome.percent(SPAM, HAM)
        print(f"{name_of(index):14}{what:22}caught {outcome.spam_caught:.1f}%  called ham {missed:.1f}%")


def unmet(index, others):
    """Learn 300 + 300 of this corpus. Then judge each other one, with none of it labelled, and with only its spam."""
    for other in others:
        labels, documents = joined(index, other)
        size = len(corpus(index).labels)
        for foreign_spam in (0, 400)[: 1 + bool(corpus(other).labels.any())]:
            outcomes = []
            for seed in range(UNMET_DRAWS):
                order, new = shuffled(index, seed), size + shuffled(other, seed)
                known = [first(order, labels, label, 300) for label in (HAM, SPAM)]
                taught = np.concatenate([*known, first(new, labels, SPAM, foreign_spam)])
                tested = np.setdiff1d(new, taught)
                scores = Scorer.trained(DEFAULT_MODEL, documents.take(taught), labels[taught]).score(
                    documents.take(tested)
                )
                outcomes.append(Outcome.of(labels[tested], scores, Thresholds()))
            show(index, f"{name_of(other)}, {foreign_spam} spam", outcomes)


def commercial(index, others):
    """Learn this corpus's good mail and each other corpus's spam. Then judge the corpora that hold only good mail."""
    unmet_mail = [other for other in others if not corpus(other).labels.any()]
    for spam_from in (other for other in others if unmet_mail and corpus(other).labels.any()):
        (labels, documents), size = joined(index, spam_from), len(corpus(index).labels)
        good, outcomes = joined(*unmet_mail), []
        for seed in range(UNMET_DRAWS):
            spam = first(size + shuffled(spam_from, seed), labels, SPAM, 300)
            taught = np.concatenate([first(shuffled(index, seed), labels, HAM, 300), spam])
            scores = Scorer.trained(DEFAULT_MODEL, documents.take(taught), labels[taught]).score(good[1])
            outcomes.append(Outcome.of(good[0], scores, Thresholds()).ham_lost)
        print(f"{name_of(index):14}spam of {name_of(spam_from):14}lost {np.mean(outcomes):.1f}%", flush=True)


def first(order, labels, label, count):
    return order[labels[order] == label][:count]


def joined(*indexes):
    """(labels, documents) of several corpora as one."""
    parts = [corpus(index) for index in indexes]
    return np.concatenate([part.labels for part in parts]), Documents.joined([part.documents for part in parts])
