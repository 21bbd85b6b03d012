"""Judge and learn single messages for a mail client, without loading the whole model."""

import contextlib
import itertools
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np

from nbmail.engine.arrays import NAMES, SPAM, UNLABELLED
from nbmail.engine.explanation import Circumstances, Explanation, explain
from nbmail.engine.scoring import Scorer, Scores
from nbmail.engine.tokens.documents import Tokenized
from nbmail.engine.verdicts import BY_THE_USER, Reason, Thresholds
from nbmail.errors import NbmailError, failing_as
from nbmail.library import settings
from nbmail.library.ingest import batch_jobs
from nbmail.library.library import Library
from nbmail.library.model import training
from nbmail.library.sorting.definitions import load_sorting
from nbmail.library.sorting.rules import overruling_sentence, ruling_on
from nbmail.library.task import Task
from nbmail.mail.message import Message
from nbmail.sources.found import BLOCK, ReadAt, locate, reader_of, reader_of_bytes
from nbmail.sources.mbox_splitter import Splitter
from nbmail.store.label_forms import MEANINGS, Meaning
from nbmail.store.labels import KeptMessage, Mark
from nbmail.store.steps import Action, Verb
from nbmail.wording import tr

PATIENCE = 20.0
"""Seconds that a client waits for a locked file."""


class Judgement(NamedTuple):
    verdict: str
    score: float
    """1 or 0 where a label or a rule decides, and 0.5 where there is no score."""
    reason: str


UNSURE = Judgement("unsure", 0.5, Reason.NO_SCORE.code)


def message_from(data: bytes) -> Message:
    return batch_jobs.Raw.whole(data).message()


def judge(library: Library, messages: Sequence[Message]) -> list[Judgement]:
    model = library.model
    labels = library.labels.stored_labels([message.id for message in messages])
    documents = model.documents([batch_jobs.tokenize(model, message) for message in messages])
    scorer = training.scorer_for(library, model, documents.ids)
    # Like the list, it scores a message without what that message itself has taught.
    learnt = library.model_stores[model.name].lessons_of(list(labels))
    lessons = np.array([learnt.get(message.id, UNLABELLED) for message in messages])
    scores = scorer.score(documents, lessons) if scorer else Scores.unknown(len(messages))
    own = np.array([MEANINGS[labels.get(message.id)].label for message in messages])
    ruling = ruling_on(library, load_sorting(library, with_assignments=False), messages)
    scores = scores.sparing(ruling.is_regular)
    verdicts, reasons = scores.decide(library.setting(settings.THRESHOLDS), own, ruling.overrides)
    # The client may now file these under Junk, which must not come back as something to learn from.
    if len(guessed := np.flatnonzero((verdicts == SPAM) & (reasons != Reason.LABEL))):
        with contextlib.suppress(NbmailError):
            library.choices.add_guesses([messages[row].id for row in guessed.tolist()])
    shown = np.where(np.isin(reasons, BY_THE_USER), verdicts == SPAM, np.nan_to_num(scores.probabilities, nan=0.5))
    return [
        Judgement(NAMES[verdict], float(score), Reason(reason).code)
        for verdict, score, reason in zip(verdicts, shown, reasons, strict=True)
    ]


def explain_message(library: Library, message: Message) -> Explanation:
    model = library.model
    tokenized = batch_jobs.tokenize(model, message)
    scorer = training.scorer_for(library, model, model.documents([tokenized]).ids)
    if not scorer:
        raise NbmailError(tr("The model is being rebuilt; try again in a moment."))
    lesson = library.model_stores[model.name].lessons_of([message.id]).get(message.id, UNLABELLED)
    meaning = MEANINGS[library.labels.stored_labels([message.id]).get(message.id)]._replace(lesson=lesson)
    return explained(library, scorer, message, tokenized, meaning, library.setting(settings.THRESHOLDS))


