"""The one walk over a tree of files, be it a folder on disk or the inside of an archive."""

import contextlib
from collections.abc import Callable, Hashable, Iterator
from pathlib import Path

from nbmail.errors import NbmailError, failing_as
from nbmail.sources import registry
from nbmail.sources.folder_names import folder_name
from nbmail.sources.found import Findings, LeftOut, MailFile
from nbmail.sources.registry import Claim, FileKind, Skip, SourceFile
from nbmail.sources.sniff import PEEK
from nbmail.sources.tree import FileTree, SourceFolder


def kind_of(tree: FileTree, path: Path) -> FileKind:
    """Return the kind that a file's content has."""
    if code := tree.known_kind(path):
        return registry.KINDS[code]
    with path.open("rb") as file:
        return registry.kind_by_content(path.name, file.read(PEEK))


class FolderPlan:
    """What the layouts together say about one folder. Making and asking it records nothing."""

    def __init__(self, folder: SourceFolder, names: list[str]) -> None:
        self.folder, self.names = folder, names
        self.layouts = list(registry.layouts_of(folder))
        as_mailbox = next(filter(None, (layout.mailbox_names(folder) for layout in self.layouts)), None)
        self.is_mailbox = as_mailbox is not None
        self._mail_folder = folder_name(names or as_mailbox or [folder.name])
        self._claims: dict[str, Claim | Skip] = {}
        for layout in reversed(self.layouts):
            self._claims.update(layout.claims(folder))

    def subfolder(self, name: str) -> "FolderPlan | Skip":
        """Plan a subfolder, or say why it is not entered."""
        child = self.folder.child(name)
        names = registry.naming_of(child)
        return names if isinstance(names, Skip) else FolderPlan(child, self.names + names)

    def file(self, name: str) -> SourceFile | Skip:
        """Tell what a file is: by its suffix, else by a layout's claim, else by its content."""
        if name.startswith("."):
            return Skip.HIDDEN
        path, kind = self.folder.path / name, registry.kind_by_suffix(name)
        claim = Claim(kind) if kind else self._claims.get(name) or Claim(kind_of(self.folder.tree, path))
        return claim if isinstance(claim, Skip) else self.claimed(path, claim)

    def claimed(self, path: Path, claim: Claim) -> SourceFile:
        """Place a claimed file in this folder."""
        tree = self.folder.tree
        return SourceFile(tree, path, claim.kind, self.names, self._mail_folder, claim.flags, claim.has_mozilla_status)


class Walk:
    """Visits each file of a source once. What cannot be read goes to `findings` and stops nothing else."""

    def __init__(self, cache_root: Path, findings: Findings, check_cancelled: Callable[[], None]) -> None:
        self.cache_root, self.findings, self.check_cancelled = cache_root, findings, check_cancelled
        self.met_mailbox = False
        self.advice: list[str] = []
        """How to convert the mail that was met in a form that nbmail does not read."""
        self._visited: set[Hashable] = set()

    def advise(self, text: str) -> None:
        """Tell the user how to convert a file. If the source holds no other mail, this becomes the error."""
        self.advice.append(text)
        self.findings.note(text)

    def files(self, root: SourceFolder, names: list[str]) -> Iterator[SourceFile]:
        """Yield the files in and below a folder, whose mail folders' names begin with `names`."""
        return self._files(FolderPlan(root, names))

    def mail_files(self, file: SourceFile) -> Iterator[MailFile]:
        """Yield what the file's kind finds to read in it."""
        with self._recording_failure(file.path):
            yield from file.kind.mail_files(file, self)

    def _files(self, plan: FolderPlan) -> Iterator[SourceFile]:
        folder = plan.folder
        identity = folder.tree.identity(folder.path)
        # Links can lead in a circle, and nbmail's data directory can lie inside a source.
        if identity in self._visited or folder.path == self.cache_root.parent:
            return
        self._visited.add(identity)
        self.met_mailbox |= plan.is_mailbox
        for layout in plan.layouts:
            for note in layout.notes(folder):
                self.findings.note(note)
            for path, claim in layout.claims_below(folder):
                self.check_cancelled()
                yield plan.claimed(path, claim)
        for name, entry in folder.entries.items():
            self.check_cancelled()
            with self._recording_failure(folder.path / name):
                found = plan.subfolder(name) if entry.is_dir() else plan.file(name) if entry.is_file() else None
                if isinstance(found, FolderPlan):
                    yield from self._files(found)
                elif isinstance(found, SourceFile):
                    yield found
                elif found is Skip.DELETED:
                    self.findings.left_out[LeftOut.DELETED] += 1

    @contextlib.contextmanager
    def _recording_failure(self, path: Path) -> Iterator[None]:
        try:
            with failing_as("read", path):
                yield
        except NbmailError as error:
            self.findings.failed(str(path), error)
