"""The files that hold no mail, and what to tell a user who thinks that they do."""

from collections.abc import Iterable
from pathlib import Path

from nbmail.sources.found import MailFile
from nbmail.sources.kinds.mbox_file import MBOX_SUFFIXES
from nbmail.sources.registry import FileKind, Fit, SourceFile, register_kind
from nbmail.sources.walk import Walk
from nbmail.wording import tr

_UTF16_MARKS = (b"\xff\xfe", b"\xfe\xff")


@register_kind
class UnknownKind(FileKind):
    """Any file that no other kind fits."""

    code = "unknown"

    def fit(self, name: str, opening: bytes) -> Fit:
        return Fit.FALLBACK if opening and not opening.startswith(_UTF16_MARKS) else Fit.NO

    def refusal(self, path: Path) -> str:
        return tr("{path} is not mail (an mbox, a message, or an archive of them).", path=path)

    def mail_files(self, file: SourceFile, walk: Walk) -> Iterable[MailFile]:
        if file.path.suffix.lower() in MBOX_SUFFIXES:
            walk.findings.note(self.left_out(file.tree.shown(file.path)))
        return ()

    def left_out(self, path: Path) -> str:
        """Say why a file that is named like an mbox is not read."""
        return tr("{path} is left out: it is not mail (an mbox, a message, or an archive of them).", path=path)


@register_kind
class Utf16Kind(UnknownKind):
    """Text in UTF-16, as an editor may have saved mail."""

    code = "utf-16"

    def fit(self, name: str, opening: bytes) -> Fit:
        return Fit.FALLBACK if opening.startswith(_UTF16_MARKS) else Fit.NO

    def refusal(self, path: Path) -> str:
        return tr("{path} is saved as UTF-16, which mail programs do not write; save it as UTF-8.", path=path)

    def left_out(self, path: Path) -> str:
        return tr(
            "{path} is left out: it is saved as UTF-16, which mail programs do not write; save it as UTF-8.", path=path
        )


@register_kind
class EmptyKind(FileKind):
    """A file without a byte."""

    code = "empty"

    def fit(self, name: str, opening: bytes) -> Fit:
        return Fit.NO if opening else Fit.FALLBACK

    def refusal(self, path: Path) -> str:
        return tr("{path} is empty.", path=path)
