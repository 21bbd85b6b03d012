"""Which kind of label would help most, in the user's words."""

import math

import numpy as np

from nbmail.engine.arrays import HAM, SPAM
from nbmail.engine.calibration import Calibration
from nbmail.engine.kinds import DELIVERED, HTML, SCRIPT_MASK, SCRIPTS
from nbmail.engine.verdicts import support_by

WANTED_PER_CLASS = 10
_LOPSIDED = 3


def next_labels(calibration: Calibration) -> str:
    """One sentence, or none once the labels cover both sides."""
    ham, spam = calibration.labels
    wanted = [
        _more(WANTED_PER_CLASS - count, name)
        for count, name in ((ham, "good message"), (spam, "spam message"))
        if count < WANTED_PER_CLASS
    ]
    if wanted:
        sentence = f"Mark {' and '.join(wanted)}."
        return sentence if ham or spam else sentence.replace(" more", "")
    support = calibration.support.sum(axis=1)
    if support[HAM] < WANTED_PER_CLASS:
        return "Mark good messages from more senders: so far they come from only a few."

    alike = support_by(calibration, SCRIPT_MASK | DELIVERED)
    lacking = (alike[HAM] < WANTED_PER_CLASS) & (alike[SPAM] >= max(3, 0.1 * support[SPAM]))
    if lacking.any():
        kind = int(np.argmax(alike[SPAM] * lacking))
        missing = math.ceil(WANTED_PER_CLASS - alike[HAM, kind])
        return f"Mark {_more(missing, 'good message')} {describe(calibration, kind)}, if you have any."
    if support[SPAM] > _LOPSIDED * support[HAM]:
        return "Mark more good messages: with far more spam than good mail labelled, much stays unsure."
    formats = support_by(calibration, HTML)[:, HTML]
    if formats[HAM] < WANTED_PER_CLASS / 2 and formats[SPAM] > _LOPSIDED * (formats[HAM] + 1):
        return "Mark a few good newsletters or receipts, so that they are not mistaken for spam."
    return ""


def describe(calibration: Calibration, kind: int) -> str:
    """What sets this kind apart from the good labels, to follow "good messages"."""
    if support_by(calibration, SCRIPT_MASK)[HAM, kind] >= WANTED_PER_CLASS:
        return "that you received" if kind & DELIVERED else "that have no delivery headers"
    script = SCRIPTS[kind & SCRIPT_MASK]
    return {"Latin": "in the Latin alphabet", "other": "in other scripts"}.get(script, f"in {script}")


def _more(count: int, name: str) -> str:
    return f"{count} more {name}{'' if count == 1 else 's'}"
