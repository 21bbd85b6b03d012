"""One call of `nbmail-filter`: find the messages, have them judged or learnt, and print the answers."""

from __future__ import annotations

import contextlib
import io
import os
import sys
from collections.abc import Callable, Iterator, Sequence

from nbmail.data_directory import data_directory
from nbmail.integrations.bogofilter.asking import LARGEST_MESSAGE, Answer, running_answer
from nbmail.integrations.bogofilter.inputs import read, read_if_small
from nbmail.integrations.bogofilter.options import Options
from nbmail.integrations.bogofilter.output import UNSURE, complain, stamp_line, stamped, write

TYPE_CHECKING = False  # importing `typing` would slow the filter down
if TYPE_CHECKING:
    from nbmail.integrations.bogofilter.work import FilterWork

_EXIT_CODES = {"spam": 0, "ham": 1, "unsure": 2}
_MOST_ASKED_ABOUT = 30
"""For more paths at once, loading the library takes less time than asking about each."""


class Invocation:
    """Carries out one command line of the filter. It loads the library only if no running nbmail answers."""

    def __init__(self, options: Options) -> None:
        self._options, self._home = options, data_directory(options.home)
        self._work: FilterWork | None = None
        self._last_verdict = "unsure"

    def finish(self, to_pass: Iterator[str | None]) -> int:
        """Judge or learn the mail, and return the exit code.

        Under -p, the mail is at the paths in `to_pass`. Whatever fails, each one that is taken from there is printed.
        """
        options = self._options
        try:
            if "p" in options and "M" in options:
                self._pass_mboxes(to_pass)
            elif "p" in options:
                for path in to_pass:
                    self._pass_message(read(path))
            elif options.teaches:
                # As bogofilter does, training takes an mbox for one even without -M.
                as_mbox, stream = "M" in options or not options.is_bulk, sys.stdin.buffer
                self._tell(self._alone().teach_paths(options.inputs(), as_mbox, stream, options.label, options.removed))
            else:
                for paths in options.input_groups():
                    for file, (verdict, score) in self._classify(paths):
                        self._last_verdict = verdict
                        self._print(file, verdict, score)
        finally:
            if self._work:
                self._work.close()
        return 0 if options.teaches or "e" in options else _EXIT_CODES[self._last_verdict]

    def _alone(self) -> FilterWork:
        from nbmail.integrations.bogofilter.work import FilterWork

        self._work = self._work or FilterWork.at(self._home, on_failure=complain)
        return self._work

    @property
    def _may_ask(self) -> bool:
        """Whether asking can save time. It cannot for an mbox, or once the library is loaded."""
        return not (self._work or self._options.teaches or "M" in self._options)

    def _classify(self, paths: Sequence[str | None]) -> Iterator[tuple[str | None, Answer]]:
        """Judge each message at these paths, or on the standard input. Each answer comes with its file's path."""
        stream, as_mbox = sys.stdin.buffer, "M" in self._options
        while self._may_ask and 0 < len(paths) <= _MOST_ASKED_ABOUT:
            message = read_if_small(path, LARGEST_MESSAGE) if (path := paths[0]) else read(None)
            if message is None or not (answer := running_answer(self._home, message)):
                stream = io.BytesIO(message or b"")
                break
            yield path, answer
            paths = paths[1:]
        if paths and self._options.is_bulk:
            # A client that lists paths waits for each answer, and gives up the whole batch on an error.
            yield from self._alone().judge_or_doubt(paths, as_mbox, stream)
        elif paths:
            yield from self._alone().judge_path(paths[0], as_mbox, stream)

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

    def _tell(self, taught: int) -> None:
        """Say how many messages were taught, if -v asks for that."""
        if "v" in self._options:
            with contextlib.suppress(OSError):
                print(f"# {taught} message{'s' * (taught != 1)}", file=sys.stderr)

    def _pass_message(self, message: bytes) -> None:
        """Print a message with an X-Bogosity header, after learning it if that is asked."""
        options, answer = self._options, UNSURE
        try:
            if options.teaches:
                self._tell(self._alone().teach_message(message, options.label, options.removed))
            asked = running_answer(self._home, message) if self._may_ask else None
            self._last_verdict, _ = answer = asked or self._alone().judge_message(message)
        finally:
            write(stamped(message, *answer))

    def _pass_mboxes(self, paths: Iterator[str | None]) -> None:
        from nbmail.integrations.bogofilter.interrupts import HeldInterrupt  # a delivery's start-up time counts

        work = self._alone()
        for path in paths:
            with HeldInterrupt() as interrupt:
                self._pass_mbox(work, path, interrupt.check)

    def _pass_mbox(self, work: FilterWork, path: str | None, check_cancelled: Callable[[], None]) -> None:
        """Print an mbox as `_pass_message` prints each message. After a failure, the rest is printed as it is."""
        options, printed = self._options, 0
        with work.opened_mbox(path, sys.stdin.buffer) as mbox:
            try:
                if options.teaches:
                    self._tell(work.teach_mbox(mbox, options.label, options.removed))
                for end, answer in work.judge_pieces(mbox):
                    check_cancelled()
                    piece = stamped(mbox.read_at(printed, end - printed), *answer)
                    printed, (self._last_verdict, _) = end, answer
                    write(piece)
            finally:
                for block in mbox.last_reading(printed):
                    write(block)
