"""Write blocks as the HTML that Qt understands, with no more nested tables than it lays out quickly."""

import html
import itertools

from nbmail.mail.page.blocks import Block, Cell, Grid, Look, Paragraph, Run, levels_of, unstacked
from nbmail.mail.page.direction import runs_right_to_left
from nbmail.mail.page.grids import MOST_LEVELS
from nbmail.mail.page.paper import Paper, background_on, ink_on
from nbmail.mail.styles.colours import Rgb

_SMALLEST, _LARGEST, _LARGEST_REMARK = 11, 40, 13
"""The limits on font sizes, in pixels."""
_MOST_WORK, _MOST_WORK_UNNESTED = 100_000, 250_000
"""Limits on Qt's layout work, in characters. The second is larger, since a page over it loses all of its tables."""
_WORK_OF_A_RUN, _WORK_OF_A_CELL, _WORK_OF_A_LEVEL = 30, 40, 2.5


def write_page(blocks: list[Block], paper: Paper) -> str:
    """Write a page. A long one gets fewer levels of tables, because each level multiplies Qt's work."""
    for levels in range(MOST_LEVELS, -1, -1):
        writer = _PageWriter(paper, levels)
        writer.write(blocks, paper.background, 0)
        if writer.work <= (_MOST_WORK if levels > 1 else _MOST_WORK_UNNESTED):
            break
    return "".join(writer.pieces)


def write_browser_page(blocks: list[Block], paper: Paper, dark: Paper) -> str:
    """Write a page with all its tables. The properties --ink and --back hold the colours for the `dark` theme."""
    writer = _PageWriter(paper, MOST_LEVELS, dark)
    writer.write(blocks, paper.background, 0)
    return "".join(writer.pieces)


