"""The functions that worker processes run on batches of messages: parsing and tokenizing."""

import contextlib
import logging
from collections.abc import Iterator, Sequence
from contextvars import ContextVar
from pathlib import Path
from typing import NamedTuple

from nbmail.engine.models import DEFAULT_MODEL, MODELS, Model
from nbmail.engine.tokens.documents import Documents
from nbmail.engine.tokens.fields import Tokenized
from nbmail.errors import failing_as
from nbmail.mail.dates import separator_date
from nbmail.mail.headers import head_of
from nbmail.mail.list_names import list_name
from nbmail.mail.message import MOST_BYTES, Message, read_contents
from nbmail.mail.problems import Fault, Problem
from nbmail.sources.found import Location, locate, reader_of_bytes
from nbmail.store.attached_files import file_columns
from nbmail.store.category_examples import Example
from nbmail.store.index_rows import Summary, SummaryRow
from nbmail.store.index_writer import Parsed
from nbmail.store.labels import KeptMessage
from nbmail.store.search_writer import texts_of, write_texts

_MOST_SHARED, _LARGEST_SHARED = 50, 512 << 10
_READING_STEPS = "body_digest id subject author authentication envelope scored_passages".split()
"""Each of these is read of all the messages in turn, which keeps its code in the processor's cache."""

_shared_messages: ContextVar[dict[bytes, Message] | None] = ContextVar("shared_messages", default=None)


@contextlib.contextmanager
def parsing_once() -> Iterator[None]:
    """Within the block, keep the latest parsed messages, so that indexing and judging new mail share that work."""
    token = _shared_messages.set({})
    try:
        yield
    finally:
        _shared_messages.reset(token)


class Raw(NamedTuple):
    """A message's bytes, ready for a worker. Of a message over the size limit, `data` holds only the start."""

    data: bytes
    size: int
    checksum: bytes
    separator: bytes = b""

    @classmethod
    def at(cls, location: Location, data: bytes) -> "Raw":
        return cls(data, location.length, location.checksum)

    @classmethod
    def whole(cls, data: bytes) -> "Raw":
        return cls.at(*locate("", reader_of_bytes(data), 0, len(data)))

    @classmethod
    def of_file(cls, path: Path) -> "Raw":
        """Read a file that holds one message."""
        with failing_as("read", path), path.open("rb") as file:
            return cls.whole(file.read(MOST_BYTES + 1))

    def message(self) -> Message:
        shared = _shared_messages.get()
        if shared is None or self.size > _LARGEST_SHARED:
            return self._parse()
        if self.checksum not in shared:
            if len(shared) == _MOST_SHARED:
                del shared[next(iter(shared))]
            shared[self.checksum] = self._parse()
        return shared[self.checksum]

    def _parse(self) -> Message:
        if self.size <= MOST_BYTES:
            return Message(self.data)
        message = Message(head_of(self.data), body_digest=self.checksum)
        message.problem = Problem(Fault.TOO_LARGE, MOST_BYTES >> 20)
        return message


def tokenize(model: Model, messages: Sequence[Message]) -> list[Tokenized]:
    """Tokenize messages. One that fails is logged and gets no tokens, so it stays unsure and stops nothing."""
    try:
        for step in _READING_STEPS:
            for message in messages:
                getattr(message, step)
        read_contents(messages)
        return model.tokenize(messages)
    except Exception:
        if len(messages) > 1:
            return [tokenize(model, [message])[0] for message in messages]
        logging.getLogger(__name__).exception("Cannot tokenize message %s", messages[0].id.hex())
        messages[0].give_up_on_body()
        return [Tokenized.without_tokens(messages[0].sender)]


def documents_of(model: Model, messages: Sequence[Message], bodies: bool = True) -> Documents:
    """Tokenize and hash messages. Without `bodies`, those are given up on, and only the headers count."""
    for message in () if bodies else messages:
        message.give_up_on_body()
    return model.documents(tokenize(model, messages))


def parse(model_name: str, text_folder: Path, batch: list[Raw], bodies: bool = True) -> Parsed:
    """Summarise and tokenize a batch, or without `bodies` only its headers."""
    messages = [raw.message() for raw in batch]
    documents = documents_of(MODELS[model_name], messages, bodies)
    texts = list(map(texts_of, messages))
    return Parsed(_summaries(messages, batch), write_texts(text_folder, texts), documents)


def _summaries(messages: list[Message], batch: list[Raw]) -> list[SummaryRow]:
    sizes = [max(raw.size, len(raw.data)) for raw in batch]
    dates = list(map(_date_of, messages, batch))
    problems = [message.problem for message in messages]
    files = list(map(file_columns, messages, sizes))
    as_bulk_mail = [(list_name(message), bool(message.ways_to_unsubscribe)) for message in messages]
    rows = []
    for message, date, size, problem, (has_attachment, *of_files), of_bulk_mail in zip(
        messages, dates, sizes, problems, files, as_bulk_mail, strict=True
    ):
        facts = message.id, message.subject, message.sender, message.sender_name, date, size
        rows.append(Summary(*facts, has_attachment, problem, message.envelope, *of_bulk_mail, *of_files).as_row())
    return rows


def _date_of(message: Message, raw: Raw) -> int | None:
    return separator_date(raw.separator) if (own := message.date) is None else own


def ids_and_tokens(model_name: str, batch: list[Raw]) -> tuple[list[bytes], Documents]:
    messages = [raw.message() for raw in batch]
    return [message.id for message in messages], documents_of(MODELS[model_name], messages)


def tokenize_numbered(model_name: str, batch: list[tuple[int, Raw]]) -> Documents:
    return ids_and_tokens(model_name, [raw for _, raw in batch])[1]


def tokenize_kept(model_name: str, batch: list[KeptMessage]) -> Documents:
    return documents_of(MODELS[model_name], [copy.message() for copy in batch])


def without_tokens(model: Model) -> Documents:
    """Make the empty document that stands in for a message that kills its worker."""
    return model.documents([Tokenized.without_tokens()])


def make_kept_messages(batch: list[Raw]) -> list[KeptMessage]:
    return [KeptMessage.of(raw.message()) for raw in batch]


def make_examples(batch: list[KeptMessage], bodies: bool = True) -> list[Example]:
    """Turn kept messages into examples for the category model. Without `bodies`, only their headers count."""
    messages = [kept.message() for kept in batch]
    singles = documents_of(DEFAULT_MODEL, messages, bodies).singles()
    return [
        Example(kept.id, message.date or 0, message.envelope.recipients, message.envelope.list_id, tokens)
        for kept, message, tokens in zip(batch, messages, singles, strict=True)
    ]
