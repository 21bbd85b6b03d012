"""The entry of `nbmail-filter`. Every failure exits with 3, since Python's own exit codes would read as verdicts."""

import contextlib
import sys
from collections.abc import Sequence

from nbmail import __version__
from nbmail.integrations.bogofilter.inputs import read_into
from nbmail.integrations.bogofilter.options import USAGE, Options
from nbmail.integrations.bogofilter.output import UNSURE, complain, stamped, write

ERROR = 3
_VERSION = f"nbmail-filter version {__version__} (speaks as bogofilter version 1.2.5)"


def run(arguments: Sequence[str]) -> int:
    """Run a command line and return its exit code. Under -p, the mail is printed whatever fails."""
    held: list[bytes] = []
    options = None
    try:
        options = Options(arguments)
        if not options.mistake and ("V" in options or "h" in options):
            print(USAGE if "h" in options else _VERSION)
            return 0
        if "p" in options and not (options.mistake and sys.stdin.isatty()):
            read_into(held, options.inputs())
        if options.mistake:
            from nbmail.errors import NbmailError

            raise NbmailError(options.mistake)
        # Only now, so that even a broken installation gives the message back.
        from nbmail.integrations.bogofilter.invocation import Invocation

        code, output = Invocation(options).finish(held)
        held.clear()
        write(output)
        return code
    except BaseException as error:
        with contextlib.suppress(BaseException):
            for data in held:
                write(data if options and "M" in options else stamped(data, *UNSURE))
        with contextlib.suppress(BaseException):
            complain(error)
        return ERROR
