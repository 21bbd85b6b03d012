"""Write and read the files by which a Linux desktop starts nbmail, as the Desktop Entry Specification has them."""

import re
from collections.abc import Sequence
from pathlib import Path

from nbmail.errors import failing_as
from nbmail.library.resources import resource

_ESCAPES = str.maketrans({"\\": "\\\\", "\n": "\\n", "\r": "\\r", "\t": "\\t"})


def exec_value(command: Sequence[str]) -> str:
    """Quote a command line for the key Exec."""
    if "%" in command[0]:  # desktops look for the program before they turn %% back into %
        command = ["env", *command]
    words = (word if re.fullmatch(r"[\w-]+", word) else _quoted(word) for word in command)
    return " ".join(words).translate(_ESCAPES).replace("%", "%%")


def write_entry(path: Path, command: Sequence[str], opens_files: bool) -> None:
    """Write nbmail's entry, so that it runs this command."""
    values = read_entry(resource("nbmail.desktop"))
    values["Exec"] = exec_value(command) + (" %F" if opens_files else "")
    values["Icon"] = str(resource("icons", "nbmail.svg")).translate(_ESCAPES)
    if not opens_files:
        del values["MimeType"]
    lines = ["[Desktop Entry]", *(f"{key}={value}" for key, value in values.items()), ""]
    with failing_as("write", path):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes("\n".join(lines).encode("utf-8", "surrogateescape"))


def read_entry(path: Path) -> dict[str, str]:
    """Read the values of an entry's main group, as they are written."""
    with failing_as("read", path):
        text = path.read_text("utf-8", "surrogateescape")
    group = text.partition("[Desktop Entry]")[2].partition("\n[")[0]
    return {key: value.strip() for key, value in re.findall(r"(?m)^([^#=\s]+) *=(.*)", group)}


def _quoted(word: str) -> str:
    return '"' + re.sub(r'["`$\\]', r"\\\g<0>", word) + '"'
