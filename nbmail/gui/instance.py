"""Keep to one nbmail for a data directory, in a window or in the tray, and hand over from one to the other.

A second start calls the first. A window stays and comes to the front. The tray leaves, and the caller takes its place.
"""

import contextlib
import ctypes
import json
import os
import sys
import threading
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple, Self

from PySide6.QtCore import QObject, Signal

from nbmail.channel.client import ask
from nbmail.channel.server import listening

_CHANNEL = "window"
_PATIENCE = 10
"""How many seconds a new window waits for the old one to leave, before it opens beside it."""
_ANY_PROCESS = -1
_OPEN_BESIDE = b""


class Reply(NamedTuple):
    """What the running nbmail tells a second start."""

    stays: bool = False
    is_paused: bool = False
    wants_digest: bool = False


class Instance(QObject):
    """This process's place as the one nbmail of a data directory. It is given up at the end of a `with` block."""

    called = Signal()
    """Emitted on this object's thread when a second start has called."""
    _call_came = Signal()

    def __init__(self, home: Path) -> None:
        super().__init__()
        self._home, self._place = home, contextlib.ExitStack()
        self.reply: Callable[[], Reply] = lambda: Reply(stays=True)
        """Is called on another thread, and so must not touch a widget."""
        self._calls: list[list[Path]] = []
        self._answering = threading.Lock()
        self._call_came.connect(self.called)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._place.close()

    def take_if_free(self) -> bool:
        return self._place.enter_context(listening(self._home, _CHANNEL, self._answer))

    def take_over(self, paths: Sequence[Path]) -> Reply:
        """Take the place, and return the last word of whoever had it. If that one stays, it has got `paths`."""
        call = {"screen": _screen(), "paths": [os.path.abspath(os.path.expanduser(path)) for path in paths]}
        reply, deadline = Reply(), time.monotonic() + _PATIENCE
        while not self.take_if_free() and time.monotonic() < deadline:
            if sys.platform == "win32":  # only the program that the user has just started may raise a window
                ctypes.windll.user32.AllowSetForegroundWindow(_ANY_PROCESS)
            answer = ask(self._home, _CHANNEL, json.dumps(call).encode())
            if answer == _OPEN_BESIDE:
                break
            if answer and (reply := Reply(*json.loads(answer)[: len(Reply._fields)])).stays:
                break
            time.sleep(0.05)
        return reply

    def take_calls(self) -> list[list[Path]]:
        """Return the paths of each second start that was told that this one stays, and so is owed a window."""
        with self._answering:
            calls, self._calls = self._calls, []
        return calls

    def _answer(self, request: bytes) -> bytes:
        call = json.loads(request)
        if call["screen"] != _screen():  # as over `ssh -X`, where raising this window would show the user nothing
            return _OPEN_BESIDE
        with self._answering:
            if (reply := self.reply()).stays:
                self._calls.append([Path(name) for name in call["paths"]])
        self._call_came.emit()
        return json.dumps(reply).encode()


def _screen() -> str:
    return os.environ.get("DISPLAY", "").removesuffix(".0") if sys.platform == "linux" else ""
