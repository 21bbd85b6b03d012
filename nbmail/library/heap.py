"""Tell glibc what to do with the memory that the process has freed. On other systems, these functions do nothing."""

import ctypes
import sys

_M_TOP_PAD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -2, -3, -8
"""glibc's options for the spare bytes in a heap, the largest block in one, and the most heaps."""


def keep_freed() -> None:
    """Keep each batch's memory for the next batch, which would otherwise fault it in again. It suits short lives."""
    _call_glibc("mallopt", _M_TOP_PAD, 32 << 20)
    _call_glibc("mallopt", _M_MMAP_THRESHOLD, 8 << 20)


def use_one_heap() -> None:
    """Let new threads share a heap, so that each can use what another has freed. Call it before any start."""
    _call_glibc("mallopt", _M_ARENA_MAX, 1)


def trim() -> None:
    """Give the free parts of the heap back to the system."""
    _call_glibc("malloc_trim", 0)


def _call_glibc(name: str, *arguments: int) -> None:
    if sys.platform == "linux" and (function := getattr(ctypes.CDLL(None), name, None)):  # musl has no such thing
        function(*arguments)
