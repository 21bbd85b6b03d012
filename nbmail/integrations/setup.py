"""Connect mail clients and the desktop. No client's own files are edited."""

import contextlib
import json
import os
import re
import shlex
import shutil
import sys
import sysconfig
import zipfile
from pathlib import Path

import appdirs

from nbmail.errors import NbmailError, failing_as
from nbmail.library.library import Library, default_home
from nbmail.library.resources import resource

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
_SETTINGS = {
    "claws": """Load the Bogofilter plugin (Configuration > Plugins). Then, in Configuration > Preferences >
Plugins > Bogofilter, set "Bogofilter call" to:

    {path}

There, also choose a folder for "Save spam in": without one, Claws moves spam to Trash.
In clawsrc, the call is bogopath={path} under [Bogofilter].""",
    "evolution": """Run this, then choose Bogofilter in Edit > Preferences > Mail Preferences > Junk:

    gsettings set org.gnome.evolution.bogofilter command {quoted}""",
    "kmail": """In Settings > Configure Filters, add these filters:

    On incoming mail, Pipe Through:     {command} -p -e
    If X-Bogosity contains "Spam,":     Mark As Spam, and move it to a folder
    By hand, Execute Command (spam):    {command} -s
    By hand, Execute Command (ham):     {command} -n""",
    "sylpheed": """In Configuration > Common preferences > Junk mail, set:

    Junk:                   {command} -N -s -I
    Not Junk:               {command} -n -S -I
    Classifying command:    {command} -I""",
    "mutt": """Filter on delivery with procmail or maildrop, and add to your muttrc:

    spam "X-Bogosity: Spam" spam
    macro index,pager \\es "<pipe-message>{command} -s<enter>" "mark as spam"
    macro index,pager \\eh "<pipe-message>{command} -n<enter>" "mark as ham\"""",
    "procmail": """Add to ~/.procmailrc:

    :0fw
    | {command} -e -p

    :0:
    * ^X-Bogosity: Spam,
    spam""",
    "maildrop": """Add to ~/.mailfilter:

    exception {{
        xfilter "{command} -e -p"
    }}
    if (/^X-Bogosity: Spam,/)
        to "$HOME/spam\"""",
}


def program(name: str) -> Path:
    """Where one of nbmail's commands is installed."""
    places = [sysconfig.get_path("scripts"), os.path.dirname(os.path.abspath(sys.argv[0])), *os.get_exec_path()]
    found = shutil.which(name, path=os.pathsep.join(places))
    if not found:
        raise NbmailError(f"{name} is not installed beside nbmail; install nbmail again.")
    return Path(found)


def instructions(library: Library, client: str) -> str:
    """The exact setting for a client that calls bogofilter."""
    path = str(_launcher(library, "nbmail-filter"))
    return _SETTINGS[client].format(
        path=path, command=shlex.quote(path), quoted=shlex.quote(json.dumps(path, ensure_ascii=False))
    )


def connect_thunderbird(library: Library, add_on: Path | None = None) -> str:
    """Register the host and write the add-on. Returns the one step that is left."""
    add_on = (add_on or _default_add_on(library)).resolve()
    folder, manifest = resource("thunderbird"), _host_manifest(library)
    with (
        failing_as("write", add_on),
        zipfile.ZipFile(add_on, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as xpi,
    ):
        for path in sorted(folder.rglob("*")):
            xpi.write(path, path.relative_to(folder))
    add_on_id = json.loads((folder / "manifest.json").read_text("utf-8"))["browser_specific_settings"]["gecko"]["id"]
    host = {
        "name": HOST,
        "description": "Scores and learns mail with nbmail",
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
    return (
        "One step is left. In Thunderbird, open Tools > Add-ons and Themes, choose\n"
        f'"Install Add-on From File" from the gear menu, and pick:\n\n    {add_on}'
    )


def disconnect_thunderbird(library: Library) -> str:
    for path in (_host_manifest(library), _default_add_on(library)):
        with failing_as("remove", path):
            path.unlink(missing_ok=True)
    if sys.platform == "win32":
        import winreg

        with contextlib.suppress(FileNotFoundError):
            winreg.DeleteKey(winreg.HKEY_CURRENT_USER, _REGISTRY_KEY)
    return "Thunderbird can no longer call nbmail. Remove the add-on in Tools > Add-ons and Themes."


def is_thunderbird_connected(library: Library) -> bool:
    return _host_manifest(library).exists()


def install_desktop_entry(remove: bool = False) -> Path:
    """Put nbmail in the applications menu of a Linux desktop."""
    entry = Path(appdirs.user_data_dir("applications"), "nbmail.desktop")
    with failing_as("write", entry):
        if remove:
            entry.unlink(missing_ok=True)
            return entry
        command = re.sub(r'["`$\\]', r"\\\g<0>", str(program("nbmail"))).replace("\\", "\\\\").replace("%", "%%")
        text = resource("nbmail.desktop").read_text("utf-8").replace("Exec=nbmail", f'Exec="{command}"')
        entry.parent.mkdir(parents=True, exist_ok=True)
        entry.write_text(text.replace("Icon=nbmail", f"Icon={resource('icons', 'nbmail.svg')}"), "utf-8")
    return entry


def _default_add_on(library: Library) -> Path:
    return library.home / "nbmail.xpi"


def _host_manifest(library: Library) -> Path:
    if sys.platform == "win32":
        return library.home / "thunderbird-host.json"
    folder = "Library/Mozilla/NativeMessagingHosts" if sys.platform == "darwin" else ".mozilla/native-messaging-hosts"
    return Path.home() / folder / f"{HOST}.json"


def _launcher(library: Library, name: str) -> Path:
    """A client does not see this shell's variables, so a script carries a data directory that they chose."""
    if not {"NBMAIL_HOME", "XDG_DATA_HOME"} & set(os.environ) and library.home == default_home().resolve():
        return program(name)
    if sys.platform == "win32":
        script = library.home / f"{name}.bat"
        home, command = (str(path).replace("%", "%%") for path in (library.home, program(name)))
        text = f'@chcp 65001 >nul\n@set "NBMAIL_HOME={home}"\n@"{command}" %*\n'
    else:
        script = library.home / name
        text = f'#!/bin/sh\nNBMAIL_HOME={shlex.quote(str(library.home))} exec {shlex.quote(str(program(name)))} "$@"\n'
    with failing_as("write", script):
        script.write_text(text, "utf-8", "surrogateescape")
        script.chmod(0o700)
    return script
