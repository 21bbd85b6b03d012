"""Ordinary folders, which is what a folder is when no mail program's layout fits it."""

from nbmail.sources.kinds.mbox_file import MboxKind
from nbmail.sources.kinds.not_mail import EmptyKind
from nbmail.sources.registry import KINDS, Fit, Layout, Naming, Skip, SourceFile, register_layout
from nbmail.sources.tree import SourceFolder


@register_layout
class PlainLayout(Layout):
    """Names a mail folder after its folder on disk, and passes over hidden ones."""

    def naming(self, folder: SourceFolder) -> Naming:
        return Naming(Fit.FALLBACK, Skip.HIDDEN if folder.name.startswith(".") else [folder.name])

    def place_alone(self, file: SourceFile) -> SourceFile:
        # An empty file that the user gives is a mailbox to which mail may yet come.
        is_mailbox = isinstance(file.kind, EmptyKind) and file.path.suffix.lower() != ".eml"
        return file._replace(kind=KINDS[MboxKind.code]) if is_mailbox else file
