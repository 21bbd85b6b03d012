"""Choose the messages whose labels would settle most."""

import itertools
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from nbmail.engine.arrays import HAM, SPAM, UNSURE, Bools, Floats, Ints
from nbmail.engine.groups import Group, group_around, list_group
from nbmail.engine.mailbox import Mailbox
from nbmail.engine.tokens.documents import Documents
from nbmail.engine.verdicts import to_log_odds
from nbmail.mail.standing import Standing

BATCH, RANDOM = 10, 1
"""How many questions a batch has, and how many of them are usually drawn at random."""

_CLOSE, _HELD_BACK, _WEAKEST_SPAM, _DOUBTED_JUNK, _ODD_HAM = range(5)
_SORTS = (_CLOSE, _DOUBTED_JUNK, _WEAKEST_SPAM, _CLOSE, _HELD_BACK, _ODD_HAM, _WEAKEST_SPAM, _CLOSE, _CLOSE)
"""The sorts of message that fill the rest of a batch, in order."""
_MOST_DOUBTED_LABELS = 2
"""The most doubted labels in one batch, so that a heap of them does not stall the triage."""
_LABELS_BEFORE_GROUPS = 5
"""Groups are offered once each class has this many labels. Before that, the scores are too rough."""
_LIKELIER_GOOD = 2.0
"""Spam is this many times more worth checking if its sender has standing, and again if it is not in Junk."""
_POOL = 400
"""How many of each sort are compared with each other. The work grows with its square."""
_LABELS_COMPARED = 400
"""The most labels that candidates are compared with, which bounds the time. A triage seldom has more."""
_AIM = -2.0
"""Close calls are sought around this leaning, since spam that looks good teaches most."""
_ENOUGH_GOOD_LABELS = 50
"""With this many good labels, Review stops seeking more of them."""
_DIMENSIONS = 4096
"""Tokens are folded into this many buckets to compare messages: several times what one message holds."""

ReadTokens = Callable[[Ints], tuple[Ints, Documents]]
"""Takes rows, and returns those of them that have tokens, together with the tokens."""


class Question(NamedTuple):
    row: int
    group: Group | None = None
    """The messages that the answer can settle, this one included."""


def next_batch(mail: Mailbox, is_open: Bools, draws: int, read_tokens: ReadTokens) -> list[Question]:
    """Choose a batch among the open rows: doubted labels, a list, the picks, and then this many random draws."""
    doubted = np.flatnonzero(is_open & mail.is_doubted)
    doubted = doubted[np.argsort(-mail.scores.disagreement(mail.labels)[doubted], kind="stable")]
    free = mail.shuffled[(is_open & mail.is_free)[mail.shuffled]]
    questions = [Question(row) for row in doubted[: max(_MOST_DOUBTED_LABELS, BATCH - len(free))].tolist()]
    if len(free) <= BATCH or draws >= BATCH:
        return [*questions, *map(Question, free.tolist())][:BATCH]

    is_open = np.zeros(len(is_open), np.bool_)
    is_open[free[draws:]] = True
    has_groups = all(np.count_nonzero(mail.labels == label) >= _LABELS_BEFORE_GROUPS for label in (HAM, SPAM))
    if has_groups and (group := list_group(mail, is_open)):
        questions.append(Question(int(group.members[0]), group))
        is_open[group.members] = False
    picks = _picks(mail, is_open, has_groups, read_tokens)
    questions += itertools.islice(picks, max(BATCH - draws - len(questions), 0))
    return questions + [Question(row) for row in free[:draws].tolist()]


