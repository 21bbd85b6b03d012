"""The texts around the message list: its title, its caption, and what an empty list says."""

from collections.abc import Iterator

import numpy as np

from nbmail.gui.titles import TITLES
from nbmail.library.browse.searching import remark_on_unsearched, remarks_on
from nbmail.library.browse.snapshot import Snapshot
from nbmail.library.browse.views import Query, Selection, View
from nbmail.library.definitions import Definitions
from nbmail.wording import Translated, tr, tr_count

_LONGEST_TITLE = 70
_PURPOSES = Translated(
    lambda: {
        View.REVIEW: tr("marking these settles the most"),
        View.RESCUED: tr("an export puts these in the inbox"),
        View.NEW: tr("these have come since you last looked here"),
        View.FILED: tr("since you last looked, the most doubtful first; H returns one to the inbox"),
        View.TO_SORT: tr("press 1 to 9 or C to sort each, or leave it; C then Enter takes the guess"),
        View.UNSURE: tr("these count as clean mail in an export"),
    }
)


def title_of(query: Query, definitions: Definitions, conversation_subject: str) -> str:
    if query.conversation is not None:
        title = tr("Conversation: {subject}", subject=conversation_subject or tr("(no subject)"))
    elif query.origin:
        title = query.origin.heading
    elif query.space_search is not None and query.order == ("size", True):
        title = tr("Largest first")
    elif query.group:
        title = query.group.title
    elif query.rule:
        title = definitions.describe(query.rule)
    elif query.category is not None:
        title = definitions.name_of(query.category) or ""
    else:
        title = query.place.folder or (query.place.source.name if query.place.source else TITLES[query.view])
    return title if len(title) <= _LONGEST_TITLE else f"{title[:_LONGEST_TITLE]}…"


def caption_parts(query: Query, snapshot: Snapshot, shown: Selection, selected: int, is_reading: bool) -> Iterator[str]:
    """Give the caption's separate remarks: the count, the selection, and a warning or the view's purpose."""
    count = len(shown.numbers)
    if query.text.strip():
        yield tr_count("{count} match", "{count} matches", count)
    else:
        yield tr_count("{count} message", "{count} messages", count)
    if selected > 1:
        yield tr_count("{count} selected", "{count} selected", selected)
    yield from remarks_on(snapshot, query.text)
    if shown.unsearched:
        yield remark_on_unsearched(shown.unsearched)
    yield from shown.remarks
    if is_reading:
        yield tr("still reading")
    elif snapshot.catalog.unfinished_sources:
        yield tr("partial: reading was stopped")
    elif snapshot.is_whole and (unscored := int(np.count_nonzero(~snapshot.scored))):
        yield tr_count("{count} not scored yet", "{count} not scored yet", unscored)
    elif query.view in _PURPOSES and count:
        yield _PURPOSES[query.view]
    if query.is_detour and query.text in ("", query.space_search):
        yield tr("Esc goes back")


def while_searching(is_indexing: bool) -> str:
    """Say that a search is running. The rows on show are not yet its matches."""
    return tr("Searching once the words are indexed…") if is_indexing else tr("Searching…")


def empty_text(query: Query, is_waiting: bool) -> str:
    """Say why the list has no rows."""
    if is_waiting:
        return tr("Reading…")
    if not query.text.strip():
        return tr("No spam was filed since you last looked.") if query.view is View.FILED else tr("Nothing here.")
    if query.view is not View.ALL or query.place.source or query.is_detour or query.category is not None:
        return tr("No message here matches. Choose All to search all the mail.")
    return tr("No message matches.")
