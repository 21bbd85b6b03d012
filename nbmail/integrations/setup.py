"""Connect mail clients and the desktop. No client's own files are edited."""

import contextlib
import json
import os
import shlex
import subprocess
import sys
import zipfile
from pathlib import Path

import appdirs

from nbmail.errors import failing_as
from nbmail.integrations.desktop_entry import write_entry
from nbmail.integrations.programs import WINDOW, program
from nbmail.library.library import Library, default_home
from nbmail.library.resources import resource
from nbmail.library.write_guard import writing_file
from nbmail.private_files import replacing
from nbmail.wording import tr

HOST = "nbmail"
_REGISTRY_KEY = rf"Software\Mozilla\NativeMessagingHosts\{HOST}"

TITLES = {
    "thunderbird": "Thunderbird",
    "claws": "Claws Mail",
    "evolution": "Evolution",
    "kmail": "KMail",
    "sylpheed": "Sylpheed",
    "mutt": "mutt",
    "procmail": "procmail",
    "maildrop": "maildrop",
}


def instructions(library: Library, client: str) -> str:
    """Say exactly what to set in a client that calls bogofilter."""
    path = str(_launcher(library, "nbmail-filter"))
    command = subprocess.list2cmdline([path]) if sys.platform == "win32" else shlex.quote(path)
    as_json = json.dumps(path, ensure_ascii=False)
    # What the client itself reads stays outside the translated text.
    paragraphs = {
        "claws": (
            tr(
                "Load the Bogofilter plugin (Configuration > Plugins). Then, in Configuration > Preferences >\n"
                'Plugins > Bogofilter, set "Bogofilter call" to:'
            ),
            f"    {path}",
            tr(
                'There, also choose a folder for "Save spam in": without one, Claws moves spam to Trash.\n'
                "In clawsrc, the call is bogopath={path} under [Bogofilter].",
                path=path,
            ),
        ),
        "evolution": (
            tr("Run this, then choose Bogofilter in Edit > Preferences > Mail Preferences > Junk:"),
            f"    gsettings set org.gnome.evolution.bogofilter command {shlex.quote(as_json)}",
        ),
        "kmail": (
            tr("In Settings > Configure Filters, add these filters:"),
            tr(
                "    On incoming mail, Pipe Through:     {command} -p -e\n"
                '    If X-Bogosity contains "Spam,":     Mark As Spam, and move it to a folder\n'
                "    By hand, Execute Command (spam):    {command} -s\n"
                "    By hand, Execute Command (good):    {command} -n",
                command=command,
            ),
        ),
        "sylpheed": (
            tr("In Configuration > Common preferences > Junk mail, set:"),
            tr(
                "    Junk:                   {command} -N -s -I\n"
                "    Not Junk:               {command} -n -S -I\n"
                "    Classifying command:    {command} -I",
                command=command,
            ),
        ),
        "mutt": (
            tr("Filter on delivery with procmail or maildrop, and add to your muttrc:"),
            '    spam "X-Bogosity: Spam" spam\n'
            "    set pipe_split = yes\n"
            "    set pipe_decode = no\n"
            f'    macro index,pager \\es "<pipe-message>{command} -s<enter>" "mark as spam"\n'
            f'    macro index,pager \\eh "<pipe-message>{command} -n<enter>" "mark as good"',
        ),
        "procmail": (
            tr("Add to ~/.procmailrc:"),
            f"    :0fw\n    | {command} -e -p",
            "    :0:\n    * ^X-Bogosity: Spam,\n    spam",
        ),
        "maildrop": (
            tr("Add to ~/.mailfilter:"),
            "    exception {\n"
            f'        xfilter "{command} -e -p"\n'
            "    }\n"
            "    if (/^X-Bogosity: Spam,/)\n"
            '        to "$HOME/spam"',
        ),
    }
    return "\n\n".join(paragraphs[client])


