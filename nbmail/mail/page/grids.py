"""Reduce a table to the rows and columns that hold something. Most tables in mail only frame a single column."""

from bisect import bisect_left
from dataclasses import replace
from typing import NamedTuple

from nbmail.mail.page.blocks import Block, BlockSetting, Cell, Grid, Paragraph, is_short, levels_of, unstacked
from nbmail.mail.page.flow import MOST_GAP
from nbmail.mail.page.limits import PageLimits

MOST_LEVELS = 3
"""Qt's time to lay out tables is exponential in their depth."""
MOST_SPAN = 50


class TableFrame(NamedTuple):
    """The settings of a table as a whole."""

    setting: BlockSetting
    is_wide: bool
    has_lines: bool


class _PlacedCell(NamedTuple):
    row: int
    column: int
    cell: Cell


def blocks_of_table(rows: list[list[Cell]], frame: TableFrame, limits: PageLimits) -> list[Block]:
    """Make a grid of a table if its cells stand side by side, or else return their content."""
    placed = [one for one in _place(rows) if one.cell.blocks]
    tops, lefts = sorted({one.row for one in placed}), sorted({one.column for one in placed})
    is_button = len(placed) == 1 and _is_button(placed[0].cell, frame)
    if len(placed) == len(tops) and not is_button:
        return _single_column(rows)
    levels = 1 + max(levels_of(one.cell.blocks) for one in placed)
    grid = Grid(frame.setting, 2, rows, frame.is_wide, frame.has_lines, levels)
    if levels > MOST_LEVELS or len(lefts) > limits.columns or len(tops) * len(lefts) > limits.cells:
        return unstacked(replace(grid, rows=[[cell for cell in row if cell.blocks] for row in rows]))
    grid.rows = _without_empty_lines(placed, tops, lefts)
    if frame.setting.is_right_to_left and all(one.cell.rows == 1 for one in placed):
        grid.rows = [row[::-1] for row in grid.rows]
    return [grid]


def _single_column(rows: list[list[Cell]]) -> list[Block]:
    """Return the content of a single column, keeping the space that padding and empty rows leave."""
    blocks: list[Block] = []
    gap = 0
    for row in rows:
        if cell := next((cell for cell in row if cell.blocks), None):
            cell.blocks[0].gap = min(cell.blocks[0].gap + gap, MOST_GAP)
            blocks += cell.blocks
            gap = cell.gap_below
        else:
            gap += max((cell.gap_below for cell in row), default=0)
    return blocks


def _is_button(cell: Cell, frame: TableFrame) -> bool:
    only = cell.blocks[0]
    is_label = len(cell.blocks) == 1 and isinstance(only, Paragraph) and is_short(only)
    return is_label and not frame.is_wide and cell.background != frame.setting.background


def _place(rows: list[list[Cell]]) -> list[_PlacedCell]:
    """Find each cell's column, skipping the columns that a cell from above spans into."""
    placed: list[_PlacedCell] = []
    free_from: dict[int, int] = {}
    for number, row in enumerate(rows):
        column = 0
        for cell in row:
            while free_from.get(column, 0) > number:
                column += 1
            placed.append(_PlacedCell(number, column, cell))
            if cell.rows > 1 and column < MOST_SPAN:
                free_from.update(dict.fromkeys(range(column, column + cell.columns), number + cell.rows))
            column += cell.columns
    return placed


def _without_empty_lines(placed: list[_PlacedCell], tops: list[int], lefts: list[int]) -> list[list[Cell]]:
    """Keep the rows and columns in which a cell starts, and fill their holes with empty cells."""
    starts = {(bisect_left(tops, one.row), bisect_left(lefts, one.column)): one for one in placed}
    covered: set[tuple[int, int]] = set()
    rows: list[list[Cell]] = [[] for _ in tops]
    for top, row in enumerate(rows):
        for left in range(len(lefts)):
            if one := starts.get((top, left)):
                bottom = bisect_left(tops, one.row + one.cell.rows)
                right = bisect_left(lefts, one.column + one.cell.columns)
                area = {(y, x) for y in range(top, bottom) for x in range(left, right)}
                if len(area & starts.keys()) > 1 or area & covered:  # spans that overlap
                    area, bottom, right = {(top, left)}, top + 1, left + 1
                covered |= area
                row.append(replace(one.cell, rows=bottom - top, columns=right - left))
            elif (top, left) not in covered:
                row.append(Cell([], row[-1].background if row else None))
    return rows
