"""Read compressed streams that follow each other in one file.

The standard library's readers of bzip2 and xz take a damaged later stream, or xz's padding, for the end of the file.
"""

import io
from collections.abc import Callable
from typing import IO, TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

_PIECE = 64 << 10


class Decompressor(Protocol):
    """Decompresses one stream, as `bz2.BZ2Decompressor` does."""

    @property
    def eof(self) -> bool: ...
    @property
    def needs_input(self) -> bool: ...
    @property
    def unused_data(self) -> bytes: ...
    def decompress(self, data: bytes, max_length: int) -> bytes: ...


class JoinedStreams(io.RawIOBase):
    """The content of all the streams in a file. Reading raises at anything that is neither a stream nor padding."""

    _decompressor: Decompressor
    _position: int
    _has_ended: bool

    def __init__(self, file: IO[bytes], new_decompressor: Callable[[], Decompressor], padding_unit: int = 0) -> None:
        """Zeros may end the file. With a `padding_unit` they may follow any stream, but only in multiples of it."""
        self._file, self._new_decompressor, self._padding_unit = file, new_decompressor, padding_unit
        self._rewind()

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._position

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        if whence != io.SEEK_SET:
            raise io.UnsupportedOperation("it can seek only from the start")
        if offset < self._position:
            self._rewind()
        while self._position < offset and self.read(min(offset - self._position, _PIECE)):
            pass
        return self._position

    def readinto(self, buffer: "WriteableBuffer") -> int:
        view, content = memoryview(buffer), b""
        while view and not content and not self._has_ended:
            stored = b""
            if self._decompressor.eof:
                stored = self._start_of_next_stream()
                self._decompressor, self._has_ended = self._new_decompressor(), not stored
            elif self._decompressor.needs_input and not (stored := self._file.read(_PIECE)):
                raise EOFError("it ends in the middle")
            content = self._decompressor.decompress(stored, len(view))
        view[: len(content)] = content
        self._position += len(content)
        return len(content)

    def _rewind(self) -> None:
        self._file.seek(0)
        self._decompressor, self._position, self._has_ended = self._new_decompressor(), 0, False

    def _start_of_next_stream(self) -> bytes:
        """Return the first bytes after the padding, or none at the file's end."""
        stored, zeros = self._decompressor.unused_data, 0
        while not (start := stored.lstrip(b"\0")):
            zeros += len(stored)
            if not (stored := self._file.read(_PIECE)):
                break
        zeros += len(stored) - len(start)
        is_padding = zeros % self._padding_unit == 0 if self._padding_unit else not (zeros and start)
        if not is_padding:
            raise ValueError("a stream is followed by stray zeros")
        return start
