"""Connect two processes of one user on Windows.

Any user can make a pipe of any name, and by default everyone can read it. So the listener lets only its user in and
names that user as the pipe's owner, which nobody else can do, and the client checks the owner before it sends.
"""

# ruff: noqa: E402
import sys

assert sys.platform == "win32"

import _overlapped  # type: ignore[import-not-found]
import _winapi
import os

from nbmail.channel import windows_security
from nbmail.channel.frames import seconds_until

_REJECT_REMOTE_CLIENTS = 0x8
_NO_IMPERSONATION = 0x100000  # SECURITY_SQOS_PRESENT with SECURITY_ANONYMOUS
_BUFFER_BYTES = 1 << 16


def _address(home: str, name: str) -> str:
    folder = os.stat(home)
    return rf"\\.\pipe\nbmail-{name}-{windows_security.own_user()}-{folder.st_dev:x}-{folder.st_ino:x}"


class Pipe:
    """One end of a connection, with the methods of a socket."""

    def __init__(self, handle: int) -> None:
        self._handle, self._milliseconds = handle, 0

    def settimeout(self, seconds: float) -> None:
        self._milliseconds = int(1000 * seconds)

    def sendall(self, data: bytes) -> None:
        if self._finish(_winapi.WriteFile(self._handle, data, overlapped=True)[0]) != len(data):
            raise BrokenPipeError

    def recv(self, most: int) -> bytes:
        reading, _ = _winapi.ReadFile(self._handle, most, overlapped=True)
        self._finish(reading)
        return reading.getbuffer() or b""

    def _finish(self, operation: "_winapi.Overlapped") -> int:
        """Wait for a read or a write, and return how many bytes it moved."""
        if is_late := _winapi.WaitForSingleObject(operation.event, self._milliseconds) == _winapi.WAIT_TIMEOUT:
            operation.cancel()
        count, _ = operation.GetOverlappedResult(True)
        if is_late:
            raise TimeoutError
        return count

    def close(self) -> None:
        _winapi.CloseHandle(self._handle)


def connect(home: str, name: str, deadline: float) -> Pipe:
    """Connect to this user's listener, or raise an OSError."""
    handle = _open(_address(home, name), deadline)
    try:
        if windows_security.owner_of(handle) != windows_security.own_user():
            raise ConnectionRefusedError("the pipe is another user's")
    except OSError:
        _winapi.CloseHandle(handle)
        raise
    return Pipe(handle)


def _open(address: str, deadline: float) -> int:
    access, flags = _winapi.GENERIC_READ | _winapi.GENERIC_WRITE, _winapi.FILE_FLAG_OVERLAPPED | _NO_IMPERSONATION
    while True:
        try:
            return _winapi.CreateFile(address, access, 0, _winapi.NULL, _winapi.OPEN_EXISTING, flags, _winapi.NULL)
        except OSError as error:
            if error.winerror != _winapi.ERROR_PIPE_BUSY:
                raise
        _winapi.WaitNamedPipe(address, 1 + int(1000 * seconds_until(deadline)))


class PipeListener:
    """A listening pipe. One instance of it is always open, so that nobody else can take its name."""

    def __init__(self, home: str, name: str) -> None:
        self._address = _address(home, name)
        self._handle = self._new_instance(_winapi.FILE_FLAG_FIRST_PIPE_INSTANCE)
        self._interruption = _overlapped.CreateEvent(None, True, False, None)

    def _new_instance(self, flags: int = 0) -> int:
        with windows_security.for_own_user() as attributes:
            return _winapi.CreateNamedPipe(
                self._address,
                _winapi.PIPE_ACCESS_DUPLEX | _winapi.FILE_FLAG_OVERLAPPED | flags,
                _REJECT_REMOTE_CLIENTS,
                _winapi.PIPE_UNLIMITED_INSTANCES,
                _BUFFER_BYTES,
                _BUFFER_BYTES,
                0,
                attributes,
            )

    def wait(self) -> bool:
        """Wait for a client. Return False once `interrupt` has been called."""
        try:
            connecting = _winapi.ConnectNamedPipe(self._handle, overlapped=True)
        except BrokenPipeError:  # the client has come and gone, which reading from it will show
            return True
        first = _winapi.WaitForMultipleObjects([self._interruption, connecting.event], False, _winapi.INFINITE)
        if is_interrupted := first == _winapi.WAIT_OBJECT_0:
            connecting.cancel()
            connecting.GetOverlappedResult(True)
        return not is_interrupted

    def accept(self) -> Pipe:
        connected, self._handle = self._handle, self._new_instance()
        return Pipe(connected)

    def interrupt(self) -> None:
        _overlapped.SetEvent(self._interruption)

    def close(self) -> None:
        _winapi.CloseHandle(self._handle)
        _winapi.CloseHandle(self._interruption)
