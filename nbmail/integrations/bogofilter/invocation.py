"""One call of `nbmail-filter`: find the messages, have them judged or learnt, and print the answers."""

from __future__ import annotations

import contextlib
import io
import os
import sys
from collections.abc import Iterable

from nbmail.data_directory import data_directory
from nbmail.integrations.bogofilter.asking import LARGEST_MESSAGE, Answer, running_answer
from nbmail.integrations.bogofilter.inputs import read, read_if_small
from nbmail.integrations.bogofilter.options import Options
from nbmail.integrations.bogofilter.output import complain, stamp_line, stamped, write

TYPE_CHECKING = False  # importing `typing` would slow the filter down
if TYPE_CHECKING:
    from nbmail.integrations.bogofilter.work import FilterWork
    from nbmail.mail.message import Message

_EXIT_CODES = {"spam": 0, "ham": 1, "unsure": 2}


class Invocation:
    """Carries out one command line of the filter. It loads the library only if no running nbmail answers."""

    def __init__(self, options: Options) -> None:
        self._options, self._home = options, data_directory(options.home)
        self._work: FilterWork | None = None
        self._last_verdict = "unsure"

    def finish(self, held: list[bytes]) -> tuple[int, bytes]:
        """Judge or learn the mail, and return the exit code and what -p prints.

        Under -p the mail is in `held`; otherwise it is read from where the options say.
        """
        options, output = self._options, b""
        try:
            if "p" in options:
                output = b"".join(map(self._pass_through, held))
            elif options.teaches:
                # As bogofilter does, training takes an mbox for one even without -M.
                work, as_mbox = self._alone(), "M" in options or not options.is_bulk
                paths = options.inputs()
                self._teach(found for path in paths for found in work.messages_in(path, as_mbox, sys.stdin.buffer))
            else:
                for path in options.inputs():
                    for file, (verdict, score) in self._classify(path):
                        self._last_verdict = verdict
                        self._print(file, verdict, score)
        finally:
            if self._work:
                self._work.library.close()
        return 0 if options.teaches or "e" in options else _EXIT_CODES[self._last_verdict], output

    def _alone(self) -> FilterWork:
        from nbmail.integrations.bogofilter.work import FilterWork

        self._work = self._work or FilterWork.at(self._home, on_failure=complain)
        return self._work

    @property
    def _may_ask(self) -> bool:
        """Whether asking can save time. It cannot for an mbox, or once the library is loaded."""
        return not (self._work or self._options.teaches or "M" in self._options)

    def _classify(self, path: str | None) -> Iterable[tuple[str | None, Answer]]:
        """Judge each message at `path`, or on the standard input. Each answer comes with its file's path."""
        stream = sys.stdin.buffer
        if self._may_ask and (message := read_if_small(path, LARGEST_MESSAGE) if path else read(None)) is not None:
            if answer := running_answer(self._home, message):
                return [(path, answer)]
            stream = io.BytesIO(message)
        work = self._alone()
        messages = work.messages_in(path, "M" in self._options, stream)
        # A client that lists paths waits for each answer, and gives up the whole batch on an error.
        return work.judge_or_doubt(path, messages) if self._options.is_bulk else work.judge(messages)

    def _print(self, path: str | None, verdict: str, score: float) -> None:
        """Print an answer in the form that -T, -t or -v asks for, if one does."""
        letter = verdict[0].upper()
        if "T" in self._options:
            line = f"{score:.16f}" if self._options.letters.count("T") > 1 else f"{letter} {score:g}"
        elif "t" in self._options:
            line = f"{letter} {score:.6f}"
        elif "v" in self._options:
            line = stamp_line(verdict, score)
        else:
            return
        prefix = os.fsencode(path) + b" " if path and self._options.is_bulk else b""
        write(prefix + line.encode() + b"\n")

    def _teach(self, messages: Iterable[tuple[object, Message]]) -> None:
        count = self._alone().teach(messages, self._options.label, self._options.removed)
        if "v" in self._options:
            with contextlib.suppress(OSError):
                print(f"# {count} message{'s' * (count != 1)}", file=sys.stderr)

    def _pass_through(self, data: bytes) -> bytes:
        """Return the mail with an X-Bogosity header on each message, after learning it if that is asked."""
        judged = self._judge_pieces(data)
        _, (self._last_verdict, _) = judged[-1]
        return b"".join(stamped(piece, *answer) for piece, answer in judged)

    def _judge_pieces(self, data: bytes) -> list[tuple[bytes, Answer]]:
        """Judge each message in `data`. The parsed messages are let go on return, which leaves room for the output."""
        if self._may_ask and (answer := running_answer(self._home, data)):
            return [(data, answer)]
        pieces = self._alone().pieces_of(data, as_mbox="M" in self._options)
        if self._options.teaches:
            self._teach(pieces)
        return list(self._alone().judge(pieces))
