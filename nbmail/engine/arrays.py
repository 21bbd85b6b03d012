"""Names for the arrays that the engine passes around."""

from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Ids = NDArray[np.uint32]
Ints = NDArray[np.integer[Any]]
Floats = NDArray[np.floating[Any]]
Bools = NDArray[np.bool_]
Element = TypeVar("Element", bound=np.generic)

HAM, SPAM, UNSURE = 0, 1, 2
UNLABELLED = -1
NAMES = ("ham", "spam", "unsure")


def ranges(starts: Ints, lengths: Ints) -> Ints:
    """Join each `range(start, start + length)` into one array."""
    lengths = lengths.astype(np.int64)
    ends = np.cumsum(lengths)
    found: Ints = np.repeat(starts - (ends - lengths), lengths) + np.arange(ends[-1] if len(ends) else 0)
    return found


def slices(count: int, most: int) -> list[slice]:
    """Divide `count` rows into slices of up to `most`. There is always one."""
    return [slice(start, start + most) for start in range(0, max(count, 1), most)]


def gather(values: NDArray[Element], places: Ints) -> NDArray[Element]:
    """Get `values[places]` for places that are known to be in range."""
    return values.take(places, mode="wrap")  # this mode checks least


def run_starts(ordered: NDArray[Any]) -> Bools:
    """Find where each run of equal values begins."""
    starts = np.ones(len(ordered), np.bool_)
    starts[1:] = ordered[1:] != ordered[:-1]
    return starts


def probability(log_odds: Floats) -> Floats:
    """Turn log-odds into probabilities. NaN stays NaN."""
    result: Floats = np.exp(-np.logaddexp(0.0, -np.nan_to_num(np.asarray(log_odds, np.float64))))
    return np.where(np.isnan(log_odds), np.nan, result)
