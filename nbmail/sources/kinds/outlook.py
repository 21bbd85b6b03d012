"""Recognise Outlook's files, which nbmail does not read, and say how to convert them."""

from collections.abc import Iterable
from pathlib import Path

from nbmail.sources.found import MailFile
from nbmail.sources.registry import FileKind, Fit, SourceFile, register_kind
from nbmail.sources.walk import Walk
from nbmail.wording import tr


class _OutlookKind(FileKind):
    def refusal(self, path: Path) -> str:
        raise NotImplementedError

    def mail_files(self, file: SourceFile, walk: Walk) -> Iterable[MailFile]:
        walk.advise(self.refusal(file.tree.shown(file.path)))
        return ()


@register_kind
class PstKind(_OutlookKind):
    """A whole Outlook store: a .pst or .ost file."""

    code = "pst"

    def fit(self, name: str, opening: bytes) -> Fit:
        return Fit.CERTAIN if opening.startswith(b"!BDN") else Fit.NO

    def refusal(self, path: Path) -> str:
        return tr(
            "{path} is an Outlook .pst or .ost file: convert it to mbox with "
            "`readpst -r -o FOLDER FILE` (from libpst, or pst-utils) and add that folder.",
            path=path,
        )


@register_kind
class MsgKind(_OutlookKind):
    """One Outlook message. Old Office documents have the same signature, so the name must fit too."""

    code = "msg"

    def fit(self, name: str, opening: bytes) -> Fit:
        return Fit.CERTAIN if opening.startswith(b"\xd0\xcf\x11\xe0") and name.endswith(".msg") else Fit.NO

    def refusal(self, path: Path) -> str:
        return tr(
            "{path} is an Outlook .msg file: save it as .eml, or convert it with msgconvert, and add the result.",
            path=path,
        )
