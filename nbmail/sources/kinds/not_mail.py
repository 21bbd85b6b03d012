"""The files that hold no mail."""

from collections.abc import Iterable
from typing import ClassVar

from nbmail.sources.found import MailFile
from nbmail.sources.ledger import Cause
from nbmail.sources.walking.registry import FileKind, Fit, SourceFile, register_kind
from nbmail.sources.walking.walk import Walk


class NotMailKind(FileKind):
    """A kind of file that goes into the ledger as not mail."""

    cause: ClassVar[Cause]

    def mail_files(self, file: SourceFile, walk: Walk) -> Iterable[MailFile]:
        walk.pass_over(file.path, self.cause)
        return ()


@register_kind
class UnknownKind(NotMailKind):
    """Any file that no other kind fits."""

    code = "unknown"
    cause = Cause.OTHER_CONTENT
    may_be_damaged_mbox = True

    def fit(self, name: str, opening: bytes) -> Fit:
        return Fit.FALLBACK if opening else Fit.NO


@register_kind
class EmptyKind(NotMailKind):
    """A file without a byte."""

    code = "empty"
    cause = Cause.EMPTY

    def fit(self, name: str, opening: bytes) -> Fit:
        return Fit.NO if opening else Fit.FALLBACK


@register_kind
class ArchiveWithoutMailKind(NotMailKind):
    """An archive inside another, once it has been searched in vain."""

    code = "archive-without-mail"
    cause = Cause.NO_MAIL_INSIDE

    def fit(self, name: str, opening: bytes) -> Fit:
        return Fit.NO
