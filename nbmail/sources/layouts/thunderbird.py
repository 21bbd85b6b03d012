"""Thunderbird's profiles: mbox files or Maildirs, each with an .msf index beside it."""

from collections.abc import Iterator
from pathlib import Path

from nbmail.sources.kinds.mbox_file import MboxKind
from nbmail.sources.registry import KINDS, Claim, FileKind, Fit, Layout, Naming, Skip, register_kind, register_layout
from nbmail.sources.tree import SourceFolder
from nbmail.wording import tr

_HIDDEN_HOMES = (".thunderbird", ".mozilla-thunderbird", ".icedove", ".betterbird")


@register_kind
class MsfKind(FileKind):
    """Thunderbird's index of one mail folder."""

    code = "msf"
    suffixes = (".msf",)

    def fit(self, name: str, opening: bytes) -> Fit:
        return Fit.CERTAIN if name.endswith(".msf") else Fit.NO

    def refusal(self, path: Path) -> str:
        return tr("{path} is Thunderbird's index, not mail: add the file of the same name without .msf.", path=path)


@register_layout
class ThunderbirdLayout(Layout):
    """Takes each file that has an index for an mbox, and leaves a profile's own folders out of the names."""

    def naming(self, folder: SourceFolder) -> Naming | None:
        if folder.name.endswith(".mozmsgs"):  # previews for the system's search
            return Naming(Fit.CERTAIN, Skip.NOT_MAIL)
        if folder.name in ("Mail", "ImapMail") and folder.has_sibling("prefs.js"):
            return Naming(Fit.LIKELY, [])
        return Naming(Fit.LIKELY, [folder.name]) if folder.name in _HIDDEN_HOMES else None

    def fit(self, folder: SourceFolder) -> Fit:
        return Fit.LIKELY if _has_imap_mail(folder) or any(name.endswith(".msf") for name in folder.entries) else Fit.NO

    def notes(self, folder: SourceFolder) -> Iterator[str]:
        if _has_imap_mail(folder):
            yield tr(
                "Thunderbird's ImapMail holds only the mail that it has downloaded; "
                "File > Offline > Download/Sync Now fetches the rest."
            )

    def claims(self, folder: SourceFolder) -> dict[str, Claim | Skip]:
        mbox = Claim(KINDS[MboxKind.code])
        return {name.removesuffix(".msf"): mbox for name in folder.entries if name.endswith(".msf")}


def _has_imap_mail(folder: SourceFolder) -> bool:
    return folder.name == "ImapMail" or "ImapMail" in folder.entries
