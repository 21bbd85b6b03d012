"""A list of messages as the user left it."""

from typing import NamedTuple

from nbmail.library.browse.snapshot import Snapshot
from nbmail.library.browse.views import Query, Selection
from nbmail.library.catalog import Catalog


class ListState(NamedTuple):
    """All that it takes to show a list again as it was. Review would not choose the same rows twice."""

    query: Query
    conversation_subject: str
    selection: Selection
    current: int | None
    scrolled: int
    listed: Snapshot
    considered: Catalog
