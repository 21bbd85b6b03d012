"""Work out what a path is, and yield the files in it that hold mail."""

import os
import re
import shutil
import stat
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from nbmail.errors import NbmailError, failing_as
from nbmail.mail.flags import Flag
from nbmail.sources import maildir, mh, takeout
from nbmail.sources.archive import Unpacker, cache_for
from nbmail.sources.folder_names import shown_name
from nbmail.sources.found import Findings, LeftOut, MailFile, stamp_of
from nbmail.sources.mbox import mbox_messages, read_mbox
from nbmail.sources.single import read_single
from nbmail.sources.sniff import ARCHIVES, PEEK, ZIPPED_DOCUMENTS, Kind, outlook_advice, sniff, why_not_mail

_SUFFIX = re.compile(r"(?i)(?<=.)(?:\.(?:mbox|mbx|sbd|mozmsgs))?(?:\.gz|\.tgz|\.tar|\.tar\.gz|\.zip)?\Z")
_UUID = re.compile(r"(?i)[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_COMPLETE = ".unpacked"


class Discovery:
    """One pass over a source. What cannot be read goes to `findings` and stops nothing else."""

    def __init__(self, cache_root: Path, findings: Findings, check_cancelled: Callable[[], None]) -> None:
        self._cache_root, self._findings, self._check_cancelled = cache_root, findings, check_cancelled
        self._visited: set[tuple[int, int]] = set()
        self._streamed: set[Path] = set()
        self._recognised = False

    def mail_files(self, source: Path) -> Iterator[MailFile]:
        """Raises if the source as a whole is missing, unreadable or not mail."""
        with failing_as("read", source):
            if stat.S_ISDIR(source.stat().st_mode):
                files = self._directory(source, [], is_root=True)
            else:
                files = (file for part in takeout.parts_of(source) for file in self._given_file(part))
            for file in files:
                self._recognised = True
                yield file
        if not self._recognised and not self._findings.problems:
            outlook = [note for note in self._findings.notes if "Outlook" in note]
            raise NbmailError(outlook[0] if outlook else f"{source} holds no mail in a form that nbmail reads.")

    def _given_file(self, path: Path) -> Iterator[MailFile]:
        if path.suffix == ".msf":
            raise NbmailError(f"{path} is Thunderbird's index, not mail: add the file of the same name without .msf.")
        if not path.is_file():
            raise NbmailError(f"{path} is not a regular file: save the mail to a file and add that.")
        kind = _kind_of(path)
        if kind is Kind.OUTLOOK:
            raise NbmailError(outlook_advice(str(path)))
        if kind is Kind.OTHER and (path.stat().st_size or path.suffix.lower() == ".eml"):
            raise NbmailError(f"{path} {why_not_mail(_opening_of(path))}.")
        if kind in (Kind.MESSAGE, Kind.EMLX):
            holder = path.parent.parent if path.parent.name in ("cur", "new") else path.parent
            flags = maildir.flags_of(path.name, {}) & ~Flag.DELETED
            yield self._single(path, _folder_name([holder.name]), flags)
        else:
            yield from self._file(path, Kind.MBOX if kind is Kind.OTHER else kind, [], [])

    def _directory(self, path: Path, names: list[str], is_root: bool = False) -> Iterator[MailFile]:
        status = path.stat()
        if (status.st_dev, status.st_ino) in self._visited or path == self._cache_root.parent:
            return
        self._visited.add((status.st_dev, status.st_ino))
        entries = _listing(path)
        present = {entry.name for entry in entries}
        is_maildir = maildir.is_maildir(path) and not (is_root and "cur" not in present and "tmp" not in present)
        own = names or [path.name]
        if is_maildir:
            self._recognised = True
            own = names or maildir.root_name(path)
            yield from self._maildir(path, _folder_name(own))
        if "ImapMail" in (path.name, *present):
            self._findings.note(
                "Thunderbird's ImapMail holds only the mail that it has downloaded; "
                "File > Offline > Download/Sync Now fetches the rest."
            )
        mh_flags = mh.flags_by_name(path) if not present.isdisjoint(mh.MARKERS) else None
        for entry in entries:
            self._check_cancelled()
            child = Path(entry.path)
            try:
                with failing_as("read", child):
                    if not entry.is_dir():
                        yield from self._entry(child, names, own, mh_flags)
                    elif not (is_maildir and entry.name in ("cur", "new", "tmp")):
                        yield from self._subdirectory(child, names, present)
            except NbmailError as error:
                self._findings.failed(str(child), error)

    def _subdirectory(self, path: Path, names: list[str], siblings: set[str]) -> Iterator[MailFile]:
        name = path.name
        inside_apple_store = any(_UUID.fullmatch(part) for part in path.parts[-8:-1])
        if name.endswith(".mozmsgs") or (name == "Attachments" and inside_apple_store):
            return  # search previews, and files that were attached to mail
        if maildir.is_maildir(path) and f"{name}.msf" not in siblings:
            is_plus_plus_root = name.lower() in ("maildir", ".maildir")
            parts = ["INBOX"] if is_plus_plus_root else maildir.name_parts(name, siblings)
        elif name.startswith("."):
            if not name.endswith(".directory"):
                return
            parts = [name[1:].removesuffix(".directory")]  # KMail's subfolders
        elif (
            _UUID.fullmatch(name)
            or (inside_apple_store and (name in ("Data", "Messages") or name.isdigit()))
            or (name in ("Mail", "ImapMail") and "prefs.js" in siblings)
        ):
            parts = []
        else:
            parts = [name]
        yield from self._directory(path, names + parts)

    def _maildir(self, path: Path, folder: str) -> Iterator[MailFile]:
        meanings = maildir.keywords(path)
        thunderbird = path.with_name(f"{path.name}.msf").exists()
        # new/ is listed first: a sync moves files from there to cur/.
        entries = [entry for name in ("new", "cur") if (path / name).is_dir() for entry in _listing(path / name)]
        for entry in sorted(entries, key=_natural_order):
            if not entry.name.startswith(".") and entry.is_file():
                flags = maildir.flags_of(entry.name, meanings)
                yield self._single(Path(entry.path), folder, flags, thunderbird)

    def _entry(
        self, path: Path, names: list[str], own: list[str], mh_flags: dict[str, Flag] | None
    ) -> Iterator[MailFile]:
        name = path.name
        if name.startswith(".") or name.endswith(".msf") or path in self._streamed or not path.is_file():
            return
        if mh_flags is not None and name[0] in ",#" and name[1:].isdigit():
            self._findings.left_out[LeftOut.DELETED] += 1
        elif name.lower().endswith((".eml", ".emlx")) or (mh_flags is not None and name.isdigit()):
            if name.endswith(".partial.emlx"):
                self._findings.note(
                    "Apple Mail keeps the attachments of .partial.emlx files apart, so exports of those lack "
                    "them; its Mailbox > Export Mailbox writes whole messages."
                )
            yield self._single(path, _folder_name(own), (mh_flags or {}).get(name, Flag.NONE))
        else:
            has_msf = path.with_name(f"{name}.msf").exists()
            yield from self._file(path, Kind.MBOX if has_msf else _kind_of(path), names, own)

    def _file(self, path: Path, kind: Kind, names: list[str], own: list[str]) -> Iterator[MailFile]:
        if kind is Kind.MBOX:
            status, has_msf = path.stat(), path.with_name(f"{path.name}.msf").exists()
            folder = _mbox_folder(path, names)
            reader = partial(read_mbox, str(path), folder, self._findings, has_msf)
            context = ascii((folder, has_msf))
            yield MailFile(str(path), status.st_size, stamp_of(status, context), reader, reader, context)
        elif kind is Kind.MESSAGE:
            yield self._single(path, _folder_name(own), Flag.NONE)
        elif kind is Kind.OUTLOOK:
            self._findings.note(outlook_advice(str(path)))
        elif kind is Kind.OTHER and path.suffix.lower() in (".mbox", ".mbx") and path.stat().st_size:
            self._findings.note(f"{path} is left out: it {why_not_mail(_opening_of(path))}.")
        elif kind in ARCHIVES and not path.name.lower().endswith(ZIPPED_DOCUMENTS):
            yield from self._archive(path, kind, names)

    def _single(self, path: Path, folder: str, flags: Flag, thunderbird: bool = False) -> MailFile:
        reader = partial(read_single, str(path), folder, self._findings, flags, thunderbird)
        try:
            status = path.stat()
        except FileNotFoundError:  # renamed by a sync just now; reading it will say so
            return MailFile(str(path), 0, "", reader)
        return MailFile(str(path), status.st_size, stamp_of(status, (folder, flags.value)), reader)

    def _archive(self, path: Path, kind: Kind, names: list[str]) -> Iterator[MailFile]:
        home = cache_for(path, self._cache_root)
        unpacked, marker = home / (_SUFFIX.sub("", path.name, count=1) or "mail"), home / _COMPLETE
        stamp = stamp_of(path.stat())
        if not marker.is_file() or marker.read_text() != stamp:
            shutil.rmtree(home, ignore_errors=True)
            unpacked.mkdir(parents=True)
            unpacker = Unpacker(path, kind, unpacked, self._findings.note, self._check_cancelled)
            try:
                yield from self._while_unpacking(path, unpacker, unpacked, names)
            except NbmailError as error:
                self._findings.failed(str(home), error)
                return
            marker.write_text(stamp)
        yield from self._directory(unpacked, names, is_root=True)

    def _while_unpacking(self, path: Path, unpacker: Unpacker, unpacked: Path, names: list[str]) -> Iterator[MailFile]:
        """An mbox that needs no neighbour to be understood is read as it comes out."""
        for member in unpacker.members():
            if member.kind is not Kind.OTHER:
                self._findings.note(
                    f"The mail in {path.name} is unpacked into {self._cache_root}, so that it opens quickly; "
                    "removing the source frees that space."
                )
            if member.kind is Kind.MBOX and (member.path.suffix == ".mbox" or path.name.endswith(".gz")):
                self._streamed.add(member.path)
                folder = _mbox_folder(member.path, names + list(member.path.relative_to(unpacked).parts[:-1]))
                reader = partial(mbox_messages, str(member.path), member.read_at, folder, self._findings)
                yield MailFile(str(member.path), unpacker.expected_size, "", reader)


def _listing(path: Path) -> list[os.DirEntry[str]]:
    with os.scandir(path) as entries:
        return sorted(entries, key=_natural_order)


def _natural_order(entry: os.DirEntry[str]) -> str:
    return re.sub(r"[0-9]+", lambda digits: digits[0].zfill(20), entry.name)


def _kind_of(path: Path) -> Kind:
    return sniff(path.name, _opening_of(path))


def _opening_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(PEEK)


def _mbox_folder(path: Path, names: list[str]) -> str:
    # Apple Mail and readpst write a folder that holds a file called "mbox".
    if path.name == "mbox" and (names or path.parent.suffix == ".mbox"):
        return _folder_name(names or [path.parent.name])
    return _folder_name([*names, path.name])


def _folder_name(names: list[str]) -> str:
    return "/".join(shown_name(_SUFFIX.sub("", name, count=1)) for name in names)
