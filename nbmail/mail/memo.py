"""Remember the results of functions that run for every header, where `lru_cache` would take most of their time."""

from collections.abc import Callable
from typing import Any, TypeVar

Argument = TypeVar("Argument")
Result = TypeVar("Result")

_MOST_RESULTS = 4096


class _Memo(dict[Argument, Result]):
    def __init__(self, function: Callable[[Argument], Result]) -> None:
        self._function = function

    def __missing__(self, argument: Argument) -> Result:
        if len(self) >= _MOST_RESULTS:
            self.clear()
        result = self[argument] = self._function(argument)
        return result


_memos: list[_Memo[Any, Any]] = []


def remembered(function: Callable[[Argument], Result]) -> Callable[[Argument], Result]:
    """Wrap a function of one argument, so that a repeated call is only a look-up in a dict."""
    _memos.append(memo := _Memo(function))
    return memo.__getitem__


def forget_all() -> None:
    for memo in _memos:
        memo.clear()