def explained(
    library: Library, scorer: Scorer, message: Message, tokenized: Tokenized, meaning: Meaning, thresholds: Thresholds
) -> Explanation:
    """Explain a message's score, and name any rule that overrules it."""
    sorting = load_sorting(library, with_assignments=False)
    ruling = ruling_on(library, sorting, [message])
    known = Circumstances(meaning.label, meaning.lesson, ruling.overrides, bool(ruling.is_regular[0]))
    found = explain(scorer, tokenized, thresholds, known)
    return replace(found, overruled=overruling_sentence(sorting, ruling, 0, found.reason))


def teach(library: Library, messages: Iterable[Message], label: str | None, remove: Sequence[str] = ()) -> int:
    """Set `label`, or else remove those in `remove`. Returns how many messages there were."""
    kept_messages = [KeptMessage.of(message) for message in messages if message.raw.strip()]
    with library.labels.writing():
        held = library.labels.labels_of([kept.id for kept in kept_messages])
        marks = [Mark(kept.id, label, kept) for kept in kept_messages if label or held.get(kept.id) in remove]
        library.labels.apply(marks, Action(Verb.MARK, label, len(marks)), history=None)
    return len(kept_messages)


def settle(library: Library) -> str:
    """Train and back up after teaching. The labels are saved, so only a failed backup is told, by what this returns."""
    from nbmail.library.labels.backups import keep_safe  # judging never needs it, and start-up time counts

    with contextlib.suppress(NbmailError):
        training.update(library, Task(), wait=False)
        return keep_safe(library)
    return ""


def messages_in(library: Library, path: str | None, as_mbox: bool, stream: BinaryIO) -> Iterator[Message]:
    """Yield the messages of a file, a folder or else the stream. Unless `as_mbox`, a file is one message."""
    if path and os.path.isdir(path):
        yield from (message for _, message in messages_in_folder(library, path))
    elif path and as_mbox and os.path.isfile(path):
        with failing_as("read", path), open(path, "rb", buffering=0) as file:
            yield from (message for _, message in _split(reader_of(file.fileno())))
    else:
        with failing_as("read", path or "<stdin>"):
            data = Path(path).read_bytes() if path else stream.read()
        yield from ((message for _, message in _split(reader_of_bytes(data))) if as_mbox else [message_from(data)])


def messages_in_folder(library: Library, folder: str) -> Iterator[tuple[str, Message]]:
    """Yield each message of a folder with its file's path, which begins with `folder` as it was given."""
    from nbmail.library.ingest.message_bytes import read_unlisted  # rarely needed, and start-up time counts

    real = os.path.realpath(folder)
    for path, raw in read_unlisted(library, [Path(real)], Task()):
        yield os.path.join(folder, os.path.relpath(path, real)), raw.message()


def pieces_of(data: bytes, as_mbox: bool) -> list[tuple[bytes, Message]]:
    """Split `data` into messages, each with its stretch of bytes. Together the stretches are all of it."""
    found = list(_split(reader_of_bytes(data))) if as_mbox else []
    if not found:
        return [(data, message_from(data))]
    bounds = itertools.pairwise([0, *(start for start, _ in found[1:]), len(data)])
    return [(data[start:end], message) for (start, end), (_, message) in zip(bounds, found, strict=True)]


def _split(read_at: ReadAt) -> Iterator[tuple[int, Message]]:
    """Yield each message of an mbox, with the offset of its separator."""
    splitter = Splitter(read_at)
    for entry in splitter.entries():
        end = entry.end if entry.separator else _end_of(read_at, entry.end)
        location, data = locate("", splitter.read_stored, entry.start, end, entry.form)
        yield entry.start - len(entry.separator), batch_jobs.Raw.at(location, data).message()
        if not entry.separator:
            return  # not an mbox, so a separator in it is the message's own text


def _end_of(read_at: ReadAt, offset: int) -> int:
    while block := read_at(offset, BLOCK):
        offset += len(block)
    return offset
