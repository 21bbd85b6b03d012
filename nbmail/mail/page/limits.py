"""How much of a message one page may hold, in the reader and in a document that is kept."""

from typing import NamedTuple


class PageLimits(NamedTuple):
    """The most that a page holds of each thing."""

    characters: int
    elements: int
    pictures: int
    columns: int
    cells: int
    """A table with more columns or cells is written as lines."""
    longest_word: int
    """A longer word is given places to break, since Qt wraps it slowly."""
    html_budgets: int
    """HTML that exceeds one `HtmlBudget` is read in pieces, each with a new one."""


IN_READER = PageLimits(40_000, 2000, pictures=20, columns=16, cells=400, longest_word=200, html_budgets=1)
"""Qt lays a page out on the window's thread, so these limits bound how long opening a message can take."""
IN_DOCUMENT = PageLimits(
    20_000_000, 1_000_000, pictures=2000, columns=100, cells=50_000, longest_word=5000, html_budgets=10
)
"""These are far above real mail, and only bound the time and the memory that hostile mail can cost."""
