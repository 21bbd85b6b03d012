"""Read the pages in docs/ as HTML and as sections to search.

A topic names a place in them as a link does, such as "accounts.md#filing".
"""

import functools
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token

import nbmail
from nbmail.errors import failing_as

_FIRST_PAGES = (
    "user-guide.md",
    "mail-sources.md",
    "accounts.md",
    "categories.md",
    "archives.md",
    "mail-clients.md",
    "scoring.md",
)
_FOR_DEVELOPERS = ("architecture.md",)
_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable("table")
"""Qt's own reader of Markdown spoils a table that follows code, or that holds an escaped bar."""


class GuideSection(NamedTuple):
    """A heading, and the text from it to the next one."""

    topic: str
    title: str
    text: str


class GuidePage(NamedTuple):
    html: str
    sections: list[GuideSection]
    links: list[str]
    pictures: list[str]


def folder() -> Path:
    """Find the pages: inside the package once it is installed, and beside it in a checkout."""
    package = Path(nbmail.__file__).parent
    return package / "docs" if (package / "docs").is_dir() else package.parent / "docs"


@functools.cache
def guide_pages() -> dict[str, GuidePage]:
    """Read the pages for users, by their file names and in the order of the contents."""
    others = sorted({path.name for path in folder().glob("*.md")} - {*_FIRST_PAGES, *_FOR_DEVELOPERS})
    names = [*_FIRST_PAGES, *others]
    return {name: _read(name, names) for name in names}


def is_outside(link: str) -> bool:
    return link.startswith(("https://", "http://"))


def _read(name: str, names: list[str]) -> GuidePage:
    with failing_as("read", folder() / name):
        tokens = _MARKDOWN.parse((folder() / name).read_text("utf-8"))
    inline = [child for token in tokens for child in token.children or ()]
    links = [token for token in inline if token.type == "link_open"]
    for link in links:
        target = str(link.attrs.pop("href"))
        target = name + target if target.startswith("#") else target
        if is_outside(target) or target.partition("#")[0] in names:  # any other file is not installed
            link.attrs["href"] = target
    sections = list(_anchored_sections(name, tokens))
    html = _MARKDOWN.renderer.render(tokens, _MARKDOWN.options, {})
    return GuidePage(
        html.replace("\n</code></pre>", "</code></pre>"),  # Qt would show an empty last line
        sections,
        [str(link.attrs["href"]) for link in links if "href" in link.attrs],
        [str(token.attrs["src"]) for token in inline if token.type == "image"],
    )


def _anchored_sections(name: str, tokens: list[Token]) -> Iterator[GuideSection]:
    """Split a page at its headings, and give each heading the anchor that GitHub gives it."""
    starts = [at for at, token in enumerate(tokens) if token.type == "heading_open"]
    for start, end in zip(starts, [*starts[1:], len(tokens)], strict=True):
        heading, title = tokens[start], _text_of(tokens[start + 1])
        heading.attrs["id"] = anchor = re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-")
        text = "\n".join(map(_text_of, tokens[start:end]))
        yield GuideSection(f"{name}#{anchor}", title, text)


def _text_of(token: Token) -> str:
    if token.children is None:
        return " " if token.type == "softbreak" else token.content
    return "".join(_text_of(child) for child in token.children if child.type != "image")
