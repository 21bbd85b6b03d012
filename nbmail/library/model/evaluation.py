"""Measure the models: on the user's labels, or on a corpus."""

import contextlib
import itertools
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from nbmail.engine import evaluation
from nbmail.engine.arrays import HAM, NAMES, SPAM, Ints
from nbmail.engine.counts import MESSAGES, TOKENS
from nbmail.engine.evaluation import FOLDS, LEAST_PER_CLASS, Outcome
from nbmail.engine.explanation import Clue, clue_for
from nbmail.engine.lessons import HAM_HINT, LABEL_WEIGHT, SPAM_HINT
from nbmail.engine.models import Model
from nbmail.engine.textbook import STOP_WORDS
from nbmail.engine.tokens.documents import Documents
from nbmail.engine.tokens.hashing import Token, token_names
from nbmail.engine.verdicts import Thresholds
from nbmail.errors import NbmailError, failing_as
from nbmail.library import settings
from nbmail.library.ingest import batch_jobs
from nbmail.library.ingest.batch_jobs import Raw
from nbmail.library.ingest.importer import real_path
from nbmail.library.ingest.worker_pool import map_batches
from nbmail.library.library import Library, default_home, rebuilds_if_damaged
from nbmail.library.model import training
from nbmail.library.model.training import Trained
from nbmail.library.task import Task
from nbmail.library.write_guard import writable_file
from nbmail.patterns import regex
from nbmail.private_files import replacing
from nbmail.wording import tr

MOST_EVALUATED = 10_000
"""The most labels that are cross-validated, which bounds the wait on the Model page."""
_SCORE_LINE = regex(rb"(?:spam|unsure|ham) [\w.+-]+\r?\n")
_NAMING_SAMPLE = 200


class Corpus(NamedTuple):
    labels: Ints
    documents: Documents
    identities: Ints
    """Each message's rank among the ids."""


@rebuilds_if_damaged
def cross_validate(library: Library, model: Model, task: Task) -> Outcome:
    """Measure a model on the user's labels, or on `MOST_EVALUATED` of them chosen by id."""
    labels, documents = training.examples(library, model, MOST_EVALUATED, task)
    ham, spam = np.bincount(labels, minlength=2).tolist()
    if min(ham, spam) < LEAST_PER_CLASS:
        text = tr(
            "Measuring accuracy needs {least} labels of each kind. So far: {ham:,} good and {spam:,} spam.",
            least=LEAST_PER_CLASS,
            ham=ham,
            spam=spam,
        )
        raise NbmailError(text)
    folds = itertools.count(1)
    scores = evaluation.cross_validate(
        model,
        documents,
        labels,
        lambda: task.report(tr("Testing the {name} model", name=model.name), next(folds), FOLDS),
    )
    return Outcome.of(labels, scores, library.setting(settings.THRESHOLDS))


def read_corpus(index: Path, model: Model, task: Task) -> Corpus:
    """Tokenize the messages of a TREC index. One that kills its worker gets no tokens, as it would in the app."""
    entries, blank = corpus_entries(index), batch_jobs.without_tokens(model)
    tokenize, raws = partial(batch_jobs.ids_and_tokens, model.name), (Raw.of_file(path) for _, path in entries)
    ids: list[bytes] = []
    parts = []
    batches = map_batches(tokenize, raws, lambda raw: raw.size, task, rescue=lambda raw: ([raw.checksum], blank))
    for _, (keys, documents) in batches:
        ids += keys
        parts.append(documents)
        task.report(tr("Reading the corpus"), len(ids), len(entries))
    ranks = {key: rank for rank, key in enumerate(sorted(set(ids)))}
    labels = np.array([label for label, _ in entries], np.int8)
    return Corpus(labels, Documents.joined(parts), np.array([ranks[key] for key in ids]))


