"""Explain a message's score by each token's share of the log-odds."""

import math
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from nbmail.engine.arrays import HAM, SPAM
from nbmail.engine.calibration import LEAST_LABELS
from nbmail.engine.features import Features
from nbmail.engine.lessons import HAM_HINT, SPAM_HINT, own_support
from nbmail.engine.scoring import Scorer, Scores
from nbmail.engine.script_names import SCRIPT_NAMES
from nbmail.engine.textbook import STOP_WORDS
from nbmail.engine.tokens.documents import Documents
from nbmail.engine.tokens.fields import Tokenized
from nbmail.engine.tokens.hashing import Token, token_names
from nbmail.engine.tokens.kinds import SCRIPT_MASK, SCRIPTS, standings_of
from nbmail.engine.tokens.words import UNSPACED
from nbmail.engine.verdicts import Judgement, Reason
from nbmail.mail.standing import Standing
from nbmail.patterns import regex
from nbmail.wording import Translated, tr

_HINTS = Translated(
    lambda: {
        SPAM_HINT: tr("Your provider put it in Junk. That counts as a hint, and never decides by itself."),
        HAM_HINT: tr("You sent or answered it, so it serves as a hint of good mail."),
    }
)
_ROUNDING = 1e-3
_SPACE_INSIDE_UNSPACED = regex(rf"(?<=[{UNSPACED}]) (?=[{UNSPACED}])")
WORDS, ORIGIN, FORM = "words", "origin", "form"
_TITLES = Translated(
    lambda: {
        "subject": tr("subject: {text}", text="{}"),
        "from": tr("from: {text}", text="{}"),
        "to": tr("to: {text}", text="{}"),
        "received": tr("received: {text}", text="{}"),
        "link": tr("link: {text}", text="{}"),
    }
)


@dataclass(frozen=True)
class Clue:
    where: str
    """Empty for the body; else "subject", "from", "received", "shape of line" and so on."""
    text: str
    spam: int
    ham: int
    share: float
    """The token's part of the log-odds. Above 0, it points to spam."""

    @property
    def name(self) -> str:
        return f"{self.where}: {self.text}" if self.where else self.text

    @property
    def title(self) -> str:
        """The name in the user's words. The rarer headers keep their own names."""
        return _TITLES[self.where].format(self.text) if self.where in _TITLES else self.name

    @property
    def is_wording(self) -> bool:
        return self.where in ("", "subject")

    @property
    def area(self) -> str:
        if self.where.startswith("shape") or self.where in ("header order", "part", "tag"):
            return FORM
        return WORDS if self.is_wording else ORIGIN


