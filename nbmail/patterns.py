"""Compile a regular expression when it is first used. A command loads hundreds, and uses few of them.

A group with a possessive repeat must be atomic, as in `(?>ab?c)*+`. Before Python 3.11.5, and so on Debian 12, any
other keeps a part of its failed last turn.
"""

import re
from functools import cached_property
from typing import Any, AnyStr, cast


def _method(name: str) -> "cached_property[Any]":
    return cached_property(lambda lazy: getattr(re.compile(lazy.pattern, lazy.flags), name))


class _LazyPattern:
    def __init__(self, pattern: str | bytes, flags: int) -> None:
        self.pattern, self.flags = pattern, flags

    search, match, fullmatch = _method("search"), _method("match"), _method("fullmatch")
    findall, finditer, split, sub = _method("findall"), _method("finditer"), _method("split"), _method("sub")


def regex(pattern: AnyStr, flags: int = 0) -> re.Pattern[AnyStr]:
    """Stand in for `re.compile`. The result has the usual methods, but the functions in `re` do not take it."""
    return cast(re.Pattern[AnyStr], _LazyPattern(pattern, flags))
