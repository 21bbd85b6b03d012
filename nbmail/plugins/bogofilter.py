"""`nbmail-filter`. Python's own exit codes would read as verdicts, so every failure ends as 3."""

import contextlib
import sys
from collections.abc import Sequence
from pathlib import Path

from nbmail import __version__
from nbmail.errors import failing_as
from nbmail.plugins.bogofilter_flags import USAGE, Flags, asks_passthrough
from nbmail.plugins.bogofilter_output import complain, stamped, write

ERROR = 3


def run(arguments: Sequence[str]) -> int:
    held, flags = None, None
    try:
        flags = Flags(arguments)
        if "V" in flags or "h" in flags:
            print(
                USAGE if "h" in flags else f"nbmail-filter version {__version__} (speaks as bogofilter version 1.2.5)"
            )
            return 0
        if "p" in flags and not flags.is_bulk:
            with failing_as("read", flags.input or "the input"):
                held = Path(flags.input).read_bytes() if flags.input else sys.stdin.buffer.read()
        # Only now, so that even a broken installation gives the message back.
        from nbmail.plugins.bogofilter_run import Run

        code, output = Run(flags).finish(held)
        held = None
        write(output)
        return code
    except BaseException as error:
        with contextlib.suppress(BaseException):
            if not flags and asks_passthrough(arguments) and not sys.stdin.isatty():
                held = sys.stdin.buffer.read()
            if held is not None:
                write(held if flags and "M" in flags else stamped(held, "unsure", 0.5))
        with contextlib.suppress(BaseException):
            complain(error)
        return ERROR
