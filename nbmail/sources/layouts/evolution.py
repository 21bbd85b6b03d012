"""Read Evolution's cache of an account. A message is folders/NAME/subfolders/NAME/cur/XX/UID."""

import hashlib
from collections.abc import Iterator
from pathlib import Path

from nbmail.mail.flags import Flag
from nbmail.patterns import regex
from nbmail.sources.files.tree import FileTree, SourceFolder
from nbmail.sources.folders.client_flags import of_bits
from nbmail.sources.folders.names import shown_name
from nbmail.sources.folders.side_tables import opened_database, side_table, with_journals
from nbmail.sources.found import MailFile
from nbmail.sources.kinds.message import MessageKind
from nbmail.sources.ledger import Cause, LeftOut
from nbmail.sources.walking.registry import KINDS, Claim, Fit, Layout, SourceFile, register_kind, register_layout
from nbmail.sources.walking.walk import Walk
from nbmail.wording import tr

_DATABASE, _TOP, _BETWEEN_LEVELS = "folders.db", "folders", "subfolders"
_BUCKET = regex(r"(?:cur|new|tmp)/[0-3][0-9a-f]")
_MESSAGE = regex(r"[0-9]+|[0-9a-f]{64}")  # an IMAP UID, or the digest of one from Exchange
_BITS = {
    Flag.ANSWERED: 0x1,
    Flag.DELETED: 0x2,
    Flag.DRAFT: 0x4,
    Flag.STARRED: 0x8,
    Flag.SEEN: 0x10,
    Flag.JUNK: 0x80,
    Flag.FORWARDED: 0x400,
}
_NOT_JUNK = 0x200


@register_kind
class EvolutionMessageKind(MessageKind):
    """A message whose folder is in its path, and whose flags are in the account's database."""

    code, suffixes = "evolution", ()

    def fit(self, name: str, opening: bytes) -> Fit:
        return Fit.NO

    def mail_files(self, file: SourceFile, walk: Walk) -> Iterator[MailFile]:
        if not file.tree.state(file.path).size:  # a download that failed
            walk.pass_over(file.path, Cause.EMPTY)
            return
        top, levels = _place_of(file.path.parents[2])
        table = side_table(file.tree, top.with_name(_DATABASE), walk, _read_bits)
        bits = table.get("/".join((*levels, file.path.name)))
        walk.findings.left_out[LeftOut.LABELS] += bits is None
        account = file.parents[: file.parents.index(_TOP)] if _TOP in file.parents else []
        yield from self.placed(file, walk, (shown_name("/".join((*account, *levels))),), _flags_of(bits or 0))


@register_layout
class EvolutionLayout(Layout):
    """Claims the files in the numbered folders over which Evolution spreads a mail folder."""

    side_files = with_journals(_DATABASE)

    def fit(self, folder: SourceFolder) -> Fit:
        parts = folder.path.parts
        is_bucket = _TOP in parts[:-3] and _BUCKET.fullmatch("/".join(parts[-2:]))
        return Fit.STRONG if is_bucket and any(map(_MESSAGE.fullmatch, folder.entries)) else Fit.NO

    def notes(self, folder: SourceFolder) -> Iterator[str]:
        yield tr(
            "Evolution's cache holds only the mail that it has downloaded; "
            "File > Download Messages for Offline Usage fetches the rest."
        )

    def claims(self, folder: SourceFolder) -> dict[str, Claim | Cause]:
        is_unfinished = folder.path.parent.name == "tmp"
        claim = Cause.UNFINISHED_DELIVERY if is_unfinished else Claim(KINDS[EvolutionMessageKind.code])
        return dict.fromkeys(filter(_MESSAGE.fullmatch, folder.entries), claim)


def _place_of(mail_folder: Path) -> tuple[Path, list[str]]:
    """Return the account's top folder, and the levels of a mail folder's name."""
    levels = [mail_folder.name]
    while mail_folder.parent.name != _TOP or mail_folder.parents[1].name == _BETWEEN_LEVELS:
        mail_folder = mail_folder.parent
        if _TOP not in mail_folder.parent.parts:
            return mail_folder, levels
        if mail_folder.name != _BETWEEN_LEVELS:  # an Exchange account has nothing between its levels
            levels.insert(0, mail_folder.name)
    return mail_folder.parent, levels


def _flags_of(bits: int) -> Flag:
    return of_bits(bits, _BITS) & ~Flag.JUNK if bits & _NOT_JUNK else of_bits(bits, _BITS)


def _read_bits(tree: FileTree, path: Path, walk: Walk) -> Iterator[tuple[str, int]]:
    """Yield each message's flags by its folder and UID. A folder's table has its name, or from 3.58 on its number."""
    with opened_database(tree, path, walk) as database:
        tables = {name for (name,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}
        folders = database.execute("SELECT * FROM folders")
        columns = [column[0] for column in folders.description]
        for row in folders.fetchall():
            folder = dict(zip(columns, row, strict=True))
            name = folder.get("folder_name")
            if (table := f"messages_{folder['folder_id']}" if "folder_id" in folder else name) in tables:
                quoted = str(table).replace('"', '""')
                for uid, bits in database.execute(f'SELECT uid, CAST(flags AS INTEGER) FROM "{quoted}"'):
                    yield f"{name}/{_file_name(str(uid))}", bits


def _file_name(uid: str) -> str:
    return uid if uid.isdigit() else hashlib.sha256(uid.encode()).hexdigest()