@dataclass(frozen=True)
class Explanation:
    score: float | None
    verdict: str
    reason: str
    label: str | None
    baseline: float
    """The part of the log-odds that no token accounts for, with the caution taken off."""
    clues: list[Clue]
    """The strongest first. Their shares and the baseline add up to the score's log-odds."""
    held_back: str
    """Why it is unsure although its clues would decide it, if it is."""
    caution: float = 0.0
    """What was taken off the log-odds because the labels say little about the message."""
    overruled: str = ""
    """The sentence for the rule or the correspondence that decides it, if one does."""
    hint: str = ""
    """The sentence for the provider's opinion of it, if the model has learnt that."""

    def strongest(self, towards_spam: bool, most: int) -> list[Clue]:
        return [clue for clue in self.clues if (clue.share > 0) == towards_spam][:most]

    def plainest(self, towards_spam: bool, most: int) -> list[Clue]:
        """Pick the strongest clues that mean something to a reader: mostly words, and no shapes or stop words."""
        faintest = max((abs(clue.share) for clue in self.clues if clue.is_wording), default=0) / 10
        clues = [clue for clue in self.strongest(towards_spam, len(self.clues)) if abs(clue.share) >= faintest]
        words = _distinct([clue for clue in clues if clue.area == WORDS and _says_something(clue.text)], most)
        # A subject's few words each weigh more than the body's, and would fill the list.
        surplus = [clue for clue in words if clue.where][most // 2 :]
        words = [clue for clue in words if clue not in surplus] + surplus
        origins = {clue.where: clue for clue in reversed(clues) if clue.area == ORIGIN and len(clue.text) > 5}
        chosen = _by_strength(origins.values())[: max(most // 3, most - len(words))]
        return _by_strength(chosen + words[: most - len(chosen)])

    def by_area(self) -> dict[str, float]:
        return {area: sum(clue.share for clue in self.clues if clue.area == area) for area in (WORDS, ORIGIN, FORM)}


def explain(scorer: Scorer, message: Tokenized, lesson: int, judgement: Judgement) -> Explanation:
    """Split a judged message's score into its clues. `lesson` is what the scorer has learnt from that message."""
    model, extractor, calibration = scorer.model, scorer.extractor, scorer.calibration
    document, lessons = model.documents([message]), np.array([lesson])
    decision = judgement.verdict, judgement.reason.code, judgement.label
    hint = "" if judgement.label else _HINTS.get(lesson, "")
    if not scorer.can_score:
        return Explanation(None, *decision, 0.0, [], "", hint=hint)
    features = extractor.features(document, lessons)
    if np.isnan(features.values).any():
        return Explanation(0.5, *decision, 0.0, [], "", hint=hint)

    evidence = extractor.evidence(document, lessons)[0]
    weights = model.weigh(evidence)
    factors = model.column_factors(document.column_sums(weights)[0], document.sizes[0], calibration.whole.coefficients)
    ids, firsts, places = np.unique(document.ids, return_index=True, return_inverse=True)
    shares = np.bincount(places, weights * np.repeat(factors, document.sizes[0]), len(ids))
    names = token_names([message])
    clues = [
        clue_for(names[token], evidence.counts[SPAM, first], evidence.counts[HAM, first], share)
        for token, first, share in zip(ids.tolist(), firsts, shares.tolist(), strict=True)
        if share
    ]

    held_back, scores = "", scorer.score(document, lessons)
    if judgement.verdict == "unsure" and scorer.caution.has_too_few_labels:
        held_back = tr("There are too few labels for a verdict.")
    elif judgement.reason is Reason.HELD_BACK and judgement.log_odds < scores.log_odds[0] - _ROUNDING:
        held_back = tr("It looks like spam, but its sender has written to you regularly for months.")
    elif judgement.reason is Reason.HELD_BACK:
        held_back = _why_held_back(scorer, scores, document, features)
    caution = float(scores.leanings[0]) - judgement.log_odds
    offset = float((calibration.offsets[document.kinds] + own_support(lessons))[0])
    baseline = calibration.whole.intercept + offset - caution
    return Explanation(judgement.score, *decision, baseline, _by_strength(clues), held_back, caution, hint=hint)


def _why_held_back(scorer: Scorer, scores: Scores, document: Documents, features: Features) -> str:
    doubts, kind = scorer.caution.doubts(scores.leanings, document, features), int(document.kinds[0])
    strongest = max(doubts, key=lambda doubt: doubt[0])
    if strongest is doubts.good_standing:
        return _why_spared(Standing(standings_of(document.kinds)[0]))
    if strongest is doubts.unmet_list:
        return tr("It looks like spam, but you have marked no good message that came the same way.")
    if strongest is doubts.one_sided_account:
        return tr("It looks like spam, but you have marked too few good messages that came to this account.")
    if strongest is doubts.few_good_labels:
        return tr("It looks like spam, but too few good messages are marked to be sure.")
    if scorer.calibration.support_by(SCRIPT_MASK)[HAM, kind] < LEAST_LABELS:
        script = SCRIPT_NAMES[SCRIPTS[kind & SCRIPT_MASK]]
        return tr("It looks like spam, but you have marked too few good messages in {script}.", script=script)
    return tr("It looks like spam, but you have marked little like it, good or bad.")


def _why_spared(standing: Standing) -> str:
    if standing is Standing.REPLY:
        return tr("It looks like spam, but it is a reply, and you have marked no spam from its sender.")
    if standing is Standing.APPARENT_COMPANY:
        return tr("It looks like spam, but its name and its links belong to its sender's own domain.")
    return tr("It looks like spam, but it is proven to come from its company, and you have marked no spam from there.")


def most_telling(clues: list[Clue], most: int) -> list[Clue]:
    """Pick the first clues that mean something to a reader, with at most two from each header."""
    readable = [clue for clue in clues if clue.area != FORM and _says_something(clue.text)]
    seen: Counter[str] = Counter()
    chosen = []
    for clue in _distinct(readable, most):
        seen[clue.where] += 1
        if not clue.where or seen[clue.where] <= 2:
            chosen.append(clue)
    return chosen[:most]


def _by_strength(clues: Iterable[Clue]) -> list[Clue]:
    return sorted(clues, key=lambda clue: (-abs(clue.share), -len(clue.text), clue.name))


def _distinct(clues: list[Clue], most: int) -> list[Clue]:
    """Drop the clues that repeat another, as a pair repeats its word. Enough are kept to choose `most` from."""
    kept: list[Clue] = []
    for clue in clues[: 20 * most]:
        texts = (other.text for other in kept if other.where == clue.where)
        if not any(clue.text in text or text in clue.text for text in texts):
            kept.append(clue)
    return kept


def _says_something(text: str) -> bool:
    """Tell whether a clue holds a real word: three letters, or two Chinese characters."""
    words = (word for word in re.findall(r"\w{2,}", text) if len(word.encode()) > 2)
    return any(word not in STOP_WORDS and not word.isdigit() for word in words)


def clue_for(token: Token, spam: float, ham: float, share: float) -> Clue:
    """Describe a token. Its counts are rounded up, since a hint is only part of a label."""
    text = _SPACE_INSIDE_UNSPACED.sub("", " ".join(" ".join(token.words).replace("\ufffd", "").split()))
    return Clue(token.prefix, text, math.ceil(spam), math.ceil(ham), share)
