# What PyInstaller puts into the folder. installers/build.py runs it.
import os
import re
import sys
from pathlib import Path

from PyInstaller.utils.hooks import collect_data_files, collect_submodules

from installers import notices
from installers.frozen_main import PROGRAMS, QT_HOOK
from nbmail.library.languages import available_languages
from nbmail.sources.files import compression

root = Path(SPECPATH).parent
analysis = Analysis(
    [root / "installers/frozen_main.py"],
    pathex=[root],
    datas=[
        *((path, "nbmail" / path.parent.relative_to(root)) for path in root.glob("resources/**/*.*") if path.suffix != ".pyc"),
        *((path, "nbmail" / path.parent.relative_to(root)) for path in root.glob("docs/**/*.*")),
        *((path, path.parent.relative_to(root)) for path in root.glob("nbmail/locale/*/*/*.mo")),
        *collect_data_files("chardet"),
        *collect_data_files("publicsuffixlist"),
    ],
    # These are loaded by name, or by compiled modules.
    hiddenimports=[*compression.MODULES.values(), *collect_submodules("chardet"), *collect_submodules("selectolax")]
    # Each of these is imported by its name.
    + collect_submodules("dns.rdtypes")
    + [f"nbmail.cli.{path.stem}" for path in root.glob("nbmail/cli/*_commands.py")],
    # Libraries only try these. readline is under the GPL.
    excludes="readline tkinter setuptools pkg_resources pytest scipy pygments yaml PySide6.QtNetwork".split(),
)

# Parts of Qt that nbmail has no use for, and the C runtime that Windows 10 has.
UNUSED = re.compile(
    r"ucrtbase|api-ms-win-|opengl32sw|egl|vnc|linuxfb|evdev|tuio|vkkhr|qgtk3|qpdf|direct2d|Qt6(Network|Pdf|Qml|Quick|Virtual)"
    r"|plugins.(tls|networkinformation|generic)|(qt|ivi|fullscreen|wl).?shell",
    re.IGNORECASE,
)
QT_CATALOGS = {f"qtbase_{code}.qm" for code in available_languages()}


def is_needed(entry):
    name = entry[0]
    return os.path.basename(name) in QT_CATALOGS if name.endswith(".qm") else not UNUSED.search(name)


if sys.platform == "linux":
    # Graphics drivers and fonts need the system's own libraries. These others are Python's, or often missing.
    analysis.exclude_system_libraries(
        [f"lib{name}*" for name in "python ssl crypto sqlite3 ffi bz2 lzma z. uuid xkbcommon".split()]
        + [f"libxcb-{name}*" for name in "cursor icccm image keysyms render-util shape util xkb".split()]
    )
binaries, datas = ([entry for entry in entries if is_needed(entry)] for entries in (analysis.binaries, analysis.datas))

(qt_hook,) = (source for name, source, _ in analysis.scripts if name == QT_HOOK)
scripts = [entry for entry in analysis.scripts if entry[0] != QT_HOOK]
archive = PYZ([*analysis.pure, (QT_HOOK, qt_hook, "PYMODULE")])
icon = os.environ.get("NBMAIL_ICON")
programs = [
    EXE(archive, scripts, exclude_binaries=True, name=name, console=name != "nbmail-window", icon=icon, upx=False)
    for name in PROGRAMS
]
COLLECT(*programs, binaries, datas, name="nbmail", upx=False)
bundled = [Path(source) for _, source, kind in (*analysis.pure, *binaries, *datas) if kind != "SYMLINK" and source != "-"]
notices.write(Path(DISTPATH, "nbmail", notices.NAME), bundled)
