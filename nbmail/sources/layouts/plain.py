"""Ordinary folders, which is what a folder is when no mail program's layout fits it."""

from nbmail.sources.files.tree import SourceFolder
from nbmail.sources.kinds.mbox_file import MboxKind
from nbmail.sources.kinds.not_mail import EmptyKind
from nbmail.sources.ledger import Cause
from nbmail.sources.walking.registry import KINDS, Claim, Fit, Layout, Naming, SourceFile, register_layout

_KEPT_BY_SYSTEMS = (".git", ".hg", ".svn", "__MACOSX", ".Spotlight-V100", ".fseventsd", ".DocumentRevisions-V100")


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
        # macOS keeps its notes on a file under that file's name, suffix and all, with "._" before it.
        return {name: Cause.SYSTEMS_OWN for name in folder.entries if name.startswith("._")}

    def place_alone(self, file: SourceFile) -> SourceFile:
        # An empty file that the user gives is a mailbox to which mail may yet come.
        is_mailbox = isinstance(file.kind, EmptyKind) and file.path.suffix.lower() != ".eml"
        return file._replace(kind=KINDS[MboxKind.code]) if is_mailbox else file
