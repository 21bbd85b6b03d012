"""Write a site: a page for each message, and the pages that lead to them.

A page links to messages that come later in the export, so its content waits in a temporary file until all are known.
"""

import tempfile
from html import escape
from typing import IO

from nbmail.export.item import Item
from nbmail.library.browse.views import conversations
from nbmail.library.catalog import MESSAGE
from nbmail.library.exports.job import Job, Written, each_in_workers
from nbmail.library.exports.site.content import FILE_MARK, PageContent, content_in_place_of, content_of
from nbmail.library.exports.site.entries import MESSAGES, SiteEntry, newest_first, places_in_conversations
from nbmail.library.exports.site.frame import SEARCH, TO_ROOT, framed, link, numbered_path
from nbmail.library.exports.site.lists import LINES_OF_A_PAGE, PagedList, folder_lists, search_data, search_page
from nbmail.library.exports.site.site_files import SiteFiles
from nbmail.library.resources import resource
from nbmail.wording import tr, tr_count

_NEIGHBOURS = 8
"""How many messages of a conversation a page lists before and after its own. All would take quadratic space."""


def write_site(job: Job) -> Written:
    files = SiteFiles(job)
    with tempfile.TemporaryFile(dir=job.path.parent) as contents:
        everything = PagedList(tr("All mail"), newest_first(_convert_messages(job, files, contents)), 0)
        folders = folder_lists(everything)
        _write_message_pages(job, files, contents, everything, folders)
    for one in (everything, *folders):
        for path, page in one.pages(folders if one is everything else ()):
            job.task.check()
            files.write_page(path, page)
    files.write_page(SEARCH, search_page())
    files.write("search-data.js", search_data(everything.entries))
    for name in ("style.css", "search.js"):
        files.write(name, [resource("site", name).read_bytes()])
    return Written(files.check, _remarks(sum(not entry.is_whole for entry in everything.entries)))


def _convert_messages(job: Job, files: SiteFiles, contents: IO[bytes]) -> list[SiteEntry]:
    """Save each message's files, add its page's content to `contents`, and return its entry."""
    entries, messages = [], job.snapshot.catalog.copies[job.copies, MESSAGE].tolist()
    for number, (item, made) in enumerate(each_in_workers(content_of, job.items, job.task)):
        content = made or content_in_place_of(item)
        html = _with_saved_files(item, content, files)
        if not content.is_whole:
            files.write(original := numbered_path(MESSAGES, number, ".eml"), item.blocks())
            html = f'<p class="original">{link(TO_ROOT + original, tr("The original, for a mail program"))}</p>{html}'
        span = contents.tell(), contents.write(html.encode(errors="replace"))
        about = item.subject, content.sender_name, item.sender, item.date, item.folder
        entries.append(SiteEntry(messages[number], *about, content.has_attachments, content.is_whole, span, number))
    return entries


def _with_saved_files(item: Item, content: PageContent, files: SiteFiles) -> str:
    urls = [files.save(item, file) for file in content.files]
    return FILE_MARK.sub(lambda mark: urls[int(mark[1])], content.html) if urls else content.html


def _write_message_pages(
    job: Job, files: SiteFiles, contents: IO[bytes], everything: PagedList, folders: list[PagedList]
) -> None:
    in_conversations = places_in_conversations(everything.entries, conversations(job.library))
    for done, (folder, place) in enumerate((one, place) for one in folders for place in range(len(one.entries))):
        if done % 200 == 0:
            job.task.report(tr("Linking the pages"), done, len(everything.entries))
        entry = folder.entries[place]
        contents.seek(entry.content[0])
        content = f"<article>{contents.read(entry.content[1]).decode()}</article>"
        bar = _folder_steps(folder, place)
        if conversation := in_conversations.get(entry.message):
            content += _conversation(*conversation)
            bar += link("#conversation", tr("Conversation ({count:,})", count=len(conversation[0])))
        files.write_page(entry.path, framed(entry.subject, bar, f"<main>{content}</main>"))


def _folder_steps(folder: PagedList, place: int) -> str:
    """Link to the page of the folder that lists a message, and to the messages above and below it."""
    previous, following = (
        TO_ROOT + folder.entries[to].path if 0 <= to < len(folder.entries) else "" for to in (place - 1, place + 1)
    )
    listed_on = TO_ROOT + folder.path(place // LINES_OF_A_PAGE)
    return link(listed_on, folder.title) + link(previous, tr("Newer")) + link(following, tr("Older"))


def _conversation(members: list[SiteEntry], place: int) -> str:
    """List the messages around one in its conversation, and the first and the last."""
    near = range(max(place - _NEIGHBOURS, 0), min(place + _NEIGHBOURS + 1, len(members)))
    lines, last = [], -1
    for shown in sorted({0, *near, len(members) - 1}):
        if skipped := shown - last - 1:
            lines.append(f"<h2>{escape(tr_count('{count} more message', '{count} more messages', skipped))}</h2>")
        lines.append(members[shown].line(TO_ROOT, is_open=shown == place))
        last = shown
    title = escape(tr("Conversation"))
    return f'<nav id="conversation"><h2>{title}</h2><div class="list">{"".join(lines)}</div></nav>'


def _remarks(incomplete: int) -> list[str]:
    remarks = [tr("To read them, open index.html in a browser.")]
    if incomplete:
        remarks.append(
            tr_count(
                "{count} message cannot be shown whole; its page says why, and links to its original.",
                "{count} messages cannot be shown whole; their pages say why, and link to their originals.",
                incomplete,
            )
        )
    return remarks
