"""Tell whether a query's rows can be chosen yet, and whether choosing them again would change them."""

import numpy as np

from nbmail.library.browse import views
from nbmail.library.browse.searching import depends_on_state, has_other_matches
from nbmail.library.browse.snapshot import Snapshot
from nbmail.library.browse.views import Query, View
from nbmail.library.library import Library


def is_ready(query: Query, snapshot: Snapshot) -> bool:
    """Tell whether the scores and category guesses that the rows depend on are complete."""
    if _depends_on_guesses(query):
        return snapshot.is_whole and bool(snapshot.guessed.is_done.all())
    return snapshot.is_whole or (query.view is View.ALL and query.sort not in ("verdict", "score"))


def _depends_on_guesses(query: Query) -> bool:
    is_by_category = query.view is View.TO_SORT or query.category is not None or query.sort == "category"
    return is_by_category or depends_on_state(query.text)


def is_outdated(library: Library, before: Snapshot, now: Snapshot, query: Query) -> bool:
    """Tell whether rows that were chosen from the snapshot `before` would `now` be others, or in another order."""
    size = len(before.catalog)
    if query.order.key and size != len(now.catalog):
        return True
    old_scores, new_scores = before.model_scores.log_odds, now.model_scores.log_odds[:size]
    if query.sort in ("verdict", "score") and not np.array_equal(old_scores, new_scores, equal_nan=True):
        return True
    if query.sort == "category" and not np.array_equal(before.categories, now.categories[:size]):
        return True
    if not query.view.has_batches and has_other_matches(library, before, now, query.text):
        return True
    if query.category is not None:
        return not np.array_equal(before.categories == query.category, now.categories[:size] == query.category)
    if query.view is View.ALL or query.view.has_batches:
        return False
    return not np.array_equal(views.members(before, query.view), views.members(now, query.view)[:size])