def corpus_entries(index: Path) -> list[tuple[int, Path]]:
    """Read a TREC index, which has lines such as "spam ../data/1"."""
    with failing_as("read", index):
        lines = index.read_text("utf-8-sig", "surrogateescape").splitlines()
    entries = []
    for number, line in enumerate(lines, 1):
        if fields := line.split(maxsplit=1):
            if len(fields) < 2 or fields[0].lower() not in ("spam", "ham"):
                raise NbmailError(
                    tr('Line {number} of {index} is not "spam PATH" or "ham PATH".', number=number, index=index)
                )
            entries.append((NAMES.index(fields[0].lower()), index.parent / fields[1].strip()))
    if not entries:
        raise NbmailError(tr("{index} lists no messages.", index=index))
    return entries


def online(corpus: Corpus, model: Model, task: Task) -> Outcome:
    """Score and then learn each message of a corpus, under the default thresholds."""
    rows = itertools.count(1)

    def step() -> None:
        if (done := next(rows)) % 50 == 0:
            task.report(tr("Scoring and learning"), done, len(corpus.labels))

    scores = evaluation.online(model, corpus.documents, corpus.labels, corpus.identities, step)
    return Outcome.of(corpus.labels, scores, Thresholds())


def scores_target(path: Path, index: Path, overwrite: bool) -> Path:
    """Check where the scores of a corpus may go. Without `overwrite`, they replace only earlier scores."""

    def holds_scores(earlier: Path) -> bool:
        with earlier.open("rb") as file:
            return all(_SCORE_LINE.fullmatch(line) for line in iter(partial(file.readline, 100), b""))

    corpus = [real_path(file) for file in (index, *(file for _, file in corpus_entries(index)))]
    with Library() if default_home().exists() else contextlib.nullcontext() as library:
        return writable_file(library, path, lambda earlier: overwrite or holds_scores(earlier), corpus)


def write_scores(outcome: Outcome, target: Path) -> None:
    """Write each verdict and score to a place that `scores_target` has allowed."""
    rows = zip(outcome.verdicts.tolist(), outcome.scores.tolist(), strict=True)
    with failing_as("write", target), replacing(target) as file:
        file.write_text("".join(f"{NAMES[verdict]} {score!r}\n" for verdict, score in rows), "utf-8")


def telling_words(library: Library, trained: Trained, most: int, task: Task) -> tuple[Sequence[Clue], Sequence[Clue]]:
    """Find common words that lean far to spam, and to ham. The counts hold only ids, so some labels are read again."""
    model, counts = trained.scorer.model, trained.scorer.extractor.counts
    if not trained.scorer.can_score:
        return [], []
    ids = [
        key
        for lessons in ((HAM, HAM_HINT), (SPAM, SPAM_HINT))
        for key in sorted(key for key in trained.labels if trained.lesson_of(key) in lessons)[:_NAMING_SAMPLE]
    ]
    names: dict[int, Token] = {}
    with library.labels.unpacking():
        for kept in library.labels.kept_messages(ids):
            task.check()
            found = token_names(batch_jobs.tokenize(model, [kept.message()]))
            names.update((key, token) for key, token in found.items() if not token.prefix)
    seen = counts.table[:, counts.positions(np.array(list(names), np.uint32))] / LABEL_WEIGHT
    shares = (seen + 0.5) / (counts.totals.table[MESSAGES if model.distinct else TOKENS, :, None] / LABEL_WEIGHT + 1)
    strength = np.log(shares[SPAM] / shares[HAM]) * np.abs(shares[SPAM] - shares[HAM]) ** 0.25
    tokens = list(names.values())

    def strongest(sign: int) -> list[Clue]:
        order = np.argsort(-sign * strength)
        clues = (clue_for(tokens[at], seen[SPAM, at], seen[HAM, at], float(strength[at])) for at in order)
        readable = (clue for clue in clues if _is_word(clue.text))
        return [clue for clue in itertools.islice(readable, most) if clue.share * sign > 0]

    return strongest(1), strongest(-1)


def _is_word(text: str) -> bool:
    return text.isalpha() and len(text.encode()) > 3 and text not in STOP_WORDS
