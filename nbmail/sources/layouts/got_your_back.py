"""Read a backup by Got Your Back: the mail is in YEAR/MONTH/DAY, and one database holds all labels."""

import itertools
from collections.abc import Iterator
from pathlib import Path

from nbmail.patterns import regex
from nbmail.sources.files.tree import FileTree, SourceFolder
from nbmail.sources.folders.gmail_labels import Placing, placing_of
from nbmail.sources.folders.side_tables import opened_database, side_table, with_journals
from nbmail.sources.found import MailFile
from nbmail.sources.kinds.message import MessageKind
from nbmail.sources.ledger import Cause, LeftOut
from nbmail.sources.walking.registry import KINDS, Claim, Fit, Layout, SourceFile, register_kind, register_layout
from nbmail.sources.walking.walk import Walk

_DATABASE = "msg-db.sqlite"
_DAY = regex(r"\d{4}/\d\d?/\d\d?")
_GMAILS_ID = regex(r"[0-9a-f]{15,16}\.eml")
_LABELS = """SELECT CAST(message_filename AS TEXT), CAST(label AS TEXT)
    FROM messages LEFT JOIN labels USING (message_num) WHERE message_filename NOT NULL ORDER BY message_num"""


@register_kind
class GotYourBackMessageKind(MessageKind):
    """A message whose labels are in the backup's database."""

    code, suffixes = "got-your-back", ()

    def fit(self, name: str, opening: bytes) -> Fit:
        return Fit.NO

    def mail_files(self, file: SourceFile, walk: Walk) -> Iterator[MailFile]:
        placings = side_table(file.tree, file.path.parents[3] / _DATABASE, walk, _read_placings)
        placing = placings.get("/".join(file.path.parts[-4:]))
        walk.findings.left_out[LeftOut.LABELS] += not placing
        return self.placed(file, walk, *placing) if placing else super().mail_files(file, walk)


@register_layout
class GotYourBackLayout(Layout):
    """Claims the messages in a day's folder. If the database is lost, their names still give the backup away."""

    side_files = with_journals(_DATABASE)

    def fit(self, folder: SourceFolder) -> Fit:
        if not _DAY.fullmatch("/".join(folder.path.parts[-3:])):
            return Fit.NO
        has_database = folder.tree.exists(folder.path.parents[2] / _DATABASE)
        return Fit.LIKELY if has_database or any(map(_GMAILS_ID.fullmatch, folder.entries)) else Fit.NO

    def claims(self, folder: SourceFolder) -> dict[str, Claim | Cause]:
        claim = Claim(KINDS[GotYourBackMessageKind.code])
        return {name: claim for name in folder.entries if name.endswith(MessageKind.suffixes) and name[0] != "."}


def _read_placings(tree: FileTree, path: Path, walk: Walk) -> Iterator[tuple[str, Placing]]:
    with opened_database(tree, path, walk) as database:
        for name, rows in itertools.groupby(database.execute(_LABELS), lambda row: row[0]):
            yield name.replace("\\", "/"), placing_of(tuple(label for _, label in rows if label))
