"""Index the text of attached files after the import. The mail is read from its sources again for that."""

import contextlib
import logging
import time
from collections.abc import Generator, Iterator

from nbmail.errors import NbmailError
from nbmail.library.ingest.message_bytes import MessageFetcher
from nbmail.library.ingest.worker_pool import Pieces, WorkerPool
from nbmail.library.library import Library
from nbmail.library.task import Task
from nbmail.mail.documents.files import AttachedDocument, documents_in
from nbmail.mail.documents.reading import MOST_CHARACTERS, UNREAD, DocumentText, read_document
from nbmail.store import search_files
from nbmail.store.database import Busy, Damaged
from nbmail.store.search import searchable
from nbmail.store.search_files import FileWords
from nbmail.wording import tr

TIMEOUT = 20
"""Seconds after which a worker counts as hung on a file."""
MOST_WORKER_BYTES = 600 << 20
MOST_MESSAGE_CHARACTERS = 5 * MOST_CHARACTERS

_SECONDS_PER_COMMIT = 1


def index_files(library: Library, task: Task) -> None:
    """Make the waiting messages' files searchable. A message whose source is out of reach goes on waiting."""
    if not (numbers := search_files.due(library.index)):
        return
    unsaved, saved_at = list[FileWords](), time.monotonic()
    with WorkerPool(task, TIMEOUT, MOST_WORKER_BYTES) as pool:

        def try_again(documents: list[AttachedDocument]) -> Pieces[AttachedDocument, DocumentText]:
            return pool.one_by_one(searchable_text, documents, lambda _: UNREAD)

        with contextlib.closing(pool.run(searchable_text, _jobs(library, numbers, task), try_again)) as results:
            for words in _by_message(results):
                unsaved.append(words)
                if time.monotonic() > saved_at + _SECONDS_PER_COMMIT:
                    search_files.add(library.index, unsaved)
                    unsaved, saved_at = [], time.monotonic()
    search_files.add(library.index, unsaved)


def searchable_text(documents: list[AttachedDocument]) -> DocumentText:
    """Run in a worker: read documents, and prepare their text for the index."""
    texts = list(map(read_document, documents))
    return DocumentText(searchable("\n".join(one.text for one in texts)), all(one.is_whole for one in texts))


def _jobs(library: Library, numbers: list[int], task: Task) -> Iterator[tuple[int | None, list[AttachedDocument], int]]:
    """Yield a job for each file, so that a bad one costs no other, and then an empty one with the message's number."""
    fetcher, revision, out_of_reach = MessageFetcher(library), library.index.meta("revision"), []
    for done, number in enumerate(numbers):
        if done % 10 == 0:
            task.report(tr("Preparing the search in attached files"), done, len(numbers))
        if not search_files.is_waiting(library.index, number):  # another process is at work too
            continue
        try:
            raw = fetcher.raw(number)
        except (Damaged, Busy):  # the index has failed, and not the message
            raise
        except NbmailError as error:
            logging.getLogger(__name__).debug("Cannot read the files of message %d: %s", number, error)
            out_of_reach.append(number)
            continue
        message = raw.message()
        message.give_up_on_body()  # listing the files would parse its HTML, which is work for a worker
        for document in documents_in(message):
            yield None, [document], 1
        yield number, [], 0
    search_files.postpone(library.index, out_of_reach, revision)


def _by_message(
    results: Generator[tuple[int | None, Pieces[AttachedDocument, DocumentText]], None, None],
) -> Iterator[FileWords]:
    """Join the texts of each message's files."""
    texts, is_whole = list[str](), True
    for number, pieces in results:
        for _, found in pieces:
            has_room = sum(map(len, texts)) < MOST_MESSAGE_CHARACTERS
            if has_room:
                texts.append(found.text)
            is_whole &= found.is_whole and has_room
        if number is not None:
            yield FileWords(number, "\n".join(texts), is_whole)
            texts, is_whole = [], True
