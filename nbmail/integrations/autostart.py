"""Start nbmail in the background when the user logs in. Each function raises NbmailError if the system refuses."""

import os
import plistlib
import subprocess
import sys
from pathlib import Path
from typing import Protocol
from xml.parsers.expat import ExpatError

from nbmail.errors import NbmailError, failing_as
from nbmail.integrations.desktop_entry import exec_value, read_entry, write_entry
from nbmail.integrations.programs import WINDOW, program
from nbmail.library.library import default_home
from nbmail.wording import tr

_WINDOWS_KEY = r"Software\Microsoft\Windows\CurrentVersion"
_LONGEST_WINDOWS_COMMAND = 260
"""Windows passes over a longer one without a word."""


def is_on() -> bool:
    """Tell whether the next login starts this copy of nbmail, on this data directory."""
    return _login_item().starts(_command())


def switch_on() -> None:
    """Start nbmail at each login, even if the system's own settings had switched that off."""
    _login_item().write(_command())


def switch_off() -> None:
    _login_item().remove()


def applies_to(home: Path) -> bool:
    """Tell whether a login would start nbmail on this data directory. It never would on the demo's."""
    return home == _home()


def _home() -> Path:
    return default_home().resolve()


def _command() -> list[str]:
    """Give the command to start. A login does not see this shell's variables, so it names a directory set by them."""
    is_moved = any(map(os.environ.get, ("NBMAIL_HOME", "XDG_DATA_HOME")))
    return [str(program(WINDOW)), *(["--home", str(_home())] if is_moved else []), "--background"]


class _LoginItem(Protocol):
    """Where one system keeps a command to run at login."""

    def starts(self, command: list[str]) -> bool: ...

    def write(self, command: list[str]) -> None: ...

    def remove(self) -> None: ...


def _login_item() -> _LoginItem:
    if sys.platform == "win32":
        return _RunKey()
    return _LaunchAgent() if sys.platform == "darwin" else _AutostartEntry()


class _LoginFile:
    path: Path

    def remove(self) -> None:
        with failing_as("remove", self.path):
            self.path.unlink(missing_ok=True)


class _AutostartEntry(_LoginFile):
    """A file in the XDG autostart folder."""

    def __init__(self) -> None:
        chosen = Path(os.environ.get("XDG_CONFIG_HOME", ""))
        self.path = (chosen if chosen.is_absolute() else Path.home() / ".config") / "autostart/nbmail.desktop"

    def starts(self, command: list[str]) -> bool:
        values = read_entry(self.path) if os.path.exists(self.path) else {}
        is_disabled = values.get("Hidden") == "true" or values.get("X-GNOME-Autostart-enabled") == "false"
        return values.get("Exec") == exec_value(command) and not is_disabled

    def write(self, command: list[str]) -> None:
        write_entry(self.path, command, opens_files=False)


class _LaunchAgent(_LoginFile):
    """A job for launchd, on macOS."""

    def __init__(self) -> None:
        self.path = Path.home() / "Library/LaunchAgents/nbmail.plist"

    def starts(self, command: list[str]) -> bool:
        if not os.path.exists(self.path):
            return False
        try:
            with failing_as("read", self.path):
                job = plistlib.loads(self.path.read_bytes())
        except (ValueError, ExpatError):  # launchd cannot read it either
            return False
        return isinstance(job, dict) and job.get("ProgramArguments") == command and not job.get("Disabled")

    def write(self, command: list[str]) -> None:
        job = {
            "Label": "nbmail",
            "ProgramArguments": command,
            "RunAtLoad": True,
            "LimitLoadToSessionType": "Aqua",
            "ProcessType": "Interactive",  # launchd would otherwise throttle it
            "AbandonProcessGroup": True,  # the window that it opens must outlive it
        }
        with failing_as("write", self.path):
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self.path.write_bytes(plistlib.dumps(job))


if sys.platform == "win32":
    import winreg

    class _RunKey:
        """A value in the registry's key Run. Task Manager switches it off by a value in another key."""

        def __init__(self) -> None:
            self._run, self._approval = rf"{_WINDOWS_KEY}\Run", rf"{_WINDOWS_KEY}\Explorer\StartupApproved\Run"

        def starts(self, command: list[str]) -> bool:
            approval = self._value_in(self._approval)
            is_disabled = isinstance(approval, bytes) and int.from_bytes(approval[:1]) % 2 == 1
            return self._value_in(self._run) == subprocess.list2cmdline(command) and not is_disabled

        def write(self, command: list[str]) -> None:
            if len(line := subprocess.list2cmdline(command)) > _LONGEST_WINDOWS_COMMAND:
                raise NbmailError(
                    tr("The paths of nbmail and its data directory are too long for Windows to start it at login.")
                )
            self.remove()
            with failing_as("write", self._run), winreg.CreateKey(winreg.HKEY_CURRENT_USER, self._run) as key:
                winreg.SetValueEx(key, "nbmail", 0, winreg.REG_SZ, line)

        def remove(self) -> None:
            for name in (self._run, self._approval):
                if self._value_in(name) is not None:
                    with failing_as("write", name), winreg.CreateKey(winreg.HKEY_CURRENT_USER, name) as key:
                        winreg.DeleteValue(key, "nbmail")

        def _value_in(self, name: str) -> object:
            with failing_as("read", name):
                try:
                    with winreg.OpenKey(winreg.HKEY_CURRENT_USER, name) as key:
                        return winreg.QueryValueEx(key, "nbmail")[0]
                except FileNotFoundError:
                    return None
