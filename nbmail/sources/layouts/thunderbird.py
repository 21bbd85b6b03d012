"""Read Thunderbird's profiles, which hold mbox files or Maildirs, each with an .msf index beside it."""

from collections.abc import Iterable, Iterator

from nbmail.sources.files.tree import SourceFolder
from nbmail.sources.found import Found, MailFile
from nbmail.sources.kinds.mbox_file import MboxKind
from nbmail.sources.ledger import Cause, LeftOut, reading
from nbmail.sources.mbox.thunderbird_index import read_index
from nbmail.sources.walking.registry import (
    KINDS,
    Claim,
    FileKind,
    Fit,
    Layout,
    Naming,
    SourceFile,
    register_kind,
    register_layout,
)
from nbmail.sources.walking.walk import Walk
from nbmail.wording import tr


@register_kind
class MsfKind(FileKind):
    """Thunderbird's index of one mail folder."""

    code = "msf"
    suffixes = (".msf",)

    def fit(self, name: str, opening: bytes) -> Fit:
        return Fit.CERTAIN if name.endswith(".msf") else Fit.NO

    def mail_files(self, file: SourceFile, walk: Walk) -> Iterable[MailFile]:
        """Count the mail that an IMAP folder has not downloaded. If the folder has an mbox, its reader does that."""
        tree, store = file.tree, file.path.with_suffix("")
        if "ImapMail" not in store.parts or (tree.exists(store) and not tree.is_dir(store)):
            walk.pass_over(file.path, Cause.THUNDERBIRD_INDEX)
            return []

        def count() -> Iterator[Found]:
            with reading(file.path):
                index = read_index(stored.read_bytes(), file.path)
            if index and index.is_imap:
                walk.findings.left_out[LeftOut.NOT_DOWNLOADED] += index.count_not_stored(tree.exists(store))
            yield from ()

        stored = tree.stored(file.path)
        return [MailFile(str(file.path), str(stored), *tree.state(file.path), count)] if stored.exists() else []


@register_layout
class ThunderbirdLayout(Layout):
    """Takes each file that has an index for an mbox, and leaves a profile's own folders out of the names."""

    side_files = (".msf",)

    def naming(self, folder: SourceFolder) -> Naming | None:
        if folder.name.endswith(".mozmsgs"):  # previews for the system's search
            return Naming(Fit.LIKELY, Cause.CLIENTS_OWN)
        if folder.name == "cache2" and folder.has_folder("entries"):  # pieces of mail and of web pages
            return Naming(Fit.LIKELY, Cause.CLIENTS_OWN)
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
        mbox = Claim(KINDS[MboxKind.code], yields_to_signature=True)  # the user may have compressed it
        return {name.removesuffix(".msf"): mbox for name in folder.entries if _is_index(name)}


def _is_index(name: str) -> bool:
    return name.endswith(".msf") and not name.startswith("._")


def _has_imap_mail(folder: SourceFolder) -> bool:
    return folder.name == "ImapMail" or "ImapMail" in folder.entries
