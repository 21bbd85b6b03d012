"""Rebuild a message as a page that is safe, quick to lay out and legible in any theme."""

import itertools
from collections.abc import Callable, Iterator, Mapping

import nh3

from nbmail.mail.html_limits import HtmlBudget
from nbmail.mail.page.blocks import Block, BlockSetting, Look, Run, paragraphs_in
from nbmail.mail.page.direction import runs_right_to_left
from nbmail.mail.page.flow import Allowance, Flow, is_blank
from nbmail.mail.page.html_walk import HtmlWalk
from nbmail.mail.page.limits import IN_READER, PageLimits
from nbmail.mail.page.paper import Paper
from nbmail.mail.page.pictures import PagePictures
from nbmail.mail.page.writer import write_browser_page, write_page
from nbmail.mail.styles.colours import Rgb
from nbmail.patterns import regex

LINK_SCHEMES = {"http", "https", "mailto"}

# Chinese and Japanese leave no space after an address, so it ends at their punctuation, and a host at their letters.
_ENDS_URL, _HAN_AND_KANA = r"""\s<>"'\u2018-\u201f\u2026\u3000-\u303f\uff00-\uffef""", r"\u3040-\u30ff\u3400-\u9fff"
_HOST = rf"(?:[^{_ENDS_URL}{_HAN_AND_KANA}/?#]|(?<![a-zA-Z0-9])[{_HAN_AND_KANA}]){{1,300}}"
_URL = regex(rf"(https?://{_HOST}(?:[/?#][^{_ENDS_URL}]{{0,2000}})?(?<![.,;:!?)\]]))")
_TABLE_TAG = regex(r"(?i)<(table)\b|</?t[rdh]\b")
_FORWARDED_INDENT, _GAP_BETWEEN_PARTS = 16, 16
_LONGEST_PREVIEW = 200
_FORWARDED_HEADING = Rgb(236, 239, 243)
_CLEANER = nh3.Cleaner(
    tags={"p", "span", "a", "br", "hr", "img", "table", "tr", "td"},
    attributes={
        "p": {"style", "dir", "align"},
        "span": {"style"},
        "a": {"style", "href"},
        "img": {"src"},
        "table": {"style", "width", "align", "border", "cellspacing", "cellpadding"},
        "td": {"style", "width", "valign", "bgcolor", "colspan", "rowspan"},
    },
    filter_style_properties={
        *"color background-color font-size font-family font-weight font-style text-decoration vertical-align".split(),
        *"margin-top margin-bottom margin-left margin-right padding border-collapse border-style border-color".split(),
        *("--ink", "--back"),
    },
    url_schemes=LINK_SCHEMES | {"cid"},
    url_relative="deny",
    link_rel=None,
)


