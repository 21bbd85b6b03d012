"""Define the base classes for file formats and folder layouts, and the lists in which they register."""

import enum
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, NamedTuple

from nbmail.mail.flags import Flag
from nbmail.sources.files.tree import FileTree, SourceFolder
from nbmail.sources.found import MailFile, ReadAt
from nbmail.sources.ledger import Cause

if TYPE_CHECKING:
    from nbmail.sources.walking.walk import Walk


class Fit(enum.IntEnum):
    """How well a kind fits a file, or a layout a folder. The best fit wins."""

    NO = 0
    FALLBACK = 1
    """It is used only if nothing else fits."""
    DOUBTFUL = 2
    POSSIBLE = 3
    LIKELY = 4
    STRONG = 5
    CERTAIN = 6
    MORE_EXACT = 7
    """It beats a more general format that also fits for certain, as .olm beats zip."""


class Claim(NamedTuple):
    """A layout's statement that a file holds mail of this kind, whatever its first bytes are."""

    kind: "FileKind"
    flags: Flag = Flag.NONE
    has_mozilla_status: bool = False
    """Whether Thunderbird wrote the file, so that its X-Mozilla headers can be trusted."""
    yields_to_signature: bool = False
    """Whether a kind that `has_signature` overrules the claim."""


class Naming(NamedTuple):
    """A layout's answer for a subfolder: the names that it adds to the mail folder's, or why it is not entered."""

    fit: Fit
    names: list[str] | Cause


class SourceFile(NamedTuple):
    """A file that the walk has reached, with what the folders around it say."""

    tree: FileTree
    path: Path
    kind: "FileKind"
    parents: list[str]
    """The names of the mail folders above it. A file that is a mail folder itself adds its own."""
    folder: str
    """The mail folder of a file that is one message."""
    flags: Flag = Flag.NONE
    has_mozilla_status: bool = False


class FileKind:
    """A format of file. A subclass says how well a file fits it, and yields the mail in such a file."""

    code: str
    """The name under which this kind is stored in an archive's listing."""
    suffixes: ClassVar[tuple[str, ...]] = ()
    """In a folder, a file whose name ends so is of this kind, and is not opened to find that out."""
    is_mail: ClassVar[bool] = False
    """Whether the file's own bytes are mail."""
    is_unpacked: ClassVar[bool] = False
    """Whether `mail_files` needs the file's bytes, so that an archive must unpack it."""
    has_signature: bool = False
    """Whether its first bytes leave no doubt that it is not plain mail."""
    is_useful_in_part: ClassVar[bool] = False
    """Whether the file is worth reading when only its start could be unpacked."""
    may_be_damaged_mbox: bool = False
    """Whether an mbox that has lost its start could pass for this kind, so that the file is searched further."""

    def fit(self, name: str, opening: bytes) -> Fit:
        """Say how well a file fits, from its name in lower case and its first bytes."""
        raise NotImplementedError

    def mail_files(self, file: SourceFile, walk: "Walk") -> Iterable[MailFile]:
        """Yield the files to read for this one, or tell `walk` why there are none."""
        raise NotImplementedError

    def companions(self, file: SourceFile) -> list[Path]:
        """List the other files that are read with this one, so that an archive unpacks them too."""
        return []

    def while_unpacking(
        self, file: SourceFile, walk: "Walk", read_at: ReadAt, size: int, knows_neighbours: bool
    ) -> MailFile | None:
        """Return a `MailFile` to read the file while it is being unpacked, or None to read it afterwards.

        Unless `knows_neighbours`, files later in the archive may still change this one's folder and flags.
        """
        return None


class Layout:
    """A mail program's way to arrange folders. Each is asked about every folder, and answers for those it knows."""

    side_files: ClassVar[tuple[str, ...]] = ()
    """The endings of the files that it reads besides the mail, so that an archive unpacks them."""
    first_subfolders: ClassVar[tuple[str, ...]] = ()
    """The subfolders that hold the folder's own mail, which is listed before that of the others."""

    def naming(self, folder: SourceFolder) -> Naming | None:
        """Return a name for a subfolder and how well the layout fits it, or None if it does not fit."""
        return None

    def fit(self, folder: SourceFolder) -> Fit:
        """Say how well the layout fits what a folder holds. The methods below are called only where it does."""
        return Fit.NO

    def mailbox_names(self, folder: SourceFolder) -> list[str] | None:
        """If the folder is a mailbox, even an empty one, return the name to use when the source starts there."""
        return None

    def notes(self, folder: SourceFolder) -> Iterable[str]:
        """Yield what the user should know about the folder."""
        return ()

    def claims(self, folder: SourceFolder) -> Mapping[str, Claim | Cause]:
        """Return a claim for each file that holds mail, and a cause for each that is to be passed over."""
        return {}

    def place_alone(self, file: SourceFile) -> SourceFile:
        """Add the folder and flags that the path shows to a file that was added by itself. All layouts are asked."""
        return file


KINDS: dict[str, FileKind] = {}
LAYOUTS: list[Layout] = []


def register_kind(kind: type[FileKind]) -> type[FileKind]:
    """Register a kind of file. Use it as a class decorator."""
    if kind.code in KINDS:
        raise ValueError(f"two kinds of file have the code {kind.code}")
    KINDS[kind.code] = kind()
    return kind


def register_layout(layout: type[Layout]) -> type[Layout]:
    """Register a folder layout. Use it as a class decorator."""
    LAYOUTS.append(layout())
    return layout


def kind_by_suffix(name: str) -> FileKind | None:
    """Return the kind that a file's name alone gives it, if any."""
    name = name.lower()
    return next((kind for kind in KINDS.values() if name.endswith(kind.suffixes)), None)
