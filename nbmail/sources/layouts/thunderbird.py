"""Thunderbird's profiles: mbox files or Maildirs, each with an .msf index beside it."""

from collections.abc import Iterator

from nbmail.sources.kinds.mbox_file import MboxKind
from nbmail.sources.kinds.not_mail import NotMailKind
from nbmail.sources.ledger import Cause
from nbmail.sources.registry import KINDS, Claim, Fit, Layout, Naming, register_kind, register_layout
from nbmail.sources.tree import SourceFolder
from nbmail.wording import tr


@register_kind
class MsfKind(NotMailKind):
    """Thunderbird's index of one mail folder."""

    code = "msf"
    suffixes = (".msf",)
    cause = Cause.THUNDERBIRD_INDEX

    def fit(self, name: str, opening: bytes) -> Fit:
        return Fit.CERTAIN if name.endswith(".msf") else Fit.NO


@register_layout
class ThunderbirdLayout(Layout):
    """Takes each file that has an index for an mbox, and leaves a profile's own folders out of the names."""

    def naming(self, folder: SourceFolder) -> Naming | None:
        if folder.name.endswith(".mozmsgs"):  # previews for the system's search
            return Naming(Fit.CERTAIN, Cause.CLIENTS_OWN)
        if folder.name == "cache2" and folder.has_folder("entries"):  # pieces of mail and of web pages
            return Naming(Fit.CERTAIN, Cause.CLIENTS_OWN)
        is_store = folder.name in ("Mail", "ImapMail") and folder.has_sibling("prefs.js")
        return Naming(Fit.LIKELY, []) if is_store else None

    def fit(self, folder: SourceFolder) -> Fit:
        return Fit.LIKELY if _has_imap_mail(folder) or any(map(_is_index, folder.entries)) else Fit.NO

    def notes(self, folder: SourceFolder) -> Iterator[str]:
        if _has_imap_mail(folder):
            yield tr(
                "Thunderbird's ImapMail holds only the mail that it has downloaded; "
                "File > Offline > Download/Sync Now fetches the rest."
            )

    def claims(self, folder: SourceFolder) -> dict[str, Claim | Cause]:
        mbox = Claim(KINDS[MboxKind.code])
        return {name.removesuffix(".msf"): mbox for name in folder.entries if _is_index(name)}


def _is_index(name: str) -> bool:
    return name.endswith(".msf") and not name.startswith("._")


def _has_imap_mail(folder: SourceFolder) -> bool:
    return folder.name == "ImapMail" or "ImapMail" in folder.entries
