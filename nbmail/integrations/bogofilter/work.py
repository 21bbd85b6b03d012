"""Judge and learn the filter's mail, in the filter's own process or in a running nbmail."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack
from functools import cached_property, partial
from pathlib import Path
from typing import BinaryIO, NoReturn, Self, TypeVar

from nbmail.engine.arrays import NAMES, SPAM, UNLABELLED
from nbmail.engine.verdicts import scores_for_clients
from nbmail.errors import NbmailError
from nbmail.integrations.bogofilter.asking import Answer
from nbmail.integrations.bogofilter.output import UNSURE
from nbmail.library.changes import teaching
from nbmail.library.ingest import client_mail
from nbmail.library.ingest.batch_jobs import Raw
from nbmail.library.ingest.rereadable import Rereadable
from nbmail.library.ingest.worker import WorkerDied
from nbmail.library.ingest.worker_pool import Pieces, WorkerPool, batched
from nbmail.library.judging.arriving import Arrivals
from nbmail.library.judging.traits import Traits, read_traits
from nbmail.library.library import Library
from nbmail.library.model import training
from nbmail.library.task import Task

Tag = TypeVar("Tag")
Result = TypeVar("Result")

_MOST_BATCHES_ALONE = 3
"""This many are parsed in the time that a worker takes to start."""


class FilterWork:
    """What the filter needs the library for. `on_failure` is told of each failure that the work can go on after."""

    def __init__(self, library: Library, on_failure: Callable[[NbmailError], None]) -> None:
        self.library, self._on_failure = library, on_failure
        self._arrivals, self._cleanup = Arrivals(library), ExitStack()

    @classmethod
    def at(cls, home: str, on_failure: Callable[[NbmailError], None]) -> Self:
        return cls(Library(Path(home), patience=client_mail.PATIENCE), on_failure)

    def close(self) -> None:
        """End the workers, and close the library."""
        self._cleanup.close()
        self.library.close()

    def must_learn_first(self) -> bool:
        """Tell whether judging would begin by training the model, which may take long and much memory."""
        return training.is_behind(self.library)

    def opened_mbox(self, path: str | None, stream: BinaryIO) -> AbstractContextManager[Rereadable]:
        return Rereadable.opened(path, stream, self.library.home)

    def judge_message(self, message: bytes) -> Answer:
        [(_, answer)] = self._judge([(None, Raw.whole(message))])
        return answer

    def judge_path(self, path: str | None, as_mbox: bool, stream: BinaryIO) -> Iterator[tuple[str | None, Answer]]:
        """Judge the messages at `path`, or else in the stream. Each answer comes with its file's path."""
        return self._judge(client_mail.messages_in(self.library, path, as_mbox, stream))

    def judge_or_doubt(
        self, paths: Sequence[str | None], as_mbox: bool, stream: BinaryIO
    ) -> Iterator[tuple[str | None, Answer]]:
        """Judge the messages at all these paths. A path that fails is answered as unsure, and stops no other."""
        done = 0

        def messages() -> Iterator[tuple[tuple[int, str | None], Raw | None]]:
            for number, path in enumerate(paths):
                try:
                    for file, raw in client_mail.messages_in(self.library, path, as_mbox, stream):
                        yield (number, file), raw
                except NbmailError as error:
                    self._on_failure(error)
                    yield (number, path), None

        try:
            for (number, file), answer in self._judge(messages()):
                done = number + 1
                yield file, answer
        except NbmailError as error:
            self._on_failure(error)
            yield from ((path, UNSURE) for path in paths[done:])

    def judge_pieces(self, mbox: Rereadable) -> Iterator[tuple[int, Answer]]:
        """Cut an mbox into a piece for each message, and yield where each piece ends, with its answer."""
        answers = self._judge(client_mail.split(mbox))
        _, previous = next(answers, None) or (0, self.judge_message(b""))
        for start, answer in answers:
            yield start, previous
            previous = answer
        yield mbox.size(), previous

    def _judge(self, tagged: Iterable[tuple[Tag, Raw | None]]) -> Iterator[tuple[Tag, Answer]]:
        """Yield each message's tag with its answer, in order. A tag without a message is answered as unsure."""
        read = partial(read_traits, self._arrivals.model.name)
        for tags, pieces in self._in_batches(read, tagged, rescue=lambda raw: read([raw], bodies=False)):
            answers = (answer for _, traits in pieces for answer in self._answers(traits))
            yield from ((tag, next(answers) if has_message else UNSURE) for tag, has_message in tags)

    def _answers(self, traits: Traits) -> Iterator[Answer]:
        judge = self._arrivals.judge(traits)
        verdicts, reasons = judge.decisions
        self._remember(list(itertools.compress(traits.ids, (verdicts == SPAM) & (judge.labels == UNLABELLED))))
        scores = scores_for_clients(verdicts == SPAM, reasons, judge.scores.log_odds)
        return zip([NAMES[verdict] for verdict in verdicts.tolist()], scores.tolist(), strict=True)

    def _remember(self, flagged: list[bytes]) -> None:
        """Note the spam that the client is about to file. If that fails, the verdicts still stand."""
        try:
            teaching.remember_flagged(self.library, flagged)
        except NbmailError as error:
            self._on_failure(error)

    def teach_message(self, message: bytes, label: str | None, removed: Sequence[str]) -> int:
        return self._teach([(None, Raw.whole(message))], label, removed)

    def teach_mbox(self, mbox: Rereadable, label: str | None, removed: Sequence[str]) -> int:
        return self._teach(client_mail.split(mbox), label, removed)

    def teach_paths(
        self, paths: Iterable[str | None], as_mbox: bool, stream: BinaryIO, label: str | None, removed: Sequence[str]
    ) -> int:
        messages = (found for path in paths for found in client_mail.messages_in(self.library, path, as_mbox, stream))
        return self._teach(messages, label, removed)

    def _teach(self, tagged: Iterable[tuple[object, Raw]], label: str | None, removed: Sequence[str]) -> int:
        """Set or remove the messages' labels, and return how many messages there were."""
        batches = self._in_batches(teaching.kept_copies_of_batch, tagged, rescue=_give_up)
        copies = (kept for _, pieces in batches for _, some in pieces for kept in some)
        count = teaching.teach_kept(self.library, copies, label, removed)
        if failure := teaching.train_and_back_up(self.library):
            self._on_failure(NbmailError(failure))
        return count

    @cached_property
    def _pool(self) -> WorkerPool:
        """It lasts, since a client may name its paths in many groups."""
        return self._cleanup.enter_context(WorkerPool(Task()))

    def _in_batches(
        self,
        function: Callable[[list[Raw]], Result],
        tagged: Iterable[tuple[Tag, Raw | None]],
        rescue: Callable[[Raw], Result],
    ) -> Iterator[tuple[list[tuple[Tag, bool]], Pieces[Raw, Result]]]:
        """Run `function` on batches of the messages, in workers if there are many.

        Each batch comes back with its tags, and whether each had a message.
        """
        batches = batched(tagged, lambda pair: len(pair[1].data) if pair[1] else 0)
        jobs = (([(tag, bool(raw)) for tag, raw in batch], [raw for _, raw in batch if raw], 1) for batch in batches)
        first = list(itertools.islice(jobs, _MOST_BATCHES_ALONE + 1))
        if len(first) <= _MOST_BATCHES_ALONE:
            return ((tags, [(raws, function(raws))] if raws else []) for tags, raws, _ in first)
        pool, all_jobs = self._pool, itertools.chain(iter(first), jobs)  # unlike the list, its iterator lets them go
        return pool.run(function, all_jobs, lambda raws: pool.one_by_one(function, raws, rescue))


def _give_up(_: Raw) -> NoReturn:
    raise WorkerDied
