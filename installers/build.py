"""Build, in dist, a copy of nbmail for this system that needs no Python.

On Linux that is a folder and its archive. On Windows it is a folder and an installer, which needs NSIS.
"""

import argparse
import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path

from nbmail import __version__

ROOT = Path(__file__).resolve().parents[1]
WORK, DIST = ROOT / "build" / sys.platform, ROOT / "dist"


def freeze(target: str) -> Path:
    """Make the folder of programs for this system."""
    WORK.mkdir(parents=True, exist_ok=True)
    environment = {"NBMAIL_ICON": str(draw_icon())} if sys.platform == "win32" else {}
    options = ["--noconfirm", "--log-level", "WARN", "--workpath", str(WORK), "--distpath", str(DIST / target)]
    command = [sys.executable, "-m", "PyInstaller", *options, "installers/nbmail.spec"]
    subprocess.run(command, cwd=ROOT, env=os.environ | environment, check=True)
    return DIST / target / "nbmail"


def draw_icon() -> Path:
    from PySide6.QtCore import QSize
    from PySide6.QtGui import QGuiApplication, QIcon

    application, icon = QGuiApplication([]), WORK / "nbmail.ico"
    if not QIcon(str(ROOT / "resources/icons/nbmail.svg")).pixmap(QSize(256, 256), 1).save(str(icon)):
        sys.exit(f"Cannot write {icon}.")
    application.shutdown()
    return icon


def make_installer() -> Path:
    """Pack the Windows folder. NSIS runs on any system."""
    places = [*os.get_exec_path(), os.path.join(os.environ.get("PROGRAMFILES(X86)", ""), "NSIS")]
    if not (makensis := shutil.which("makensis", path=os.pathsep.join(places))):
        sys.exit("The installer needs NSIS, whose makensis was not found.")
    installer = DIST / f"nbmail-{__version__}-windows-setup.exe"
    values = {
        "VERSION": __version__,
        "FOLDER": DIST / "windows/nbmail",
        "ICON": ROOT / "build/win32/nbmail.ico",
        "INSTALLER": installer,
    }
    defined = [f"-D{name}={value}" for name, value in values.items()]
    subprocess.run(
        [makensis, "-V2", "-WX", "-INPUTCHARSET", "UTF8", *defined, ROOT / "installers/windows.nsi"], check=True
    )
    return installer


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["folder", "installer"], help="do one of the two steps")
    only = parser.parse_args().only
    if only == "installer":
        print(make_installer())
    elif sys.platform == "win32":
        folder = freeze("windows")
        print(folder if only else make_installer())
    elif sys.platform == "linux":
        folder, name = freeze("linux"), DIST / f"nbmail-{__version__}-linux-{platform.machine()}"
        print(folder if only else shutil.make_archive(str(name), "gztar", folder.parent, folder.name))
    else:
        sys.exit("nbmail can be packaged for Linux and Windows only.")


if __name__ == "__main__":
    main()
