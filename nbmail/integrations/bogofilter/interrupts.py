"""Keep Ctrl-C from cutting a read or a write in two, which would lose mail."""

import signal
from typing import Self


class HeldInterrupt:
    """Holds a first Ctrl-C back until `check`, during the `with` block. A second one acts at once."""

    def __enter__(self) -> Self:
        self._is_held, self._usual = False, signal.getsignal(signal.SIGINT)
        if self._usual is signal.default_int_handler:
            signal.signal(signal.SIGINT, self._hold)
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        signal.signal(signal.SIGINT, self._usual)
        if not failure:
            self.check()

    def check(self) -> None:
        if self._is_held:
            raise KeyboardInterrupt

    def _hold(self, *_: object) -> None:
        self._is_held = True
        signal.signal(signal.SIGINT, self._usual)
