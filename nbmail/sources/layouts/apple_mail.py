"""Apple Mail's own store, in ~/Library/Mail."""

import itertools
import re

from nbmail.sources.files.tree import SourceFolder
from nbmail.sources.ledger import Cause
from nbmail.sources.walking.registry import Fit, Layout, Naming, register_layout

_UUID = re.compile(r"(?i)[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_MOST_LEVELS = 7  # below a mailbox's UUID come Data, a few single digits, and Messages


@register_layout
class AppleMailLayout(Layout):
    """Leaves the store's inner folders out of a mailbox's name, and passes over its attachments."""

    def naming(self, folder: SourceFolder) -> Naming | None:
        name = folder.name
        if _UUID.fullmatch(name):
            return Naming(Fit.LIKELY, [])
        is_inner = name in ("Attachments", "Data", "Messages") or name.isdigit()
        above = itertools.pairwise(folder.path.parent.parts[-_MOST_LEVELS - 1 :])
        if not is_inner or not any(outer.endswith(".mbox") and _UUID.fullmatch(inner) for outer, inner in above):
            return None
        return Naming(Fit.CERTAIN, Cause.CLIENTS_OWN) if name == "Attachments" else Naming(Fit.LIKELY, [])
