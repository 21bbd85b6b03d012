"""Write the pages that lead to the messages: the lists by folder and date, and the search."""

import itertools
import json
from collections.abc import Iterator, Sequence
from html import escape

from nbmail.library.exports.site.entries import MESSAGES, SiteEntry
from nbmail.library.exports.site.frame import HOME, MOST_IN_A_FOLDER, TO_ROOT, framed, link, numbered_path
from nbmail.wording import numeral, tr, tr_count

LINES_OF_A_PAGE = 200


class PagedList:
    """The messages of one folder, or all of them, newest first. List 0 starts on the site's home page."""

    def __init__(self, title: str, entries: list[SiteEntry], first_number: int) -> None:
        self.title, self.entries, self._first_number = title, entries, first_number
        self.page_count = max(-(-len(entries) // LINES_OF_A_PAGE), 1)

    def path(self, page: int) -> str:
        return numbered_path("lists", number) if (number := self._first_number + page) else HOME

    def pages(self, folders: Sequence["PagedList"] = ()) -> Iterator[tuple[str, str]]:
        """Yield the path and the HTML of each page. The first also leads to the `folders` and to each month."""
        count = tr_count("{count} message", "{count} messages", len(self.entries))
        heading = f'<h1><bdi>{escape(self.title)}</bdi> <span class="size">{escape(count)}</span></h1>'
        for page in range(self.page_count):
            root = "" if self.path(page) == HOME else TO_ROOT
            pager, lines = self._pager(page, root), self._lines(page, root)
            content = f'<main>{heading}{pager}<div class="list">{lines}</div>{pager}</main>'
            if page == 0:
                content = f'<div class="sides">{_folder_links(folders, root)}{content}{self._months(root)}</div>'
            yield self.path(page), framed(self.title, "", content, root)

    def _lines(self, page: int, root: str) -> str:
        shown = self.entries[page * LINES_OF_A_PAGE : (page + 1) * LINES_OF_A_PAGE]
        return "".join(
            f'<h2 id="m{month}">{month or escape(tr("No date"))}</h2>\n' + "".join(one.line(root) for one in entries)
            for month, entries in itertools.groupby(shown, lambda entry: entry.day[:7])
        )

    def _pager(self, page: int, root: str) -> str:
        if (last := self.page_count - 1) == 0:
            return ""

        def step(to: int, text: str) -> str:
            return link(root + self.path(to) if 0 <= to <= last and to != page else "", text)

        position = escape(tr("Page {page:,} of {pages:,}", page=page + 1, pages=last + 1))
        steps = (
            step(0, tr("Newest")),
            step(page - 1, tr("Newer")),
            step(page + 1, tr("Older")),
            step(last, tr("Oldest")),
        )
        return '<nav class="pager">{}{}<span>{position}</span>{}{}</nav>'.format(*steps, position=position)

    def _months(self, root: str) -> str:
        """Link each month to the place where it starts."""
        urls: dict[str, str] = {}
        for place, entry in enumerate(self.entries):
            if (month := entry.day[:7]) not in urls:
                urls[month] = f"{root}{self.path(place // LINES_OF_A_PAGE)}#m{month}"
        years = [
            f"<h3>{year}</h3><div>"
            + "".join(link(urls.get(f"{year}-{month:02}", ""), str(month)) for month in range(1, 13))
            + "</div>"
            for year in dict.fromkeys(month[:4] for month in urls if month)
        ]
        undated = f"<p>{link(urls[''], tr('No date'))}</p>" if "" in urls else ""
        return f'<nav class="months"><h2>{escape(tr("By date"))}</h2>{"".join(years)}{undated}</nav>' if urls else ""


def folder_lists(everything: PagedList) -> list[PagedList]:
    """Make a list for each folder. Their pages are numbered after those of `everything`."""
    by_folder: dict[str, list[SiteEntry]] = {}
    for entry in everything.entries:
        by_folder.setdefault(entry.folder, []).append(entry)
    lists, number = [], everything.page_count
    for folder in sorted(by_folder, key=lambda name: (name.casefold().split("/"), name)):
        lists.append(PagedList(folder or tr("No folder"), by_folder[folder], number))
        number += lists[-1].page_count
    return lists


def _folder_links(folders: Sequence[PagedList], root: str) -> str:
    links = "".join(
        f'<a href="{root}{one.path(0)}"><bdi>{escape(one.title)}</bdi><span>{numeral(len(one.entries))}</span></a>\n'
        for one in folders
    )
    return f'<nav class="folders"><h2>{escape(tr("Folders"))}</h2><div>{links}</div></nav>' if links else ""


def search_page() -> str:
    """Write the page on which search.js looks through `search_data`."""
    prompt = escape(tr("Words of a subject or a sender"))
    content = (
        f'<main><input id="words" type="search" placeholder="{prompt}" aria-label="{prompt}" dir="auto" autofocus>'
        f"<noscript><p>{escape(tr('This search needs JavaScript. The other pages work without it.'))}</p></noscript>"
        f'<p id="none" hidden>{escape(tr("No message has all of these words in its subject or sender."))}</p>'
        f'<div id="found" class="list"></div><button id="more" hidden>{escape(tr("Show more"))}</button></main>'
        '<script src="search-data.js"></script><script src="search.js"></script>'
    )
    return framed(tr("Search"), "", content, "", has_script=True)


def search_data(entries: list[SiteEntry]) -> Iterator[bytes]:
    """Yield a script that only holds data. A page that is opened from a folder may not read JSON."""
    yield f'const FOLDER = "{MESSAGES}", PAGES_IN_A_FOLDER = {MOST_IN_A_FOLDER}, MESSAGES = [\n'.encode()
    encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode
    for entry in entries:
        row = encode([entry.number, entry.day, entry.sender_name, entry.sender, entry.subject])
        yield row.replace("<", "\\u003c").encode(errors="replace") + b",\n"
    yield b"];\n"
