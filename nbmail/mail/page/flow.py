"""Collect text into paragraphs, within what one page may hold."""

from nbmail.mail.page.blocks import Block, BlockSetting, Look, Paragraph, Run
from nbmail.mail.page.limits import PageLimits
from nbmail.mail.text import printable, wrap_long
from nbmail.patterns import regex

MOST_GAP = 24
"""The largest space between two blocks, in pixels. It is small because the reading pane is."""

_LONGEST_JOINED_RUN = 5000  # joining copies a run, which would take quadratic time in a long text
_SPACE = regex(r"[ \t\n\r\f]+")
_BLANK = regex("[\\s\u00ad\u034f\u200b-\u200f\u2060\ufeff]*+")


class Allowance:
    """Counts how many more characters and elements a page may hold."""

    def __init__(self, limits: PageLimits) -> None:
        self.limits = limits
        self.characters, self.elements = limits.characters, limits.elements
        self.is_cut = False

    @property
    def is_spent(self) -> bool:
        return self.characters <= 0 or self.elements <= 0

    def take(self, text: str) -> str:
        """Return as much of the text as there is room for, in pieces that Qt wraps quickly."""
        shown = printable(text[: max(self.characters, 0)])
        self.is_cut |= len(text) > self.characters
        self.characters -= len(shown)
        longest = self.limits.longest_word
        return shown if len(shown) <= longest else wrap_long(shown, longest, " ", "\u200b")


def is_blank(text: str) -> bool:
    return _BLANK.fullmatch(text) is not None


class Flow:
    """Collects the blocks of a page or of one table cell."""

    def __init__(self, allowance: Allowance) -> None:
        self.blocks: list[Block] = []
        self.marker = ""
        """The bullet or number that the next paragraph starts with."""
        self.gap = 0
        """The space to leave above the next block, in pixels."""
        self._allowance = allowance
        self._open: Paragraph | None = None
        self._breaks = 0
        self._space: Run | None = None

    @property
    def is_in_line(self) -> bool:
        return self._open is not None

    def write(self, text: str, look: Look, setting: BlockSetting) -> None:
        """Add text in which a stretch of white space counts as one space."""
        text = _SPACE.sub(" ", text)
        if is_blank(text):
            if self._open and any(map(str.isspace, text)):
                self._space = Run("\u2003" if text.count("\xa0") > 1 else " ", look)
            elif not self._open and "\xa0" in text:
                self.end_paragraph(MOST_GAP // 2)
            return
        if text[0] == " ":
            self._space = self._space or Run(" ", look)
        self.add(Run(self._allowance.take(text.strip(" ")), look), setting)
        if text[-1] == " ":
            self._space = Run(" ", look)

    def write_lines(self, text: str, look: Look, setting: BlockSetting) -> None:
        """Add text, keeping its lines and spaces."""
        limits = self._allowance.limits
        for number, line in enumerate(text.split("\n", limits.elements)):
            if self._allowance.is_spent:
                self._allowance.is_cut = True
                break
            if number:
                self.break_line()
            if line := line.rstrip("\r"):
                shown = self._allowance.take(line[: limits.characters + 1].expandtabs(4)).replace("  ", " \xa0")
                self.add(
                    Run(f"\xa0{shown[1:]}" if shown[:1] == " " and (number or not self._open) else shown, look), setting
                )

    def add(self, run: Run, setting: BlockSetting) -> None:
        """Add a run, after any pending space or line breaks."""
        if not self._open:
            self.add_block(paragraph := Paragraph(setting, 0))
            self._open = paragraph
            if self.marker:
                self._append(paragraph, Run(self.marker, run.look._replace(link="", line="")))
                self.marker = ""
        elif self._breaks:
            last = self._open.runs[-1]
            self._allowance.elements -= self._breaks
            self._append(self._open, Run("\n" * self._breaks, last.look))
        elif self._space:
            self._append(self._open, self._space)
        self._breaks, self._space = 0, None
        self._append(self._open, run)

    def break_line(self) -> None:
        # Where pictures are left out, the breaks between them would pile up.
        if self._open:
            self._breaks = min(self._breaks + 1, 2)
        else:
            self.end_paragraph(MOST_GAP // 2)

    def end_paragraph(self, gap: int = 0) -> None:
        """End the paragraph, and leave at least `gap` pixels before the next."""
        self.gap = min(max(self.gap, gap, MOST_GAP // 2 * (self._breaks > 1)), MOST_GAP)
        self._open, self._breaks, self._space = None, 0, None

    def add_block(self, block: Block) -> None:
        self._allowance.elements -= 1
        self.add_blocks([block])

    def add_blocks(self, blocks: list[Block]) -> None:
        """Add blocks that were written in another flow."""
        self.end_paragraph()
        if blocks:
            blocks[0].gap, self.gap = max(blocks[0].gap, self.gap), 0
            self.blocks += blocks

    def _append(self, paragraph: Paragraph, run: Run) -> None:
        runs = paragraph.runs
        is_alike = runs and runs[-1].look == run.look and not (run.picture or runs[-1].picture)
        if is_alike and len(runs[-1].text) < _LONGEST_JOINED_RUN:
            runs[-1] = Run(runs[-1].text + run.text, run.look)
        else:
            self._allowance.elements -= bool(runs)
            runs.append(run)
