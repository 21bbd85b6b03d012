"""Read a Proton export: all mail is in one folder, and a file beside each message lists its labels."""

import functools
import json
import logging
from pathlib import Path
from typing import Any

from nbmail.mail.flags import Flag, combined
from nbmail.sources.files.tree import SourceFolder
from nbmail.sources.folders import takeout
from nbmail.sources.found import Found
from nbmail.sources.kinds.message import MessageKind
from nbmail.sources.ledger import Cause, Findings, LeftOut
from nbmail.sources.walking.registry import KINDS, Claim, Fit, Layout, SourceFile, register_kind, register_layout

_LABELS, _METADATA = "labels.json", ".metadata.json"
# The others, such as All Mail, say nothing of a message's place.
_OWN_LABELS = {"0": "Inbox", "3": "Trash", "4": "Spam", "6": "Archive", "7": "Sent", "8": "Drafts", "10": "Starred"}
_LONGEST_OWN_ID = 3
_FLAGS = {"IsReplied": Flag.ANSWERED, "IsRepliedAll": Flag.ANSWERED, "IsForwarded": Flag.FORWARDED}


@register_kind
class ProtonMessageKind(MessageKind):
    """A message whose labels and flags are in the file beside it."""

    code, suffixes = "proton", ()

    def fit(self, name: str, opening: bytes) -> Fit:
        return Fit.NO

    def companions(self, file: SourceFile) -> list[Path]:
        beside = file.path.with_suffix(_METADATA), file.path.with_name(_LABELS)
        return [path for path in beside if file.tree.exists(path)]

    def with_companions(self, file: SourceFile, found: Found, findings: Findings) -> Found:
        tree, labels = file.tree, file.path.with_name(_LABELS)
        metadata = _payload(tree.stored(file.path.with_suffix(_METADATA)))
        if not isinstance(metadata, dict) or not isinstance(metadata.get("LabelIDs"), list):
            findings.left_out[LeftOut.LABELS] += 1
            return found
        names = _label_names(tree.stored(labels), tree.state(labels).stamp) if tree.exists(labels) else _OWN_LABELS
        own = [names[key] for key in map(str, metadata["LabelIDs"]) if key in names]
        folders, flags = takeout.folders_and_flags((*own, *["Unread"] * bool(metadata.get("Unread"))), "All Mail")
        return found._replace(
            folders=folders, flags=flags | combined(_FLAGS[key] for key in _FLAGS if metadata.get(key))
        )


@register_layout
class ProtonLayout(Layout):
    """Claims each message that has Proton's file beside it."""

    side_files = (_LABELS, _METADATA)

    def fit(self, folder: SourceFolder) -> Fit:
        return Fit.LIKELY if any(name.endswith(_METADATA) for name in folder.entries) else Fit.NO

    def claims(self, folder: SourceFolder) -> dict[str, Claim | Cause]:
        claim = Claim(KINDS[ProtonMessageKind.code])
        return {f"{name.removesuffix(_METADATA)}.eml": claim for name in folder.entries if name.endswith(_METADATA)}


@functools.lru_cache(maxsize=4)
def _label_names(path: Path, stamp: str) -> dict[str, str]:
    """Map the ids of labels and folders to their names. `stamp` is only there to expire the cached result."""
    labels = _payload(path)
    described = [label for label in labels if isinstance(label, dict)] if isinstance(labels, list) else []
    names = {str(label.get("ID")): str(label.get("Path") or label.get("Name")) for label in described}
    return {key: name for key, name in names.items() if len(key) > _LONGEST_OWN_ID} | _OWN_LABELS


def _payload(path: Path) -> Any:
    """Return the content of one of Proton's JSON files, or None if it cannot be read. The mail is still read."""
    try:
        return json.loads(path.read_bytes())["Payload"]
    except (OSError, ValueError, TypeError, KeyError, RecursionError) as error:
        logging.getLogger(__name__).warning("Reading the mail without the labels in %s: %s", path, type(error).__name__)
        return None
