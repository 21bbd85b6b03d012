"""Gather many small pieces of files into large spans, and have another core write or digest those."""

import hashlib
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Self

SPAN_BYTES = 2 << 20


class Spans:
    """Calls `consume` with a path and its next bytes, in a thread. All is consumed by the end of the `with` block."""

    def __init__(self, consume: Callable[[str, bytes], None]) -> None:
        self._consume, self._thread = consume, ThreadPoolExecutor(1)
        self._pieces, self._size = defaultdict[str, list[bytes]](list), 0
        self._last: Future[None] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        with self._thread:
            if not failure:
                self._wait()
                self._consume_all(self._pieces)

    def add(self, path: str, piece: bytes) -> None:
        self._pieces[path].append(piece)
        self._size += len(piece)
        if self._size > SPAN_BYTES:
            self._wait()
            self._last = self._thread.submit(self._consume_all, self._pieces)
            self._pieces, self._size = defaultdict(list), 0

    def _wait(self) -> None:
        """Wait until the last spans are consumed, and raise if that has failed."""
        if self._last:
            self._last.result()

    def _consume_all(self, pieces: dict[str, list[bytes]]) -> None:
        for path, some in pieces.items():
            self._consume(path, b"".join(some))


class FileDigests:
    """Digests the bytes of several files, as they come."""

    def __init__(self) -> None:
        self._hashers = defaultdict[str, "hashlib._Hash"](hashlib.sha256)

    def update(self, path: str, data: bytes) -> None:
        self._hashers[path].update(data)

    def by_path(self) -> dict[str, bytes]:
        return {path: hasher.digest() for path, hasher in self._hashers.items()}