def _picks(mail: Mailbox, is_open: Bools, has_groups: bool, read_tokens: ReadTokens) -> Iterator[Question]:
    """Pick messages one at a time. Each is the most typical of its sort among those that no label resembles."""
    candidates = mail.shuffled[is_open[mail.shuffled]]
    pool = candidates[np.unique([np.argsort(-worth, kind="stable")[:_POOL] for worth in _worths(mail, candidates)])]
    labelled = np.flatnonzero(~mail.is_free & ~mail.is_grouped)
    rows, documents = read_tokens(np.append(pool, labelled[:: len(labelled) // _LABELS_COMPARED + 1]))
    likeness, in_pool = _cosines(documents), mail.is_free[rows]
    covered = likeness[np.ix_(in_pool, ~in_pool)].max(axis=1, initial=0)
    likeness = likeness[np.ix_(in_pool, in_pool)]
    rows = rows[in_pool]
    worths = _worths(mail, rows)
    for sort in _SORTS:
        if not (is_left := is_open[rows]).any():
            return
        worth = next((worths[one] for one in (sort, _HELD_BACK) if worths[one, is_left].any()), worths[_CLOSE])
        gains = worth * (np.maximum(likeness - covered, 0) @ worth + 1e-3 * worth)
        place = int(np.where(is_left, gains, -1).argmax())
        covered = np.maximum(covered, likeness[place])
        group = group_around(mail, rows[place], is_open, rows, likeness[place]) if has_groups else None
        is_open[group.members if group else rows[place]] = False
        yield Question(int(rows[place]), group)


def _worths(mail: Mailbox, rows: Ints) -> Floats:
    """Rate each message as [close call, held back, weakest spam, doubted Junk, odd ham]."""
    scores, verdicts, in_junk = mail.scores.take(rows), mail.model_verdicts[rows], mail.in_junk[rows]
    leanings = np.clip(np.nan_to_num(scores.leanings), -30, 30)
    ham, spam = (np.count_nonzero((mail.labels == label) & ~mail.is_grouped) + 5 for label in (HAM, SPAM))
    # Unsure mail comes first, unless it is a lack of good labels that keeps it unsure.
    is_wanted = leanings < 0 if ham < min(spam / 1.5, _ENOUGH_GOOD_LABELS) else verdicts == UNSURE
    close = np.where(is_wanted, 1, 0.01) / np.cosh(np.clip(leanings - _AIM, -12, 12) / 2)
    held_back = (verdicts == UNSURE) & (leanings > 1)
    good_signs = (mail.standings[rows] >= Standing.LETTER).astype(int) + (mail.in_junk.any() & ~in_junk)
    weakness = np.exp((to_log_odds(mail.thresholds.spam) - np.clip(np.nan_to_num(scores.log_odds), 0, 30)) / 1.5)
    weakest = (verdicts == SPAM) * weakness * _LIKELIER_GOOD**good_signs
    # Spam that comes through a good list has that list's headers, and only its wording gives it away.
    odd = ((verdicts == HAM) & (scores.wordings > 0)) * np.exp(np.clip(np.nan_to_num(scores.wordings), 0, 4))
    return np.array([close, held_back, weakest, in_junk & (verdicts != SPAM), odd], np.float32)


def _cosines(documents: Documents) -> Floats:
    """Compare each document with each, from 0 to 1. Rare tokens count most."""
    vectors = _vectors(documents)
    cosines: Floats = vectors @ vectors.T
    return np.maximum(cosines, 0, out=cosines)


def _vectors(documents: Documents) -> Floats:
    """Make a unit vector for each document."""
    tokens, places = documents.compacted().lexicon
    holders = np.bincount(places)
    rarity = np.log((len(documents) + 1) / np.minimum(holders, len(documents))) * (holders > 1)
    # Ids are hashes, so one bit serves as a random sign and the higher ones as a random dimension.
    values, dimensions = np.where(tokens & 2, rarity, -rarity), (tokens >> 2) % _DIMENSIONS
    vectors = np.empty((len(documents), _DIMENSIONS), np.float32)
    for vector, own in zip(vectors, np.split(places, documents.starts[1:]), strict=False):
        vector[:] = np.bincount(dimensions[own], values[own], _DIMENSIONS)
        vector /= max(float(np.linalg.norm(vector)), 1e-9)
    return vectors
