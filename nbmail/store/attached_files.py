"""Keep the names and the kinds of each message's files in the index, and find messages by them."""

import fnmatch
import json
import re

import numpy as np

from nbmail.engine.arrays import Ints
from nbmail.mail.attachments import attached_parts, name_of
from nbmail.mail.file_kinds import Content, sizes_by_kind
from nbmail.mail.folding import fold
from nbmail.mail.message import Message
from nbmail.mail.problems import Fault
from nbmail.patterns import regex
from nbmail.store.index import Index

_SEPARATORS = regex(r"[\s_-]+")
_WANTS_ENDING = regex(r"(?:.*\*[^.]*)?(?:\.\w+)+")
"""Matches ".doc" and "plan*.doc", neither of which should find "plan.docx"."""


def file_columns(message: Message, size: int) -> tuple[bool, str | None, str | None]:
    """Make a summary's `has_attachment`, `file_names` and `file_sizes`, for a message of this size."""
    if message.problem and message.problem.fault is Fault.TOO_LARGE:  # only its headers are read
        return message.has_attachment, None, json.dumps({Content.OTHER: size - len(message.raw)})
    attached = attached_parts(message)
    names = [part.filename for part in message.parts if part.filename]
    if not (attached or names or any(part.content_id for part in message.parts)):
        return False, None, None
    names += [name for part in attached if (name := name_of(part)) != part.filename]
    sizes = sizes_by_kind(message, attached, size)
    return bool(attached), "\n".join(map(_comparable, names)) or None, json.dumps(sizes) if sizes else None


def with_file_name(index: Index, text: str) -> Ints:
    """Find the numbers of the messages with a file whose name holds this text, in which a star stands for anything."""
    wanted = _comparable(text)
    pattern = "*" + re.sub(r"[?[]", r"[\g<0>]", wanted) + ("" if _WANTS_ENDING.fullmatch(wanted) else "*")
    matches = re.compile(fnmatch.translate(pattern)).match
    query = "SELECT number, file_names FROM messages WHERE instr(file_names, ?)"
    rows = index.rows(query, max(wanted.split("*"), key=len))
    return np.array([number for number, names in rows if any(map(matches, names.split("\n")))], np.int64)


def sizes_of_kinds(index: Index) -> dict[str, tuple[Ints, Ints]]:
    """Get, for each kind of file that there is, the numbers of the messages that hold it and its size in each."""
    query = """SELECT key, group_concat(number), group_concat(value) FROM messages, json_each(file_sizes)
        WHERE file_sizes IS NOT NULL GROUP BY key"""
    return {
        kind: (np.fromstring(numbers, np.int64, sep=","), np.fromstring(sizes, np.int64, sep=","))
        for kind, numbers, sizes in index.rows(query)
    }


def with_kind(index: Index, kind: str) -> Ints:
    """Find the numbers of the messages that hold a file of this kind."""
    return index.integers("SELECT number FROM messages WHERE json_extract(file_sizes, '$.' || ?) IS NOT NULL", kind)


def _comparable(name: str) -> str:
    """Fold a name, and write its separators alike, so that "final v2" finds "Final_v2"."""
    return _SEPARATORS.sub(" ", fold(name.strip()))
