"""Send an archive through the walk that folders take, unpacking the files that the walk finds to be mail."""

import shutil
from collections.abc import Iterator
from pathlib import Path

from nbmail.errors import NbmailError
from nbmail.sources.archive import ArchiveTree, cache_for
from nbmail.sources.folder_names import without_suffix
from nbmail.sources.found import MailFile, stamp_of
from nbmail.sources.kinds.archives import ArchiveKind
from nbmail.sources.registry import KINDS, Skip, SourceFile
from nbmail.sources.tree import SourceFolder
from nbmail.sources.unpacker import Unpacker
from nbmail.sources.walk import FolderPlan, Walk
from nbmail.wording import tr

_LISTING = ".unpacked"
"""Written last, so a cache that has this file is complete."""


class ArchiveWalk:
    """Makes one pass over one archive."""

    def __init__(self, archive: SourceFile, kind: ArchiveKind, walk: Walk) -> None:
        self._path, self._names, self._walk = archive.path, archive.parents, walk
        self._cache = cache_for(self._path, walk.cache_root)
        self._tree = ArchiveTree(self._path, self._cache / (without_suffix(self._path.name) or "mail"))
        self._unpacker = Unpacker(self._tree, kind, walk.check_cancelled)
        self._plans: dict[Path, FolderPlan | Skip] = {}
        self._already_read: set[Path] = set()

    def mail_files(self) -> Iterator[MailFile]:
        """Yield the archive's mail files. If it is damaged, record that and yield what came out whole."""
        tree, walk, listing = self._tree, self._walk, self._cache / _LISTING
        stamp, is_sound = stamp_of(self._path.stat()), True
        if not tree.load(listing, stamp):
            shutil.rmtree(self._cache, ignore_errors=True)
            tree.root.mkdir(parents=True)
            try:
                yield from self._unpack()
            except NbmailError as error:
                walk.findings.failed(str(self._cache), error)
                is_sound = False
            else:
                tree.save(listing, stamp)

        waiting = []
        for file in walk.files(SourceFolder(tree, tree.root), self._names):
            if file.path in self._already_read:
                continue
            if file.kind.is_mail and not tree.is_unpacked(file.path):
                waiting.append(file)
            else:
                yield from walk.mail_files(file)

        if waiting and is_sound:
            listing.unlink()
            try:
                self._unpacker.fetch(file.path for file in waiting)
            except NbmailError as error:
                walk.findings.failed(str(self._cache), error)
                return
            tree.save(listing, stamp)
            for file in waiting:
                yield from walk.mail_files(file)

    def _unpack(self) -> Iterator[MailFile]:
        """Unpack the archive, and yield the files that can be read as they come out."""
        walk, knows_neighbours = self._walk, self._unpacker.list_ahead()
        note = tr(
            "The mail in {name} is unpacked into {folder}, so that it opens quickly; "
            "removing the source frees that space.",
            name=self._path.name,
            folder=walk.cache_root,
        )
        for growing in self._unpacker.unpack():
            if not KINDS[self._tree.known_kind(growing.path)].is_mail:
                continue
            walk.findings.note(note)
            plan = self._plan(growing.path.parent)
            file = plan if isinstance(plan, Skip) else plan.file(growing.path.name)
            if not isinstance(file, Skip) and (
                early := file.kind.while_unpacking(file, walk, growing.read_at, growing.expected_size, knows_neighbours)
            ):
                self._already_read.add(file.path)
                yield early

    def _plan(self, folder: Path) -> FolderPlan | Skip:
        """Plan one folder as the walk will, from what is listed so far."""
        if folder not in self._plans:
            if folder == self._tree.root:
                self._plans[folder] = FolderPlan(SourceFolder(self._tree, folder), self._names)
            else:
                parent = self._plan(folder.parent)
                self._plans[folder] = parent if isinstance(parent, Skip) else parent.subfolder(folder.name)
        return self._plans[folder]
