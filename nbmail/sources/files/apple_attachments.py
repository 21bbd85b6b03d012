"""Find the files that Apple Mail keeps apart from a .partial.emlx, and put them back into the message."""

import json
from pathlib import Path

from nbmail.mail import restoring
from nbmail.mail.message import Message
from nbmail.sources.files.tree import FileTree


def attachment_files(tree: FileTree, emlx: Path) -> list[Path]:
    """List the files of Messages/NUMBER.partial.emlx, each of which lies in Attachments/NUMBER/PART/."""
    folder = emlx.parent.parent / "Attachments" / emlx.name.partition(".")[0]
    if not emlx.name.endswith(".partial.emlx") or not tree.is_dir(folder):
        return []
    parts = sorted(folder / entry.name for entry in tree.entries(folder) if entry.is_dir())
    files = (
        sorted(entry.name for entry in tree.entries(part) if entry.is_file() and not _is_finder_file(entry.name))
        for part in parts
    )
    return [part / names[0] for part, names in zip(parts, files, strict=True) if names]


def recipe(tree: FileTree, files: list[Path]) -> str:
    """Return JSON that says where each attachment's file is stored, for `Location.recipe`."""
    return json.dumps({file.parent.name: str(tree.stored(file)) for file in files}) if files else ""


def with_attachments(raw: bytes, stored_at: str) -> bytes:
    """Return the message with the attachments that a `recipe` names put back into it."""
    message, paths = Message(raw), json.loads(stored_at)
    if message.raw != raw:  # Apple Mail writes nothing that parsing would change, so leave it alone
        return raw
    missing = [part.number for part in message.parts if restoring.is_missing(part) and part.number in paths]
    return restoring.restored(message.raw, message.parts, {key: Path(paths[key]).read_bytes() for key in missing})


def lacks_attachments(raw: bytes) -> bool:
    return b"X-Apple-Content-Length" in raw and any(map(restoring.is_missing, Message(raw).parts))


def _is_finder_file(name: str) -> bool:
    return name == ".DS_Store" or name.startswith("._")
