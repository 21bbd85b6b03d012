"""KMail's local folders."""

from nbmail.sources.files.tree import SourceFolder
from nbmail.sources.walking.registry import Fit, Layout, Naming, register_layout


@register_layout
class KMailLayout(Layout):
    """Reads the subfolders of NAME, which KMail keeps in a hidden ".NAME.directory"."""

    def naming(self, folder: SourceFolder) -> Naming | None:
        if folder.name.startswith(".") and folder.name.endswith(".directory"):
            return Naming(Fit.LIKELY, [folder.name[1:].removesuffix(".directory")])
        return None