class _PageWriter:
    def __init__(self, paper: Paper, levels: int, dark: Paper | None = None) -> None:
        self._paper, self._levels, self._dark = paper, levels, dark
        self._was_right_to_left = False
        self._styles: dict[tuple[Look, Rgb], str] = {}
        self.pieces: list[str] = []
        self.work = 0.0

    def write(self, blocks: list[Block], behind: Rgb, depth: int) -> None:
        """Write blocks that lie on the colour `behind`, inside `depth` tables."""
        fitted = self._fitted(blocks, self._levels - depth)
        for background, group in itertools.groupby(fitted, lambda block: self._themed(block.setting.background)):
            band = list(group)
            # Qt paints a paragraph's background only behind its lines, so a band of colour takes a table.
            if background != behind and depth + levels_of(band) < self._levels:
                margin = f"margin-top:{0 if band[0] is fitted[0] else band[0].gap // 2}px"
                self.pieces.append(f'<table width="100%" cellspacing="0" cellpadding="8" style="{margin}">')
                in_dark = f' style="{self._back_in_dark(background)}"' if self._dark else ""
                self.pieces.append(f'<tr><td bgcolor="{background.code}"{in_dark}>')
                self.work += 4 * _WORK_OF_A_CELL * _WORK_OF_A_LEVEL**depth
                self._write_each(band, background, depth + 1, True)
                self.pieces.append("</td></tr></table>")
            else:
                self._write_each(band, behind, depth, band[0] is fitted[0])

    def _fitted(self, blocks: list[Block], levels: int) -> list[Block]:
        """Remove outer grids until the blocks are at most `levels` deep. The inner grids hold the data and menus."""
        fitted: list[Block] = []
        for block in blocks:
            if isinstance(block, Grid) and block.levels > levels:
                fitted += self._fitted(unstacked(block), levels)
            else:
                fitted.append(block)
        return fitted

    def _write_each(self, blocks: list[Block], behind: Rgb, depth: int, starts_box: bool) -> None:
        for number, block in enumerate(blocks):
            gap = 0 if starts_box and not number else block.gap
            if isinstance(block, Grid):
                self._grid(block, gap, behind, depth)
            elif block.is_rule:
                self.pieces.append("<hr>")
            else:
                self._paragraph(block, gap, behind, depth)

    def _grid(self, grid: Grid, gap: int, behind: Rgb, depth: int) -> None:
        # Qt floats a table that is aligned left, and text would run around it.
        align = grid.setting.align or ("right" if grid.setting.is_right_to_left else "")
        place = ' width="100%"' if grid.is_wide else f' align="{align}"' * (align in ("center", "right"))
        line = self._paper.faint._replace(opacity=0.4).over(behind).code
        has_lines = grid.has_lines and sum(map(len, grid.rows)) > 1
        lines = f"border-collapse:collapse;border-style:solid;border-color:{line};" * has_lines
        self.pieces.append(f'<table{place} cellspacing="0" border="{has_lines:d}" style="{lines}margin-top:{gap}px">')
        self.work += 3 * _WORK_OF_A_CELL * _WORK_OF_A_LEVEL**depth
        for row in grid.rows:
            self.pieces.append("<tr>")
            # Widths that leave a cell too little room were meant for pictures that are not shown.
            widths = [cell.width for cell in row]
            has_widths = grid.is_wide and sum(width or 15 for width in widths) <= 102
            for cell in row:
                self._cell(cell, has_widths, behind, depth + 1)
            self.pieces.append("</tr>")
        self.pieces.append("</table>")

    def _cell(self, cell: Cell, has_width: bool, behind: Rgb, depth: int) -> None:
        backgrounds = {block.setting.background for block in cell.blocks}
        background = self._themed(backgrounds.pop() if len(backgrounds) == 1 else cell.background)
        background = background if cell.blocks or cell.background else behind
        self.work += _WORK_OF_A_CELL * _WORK_OF_A_LEVEL**depth
        in_dark = self._back_in_dark(background) if background != behind else ""
        self.pieces.append(
            f'<td valign="{cell.valign}" style="{in_dark}padding:{cell.padding}px {cell.padding + 3}px"'
            + f' colspan="{cell.columns}"' * (cell.columns > 1)
            + f' rowspan="{cell.rows}"' * (cell.rows > 1)
            + f' width="{cell.width}%"' * (has_width and cell.width >= 8 and cell.columns == 1)
            + f' bgcolor="{background.code}"' * (background != behind)
            + ">"
        )
        self.write(cell.blocks, background, depth)
        self.pieces.append("</td>")

    def _paragraph(self, paragraph: Paragraph, gap: int, behind: Rgb, depth: int) -> None:
        setting, text = paragraph.setting, paragraph.text
        background, by_letters = self._themed(setting.background), runs_right_to_left(text)
        # Templates say "ltr" whatever is written in them.
        is_right_to_left = setting.is_right_to_left or by_letters
        if is_right_to_left is None:
            is_right_to_left = self._was_right_to_left and setting.is_right_to_left is None
        self._was_right_to_left = is_right_to_left
        start = "right" if is_right_to_left else "left"
        style = f"margin-top:{gap}px;margin-bottom:0" + f";margin-{start}:{setting.indent}px" * bool(setting.indent)
        style += f";{self._back_in_dark(background)}background-color:{background.code}" if background != behind else ""
        direction = "rtl" if is_right_to_left else "ltr"
        self.pieces.append(f'<p dir="{direction}" align="{setting.align or start}" style="{style}">')
        self.pieces += (self._run(run, background) for run in paragraph.runs)
        self.pieces.append("</p>")
        self.work += (len(text) + _WORK_OF_A_RUN * (len(paragraph.runs) + text.count("\n"))) * _WORK_OF_A_LEVEL**depth

    def _run(self, run: Run, behind: Rgb) -> str:
        content = f'<img src="cid:{run.picture}">' if run.picture else html.escape(run.text).replace("\n", "<br>")
        if (style := self._styles.get((run.look, behind))) is None:
            style = self._styles[run.look, behind] = self._style(run.look, behind)
        if run.look.link:
            return f'<a href="{html.escape(run.look.link)}" style="{style}">{content}</a>'
        return f'<span style="{style}">{content}</span>' if style else content

    def _style(self, look: Look, behind: Rgb) -> str:
        paper = self._paper
        background = paper.revealed if look.is_hidden else self._themed(look.background) if look.background else behind
        usual = paper.link if look.link else paper.faint if look.is_remark else paper.text
        ink = ink_on(paper, usual if look.is_hidden else look.colour or usual, background)
        size = look.size and round(min(max(look.size, _SMALLEST), _LARGEST_REMARK if look.is_remark else _LARGEST))
        properties = {
            "color": ink.code if look.link or ink != paper.text else "",
            "background-color": background.code if background != behind else "",
            "font-size": f"{size}px" if size else "",
            "font-family": look.family,
            "font-weight": "bold" * look.is_bold,
            "font-style": "italic" * look.is_italic,
            "text-decoration": look.line or "none" * bool(look.link),
            "vertical-align": look.shift,
        }
        style = ";".join(f"{name}:{value}" for name, value in properties.items() if value)
        if dark := self._dark:
            usual = dark.link if look.link else dark.faint if look.is_remark else dark.text
            ink = ink_on(dark, look.colour or usual, background_on(dark, background))
            style = f"--ink:{ink.code};{style}" if properties["color"] or ink != dark.text else style
        return self._back_in_dark(background) + style if background != behind else style

    def _back_in_dark(self, background: Rgb) -> str:
        return f"--back:{background_on(self._dark, background).code};" if self._dark else ""

    def _themed(self, background: Rgb | None) -> Rgb:
        return background_on(self._paper, background)
