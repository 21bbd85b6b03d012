"""One call of `nbmail-filter`: find the messages, then judge or learn them."""

import contextlib
import itertools
import math
import os
import sys
from collections.abc import Iterable, Iterator
from typing import TypeVar

from nbmail.engine.verdicts import Judgement, Reason
from nbmail.errors import NbmailError
from nbmail.integrations.bogofilter.options import Options
from nbmail.integrations.bogofilter.output import complain, stamp_line, stamped, write
from nbmail.library.changes import teaching
from nbmail.library.ingest import client_mail
from nbmail.library.judging.arriving import judge_messages
from nbmail.library.library import Library
from nbmail.library.model import training
from nbmail.mail.message import Message

Tag = TypeVar("Tag")

UNSURE = Judgement("unsure", Reason.NO_SCORE, None, math.nan)
_EXIT_CODES = {"spam": 0, "ham": 1, "unsure": 2}
_BATCH = 500
"""Messages judged together: enough to share the cost of asking the model, without holding a whole mbox in memory."""


class Invocation:
    """Carries out one command line of the filter."""

    def __init__(self, options: Options) -> None:
        self._options = options
        self._library = Library(options.home, patience=client_mail.PATIENCE)
        self._last = UNSURE

    def finish(self, held: list[bytes]) -> tuple[int, bytes]:
        """Judge or learn the mail, and return the exit code and what -p prints.

        Under -p the mail is in `held`; otherwise it is read from where the options say.
        """
        options, output = self._options, b""
        with self._library:
            if "p" in options:
                output = b"".join(map(self._pass_through, held))
            elif options.teaches:
                self._teach(message for path in options.inputs() for _, message in self._messages(path))
            else:
                for path in options.inputs():
                    self._classify(path)
        return 0 if options.teaches or "e" in options else _EXIT_CODES[self._last.verdict], output

    def _messages(self, path: str | None) -> Iterator[tuple[str | None, Message]]:
        # As bogofilter does, training takes an mbox for one even without -M.
        as_mbox = "M" in self._options or (self._options.teaches and not self._options.is_bulk)
        return client_mail.messages_in(self._library, path, as_mbox, sys.stdin.buffer)

    def _classify(self, path: str | None) -> None:
        """Print an answer for each message at `path`, or on the standard input."""
        try:
            for file, judgement in self._judge(self._messages(path)):
                self._answer(file, judgement)
        except NbmailError as error:
            if not self._options.is_bulk:
                raise
            # The client is waiting for this answer, and gives up the whole batch on an error.
            complain(error)
            self._last = UNSURE
            self._answer(path, UNSURE)

    def _judge(self, tagged: Iterator[tuple[Tag, Message]]) -> Iterator[tuple[Tag, Judgement]]:
        """Judge messages in batches, and yield each judgement with its message's tag. The last gives the exit code."""
        while batch := list(itertools.islice(tagged, _BATCH)):
            tags, messages = zip(*batch, strict=True)
            training.catch_up_unless_busy(self._library)
            judgements = judge_messages(self._library, messages).judgements()
            self._last, pairs = judgements[-1], zip(messages, judgements, strict=True)
            self._remember([message.id for message, one in pairs if one.verdict == "spam" and not one.label])
            yield from zip(tags, judgements, strict=True)

    def _remember(self, flagged: list[bytes]) -> None:
        """Note the spam that the client is about to file. If that fails, the verdicts still stand."""
        try:
            teaching.remember_flagged(self._library, flagged)
        except NbmailError as error:
            complain(error)

    def _answer(self, path: str | None, judgement: Judgement) -> None:
        """Print a judgement in the form that -T, -t or -v asks for, if one does."""
        letter, score = judgement.verdict[0].upper(), judgement.score_for_clients
        if "T" in self._options:
            line = f"{score:.16f}" if self._options.letters.count("T") > 1 else f"{letter} {score:g}"
        elif "t" in self._options:
            line = f"{letter} {score:.6f}"
        elif "v" in self._options:
            line = stamp_line(judgement.verdict, score)
        else:
            return
        prefix = os.fsencode(path) + b" " if path and self._options.is_bulk else b""
        write(prefix + line.encode() + b"\n")

    def _teach(self, messages: Iterable[Message]) -> None:
        count = teaching.teach(self._library, messages, self._options.label, self._options.removed)
        if failure := teaching.train_and_back_up(self._library):
            complain(NbmailError(failure))
        if "v" in self._options:
            with contextlib.suppress(OSError):
                print(f"# {count} message{'s' * (count != 1)}", file=sys.stderr)

    def _pass_through(self, data: bytes) -> bytes:
        """Return the mail with an X-Bogosity header on each message, after learning it if that is asked."""
        return b"".join(stamped(piece, one.verdict, one.score_for_clients) for piece, one in self._judge_pieces(data))

    def _judge_pieces(self, data: bytes) -> list[tuple[bytes, Judgement]]:
        """Judge each message in `data`. The parsed messages are let go on return, which leaves room for the output."""
        pieces = client_mail.pieces_of(data, as_mbox="M" in self._options)
        if self._options.teaches:
            self._teach(message for _, message in pieces)
        return list(self._judge(iter(pieces)))
