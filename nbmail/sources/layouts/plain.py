"""Name the folders that need no special reading: ordinary ones, and those of KMail and Apple Mail."""

import itertools

from nbmail.patterns import regex
from nbmail.sources.files.tree import SourceFolder
from nbmail.sources.kinds.mbox_file import MboxKind
from nbmail.sources.kinds.unopened import EMPTY
from nbmail.sources.ledger import Cause
from nbmail.sources.walking.registry import KINDS, Claim, Fit, Layout, Naming, SourceFile, register_layout

_KEPT_BY_SYSTEMS = (".git", ".hg", ".svn", "__MACOSX", ".Spotlight-V100", ".fseventsd", ".DocumentRevisions-V100")
_UUID = regex(r"(?i)[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_MOST_LEVELS = 7  # below a mailbox's UUID come Data, a few single digits, and Messages


@register_layout
class PlainLayout(Layout):
    """Names a mail folder after its folder on disk, hidden or not, and passes over what the system keeps."""

    def naming(self, folder: SourceFolder) -> Naming:
        if folder.name in _KEPT_BY_SYSTEMS:
            return Naming(Fit.LIKELY, Cause.SYSTEMS_OWN)  # a Maildir's folder may be called so
        return Naming(Fit.FALLBACK, [folder.name])

    def fit(self, folder: SourceFolder) -> Fit:
        return Fit.FALLBACK

    def claims(self, folder: SourceFolder) -> dict[str, Claim | Cause]:
        # macOS keeps a file's metadata under the same name with "._" before it.
        return {name: Cause.SYSTEMS_OWN for name in folder.entries if name.startswith("._")}

    def place_alone(self, file: SourceFile) -> SourceFile:
        # An empty file that the user adds is a mailbox that may get mail later.
        is_mailbox = file.kind is EMPTY and file.path.suffix.lower() != ".eml"
        return file._replace(kind=KINDS[MboxKind.code]) if is_mailbox else file


@register_layout
class KMailLayout(Layout):
    """Names the subfolders of NAME, which KMail keeps in a hidden ".NAME.directory"."""

    def naming(self, folder: SourceFolder) -> Naming | None:
        if folder.name.startswith(".") and folder.name.endswith(".directory"):
            return Naming(Fit.LIKELY, [folder.name[1:].removesuffix(".directory")])
        return None


@register_layout
class AppleMailLayout(Layout):
    """Leaves the inner folders of ~/Library/Mail out of a mailbox's name, and passes over its attachments."""

    def naming(self, folder: SourceFolder) -> Naming | None:
        name = folder.name
        if _UUID.fullmatch(name):
            return Naming(Fit.LIKELY, [])
        is_inner = name in ("Attachments", "Data", "Messages") or name.isdigit()
        above = itertools.pairwise(folder.path.parent.parts[-_MOST_LEVELS - 1 :])
        if not is_inner or not any(outer.endswith(".mbox") and _UUID.fullmatch(inner) for outer, inner in above):
            return None
        return Naming(Fit.CERTAIN, Cause.CLIENTS_OWN) if name == "Attachments" else Naming(Fit.LIKELY, [])
