"""Answer other processes under a name. Only one process at a time has a name, for each data directory."""

from __future__ import annotations

import contextlib
import logging
import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from nbmail.channel import frames
from nbmail.errors import NbmailError
from nbmail.store.database import Busy
from nbmail.store.home import prepare_home
from nbmail.store.lock_files import exclusive

if sys.platform == "win32":
    from nbmail.channel.named_pipes import PipeListener as Listener
else:
    from nbmail.channel.unix_sockets import SocketListener as Listener

_log = logging.getLogger(__name__)
_PATIENCE = 5.0
"""Seconds that a client gets to send its request, and again to take the answer."""
_PAUSE = 1.0
"""Seconds to wait after a failure to accept, and for the last answers when stopping."""


@contextlib.contextmanager
def listening(home: str | os.PathLike[str], name: str, answer: Callable[[bytes], bytes]) -> Iterator[bool]:
    """Answer each request on a thread of its own, during the block. Yields False if a live process has the name.

    If listening fails, as on a full disk, that is logged and it still yields True.
    """
    prepare_home(Path(home))
    with contextlib.ExitStack() as stack:
        try:
            stack.enter_context(exclusive(Path(home, f"nbmail-{name}.lock"), keep_waiting=lambda: False))
            stack.callback(_Server(os.path.abspath(home), name, answer).stop)
            has_name = True
        except Busy:
            has_name = False
        except (OSError, NbmailError) as error:
            _log.warning("Other processes cannot reach the %s: %s", name, error)
            has_name = True
        yield has_name


class _Server:
    def __init__(self, home: str, name: str, answer: Callable[[bytes], bytes]) -> None:
        self._home, self._answer, self._listener = home, answer, Listener(home, name)
        self._serving: list[threading.Thread] = []
        self._accepting = threading.Thread(target=self._accept, daemon=True)
        self._accepting.start()

    def stop(self) -> None:
        self._listener.interrupt()
        self._accepting.join()
        self._listener.close()
        deadline = time.monotonic() + _PAUSE
        for thread in self._serving:
            thread.join(deadline - time.monotonic())

    def _accept(self) -> None:
        while self._listener.wait():
            try:
                thread = threading.Thread(target=self._serve, args=[self._listener.accept()], daemon=True)
            except ConnectionError as error:
                _log.debug("A client was not accepted: %r", error)
            except OSError as error:  # such as too many open files, which may pass
                _log.warning("Cannot accept a client: %s", error)
                time.sleep(_PAUSE)
            else:
                thread.start()
                self._serving = [*filter(threading.Thread.is_alive, self._serving), thread]

    def _serve(self, link: frames.Link) -> None:
        try:
            with contextlib.closing(link):
                deadline = time.monotonic() + _PATIENCE
                home, request = frames.receive(link, deadline), frames.receive(link, deadline)
                if os.path.samefile(home, self._home):  # the socket moves with a directory that is renamed
                    frames.send(link, self._answer(request), time.monotonic() + _PATIENCE)
        except (ConnectionError, TimeoutError, FileNotFoundError) as error:
            _log.debug("A client got no answer: %r", error)
        except Exception:
            _log.exception("A client got no answer")
