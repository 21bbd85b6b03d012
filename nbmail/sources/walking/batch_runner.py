"""The means by which a source has work done elsewhere. The library hands in its worker processes."""

from collections.abc import Callable, Generator, Iterable
from typing import Protocol, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


class BatchRunner(Protocol):
    def __call__(
        self, function: Callable[[list[Item]], Result], batches: Iterable[list[Item]]
    ) -> Generator[tuple[list[Item], Result | None], None, None]:
        """Yield each batch with its result, in order. A batch may come back in pieces.

        An item on which `function` crashes or hangs comes back alone, with None.
        """


def run_here(
    function: Callable[[list[Item]], Result], batches: Iterable[list[Item]]
) -> Generator[tuple[list[Item], Result | None], None, None]:
    """Run the batches in this process."""
    return ((batch, function(batch)) for batch in batches)
