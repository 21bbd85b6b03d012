"""Write the files of a site, and check that they read back unchanged and that every link leads to one."""

import hashlib
import mimetypes
import os
import unicodedata
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import quote, unquote

from nbmail.errors import NbmailError
from nbmail.export.file_folder import FreeNames
from nbmail.export.item import Item, give_date, safe_stem_and_suffix
from nbmail.library.exports.check import Manifest, check_same
from nbmail.library.exports.job import Job
from nbmail.library.exports.site.entries import MESSAGES
from nbmail.library.exports.site.frame import MOST_IN_A_FOLDER, TO_ROOT
from nbmail.mail.attachments import Attachment
from nbmail.patterns import regex
from nbmail.sources.found import BLOCK
from nbmail.wording import tr

_RUNS_IN_A_BROWSER = regex(r"(?i)\.(?:\w*html?|hta|htc|xht|mht|svgz?|xml|xslt?|rss|atom|rdf|webarchive)$")
_STARTS_AS_MARKUP = regex(rb"[\s\0\xef\xbb\xbf\xfe\xff]*+<")  # in UTF-8 or UTF-16
_OWN_LINK = regex(rb'<(?:a href|img src|link href|script src)="([^":#]*+)[#"]')
"""The links in mail all have a scheme, and so a colon."""


class SiteFiles:
    """The folder of a site, while it is written."""

    def __init__(self, job: Job) -> None:
        self._job, self._written = job, Manifest()
        self._folders = {""}
        self._urls: dict[bytes, str] = {}
        self._names: dict[str, FreeNames] = {}
        job.path.mkdir(mode=0o700)

    def write(self, path: str, blocks: Iterable[bytes]) -> None:
        if (folder := path.rpartition("/")[0]) not in self._folders:
            (self._job.path / folder).mkdir(parents=True, exist_ok=True)
            self._folders.add(folder)
        with open(os.path.join(self._job.path, *path.split("/")), "xb") as file:
            file.writelines(self._written.adding(blocks))

    def write_page(self, path: str, html: str) -> None:
        self.write(path, [html.encode(errors="replace")])

    def save(self, item: Item, file: Attachment) -> str:
        """Save a file from a message, unless an equal one is saved. Return its URL from a numbered page."""
        if (digest := hashlib.sha256(file.data).digest()) not in self._urls:
            if (folder := f"files/{len(self._urls) // MOST_IN_A_FOLDER}") not in self._names:
                self._names[folder] = FreeNames(self._job.path / folder)
            stem, suffix = safe_stem_and_suffix(file.name)
            suffix += ".txt" if may_run(stem + suffix, file.data) else ""
            path = f"{folder}/{self._names[folder].claim(stem, suffix)}"
            self.write(path, [file.data])
            give_date(self._job.path / path, item)
            self._urls[digest] = TO_ROOT + quote(path)
        return self._urls[digest]

    def check(self) -> None:
        """Raise unless every file is as it was written, each message has its page, and no link is broken."""
        job, found, messages = self._job, Manifest(), 0
        paths = set(_paths_in(job.path))
        for done, path in enumerate(paths):
            if done % 200 == 0:
                job.task.report(tr("Checking the export"), done, len(paths))
            with open(os.path.join(job.path, *path.split("/")), "rb") as file:
                if not path.endswith(".html"):
                    found.add(iter(lambda: file.read(BLOCK), b""))
                    continue
                found.add([page := file.read()])
            messages += path.startswith(f"{MESSAGES}/")
            if not paths.issuperset(_link_targets(page, TO_ROOT if "/" in path else "")):
                raise NbmailError(
                    tr("{place} was not written: a link in {page} is broken.", place=job.target, page=path)
                )
        check_same(job, messages, found, self._written)


def may_run(name: str, data: bytes) -> bool:
    """Tell whether a browser might run a file as a page. Systems know many more suffixes for XML than Python does."""
    if _RUNS_IN_A_BROWSER.search(name):
        return True
    if not _STARTS_AS_MARKUP.match(data):
        return False
    kind = mimetypes.MimeTypes().guess_type(name)[0]
    return kind is None or kind.endswith("xml")


def _paths_in(root: Path) -> Iterable[str]:
    """List the files by the names that they were given. Some of macOS's file systems list accents apart."""
    for folder, _, names in os.walk(root):
        above = "".join(f"{name}/" for name in Path(folder).relative_to(root).parts)
        yield from (above + unicodedata.normalize("NFC", name) for name in names)


def _link_targets(page: bytes, to_root: str) -> Iterable[str]:
    """List the paths that a page links to. A link that does not pass through the site's folder gives no path."""
    urls = (url.decode() for url in set(_OWN_LINK.findall(page)) if url)
    return (unquote(url[len(to_root) :]) if url.startswith(to_root) else "" for url in urls)
