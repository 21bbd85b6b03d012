"""Connect two processes of one user on Linux and macOS. Each asks the system who the other is."""

import _socket  # `socket` takes longer to import than the filter takes to answer
import contextlib
import os
import stat
import sys

from nbmail.channel.frames import seconds_until

assert sys.platform != "win32"

_SHARED_FOLDER = "/tmp"
"""Not TMPDIR or XDG_RUNTIME_DIR, which a client that procmail or cron starts does not have."""

if sys.platform == "linux":
    _PEER_CREDENTIALS = _socket.SOL_SOCKET, _socket.SO_PEERCRED
else:
    _PEER_CREDENTIALS = 0, 1  # SOL_LOCAL and LOCAL_PEERCRED


def _places(home: str, name: str) -> tuple[str, str]:
    """Return the socket's path, and the one to use if that is too long or its file system has no sockets."""
    folder = os.stat(home)
    shared = f"{_SHARED_FOLDER}/nbmail-{name}-{os.geteuid()}-{folder.st_dev:x}-{folder.st_ino:x}.socket"
    return os.path.join(os.path.realpath(home), f"nbmail-{name}.socket"), shared


def _is_own_socket(path: str) -> bool:
    try:
        found = os.lstat(path)
    except FileNotFoundError:
        return False
    return stat.S_ISSOCK(found.st_mode) and found.st_uid == os.geteuid()


def _peer_user(link: _socket.socket) -> int:
    # The user is the second 32-bit number, both in Linux's `ucred` and in macOS's `xucred`.
    return int.from_bytes(link.getsockopt(*_PEER_CREDENTIALS, 128)[4:8], sys.byteorder)


def _check_peer(link: _socket.socket) -> None:
    if _peer_user(link) != os.geteuid():
        raise ConnectionRefusedError("the other process is another user's")


def connect(home: str, name: str, deadline: float) -> _socket.socket:
    """Connect to this user's listener, or raise an OSError."""
    for path in filter(_is_own_socket, _places(home, name)):
        link = _socket.socket(_socket.AF_UNIX)
        try:
            link.settimeout(seconds_until(deadline))
            link.connect(path)
            _check_peer(link)
            return link
        except OSError:  # a killed process may have left this one
            link.close()
    raise ConnectionRefusedError


class SocketListener:
    """A listening socket. The caller holds the name's lock, so any socket that it finds is a leftover."""

    def __init__(self, home: str, name: str) -> None:
        import selectors
        import socket

        with contextlib.ExitStack() as stack:
            self._socket = stack.enter_context(socket.socket(socket.AF_UNIX))
            self._path, shared = _places(home, name)
            stack.callback(self._remove)
            try:
                self._bind()
            except OSError:
                self._path = shared
                self._bind()
            os.chmod(self._path, 0o600)  # nobody can connect before `listen`
            self._socket.listen()
            self._socket.setblocking(False)
            self._interrupter, self._interruption = map(stack.enter_context, socket.socketpair())
            self._selector = stack.enter_context(selectors.DefaultSelector())
            for source in (self._socket, self._interruption):
                self._selector.register(source, selectors.EVENT_READ)
            self.close = stack.pop_all().close

    def _bind(self) -> None:
        self._remove()
        self._socket.bind(self._path)

    def _remove(self) -> None:
        if _is_own_socket(self._path):
            os.unlink(self._path)

    def wait(self) -> bool:
        """Wait for a client. Return False once `interrupt` has been called."""
        return all(key.fileobj is self._socket for key, _ in self._selector.select())

    def accept(self) -> _socket.socket:
        link, _ = self._socket.accept()
        try:
            _check_peer(link)
        except OSError:
            link.close()
            raise
        return link

    def interrupt(self) -> None:
        self._interrupter.close()
