"""What all pages of a site share: their paths, their head with its guards, and the bar at their top."""

from html import escape

from nbmail.wording import language, tr

HOME, SEARCH = "index.html", "search.html"
TO_ROOT = "../../"
"""Leads from a numbered page to the site's own folder."""
MOST_IN_A_FOLDER = 1000

_OWN_FILES = "'self' file:"  # browsers disagree on whether a file is 'self' to another
_POLICY = (
    f"default-src 'none'; img-src {_OWN_FILES}; style-src {_OWN_FILES} 'unsafe-inline'; base-uri 'none'; "
    "form-action 'none'"
)


def numbered_path(kind: str, number: int, suffix: str = ".html") -> str:
    return f"{kind}/{number // MOST_IN_A_FOLDER}/{number}{suffix}"


def link(url: str, text: str) -> str:
    """Write a link, or only its text if it has no URL."""
    return f'<a href="{url}">{escape(text)}</a>' if url else f'<span class="off">{escape(text)}</span>'


def framed(title: str, bar: str, content: str, root: str = TO_ROOT, has_script: bool = False) -> str:
    """Write a whole page. `bar` is added to the links that every page has. Only the search page may run a script."""
    policy = f"{_POLICY}; script-src {_OWN_FILES}" if has_script else _POLICY
    return (
        f'<!DOCTYPE html>\n<html lang="{language().replace("_", "-")}"><head><meta charset="utf-8">\n'
        f'<meta http-equiv="Content-Security-Policy" content="{policy}">\n'
        '<meta name="referrer" content="no-referrer"><meta http-equiv="x-dns-prefetch-control" content="off">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f'<title>{escape(title)}</title><link href="{root}style.css" rel="stylesheet"></head>\n'
        f'<body><nav class="bar">{link(root + HOME, tr("Mail archive"))}{bar}'
        f"{link(root + SEARCH, tr('Search'))}</nav>\n{content}\n</body></html>\n"
    )
