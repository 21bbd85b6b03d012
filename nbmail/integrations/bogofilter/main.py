"""The entry of `nbmail-filter`. Every failure exits with 3, since Python's own exit codes would read as verdicts."""

import contextlib
import sys
from collections.abc import Sequence

from nbmail import __version__
from nbmail.integrations.bogofilter.inputs import read
from nbmail.integrations.bogofilter.options import USAGE, Options
from nbmail.integrations.bogofilter.output import UNSURE, complain, drop_unwritten, stamped, write

ERROR = 3
_BLOCK_BYTES = 1 << 20
_VERSION = f"nbmail-filter version {__version__} (speaks as bogofilter version 1.2.5)"


def run(arguments: Sequence[str]) -> int:
    """Run a command line and return its exit code. Under -p, the mail is printed whatever fails."""
    options, to_pass = None, iter(list[str | None]())
    try:
        options = Options(arguments)
        if not options.mistake and ("V" in options or "h" in options):
            print(USAGE if "h" in options else _VERSION)
            return 0
        if "p" in options and not (options.mistake and sys.stdin.isatty()):
            to_pass = options.inputs()
        if options.mistake:
            from nbmail.errors import NbmailError

            raise NbmailError(options.mistake)
        # Only now, so that even a broken installation gives the message back.
        from nbmail.integrations.bogofilter.invocation import Invocation

        return Invocation(options).finish(to_pass)
    except BaseException as error:
        with contextlib.suppress(BaseException):
            for path in to_pass:
                with contextlib.suppress(Exception):  # one that cannot be read must not hold back the others
                    _give_back(path, is_mbox=bool(options and "M" in options))
        with contextlib.suppress(BaseException):
            drop_unwritten()
            complain(error)
        return ERROR


def _give_back(path: str | None, is_mbox: bool) -> None:
    """Print mail that was not judged: a message as unsure, and an mbox as it is."""
    if not is_mbox:
        write(stamped(read(path), *UNSURE))
        return
    with open(path, "rb") if path else contextlib.nullcontext(sys.stdin.buffer) as mbox:
        while block := mbox.read(_BLOCK_BYTES):
            write(block)
