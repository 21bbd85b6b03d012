"""Remember results that are asked for so often that the caches in `functools` would take much of the time."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

Argument = TypeVar("Argument")
Result = TypeVar("Result")

_MOST_RESULTS = 4096


class _Memo(dict[Argument, Result]):
    def __init__(self, function: Callable[[Argument], Result], only_if: Callable[[Argument], bool] | None) -> None:
        self._function, self._only_if = function, only_if

    def __missing__(self, argument: Argument) -> Result:
        result = self._function(argument)
        if self._only_if is None or self._only_if(argument):
            if len(self) >= _MOST_RESULTS:
                self.clear()
            self[argument] = result
        return result


_memos: list[_Memo[Any, Any]] = []


def remembered(
    function: Callable[[Argument], Result], only_if: Callable[[Argument], bool] | None = None
) -> Callable[[Argument], Result]:
    """Wrap a function of one argument, so that a repeated call is only a look-up in a dict.

    `only_if` picks the arguments that are worth their memory, such as the short ones.
    """
    _memos.append(memo := _Memo(function, only_if))
    return memo.__getitem__


def forget_all() -> None:
    for memo in _memos:
        memo.clear()


class computed_once(Generic[Result]):
    """Does what `cached_property` does, without the lock that Python 3.11 takes for all objects together."""

    def __init__(self, method: Callable[[Any], Result]) -> None:
        self._method, self._name, self.__doc__ = method, method.__name__, method.__doc__

    def __get__(self, instance: object, _: type | None = None) -> Result:
        setattr(instance, self._name, result := self._method(instance))
        return result
