"""Gather the licence of everything that a built copy holds. A file that no notice covers stops the build."""

import json
import re
import subprocess
import sys
from collections.abc import Iterable, Iterator
from importlib import metadata
from pathlib import Path

NAME = "THIRD-PARTY-NOTICES.txt"

_ROOT = Path(__file__).resolve().parents[1]
_OWN = tuple(_ROOT / name for name in ("nbmail", "resources", "docs", "installers"))
_LICENCE_FILE = re.compile(r"(?i)licen[cs]e|copying|notice")
_PREFACE = """This copy of nbmail holds the software that is named below, each under its own terms.

Qt, PySide6, Shiboken6 and libpff are used under the GNU Lesser General Public License, version 3. Its text stands under
libpff-python. They are unchanged, and are files of their own in _internal, which you may replace with your own builds.
Their sources are at https://download.qt.io/official_releases/ and https://github.com/libyal/libpff/releases.
What Qt itself includes is listed at https://doc.qt.io/qt-6/licenses-used-in-qt.html.
"""

Notice = tuple[str, str]
"""A title, and the text under it."""


def write(target: Path, bundled: Iterable[Path]) -> None:
    left = {path.resolve() for path in bundled}
    left -= {path for path in left if any(map(path.is_relative_to, _OWN)) or path.name == "base_library.zip"}
    # Each takes the files that it covers out of `left`.
    notices = [*_of_python_packages(left), *_of_conda_packages(left), *_of_python(left), *_of_debian_packages(left)]
    if lacking := [*map(str, sorted(left)), *(title for title, text in notices if not text.strip())]:
        raise SystemExit("No licence is known for:\n" + "\n".join(lacking))
    sections = (f"\n\n{'=' * 100}\n{title}\n{'=' * 100}\n\n{text}" for title, text in sorted(set(notices)))
    target.write_text(_PREFACE + "".join(sections), "utf-8")


def _of_python_packages(left: set[Path]) -> Iterator[Notice]:
    for package in metadata.distributions():
        home = Path(str(package.locate_file(""))).resolve()
        files = {home / file for file in package.files or ()}
        if package.name != "nbmail" and (
            files & left or package.name == "pyinstaller"
        ):  # its loader is in each program
            left -= files
            licences = (file for file in files if _LICENCE_FILE.search(file.name) and not file.suffix.startswith(".py"))
            declared = "".join(
                package.metadata.get_all("License-Expression") or package.metadata.get_all("License", [])
            )
            yield f"{package.name} {package.version}", _joined(licences) or declared


def _of_conda_packages(left: set[Path]) -> Iterator[Notice]:
    prefix = Path(sys.base_prefix).resolve()
    for record in (json.loads(path.read_bytes()) for path in prefix.glob("conda-meta/*.json")):
        if (files := {prefix / name for name in record["files"]}) & left:
            left -= files
            licences = Path(record["extracted_package_dir"], "info/licenses").rglob("*")
            yield f"{record['name']} {record['version']}", _joined(licences) or record["license"]


def _of_python(left: set[Path]) -> Iterator[Notice]:
    prefix = Path(sys.base_prefix).resolve()
    if prefix != Path("/usr") and (files := {path for path in left if path.is_relative_to(prefix)}):
        left -= files
        yield (
            f"Python {sys.version.split()[0]}",
            _joined([*prefix.glob("LICENSE.txt"), *prefix.glob("lib/*/LICENSE.txt")]),
        )


def _of_debian_packages(left: set[Path]) -> Iterator[Notice]:
    for path in list(left) if Path("/usr/bin/dpkg-query").exists() else ():
        # Debian lists some libraries under /lib, which is a link to /usr/lib.
        names = [str(path), str(path).removeprefix("/usr")]
        if found := subprocess.run(["dpkg-query", "--search", *names], capture_output=True, text=True).stdout:
            left.remove(path)
            package = re.split("[:,]", found)[0]
            yield package, _joined([Path("/usr/share/doc", package, "copyright")])


def _joined(files: Iterable[Path]) -> str:
    return "\n\n".join(file.read_text("utf-8", "replace") for file in sorted(filter(_is_text, files)))


def _is_text(file: Path) -> bool:
    return file.is_file() and file.suffix.lower() not in (".docx", ".rtf", ".pdf")
