"""Read a Gmvault backup: the mail is in a folder for each month, and a file beside each message lists its labels."""

import json
import logging
from pathlib import Path

from nbmail.mail.flags import Flag
from nbmail.mail.imap_utf7 import from_imap_utf7, to_imap_utf7
from nbmail.patterns import regex
from nbmail.sources.files.tree import SourceFolder
from nbmail.sources.folders import client_flags
from nbmail.sources.folders.gmail_labels import placing_of
from nbmail.sources.found import Found
from nbmail.sources.kinds.message import MessageKind
from nbmail.sources.ledger import Cause, Findings, LeftOut
from nbmail.sources.walking.registry import KINDS, Claim, Fit, Layout, SourceFile, register_kind, register_layout

_METADATA = ".meta"
_MESSAGE = regex(r"\d+\.eml(?P<encrypted>\.crypt)?(?:\.gz)?")
_MONTH = regex(r"db/\d{4}-\d\d")


@register_kind
class GmvaultMessageKind(MessageKind):
    """A message whose labels and flags are in the file beside it."""

    code, suffixes = "gmvault", ()

    def fit(self, name: str, opening: bytes) -> Fit:
        return Fit.NO

    def companions(self, file: SourceFile) -> list[Path]:
        return [path] if file.tree.exists(path := _metadata_of(file)) else []

    def with_companions(self, file: SourceFile, found: Found, findings: Findings) -> Found:
        path = _metadata_of(file)
        try:
            metadata = json.loads(file.tree.stored(path).read_bytes())
            labels = tuple(_decoded(str(label)) for label in metadata["labels"])
            flags = client_flags.of_imap(str(flag).encode() for flag in metadata.get("flags") or ())
        except (OSError, ValueError, TypeError, KeyError, RecursionError) as error:
            logging.getLogger(__name__).warning("Cannot read the labels in %s: %s", path, type(error).__name__)
            findings.left_out[LeftOut.LABELS] += 1
            return found
        folders, flags_of_labels = placing_of(labels, is_unread=Flag.SEEN not in flags)
        return found._replace(folders=folders, flags=flags | flags_of_labels)


@register_layout
class GmvaultLayout(Layout):
    """Claims each message that is named by its number. An encrypted one has no signature, and is known by its name."""

    side_files = (_METADATA,)

    def fit(self, folder: SourceFolder) -> Fit:
        is_month = _MONTH.fullmatch("/".join(folder.path.parts[-2:]))
        return Fit.LIKELY if is_month or any(name.endswith(_METADATA) for name in folder.entries) else Fit.NO

    def claims(self, folder: SourceFolder) -> dict[str, Claim | Cause]:
        return {
            message[0]: Claim(KINDS["encrypted" if message["encrypted"] else GmvaultMessageKind.code])
            for message in filter(None, map(_MESSAGE.fullmatch, folder.entries))
        }


def _metadata_of(file: SourceFile) -> Path:
    return file.path.with_name(file.path.name.partition(".")[0] + _METADATA)


def _decoded(label: str) -> str:
    """Decode a label that is in IMAP's UTF-7, as older backups hold them, but not one such as "R&Dev-2020"."""
    decoded = from_imap_utf7(label)
    return decoded if to_imap_utf7(decoded) == label else label.encode(errors="replace").decode()
