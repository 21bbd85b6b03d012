"""Print the filter's output. It imports only what it must, so that it works in a broken installation."""

import contextlib
import os
import re
import sys

from nbmail import __version__

UNSURE = "unsure", 0.5
"""The verdict and the score for mail that could not be judged."""

_HEADER_END = rb"(?:\A|\n)(?=\r?\n)"
_OLD_STAMP = rb"(?im)^X-Bogosity[ \t]*:[^\n]*+(?>\n[ \t][^\n]*+)*+\n?"


def stamp_line(verdict: str, score: float) -> str:
    """Write the X-Bogosity header, without a line ending."""
    # KMail takes "yes" or "spam" anywhere in this line for a verdict.
    return f"X-Bogosity: {verdict.capitalize()}, tests=bogofilter, spamicity={score:.6f}, version=nbmail-{__version__}"


def stamped(message: bytes, verdict: str, score: float) -> bytes:
    """Add X-Bogosity as the last header, in place of any that the sender forged. No other byte changes."""
    gap = re.search(_HEADER_END, message)
    end = gap.end() if gap else len(message)
    last_line_end = message.rfind(b"\n", 0, end or 2)
    newline = b"\r\n" if last_line_end > 0 and message[last_line_end - 1 : last_line_end] == b"\r" else b"\n"
    head = re.sub(_OLD_STAMP, b"", message[:end])
    if head and not head.endswith(b"\n"):
        head += newline
    return b"".join([head, stamp_line(verdict, score).encode(), newline, memoryview(message)[end:]])


def write(data: bytes) -> None:
    """Write to the standard output at once and in one piece, since Claws Mail reads each answer with one call."""
    rest = memoryview(data)
    try:
        while rest:  # without a buffer, as under PYTHONUNBUFFERED, a signal cuts a write short
            rest = rest[sys.stdout.buffer.write(rest) :]
        sys.stdout.buffer.flush()
    except OSError as error:
        from nbmail.errors import NbmailError, cannot, is_closed_pipe

        if is_closed_pipe(error):
            raise BrokenPipeError from error
        raise NbmailError(cannot("write", "<stdout>", error)) from error


def drop_unwritten() -> None:
    """Give up what cannot be written. Python would fail on it when it exits, and then change the exit code."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def complain(error: BaseException) -> None:
    """Print a failure as one sentence on standard error. A reader that has had enough, such as `head`, needs none."""
    if isinstance(error, BrokenPipeError):
        return
    sentence = str(error)
    with contextlib.suppress(ImportError):
        from nbmail.library.error_log import sentence_for
        from nbmail.wording import tr

        sentence = tr("Cancelled.") if isinstance(error, KeyboardInterrupt) else sentence_for(error)
    print(f"nbmail-filter: {sentence}", file=sys.stderr)
