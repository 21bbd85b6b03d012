"""Walk an archive like a folder, and unpack the files that turn out to be mail."""

from collections.abc import Iterator
from pathlib import Path

from nbmail.sources.archives.contents import NO_SIZE, ArchiveTree
from nbmail.sources.archives.unpacker import Unpacker
from nbmail.sources.files.cache import cache_for, start_cache, writing_cache
from nbmail.sources.files.sniff import may_be_mail
from nbmail.sources.files.tree import SourceFolder
from nbmail.sources.found import MailFile
from nbmail.sources.kinds.archives import ArchiveKind
from nbmail.sources.kinds.unopened import NO_MAIL_INSIDE
from nbmail.sources.ledger import Cause, LedgerEntry, Omission
from nbmail.sources.walking.registry import KINDS, SourceFile
from nbmail.sources.walking.walk import FolderPlan, Walk
from nbmail.wording import tr

MOST_ARCHIVES = 4
"""How deep archives may be nested. A backup of a download of compressed mboxes has three; a zip can hold itself."""

_OF_THE_WHOLE_ARCHIVE = (Cause.ENCRYPTED, Cause.OTHER_ARCHIVE)
"""These causes are recorded once for the archive, since one step by the user fixes them for every member."""


class ArchiveWalk:
    """Makes one pass over one archive."""

    def __init__(self, archive: SourceFile, kind: ArchiveKind, walk: Walk) -> None:
        outer, path = archive.tree, archive.path
        if outer.depth >= MOST_ARCHIVES:
            raise Omission(path, Cause.TOO_MANY_ARCHIVES, MOST_ARCHIVES)
        self._names, self._walk = archive.parents, walk
        self._tree = ArchiveTree(path, outer.state(path).stamp, cache_for(path, walk.cache_root), outer.depth + 1)
        self._tree.outer = outer
        self._unpacker = Unpacker(self._tree, outer.stored(path), kind, walk)
        self._plans: dict[Path, FolderPlan | Cause] = {}
        self._already_read: set[Path] = set()
        self._is_saved = self._is_listed = True
        """`_is_listed` is False if the unpacking stopped for a passing cause, such as a full disk."""

    def mail_files(self) -> Iterator[MailFile]:
        """Yield the archive's mail files. If it is damaged, record that and yield what came out."""
        tree, walk = self._tree, self._walk
        if not tree.load():
            yield from self._unpack()
        if tree.damage is not None:
            walk.omit(LedgerEntry(str(tree.root), Cause.DAMAGED, tree.damage))
        side_files = list(filter(self._unpacker.is_side_file, tree.paths()))
        self._fetch(list(filter(self._needs_unpacking, side_files)))
        self._name_damage_in(side_files)
        waiting, wanted = [], dict[Path, None]()
        for file in walk.files(SourceFolder(tree, tree.root), self._names):
            if not self._is_usable(file) or file.path in self._already_read:
                continue
            needed = (
                [file.path, *filter(self._needs_unpacking, file.kind.companions(file))] if file.kind.is_unpacked else []
            )
            if missing := [path for path in needed if not tree.is_unpacked(path)]:
                waiting.append(file)
                wanted.update(dict.fromkeys(missing))
            else:
                yield from self._read(file)
        self._fetch(list(wanted))
        for file in waiting:
            if tree.is_unpacked(file.path) and self._is_usable(file):
                yield from self._read(file)
        if not self._is_saved:
            self._save()

    def _unpack(self) -> Iterator[MailFile]:
        """List and unpack the archive, and yield the files that can be read as they come out."""
        tree, walk = self._tree, self._walk
        with writing_cache(tree.root):
            try:
                start_cache(tree.root, walk.cache_root)
                yield from self._read_while_unpacking()
            except Omission as omission:
                if omission.entry.cause is Cause.DAMAGED:
                    tree.damage = omission.entry.detail
                else:
                    self._is_listed = False
                    walk.omit(omission.entry)
        self._save()

    def _read_while_unpacking(self) -> Iterator[MailFile]:
        walk, knows_neighbours = self._walk, self._unpacker.list_ahead()
        note = tr(
            "The mail in archives is unpacked into {folder}, so that it opens quickly; "
            "removing the source frees that space.",
            folder=walk.cache_root,
        )
        for growing in self._unpacker.unpack():
            if not KINDS[self._tree.file(growing.path).kind].is_mail:
                continue
            walk.findings.note(note)
            plan = self._plan(growing.path.parent)
            file = plan if isinstance(plan, Cause) else plan.file(growing.path.name)
            if not isinstance(file, Cause) and (
                early := file.kind.while_unpacking(file, walk, growing.read_at, growing.expected_size, knows_neighbours)
            ):
                self._already_read.add(file.path)
                yield early

    def _needs_unpacking(self, path: Path) -> bool:
        file = self._tree.file(path)
        return file.number is not None and not (file.failure or file.link_to or self._tree.is_unpacked(path))

    def _is_usable(self, file: SourceFile) -> bool:
        """Tell whether any of a file can be read, and record an omission if not all of it can."""
        tree, walk = self._tree, self._walk
        if not (failure := tree.failure_of(file.path)):
            return tree.file(file.path).number is not None  # None: the archive's own omission covers it
        if failure.cause in _OF_THE_WHOLE_ARCHIVE and may_be_mail(file.path.name):
            walk.findings.omit(failure._replace(path=str(tree.root)))
        elif tree.damage is None:
            walk.omit(failure)
        return failure.cause is Cause.DAMAGED and file.kind.is_useful_in_part

    def _name_damage_in(self, paths: list[Path]) -> None:
        """Record damage in the files that hold the mail's flags or attachments, though their names are not mail's."""
        for failure in map(self._tree.failure_of, paths):
            if failure and failure.cause is Cause.DAMAGED:
                self._walk.findings.omit(failure._replace(path=str(self._tree.root)))

    def _read(self, file: SourceFile) -> Iterator[MailFile]:
        """Yield a file's mail. An inner archive that has none is not kept in the cache."""
        self._name_damage_in(file.kind.companions(file))
        findings, has_mail = self._walk.findings, False
        omissions, not_mail = len(findings.omissions), len(findings.not_mail)
        for mail_file in self._walk.mail_files(file):
            has_mail = True
            yield mail_file
        if isinstance(file.kind, ArchiveKind) and not has_mail and len(findings.omissions) == omissions:
            del findings.not_mail[not_mail:]
            self._walk.pass_over(file.path, Cause.NO_MAIL_INSIDE)
            listed = self._tree.file(file.path)
            self._tree.set_file(file.path, listed._replace(kind=NO_MAIL_INSIDE.code, size=NO_SIZE))
            self._tree.stored(file.path).unlink()
            self._is_saved = False

    def _fetch(self, paths: list[Path]) -> None:
        if paths and self._is_listed:
            self._unpacker.fetch(paths)
            self._save()

    def _save(self) -> None:
        if self._is_listed:
            self._tree.save()

    def _plan(self, folder: Path) -> FolderPlan | Cause:
        """Plan one folder as the walk will, from what is listed so far."""
        if folder not in self._plans:
            if folder == self._tree.root:
                self._plans[folder] = FolderPlan(SourceFolder(self._tree, folder), self._names)
            else:
                parent = self._plan(folder.parent)
                self._plans[folder] = parent if isinstance(parent, Cause) else parent.subfolder(folder.name)
        return self._plans[folder]
