import os
import plistlib
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from nbmail import launch
from nbmail.integrations import autostart
from nbmail.integrations.programs import WINDOW, program
from tests.support import nbmail, write

ODD = '邮件 50%f $HOME `it\'s` "a\\b"'
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs the XDG folders")


def test_it_is_on_until_that_is_undone_and_only_for_its_own_data_directory(home, monkeypatch):
    assert not autostart.is_on()
    nbmail("connect", "autostart")
    with monkeypatch.context() as patch:
        patch.setenv("NBMAIL_HOME", str(home / "other"))
        assert not autostart.is_on()
    assert autostart.is_on()
    for _ in range(2):
        nbmail("connect", "autostart", "--undo")
        assert not autostart.is_on()


def test_the_window_takes_the_data_directory_from_the_command(tmp_path, monkeypatch):
    seen = []
    monkeypatch.setattr(sys, "argv", [WINDOW, "--home", str(tmp_path), "--demo"])
    monkeypatch.setattr("nbmail.cli.main.run", lambda words, *_: seen.append((words, os.environ["NBMAIL_HOME"])))
    monkeypatch.setattr("gc.freeze", lambda: None)
    with pytest.raises(SystemExit):
        launch.window()
    assert seen == [(["open", "--demo"], str(tmp_path))]


@linux_only
@pytest.mark.parametrize("line", ["Hidden=true", "X-GNOME-Autostart-enabled = false"])
def test_the_desktops_own_switch_is_seen_and_overruled(tmp_path, monkeypatch, line):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    autostart.switch_on()
    with (tmp_path / "autostart/nbmail.desktop").open("a") as entry:
        entry.write(f"{line}\n")
    assert not autostart.is_on()
    autostart.switch_on()
    assert autostart.is_on()


@linux_only
@pytest.mark.skipif(not shutil.which("gio"), reason="gio is not installed")
def test_a_desktop_runs_the_command_as_it_was_meant(tmp_path, monkeypatch):
    printer = write(tmp_path / ODD / WINDOW, b'#!/bin/sh\nprintf "%s\\n" "$@"\n')
    printer.chmod(0o700)
    monkeypatch.setattr(autostart, "program", lambda _: printer)
    monkeypatch.setenv("NBMAIL_HOME", str(printer.parent))
    autostart.switch_on()
    entry = Path.home() / ".config/autostart/nbmail.desktop"
    printed = subprocess.run(["gio", "launch", entry], capture_output=True, check=True, timeout=60).stdout
    assert printed.decode().splitlines() == ["--home", str(printer.parent), "--background"]
    assert autostart.is_on()


def test_macos_gets_a_launch_agent(home, monkeypatch):
    monkeypatch.setattr(autostart, "_login_item", autostart._LaunchAgent)
    monkeypatch.delenv("NBMAIL_HOME")
    autostart.switch_on()
    agent = Path.home() / "Library/LaunchAgents/nbmail.plist"
    job = plistlib.loads(agent.read_bytes())
    assert (job["ProgramArguments"], job["RunAtLoad"]) == ([str(program(WINDOW)), "--background"], True)
    assert autostart.is_on()
    agent.write_bytes(agent.read_bytes()[:-30])
    assert not autostart.is_on()


@pytest.mark.skipif(sys.platform != "win32", reason="needs the registry")
def test_task_managers_switch_is_seen_and_overruled(home, monkeypatch):
    import winreg

    autostart.switch_on()
    with winreg.CreateKey(winreg.HKEY_CURRENT_USER, rf"{autostart._WINDOWS_KEY}\Explorer\StartupApproved\Run") as key:
        winreg.SetValueEx(key, "nbmail", 0, winreg.REG_BINARY, b"\3" + bytes(11))
    assert not autostart.is_on()
    autostart.switch_on()
    assert autostart.is_on()
    monkeypatch.setenv("NBMAIL_HOME", str(home / ("long" * 50)))
    assert "too long" in nbmail("connect", "autostart", code=1).err
