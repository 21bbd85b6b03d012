"""Walk a tree of files, which may be a folder on disk or the inside of an archive."""

import contextlib
import os
from collections.abc import Callable, Generator, Hashable, Iterable, Iterator
from pathlib import Path
from typing import Any, Protocol, TypeVar

from nbmail.private_files import STAGE_PREFIX
from nbmail.sources.files.sniff import is_system_folder, may_be_mail
from nbmail.sources.files.tree import FileTree, SourceFolder, TreeEntry, is_gone
from nbmail.sources.files.watch import Watch
from nbmail.sources.folders.names import folder_name
from nbmail.sources.found import MailFile
from nbmail.sources.ledger import Cause, Findings, LedgerEntry, Omission, reading
from nbmail.sources.walking import registry
from nbmail.sources.walking.identify import identify
from nbmail.sources.walking.registry import Claim, FileKind, SourceFile
from nbmail.windows_files import reachable

MOST_LEVELS = 200
"""The walk recurses for each level of folders, and must stay within Python's limit."""


Item = TypeVar("Item")
Result = TypeVar("Result")


class BatchRunner(Protocol):
    """Runs a function on each batch in a worker process. The library's `WorkerPool.convert` is one, and says more."""

    def __call__(
        self, function: Callable[[list[Item]], Result], batches: Iterable[list[Item]]
    ) -> Generator[tuple[list[Item], Result | None], None, None]: ...


def kind_of(tree: FileTree, path: Path) -> FileKind:
    """Return the kind that a file's content has."""
    if code := tree.known_kind(path):
        return registry.KINDS[code]
    with path.open("rb") as file:
        return identify(path.name, file.read)[0]


class FolderPlan:
    """Combines what all layouts say about one folder. It writes nothing to the ledger."""

    def __init__(self, folder: SourceFolder, names: list[str], mail_folder: str = "") -> None:
        self.folder, self.names = folder, names
        fits = {layout: fit for layout in registry.LAYOUTS if (fit := layout.fit(folder))}
        self.layouts = sorted(fits, key=lambda layout: -fits[layout])
        as_mailbox = next(filter(None, (layout.mailbox_names(folder) for layout in self.layouts)), None)
        self.is_mailbox = as_mailbox is not None
        self._mail_folder = mail_folder or folder_name(names or as_mailbox or [folder.name])
        self._claims: dict[str, Claim | Cause] = {}
        for layout in reversed(self.layouts):
            self._claims.update(layout.claims(folder))

    def entries(self) -> list[TreeEntry]:
        """List the folder, with the subfolders that hold its own mail first."""
        first = {name for layout in self.layouts for name in layout.first_subfolders}
        return sorted(self.folder.entries.values(), key=lambda entry: entry.name not in first)

    def subfolder(self, name: str) -> "FolderPlan | Cause":
        """Plan a subfolder, or say why it is not entered."""
        child = self.folder.child(name)
        offers = filter(None, (layout.naming(child) for layout in registry.LAYOUTS))
        names = max(offers, key=lambda offer: offer.fit).names
        if isinstance(names, Cause):
            return names
        return FolderPlan(child, self.names + names, "" if names else self._mail_folder)

    def file(self, name: str) -> SourceFile | Cause:
        """Tell what a file is: by a layout's claim, else by its suffix, else by its content."""
        tree, path = self.folder.tree, self.folder.path / name
        claim = self._claims.get(name) or Claim(registry.kind_by_suffix(name) or kind_of(tree, path))
        if isinstance(claim, Cause):
            return claim
        if claim.yields_to_signature and (own := kind_of(tree, path)).has_signature:
            claim = Claim(own)
        return SourceFile(tree, path, claim.kind, self.names, self._mail_folder, claim.flags, claim.has_mozilla_status)


