"""Keep glibc from holding on to memory that the process has freed. On other systems, these functions do nothing."""

import ctypes
import sys

_MOST_HEAPS = -8
"""The option that glibc calls M_ARENA_MAX."""


def use_one_heap() -> None:
    """Let new threads share a heap, so that each can use what another has freed. Call it before any start."""
    _call_glibc("mallopt", _MOST_HEAPS, 1)


def trim() -> None:
    """Give the free parts of the heap back to the system."""
    _call_glibc("malloc_trim", 0)


def _call_glibc(name: str, *arguments: int) -> None:
    if sys.platform == "linux" and (function := getattr(ctypes.CDLL(None), name, None)):  # musl has no such thing
        function(*arguments)
