"""A file of an archive that is unpacked as far as it is read, so that its first rows show at once."""

from collections.abc import Callable
from pathlib import Path
from typing import IO

from nbmail.errors import cause_of
from nbmail.sources.found import BLOCK, reader_of
from nbmail.sources.ledger import Cause, Omission


class GrowingFile:
    """Writes what `pull` gives to `output`, as far as `read_at` asks for."""

    def __init__(
        self, path: Path, archive: Path, expected_size: int, output: IO[bytes], pull: Callable[[int], bytes]
    ) -> None:
        self.path, self._archive, self.expected_size = path, archive, expected_size
        self._output, self._pull = output, pull
        self._read_at = reader_of(output.fileno())
        self._size = 0
        self._failure: Omission | None = None

    def read_at(self, offset: int, size: int) -> bytes:
        while self._size < offset + size and self._grow():
            pass
        return self._read_at(offset, size)

    def finish(self) -> int:
        """Unpack the rest, and return the file's size."""
        while self._grow():
            pass
        return self._size

    def _grow(self) -> bool:
        if not self._failure:
            try:
                block = self._pull(BLOCK)
                self._output.seek(self._size)
                written = 0
                while written < len(block):  # a nearly full disk may take only a part
                    written += self._output.write(block[written:])
            except OSError as error:
                self._failure = Omission(self._archive, Cause.NOT_UNPACKED, cause_of(error))
            except Omission as omission:
                self._failure = omission
        if self._failure:  # a block is lost, so the file must never count as whole
            raise self._failure
        self._size += len(block)
        return bool(block)
