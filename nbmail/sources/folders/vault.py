"""Give the mail of a Google Vault export the labels that its metadata file holds."""

import csv
import re
from collections.abc import Iterator
from pathlib import Path

from nbmail.mail.flags import Flag
from nbmail.mail.headers import head_of, split_headers
from nbmail.patterns import regex
from nbmail.sources.files.tree import FileTree
from nbmail.sources.folders.gmail_labels import Placing, placing_of
from nbmail.sources.folders.side_tables import side_table
from nbmail.sources.found import Found, MailFile, ReadAt, reader_of
from nbmail.sources.ledger import LeftOut
from nbmail.sources.walking.registry import SourceFile
from nbmail.sources.walking.walk import Walk

METADATA_SUFFIXES = ("-metadata.xml", "-metadata.csv")

_GOOGLES_SEPARATOR = regex(rb"From (?P<name>(?P<number>\d+)(?P<of_vault>-[\w.-]+)?)@xxx ")
_OPENING_BYTES = 300
_FOLDERS_SEARCHED = 3  # the metadata lies beside the zip, or beside the folder that the zip was unpacked into
_ACCOUNT_IN_NAME = regex(r".*--(.+@.+)-[^.]+\.mbox")

_Metadata = list[tuple[FileTree, Path]]


def metadata_of(file: SourceFile, read_at: ReadAt) -> _Metadata | None:
    """Find the metadata files of an mbox. Return None if it does not come from Vault."""
    opening = read_at(0, _OPENING_BYTES)
    separator = _GOOGLES_SEPARATOR.match(opening)
    if not separator or (not separator["of_vault"] and b"\nX-GM-THRID:" in opening):  # the latter is a Takeout
        return None
    nearby = list(_metadata_near(file))
    own = [(tree, path) for tree, path in nearby if _is_of_same_export(path, file.path)]
    return (own or nearby) if separator["of_vault"] else (own or None)


def with_labels(mbox: MailFile, file: SourceFile, walk: Walk) -> MailFile:
    """Make an mbox's messages come with Vault's labels. Any other mbox is returned as it is."""
    with open(mbox.stored, "rb", buffering=0) as opened:
        metadata = metadata_of(file, reader_of(opened.fileno()))
    if metadata is None:
        return mbox
    account = named[1].lower() if (named := _ACCOUNT_IN_NAME.match(file.path.name)) else ""

    def messages() -> Iterator[Found]:
        tables = [side_table(tree, path, walk, _read_rows) for tree, path in metadata]
        for found in mbox.messages():
            placings = (table.get(key) for key in _keys_of(found, account) for table in tables)
            if placing := next(filter(None, placings), None):
                yield found._replace(folders=placing[0], flags=placing[1])
            else:
                walk.findings.left_out[LeftOut.LABELS] += Flag.FOLDERS_ARE_LABELS not in found.flags
                yield found

    stamps = [tree.state(path).stamp for tree, path in metadata]
    return mbox._replace(stamp=f"{mbox.stamp} {stamps}", messages=messages, messages_after=None)


def _metadata_near(file: SourceFile) -> Iterator[tuple[FileTree, Path]]:
    tree = file.tree
    for folder in file.path.parents[: _FOLDERS_SEARCHED + tree.depth]:
        if tree.outer and not tree.is_dir(folder):
            tree = tree.outer
        try:
            names = [entry.name for entry in tree.entries(folder) if entry.is_file()]
        except PermissionError:  # a folder above the source need not be the user's
            return
        for name in sorted(names):
            if name.endswith(METADATA_SUFFIXES) and not name.startswith("._"):
                yield tree, folder / name


def _is_of_same_export(metadata: Path, mbox: Path) -> bool:
    export = re.escape(metadata.name.rpartition("-")[0])
    return any(re.match(f"{export}[-_.]", name) for name in mbox.relative_to(metadata.parent).parts)


def _keys_of(found: Found, account: str) -> Iterator[str]:
    """Yield what the metadata may know a message by, the surest first. Several accounts can hold one Message-ID."""
    if separator := _GOOGLES_SEPARATOR.match(found.separator):
        yield separator["name"].decode().removesuffix(".mbox")
        yield f"{int(separator['number'][:30]):x}"
    head = head_of(found.raw)
    header = split_headers(head, 0, len(head)).first_values().get(b"message-id", b"")
    if header_id := header.decode(errors="replace").strip().strip("<>"):
        yield f"{account} {header_id}"
        yield f" {header_id}"


def _read_rows(tree: FileTree, path: Path, walk: Walk) -> Iterator[tuple[str, Placing]]:
    return (_xml_rows if path.suffix == ".xml" else _csv_rows)(tree.stored(path))


def _xml_rows(stored: Path) -> Iterator[tuple[str, Placing]]:
    from xml.etree.ElementTree import iterparse

    with stored.open("rb") as file:
        for _, document in iterparse(file):
            if document.tag.rpartition("}")[2] == "Document":
                tags = {tag.get("TagName"): tag.get("TagValue", "") for tag in document.iterfind(".//{*}Tag")}
                for listed in document.iterfind(".//{*}ExternalFile"):
                    yield listed.get("FileName", "").removesuffix(".mbox"), _placing(tags.get("Labels", ""))
                document.clear()


def _csv_rows(stored: Path) -> Iterator[tuple[str, Placing]]:
    with stored.open(encoding="utf-8-sig", errors="replace", newline="") as file:
        rows = csv.DictReader(file, restval="", strict=True)
        if "Labels" not in (rows.fieldnames or ()):
            raise ValueError("there is no column of labels")
        for row in rows:
            placing, header_id = _placing(row["Labels"]), row.get("Rfc822MessageId", "").strip().strip("<>")
            yield row.get("GmailMessageId", "").lower().lstrip("0"), placing
            yield f"{row.get('Account', '').lower()} {header_id}", placing
            yield f" {header_id}", placing


def _placing(text: str) -> Placing:
    labels = tuple(label.strip() for label in next(csv.reader([text], skipinitialspace=True), []))
    return placing_of(labels, is_unread="^OPENED" not in labels and "^SENT" not in labels)