def connect_thunderbird(library: Library, add_on: Path | None = None, overwrite: bool = False) -> str:
    """Register the host and write the add-on. Returns the one step that is left."""
    folder, manifest = resource("thunderbird"), _host_manifest(library)
    if add_on:
        writing = writing_file(library, add_on, lambda earlier: overwrite or _is_add_on(earlier))
    else:
        writing = replacing(_default_add_on(library))
    add_on = (add_on or _default_add_on(library)).resolve()
    with (
        failing_as("write", add_on),
        writing as file,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as xpi,
    ):
        for path in sorted(folder.rglob("*")):
            xpi.write(path, path.relative_to(folder))
    add_on_id = json.loads((folder / "manifest.json").read_text("utf-8"))["browser_specific_settings"]["gecko"]["id"]
    host = {
        "name": HOST,
        "description": tr("Scores and learns mail with nbmail"),
        "path": str(_launcher(library, "nbmail-host")),
        "type": "stdio",
        "allowed_extensions": [add_on_id],
    }
    with failing_as("write", manifest):
        manifest.parent.mkdir(parents=True, exist_ok=True)
        manifest.write_text(json.dumps(host, indent=2), "utf-8")
        if sys.platform == "win32":
            import winreg

            winreg.SetValue(winreg.HKEY_CURRENT_USER, _REGISTRY_KEY, winreg.REG_SZ, str(manifest))
    return tr(
        "One step is left. In Thunderbird, open Tools > Add-ons and Themes, choose\n"
        '"Install Add-on From File" from the gear menu, and pick:\n\n    {path}',
        path=add_on,
    )


def disconnect_thunderbird(library: Library) -> str:
    """Unregister the host and remove the add-on's file. Returns the one step that is left."""
    for path in (_host_manifest(library), _default_add_on(library)):
        with failing_as("remove", path):
            path.unlink(missing_ok=True)
    if sys.platform == "win32":
        import winreg

        with contextlib.suppress(FileNotFoundError):
            winreg.DeleteKey(winreg.HKEY_CURRENT_USER, _REGISTRY_KEY)
    return tr("Thunderbird can no longer call nbmail. Remove the add-on in Tools > Add-ons and Themes.")


def is_thunderbird_connected(library: Library) -> bool:
    if sys.platform == "win32":  # the uninstaller removes the key, and leaves the data directory alone
        import winreg

        with contextlib.suppress(FileNotFoundError):
            return os.path.exists(winreg.QueryValue(winreg.HKEY_CURRENT_USER, _REGISTRY_KEY))
        return False
    return _host_manifest(library).exists()


def install_desktop_entry(remove: bool = False) -> Path:
    """Put nbmail in the applications menu of a Linux desktop."""
    entry = Path(appdirs.user_data_dir("applications"), "nbmail.desktop")
    if remove:
        with failing_as("remove", entry):
            entry.unlink(missing_ok=True)
    else:
        write_entry(entry, [str(program(WINDOW))], opens_files=True)
    return entry


def _is_add_on(path: Path) -> bool:
    """Tell whether a file is the add-on as some release of nbmail wrote it."""
    with contextlib.suppress(zipfile.BadZipFile), zipfile.ZipFile(path) as xpi:
        return {"manifest.json", "nbmail.svg"} <= set(xpi.namelist())
    return False


def _default_add_on(library: Library) -> Path:
    return library.home / "nbmail.xpi"


def _host_manifest(library: Library) -> Path:
    """Find where the file goes that tells Thunderbird how to start the host."""
    if sys.platform == "win32":
        return library.home / "thunderbird-host.json"
    folder = "Library/Mozilla/NativeMessagingHosts" if sys.platform == "darwin" else ".mozilla/native-messaging-hosts"
    return Path.home() / folder / f"{HOST}.json"


def _launcher(library: Library, name: str) -> Path:
    """Return the path that a client should call for one of nbmail's commands.

    A client does not see this shell's variables, so if they chose the data directory, this writes a script that sets
    it.
    """
    if not {"NBMAIL_HOME", "XDG_DATA_HOME"} & set(os.environ) and library.home == default_home().resolve():
        return program(name)
    if sys.platform == "win32":
        script = library.home / f"{name}.bat"
        command = str(program(name)).replace("%", "%%")
        # It is in UTF-8, and %~dp0 is its own folder. Without <nul, chcp would eat the message on the standard input.
        text = f'@chcp 65001 <nul >nul\n@set "NBMAIL_HOME=%~dp0"\n@"{command}" %*\n'
    else:
        script = library.home / name
        text = f'#!/bin/sh\nNBMAIL_HOME={shlex.quote(str(library.home))} exec {shlex.quote(str(program(name)))} "$@"\n'
    with failing_as("write", script):
        script.write_text(text, "utf-8", "surrogateescape")
        script.chmod(0o700)
    return script