class SafePage:
    """Builds one page to show from a message's parts. Of the sender's markup, only the targets of links are copied.

    `pictures` reads the message's pictures by Content-ID. With `reveals`, hidden text is shown and marked.
    """

    def __init__(
        self,
        pictures: Mapping[str, Callable[[], bytes]] | None = None,
        reveals: bool = False,
        limits: PageLimits = IN_READER,
    ) -> None:
        self.pictures, self.reveals = PagePictures(pictures or {}, limits.pictures), reveals
        self._limits, self._spare_budgets = limits, limits.html_budgets - 1
        self.hidden_letters = 0
        self._allowance, self._budget = Allowance(limits), HtmlBudget()
        self._flow = Flow(self._allowance)
        self._written: dict[Paper, str] = {}

    @property
    def blocks(self) -> list[Block]:
        return self._flow.blocks

    @property
    def is_cut(self) -> bool:
        return self._allowance.is_cut or self._budget.has_cut or self.pictures.has_too_many

    @property
    def hides_text(self) -> bool:
        return self.hidden_letters > 0

    @property
    def hides_most_text(self) -> bool:
        """Whether more text is hidden than shown, and more than the preview line that newsletters often hide."""
        shown = self._limits.characters - self._allowance.characters
        return not self.reveals and self.hidden_letters > max(shown, _LONGEST_PREVIEW)

    @property
    def has_text(self) -> bool:
        """Whether it shows any words, other than the names of missing pictures."""
        return any(
            not (run.look.is_remark or is_blank(run.text)) for one in paragraphs_in(self.blocks) for run in one.runs
        )

    def html(self, paper: Paper) -> str:
        """Return the finished page in a theme's colours, sanitised."""
        if paper not in self._written:
            self._written[paper] = _CLEANER.clean(write_page(self.blocks, paper))
        return self._written[paper]

    def browser_html(self, paper: Paper, dark: Paper) -> str:
        """Return the finished page in the colours of both themes, sanitised."""
        return _CLEANER.clean(write_browser_page(self.blocks, paper, dark))

    def add_text(self, text: str, is_forwarded: bool = False) -> None:
        """Add plain text, keeping its lines and turning its addresses into links."""
        setting = self._start_part(is_forwarded)
        longest, most_lines = 2 * self._limits.characters, self._limits.elements
        lines = text.strip("\r\n")[:longest].split("\n", most_lines)
        self._allowance.is_cut |= len(lines) > most_lines or len(text) > longest
        for is_right_to_left, group in itertools.groupby(_with_directions(lines[:most_lines]), lambda one: one[0]):
            own = setting._replace(is_right_to_left=is_right_to_left)
            for number, piece in enumerate(_URL.split("".join(f"{line}\n" for _, line in group))):
                self._flow.write_lines(piece, Look(link=piece, line="underline") if number % 2 else Look(), own)
            self._flow.end_paragraph()

    def add_html(self, source: str, is_forwarded: bool = False) -> None:
        while True:
            if limited := self._budget.take(source):
                walk = HtmlWalk(limited, self._budget, self._allowance, self.pictures, self.reveals)
                walk.write_to(self._flow, self._start_part(is_forwarded))
                self.hidden_letters += walk.hidden_letters
            if len(limited) == len(source) or not self._spare_budgets:
                return
            self._budget, self._spare_budgets = HtmlBudget(), self._spare_budgets - 1
            source = _with_open_table(source[len(limited) :])

    def add_forwarded_heading(self, title: str, headers: str) -> None:
        """Add a forwarded message's headers, in a shaded box above its text."""
        self._start_part(False)
        setting, look = BlockSetting(_FORWARDED_HEADING), Look(background=_FORWARDED_HEADING)
        self._flow.write_lines(f"{title}\n", look._replace(is_bold=True), setting)
        self._flow.write_lines(headers, look, setting)

    def add_picture(self, title: str, read: Callable[[], bytes]) -> None:
        """Add an attached picture under its name."""
        if name := self.pictures.add(read):
            setting = self._start_part(False)
            self._flow.add(Run(title, Look(is_remark=True)), setting)
            self._flow.end_paragraph(2)
            self._flow.add(Run("", Look(), name), setting)

    def _start_part(self, is_forwarded: bool) -> BlockSetting:
        self._flow.end_paragraph(_GAP_BETWEEN_PARTS)
        return BlockSetting(indent=_FORWARDED_INDENT * is_forwarded)


def _with_open_table(rest: str) -> str:
    """Start the table again that the rest of a page begins in. Outside one, the words of its cells would be joined."""
    first = _TABLE_TAG.search(rest)
    return f"<table><tr><td>{rest}" if first and not first[1] else rest


def _with_directions(lines: list[str]) -> Iterator[tuple[bool, str]]:
    """Yield each line with whether it runs right to left. A line without words keeps the previous direction."""
    is_right_to_left = bool(runs_right_to_left("\n".join(lines[:20])))
    for line in lines:
        can_turn = is_right_to_left or not line.isascii()
        if can_turn and (own := runs_right_to_left(line)) is not None:
            is_right_to_left = own
        yield is_right_to_left, line
