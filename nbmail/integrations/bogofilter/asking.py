"""Ask a running nbmail about one message, which spares the filter from loading the judge."""

from nbmail import __version__
from nbmail.channel.client import ask

CHANNEL = "filter"
GREETING = f"judge {__version__}\n".encode()
"""Comes before the message. Another version might judge differently, so it declines."""
DECLINED = b""
LARGEST_MESSAGE = 2 << 20
"""The filter judges a larger one alone, so that the running nbmail stays small."""

Answer = tuple[str, float]
"""A verdict, and the score that a client is told."""


def encoded(answer: Answer) -> bytes:
    verdict, score = answer
    return f"{verdict} {score.hex()}".encode()


def running_answer(home: str, message: bytes) -> Answer | None:
    """Return the answer of the nbmail that runs for this data directory, or None if it gives none."""
    if len(message) > LARGEST_MESSAGE or not (reply := ask(home, CHANNEL, GREETING + message)):
        return None
    verdict, score = reply.decode().split()
    return verdict, float.fromhex(score)
