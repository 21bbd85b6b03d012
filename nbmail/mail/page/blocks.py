"""The paragraphs, grids and text runs that a page is rebuilt from. They hold none of the sender's markup."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from nbmail.mail.styles.colours import Rgb


class Look(NamedTuple):
    """How a piece of text is drawn. None means the reader's default."""

    size: float | None = None
    colour: Rgb | None = None
    background: Rgb | None = None
    family: str = ""
    is_bold: bool = False
    is_italic: bool = False
    line: str = ""
    """underline, line-through or empty."""
    shift: str = ""
    """sub, super or empty."""
    link: str = ""
    is_hidden: bool = False
    is_remark: bool = False
    """Whether nbmail added the text, as it does with the name of a missing picture."""


class BlockSetting(NamedTuple):
    """A paragraph's background, alignment, indent and direction."""

    background: Rgb | None = None
    align: str = ""
    """left, center, right, or empty for the side where its lines start."""
    indent: int = 0
    is_right_to_left: bool | None = None
    """With None, the direction follows from the text."""


class Run(NamedTuple):
    """A piece of text with one look, or a picture. A newline in the text breaks the line."""

    text: str
    look: Look
    picture: str = ""


@dataclass(slots=True)
class Paragraph:
    setting: BlockSetting
    gap: int
    """The space above it, in pixels."""
    runs: list[Run] = field(default_factory=list)
    is_rule: bool = False

    @property
    def text(self) -> str:
        return "".join(run.text for run in self.runs)


@dataclass(slots=True)
class Cell:
    blocks: "list[Block]"
    background: Rgb | None = None
    columns: int = 1
    rows: int = 1
    width: int = 0
    """In percent of its grid, or 0 for what its content needs."""
    padding: int = 2
    valign: str = "middle"
    gap_below: int = 0


@dataclass(slots=True)
class Grid:
    """Cells side by side, or one cell that is drawn as a button."""

    setting: BlockSetting
    gap: int
    rows: list[list[Cell]]
    is_wide: bool
    has_lines: bool
    levels: int
    """How many grids deep it is, counting itself."""


Block = Paragraph | Grid


def levels_of(blocks: list[Block]) -> int:
    return max((block.levels for block in blocks if isinstance(block, Grid)), default=0)


def paragraphs_in(blocks: list[Block]) -> Iterator[Paragraph]:
    for block in blocks:
        if isinstance(block, Grid):
            yield from paragraphs_in([inner for row in block.rows for cell in row for inner in cell.blocks])
        else:
            yield block


def unstacked(grid: Grid) -> list[Block]:
    """Return a grid's content as a sequence of blocks. A row of short cells becomes one line."""
    blocks: list[Block] = []
    for row in grid.rows:
        inner = [block for cell in row for block in cell.blocks]
        lines = [block for block in inner if isinstance(block, Paragraph) and is_short(block)]
        if len(inner) == len(lines) > 1 and all(len(cell.blocks) < 2 for cell in row):
            apart = Run("\u2003", Look(background=grid.setting.background))
            runs = [run for line in lines for run in (apart, *line.runs)][1:]
            blocks.append(Paragraph(grid.setting, lines[0].gap, runs))
        else:
            blocks += inner
    return blocks


def is_short(paragraph: Paragraph) -> bool:
    """Tell whether a paragraph could be an entry of a menu, or the text of a button."""
    return 0 < len(paragraph.runs) < 8 and len(text := paragraph.text.rstrip("\n")) <= 60 and "\n" not in text
