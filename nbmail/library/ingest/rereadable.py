"""Read a stream at any offset, although it gives its bytes only once."""

import os
import stat
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO

from nbmail.errors import failing_as
from nbmail.sources.found import BLOCK, reader_of

MOST_HELD_BYTES = 8 << 20


class Rereadable:
    """Keeps what it has read of a stream: the latest bytes in memory, and the earlier ones in a temporary file.

    A failure loses none of them, so a filter can still give its mail back.
    """

    def __init__(self, stream: IO[bytes], name: str, folder: Path, cleanup: ExitStack) -> None:
        self._name, self._folder, self._cleanup = name, folder, cleanup
        self._stream: IO[bytes] | None = stream
        """None once it has ended."""
        self._file: IO[bytes] | None = None
        self._bytes_in_file, self._latest = 0, bytearray()

    @classmethod
    @contextmanager
    def opened(cls, path: str | None, stream: IO[bytes], folder: Path) -> Iterator["Rereadable"]:
        """Open a file, or else take the stream. An ordinary file is read in place, and needs no copy in `folder`."""
        with ExitStack() as cleanup:
            if not path:
                yield cls(stream, "<stdin>", folder, cleanup)
                return
            with failing_as("read", path):
                file = cleanup.enter_context(open(path, "rb", buffering=0))
                status = os.fstat(file.fileno())
            content = cls(file, path, folder, cleanup)
            if stat.S_ISREG(status.st_mode):
                content._stream, content._file, content._bytes_in_file = None, file, status.st_size
            yield content

    def read_at(self, offset: int, size: int) -> bytes:
        while self._stream and self._bytes_in_file + len(self._latest) < offset + size:
            if len(self._latest) > MOST_HELD_BYTES:
                self._move_to_file()
            self._latest += self._next_block()
        return self._kept(offset, size)

    def size(self) -> int:
        """Read to the end, and count the bytes."""
        while self._stream:
            self.read_at(self._bytes_in_file + len(self._latest), 1)
        return self._bytes_in_file + len(self._latest)

    def last_reading(self, offset: int) -> Iterator[bytes]:
        """Yield all from `offset` on. It keeps nothing more, so it works on a full disk too."""
        while block := self._kept(offset, BLOCK):
            offset += len(block)
            yield block
        yield from iter(self._next_block, b"")

    def _next_block(self) -> bytes:
        with failing_as("read", self._name):
            block = self._stream.read(BLOCK) if self._stream else b""
        if not block:
            self._stream = None
        return block

    def _kept(self, offset: int, size: int) -> bytes:
        start, earlier = offset - self._bytes_in_file, b""
        if self._file and start < 0:
            with failing_as("read", self._name):
                earlier = reader_of(self._file.fileno())(offset, min(size, -start))
        return earlier + self._latest[max(start, 0) : max(start + size, 0)]

    def _move_to_file(self) -> None:
        with failing_as("write in", self._folder):
            if not self._file:
                self._file = tempfile.TemporaryFile(buffering=0, dir=self._folder)  # noqa: SIM115
                self._cleanup.enter_context(self._file)
            self._file.seek(self._bytes_in_file)
            written = self._file.write(self._latest)
        self._bytes_in_file += written
        del self._latest[:written]