class Walk:
    """Visits each file of a source once. A file that is not read is recorded in `findings`, and the walk goes on."""

    def __init__(
        self,
        cache_root: Path,
        check_cancelled: Callable[[], None],
        is_own: Callable[[Path], bool],
        run_batches: BatchRunner,
    ) -> None:
        """`is_own` picks out nbmail's own data, which may lie inside a source. `run_batches` converts Outlook files."""
        self.cache_root, self.check_cancelled, self._is_own = cache_root, check_cancelled, is_own
        self.findings, self.watch = Findings(), Watch()
        self.run_batches = run_batches
        self.met_mailbox = False
        self.allowance = 0
        """How many more bytes may be unpacked from the current archive, including the archives inside it."""
        self.side_tables: dict[Path, dict[str, Any]] = {}
        """What `side_table` has read of each file that holds the labels or flags of many messages."""
        self._visited: set[Hashable] = set()

    def files(self, root: SourceFolder, names: list[str]) -> Iterator[SourceFile]:
        """Yield the files in and below a folder, whose mail folders' names begin with `names`."""
        if not root.tree.depth:
            self.watch.add(root.path)
        return self._files(FolderPlan(root, names), root.path, 0)

    def mail_files(self, file: SourceFile) -> Iterator[MailFile]:
        """Yield what the file's kind finds to read in it."""
        with self._recording_omission(file.tree, file.path):
            yield from file.kind.mail_files(file, self)

    def pass_over(self, path: Path, cause: Cause) -> None:
        """Record that a file or folder is not mail."""
        self.findings.not_mail.append(LedgerEntry(str(path), cause))

    def omit(self, entry: LedgerEntry, is_file: bool = True) -> None:
        """Record that something could not be read. If its name shows that it is not mail, it is no omission."""
        path = Path(entry.path)
        if is_system_folder(path.name):
            self.pass_over(path, Cause.SYSTEMS_OWN)
        elif is_file and not may_be_mail(path.name):
            self.pass_over(path, Cause.OTHER_NAME)
        else:
            self.findings.omit(entry)

    def _files(self, plan: FolderPlan, root: Path, level: int) -> Iterator[SourceFile]:
        folder, tree = plan.folder, plan.folder.tree
        if (identity := tree.identity(folder.path)) in self._visited:  # links can lead in a circle
            self.pass_over(folder.path, Cause.LINK_WITHIN)
            return
        if level > MOST_LEVELS:
            raise Omission(root, Cause.TOO_MANY_FOLDERS, MOST_LEVELS)
        self._visited.add(identity)
        self.met_mailbox |= plan.is_mailbox
        for layout in plan.layouts:
            for note in layout.notes(folder):
                self.findings.note(note)
        for entry in plan.entries():
            self.check_cancelled()
            path = folder.path / entry.name
            with self._recording_omission(tree, path):
                found = self._look_at(plan, entry, path, root)
                if isinstance(found, FolderPlan):
                    yield from self._files(found, root, level + 1)
                elif isinstance(found, SourceFile):
                    yield found
                else:
                    self.pass_over(path, found)

    def _look_at(self, plan: FolderPlan, entry: TreeEntry, path: Path, root: Path) -> FolderPlan | SourceFile | Cause:
        tree = plan.folder.tree
        if not tree.depth and (self._is_own(path) or entry.name.startswith(STAGE_PREFIX)):
            return Cause.NBMAILS_OWN
        if entry.is_file():
            return plan.file(entry.name)
        if entry.is_dir():
            if not tree.depth:
                self.watch.add(path)
                self.watch.add_if_drive(path)
            return plan.subfolder(entry.name)
        if not (target := tree.lost_target(path)):
            return Cause.SPECIAL_FILE
        if target.is_relative_to(root):  # the lock files of Thunderbird and of editors are such links
            return Cause.LINK_WITHIN
        raise Omission(path, Cause.BROKEN_LINK, target)

    @contextlib.contextmanager
    def _recording_omission(self, tree: FileTree, path: Path) -> Iterator[None]:
        try:
            with reading(path):
                yield
        except Omission as omission:
            # A file that has moved since its folder was listed is found again by this pass or the next.
            if tree.depth or not is_gone(path):
                is_file = tree.known_kind(path) is not None if tree.depth else not os.path.isdir(reachable(path))
                self.omit(omission.entry, is_file)
