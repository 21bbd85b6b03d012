"""Send and receive byte strings, each after its length, before a deadline."""

from __future__ import annotations

import time

TYPE_CHECKING = False  # importing `typing` would slow the filter down
if TYPE_CHECKING:
    from typing import Protocol

    class Link(Protocol):
        """One end of a connection: a socket, or a pipe that behaves like one."""

        def settimeout(self, seconds: float, /) -> None: ...
        def sendall(self, data: bytes, /) -> None: ...
        def recv(self, most: int, /) -> bytes: ...
        def close(self) -> None: ...


MOST_BYTES = 4 << 20
"""The longest request or answer."""
_LENGTH_BYTES = 8


def seconds_until(deadline: float) -> float:
    """Return the time that is left, or raise if there is none."""
    if (seconds := deadline - time.monotonic()) <= 0:
        raise TimeoutError
    return seconds


def send(link: Link, data: bytes, deadline: float) -> None:
    link.settimeout(seconds_until(deadline))
    link.sendall(len(data).to_bytes(_LENGTH_BYTES) + data)


def receive(link: Link, deadline: float) -> bytes:
    """Return the next byte string. Raises an OSError unless all of it comes in time."""
    length = int.from_bytes(_exactly(link, _LENGTH_BYTES, deadline))
    if length > MOST_BYTES:
        raise ConnectionAbortedError
    return _exactly(link, length, deadline)


def _exactly(link: Link, length: int, deadline: float) -> bytes:
    data = bytearray()
    while len(data) < length:
        link.settimeout(seconds_until(deadline))
        if not (block := link.recv(min(length - len(data), 1 << 16))):
            raise ConnectionResetError
        data += block
    return bytes(data)
