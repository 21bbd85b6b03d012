"""Fetch many messages from a server that refuses some of them, or hangs up at them."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from nbmail.imap.failures import Refused
from nbmail.imap.fetch_answers import Items

UIDS_AT_ONCE = 700
"""RFC 7162 asks that a command stay under 8,192 bytes."""
_MOST_FAILURES_IN_A_ROW = 8
"""After so many, the fault is the folder's or the server's. Asking on would only burden it."""


class Withheld(NamedTuple):
    """Stands for a message that the server does not give."""

    reason: str


def fetch_around_failures(
    ask: Callable[[Sequence[int]], tuple[dict[int, Items], str]], uids: Sequence[int]
) -> Iterator[tuple[int, Items | Withheld]]:
    """Yield the answer for each message. `ask` returns what came of one command, and the reason if that failed.

    A server does not say which message it has failed on. So after a failure, the rest is asked for in groups that
    start with one message and then double.
    """
    waiting, size, failures = deque(uids), UIDS_AT_ONCE, 0
    while waiting:
        asked = [waiting.popleft() for _ in range(min(size, len(waiting)))]
        found, reason = ask(asked)
        yield from ((uid, found[uid]) for uid in asked if uid in found)
        missing = [uid for uid in asked if uid not in found] if reason else []
        size = 1 if missing else min(2 * size, UIDS_AT_ONCE)
        if not missing:
            failures = 0
        elif len(asked) > 1:
            waiting.extendleft(reversed(missing))
        else:
            yield asked[0], Withheld(reason)
            if (failures := failures + 1) == _MOST_FAILURES_IN_A_ROW and waiting:
                raise Refused(reason)
