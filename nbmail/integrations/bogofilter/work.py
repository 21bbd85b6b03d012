"""Judge and learn the filter's mail, in the filter's own process or in a running nbmail."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import BinaryIO, Self, TypeVar

from nbmail.errors import NbmailError
from nbmail.integrations.bogofilter.asking import Answer
from nbmail.integrations.bogofilter.output import UNSURE
from nbmail.library.changes import teaching
from nbmail.library.ingest import client_mail
from nbmail.library.judging.arriving import judge_messages
from nbmail.library.library import Library
from nbmail.library.model import training
from nbmail.mail.message import Message

Tag = TypeVar("Tag")

_BATCH = 500
"""Messages judged together: enough to share the cost of asking the model, without holding a whole mbox in memory."""


class FilterWork:
    """What the filter needs the library for. `on_failure` is told of each failure that the work can go on after."""

    def __init__(self, library: Library, on_failure: Callable[[NbmailError], None]) -> None:
        self.library, self._on_failure = library, on_failure

    @classmethod
    def at(cls, home: str, on_failure: Callable[[NbmailError], None]) -> Self:
        return cls(Library(Path(home), patience=client_mail.PATIENCE), on_failure)

    def must_learn_first(self) -> bool:
        """Tell whether judging would begin by training the model, which may take long and much memory."""
        return training.is_behind(self.library)

    def messages_in(self, path: str | None, as_mbox: bool, stream: BinaryIO) -> Iterator[tuple[str | None, Message]]:
        return client_mail.messages_in(self.library, path, as_mbox, stream)

    def pieces_of(self, data: bytes, as_mbox: bool) -> list[tuple[bytes, Message]]:
        return client_mail.pieces_of(data, as_mbox)

    def judge(self, tagged: Iterable[tuple[Tag, Message]]) -> Iterator[tuple[Tag, Answer]]:
        """Judge messages in batches, and yield each answer with its message's tag."""
        waiting = iter(tagged)
        while batch := list(itertools.islice(waiting, _BATCH)):
            tags, messages = zip(*batch, strict=True)
            training.catch_up_unless_busy(self.library)
            judgements = judge_messages(self.library, messages).judgements()
            pairs = zip(messages, judgements, strict=True)
            self._remember([message.id for message, one in pairs if one.verdict == "spam" and not one.label])
            yield from zip(tags, [(one.verdict, one.score_for_clients) for one in judgements], strict=True)

    def judge_one(self, message: bytes) -> Answer:
        [(_, answer)] = self.judge(self.pieces_of(message, as_mbox=False))
        return answer

    def judge_or_doubt(
        self, path: str | None, tagged: Iterable[tuple[str | None, Message]]
    ) -> Iterator[tuple[str | None, Answer]]:
        """Judge the messages at `path`. After a failure, the path itself is answered as unsure."""
        try:
            yield from self.judge(tagged)
        except NbmailError as error:
            self._on_failure(error)
            yield path, UNSURE

    def _remember(self, flagged: list[bytes]) -> None:
        """Note the spam that the client is about to file. If that fails, the verdicts still stand."""
        try:
            teaching.remember_flagged(self.library, flagged)
        except NbmailError as error:
            self._on_failure(error)

    def teach(self, tagged: Iterable[tuple[object, Message]], label: str | None, removed: Sequence[str]) -> int:
        """Set or remove the messages' labels, and return how many messages there were."""
        count = teaching.teach(self.library, (message for _, message in tagged), label, removed)
        if failure := teaching.train_and_back_up(self.library):
            self._on_failure(NbmailError(failure))
        return count
