"""Work out what a path is, and yield the files in it that hold mail."""

import stat
from collections.abc import Iterator
from pathlib import Path

from nbmail.sources import kinds, layouts  # noqa: F401 (importing them registers them)
from nbmail.sources.files.tree import FileTree, SourceFolder
from nbmail.sources.folders import takeout
from nbmail.sources.folders.names import folder_name
from nbmail.sources.found import MailFile
from nbmail.sources.ledger import Cause, LedgerEntry, Omission, reading
from nbmail.sources.outlook.single_files import SingleFiles
from nbmail.sources.walking.registry import LAYOUTS, SourceFile
from nbmail.sources.walking.walk import Walk, kind_of


def mail_files(source: Path, walk: Walk) -> Iterator[MailFile]:
    """Yield a source's mail files. A source that is missing, unreadable or without mail is recorded as an omission."""
    return SingleFiles(source, walk).converted(_mail_files(source, walk))


def _mail_files(source: Path, walk: Walk) -> Iterator[MailFile]:
    findings, has_mail = walk.findings, False
    try:
        with reading(source):
            for file in _files(source, walk):
                for mail_file in walk.mail_files(file):
                    has_mail = True
                    yield mail_file
    except Omission as omission:
        findings.omit(omission.entry)
    if not (has_mail or walk.met_mailbox or findings.omissions):
        own = next((entry for entry in findings.not_mail if entry.path == str(source)), None)
        findings.omit(own or LedgerEntry(str(source), Cause.NO_MAIL_INSIDE))
        findings.not_mail.clear()


def _files(source: Path, walk: Walk) -> Iterator[SourceFile]:
    mode = source.stat().st_mode
    if stat.S_ISDIR(mode):
        yield from walk.files(SourceFolder(FileTree(), source), [])
        return
    if not stat.S_ISREG(mode):
        raise Omission(source, Cause.SPECIAL_FILE)
    for missing in takeout.missing_parts(source):
        walk.findings.omit(LedgerEntry(str(missing), Cause.MISSING_PART))
    for part in takeout.parts_of(source):
        try:
            with reading(part):
                file = _file_alone(part)
        except Omission as omission:
            walk.findings.omit(omission.entry)
        else:
            yield file


def _file_alone(path: Path) -> SourceFile:
    """Identify a file that the user added by itself, without its folder."""
    tree = FileTree()
    file = SourceFile(tree, path, kind_of(tree, path), [], folder_name([path.parent.name]))
    for layout in LAYOUTS:
        file = layout.place_alone(file)
    return file
