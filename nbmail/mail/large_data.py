"""Work through large data a block at a time, so that no step makes another copy of all of it."""

import io
from collections.abc import Iterable, Iterator

BLOCK_BYTES = 1 << 20


def blocks_in(data: bytes, start: int = 0, end: int | None = None, cuts_lines: bool = False) -> Iterator[bytes]:
    """Yield `data[start:end]` in blocks that end at line ends. With `cuts_lines`, a very long line is cut too."""
    end = len(data) if end is None else end
    while start < end:
        limit = min(end, start + 2 * BLOCK_BYTES) if cuts_lines else end
        stop = data.find(b"\n", start + BLOCK_BYTES, limit) + 1 or limit
        yield data[start:stop]
        start = stop


def joined(blocks: Iterable[bytes]) -> bytes:
    """Join blocks as they come. `bytes.join` would hold all of them beside the result."""
    buffer = io.BytesIO()
    buffer.writelines(blocks)
    return buffer.getvalue()
