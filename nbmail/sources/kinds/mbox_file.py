"""Recognise an mbox file, name its mail folder, and make its reader."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from nbmail.sources.files.sniff import DATED_SEPARATOR, has_mail_headers, mbox_start, with_lf_line_ends
from nbmail.sources.folders import takeout, vault
from nbmail.sources.folders.names import folder_name, levels_of, without_suffix
from nbmail.sources.found import MailFile, ReadAt
from nbmail.sources.mbox.messages import mbox_messages, read_mbox
from nbmail.sources.walking.registry import FileKind, Fit, SourceFile, register_kind
from nbmail.sources.walking.walk import Walk

MBOX_SUFFIXES = (".mbox", ".mbx")


@register_kind
class MboxKind(FileKind):
    """A file of many messages, each after a line that starts with "From "."""

    code = "mbox"
    is_mail = is_unpacked = is_useful_in_part = True

    def fit(self, name: str, opening: bytes) -> Fit:
        text = with_lf_line_ends(opening[mbox_start(with_lf_line_ends(opening)) :])
        has_separator = text.startswith(b"From ") and not name.endswith(".eml")
        if name.endswith(MBOX_SUFFIXES):
            fits = has_separator or opening.startswith(b"\0\0") or has_mail_headers(text)  # a crash leaves zeros
        else:
            fits = has_separator and bool(DATED_SEPARATOR.match(text) or has_mail_headers(text.partition(b"\n")[2]))
        return Fit.LIKELY if fits else Fit.NO

    def mail_files(self, file: SourceFile, walk: Walk) -> Iterator[MailFile]:
        tree, folder, msf = file.tree, _folder_of(file), _index_of(file)
        if not tree.depth:
            walk.watch.add(file.path)
        (size, stamp), stored = tree.state(file.path), str(tree.stored(file.path))
        context = _context(file)
        reader = partial(read_mbox, str(file.path), stored, folder, walk.findings, msf and tree.stored(msf))
        # A file with a Thunderbird index is always read whole, because the index is checked against all of it.
        mbox = MailFile(str(file.path), stored, size, f"{stamp} {context}", reader, None if msf else reader, context)
        yield vault.with_labels(mbox, file, walk)

    def while_unpacking(
        self, file: SourceFile, walk: Walk, read_at: ReadAt, size: int, knows_neighbours: bool
    ) -> MailFile | None:
        # Gmail's messages carry their own folders and flags, so they need no neighbours.
        if _index_of(file) or not (knows_neighbours or takeout.SEPARATOR.match(read_at(0, 100))):
            return None
        if vault.metadata_of(file, read_at) is not None:  # its labels may come later in the archive
            return None
        stored, folder = str(file.tree.stored(file.path)), _folder_of(file)
        stamp = f"{file.tree.state(file.path).stamp} {_context(file)}"
        return MailFile(
            str(file.path), stored, size, stamp, partial(mbox_messages, read_at, stored, folder, walk.findings)
        )


def _context(file: SourceFile) -> str:
    """Return the text for `MailFile.context`: the file's mail folder, and the state of its Thunderbird index."""
    index = _index_of(file)
    return ascii((_folder_of(file), index and file.tree.state(index).stamp))


def _index_of(file: SourceFile) -> Path | None:
    """Find Thunderbird's index beside a file."""
    index = file.path.with_name(f"{file.path.name}.msf")
    return index if file.tree.exists(index) else None


def _folder_of(file: SourceFile) -> str:
    path = file.path
    # Apple Mail and readpst write a folder that holds a file called "mbox".
    if path.name == "mbox" and (file.parents or path.parent.suffix == ".mbox"):
        return folder_name(file.parents or [path.parent.name])
    if _index_of(file) or path.name.startswith(".") or path.parent.suffix == ".sbd":  # a dot is not a level there
        return folder_name([*file.parents, path.name])
    return folder_name([*file.parents, *levels_of(without_suffix(path.name))])
