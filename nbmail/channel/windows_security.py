"""Ask Windows who this user is and who owns a pipe, and describe a pipe that only this user can open."""

import contextlib
import ctypes
import functools
import sys
from collections.abc import Iterator
from ctypes import byref, c_void_p

assert sys.platform == "win32"

_security, _kernel = ctypes.WinDLL("advapi32", use_last_error=True), ctypes.WinDLL("kernel32")
_THIS_PROCESS = c_void_p(-1)
_TOKEN_QUERY, _TOKEN_USER = 8, 1
_KERNEL_OBJECT, _OWNER_INFORMATION = 6, 1
_SDDL_REVISION = 1


class _SecurityAttributes(ctypes.Structure):
    _fields_ = (("length", ctypes.c_ulong), ("descriptor", c_void_p), ("is_inherited", ctypes.c_int))


def _check(has_worked: int) -> None:
    if not has_worked:
        raise ctypes.WinError(ctypes.get_last_error())


@contextlib.contextmanager
def _allocated() -> Iterator[c_void_p]:
    """Give a pointer for Windows to set, and free what it points to afterwards."""
    pointer = c_void_p()
    try:
        yield pointer
    finally:
        _kernel.LocalFree(pointer)


def _as_text(user: c_void_p) -> str:
    with _allocated() as text:
        _check(_security.ConvertSidToStringSidW(user, byref(text)))
        return ctypes.wstring_at(text)


@functools.cache
def own_user() -> str:
    """Return the security identifier of this process's user, such as "S-1-5-21-…"."""
    token, found, size = c_void_p(), ctypes.create_string_buffer(256), ctypes.c_ulong()
    _check(_security.OpenProcessToken(_THIS_PROCESS, _TOKEN_QUERY, byref(token)))
    try:
        _check(_security.GetTokenInformation(token, _TOKEN_USER, found, len(found), byref(size)))
    finally:
        _kernel.CloseHandle(token)
    return _as_text(c_void_p.from_buffer(found))


def owner_of(handle: int) -> str:
    """Return the security identifier of the owner of an open pipe."""
    owner = c_void_p()
    with _allocated() as descriptor:
        if code := _security.GetSecurityInfo(
            c_void_p(handle), _KERNEL_OBJECT, _OWNER_INFORMATION, byref(owner), None, None, None, byref(descriptor)
        ):
            raise ctypes.WinError(code)
        return _as_text(owner)


@contextlib.contextmanager
def for_own_user() -> Iterator[int]:
    """Give the address of security attributes that make this user the owner, and let nobody else in."""
    rules = f"O:{own_user()}D:P(A;;GA;;;{own_user()})"
    with _allocated() as descriptor:
        convert = _security.ConvertStringSecurityDescriptorToSecurityDescriptorW
        _check(convert(rules, _SDDL_REVISION, byref(descriptor), None))
        attributes = _SecurityAttributes(ctypes.sizeof(_SecurityAttributes), descriptor, False)
        yield ctypes.addressof(attributes)
