"""Write nbmail's log, and turn any failure into one sentence for the user.

Nothing that is logged may hold a password, a token, a subject or a message's text.
"""

import contextlib
import logging
import traceback
from collections.abc import Iterator
from pathlib import Path

from nbmail.errors import NbmailError, cannot
from nbmail.mail.text import one_line, printable
from nbmail.private_files import private_opener
from nbmail.store.lock_files import exclusive
from nbmail.wording import tr

_MOST_LOG_BYTES = 1 << 20


class _PrintableFormatter(logging.Formatter):
    """Keeps control characters out of the log, since a server chooses its folder names and answers."""

    def format(self, record: logging.LogRecord) -> str:
        return "\n".join(map(printable, super().format(record).splitlines()))


class _LogFile(logging.Handler):
    """Appends to the log. It opens the file for each record, so that any other process can rotate it."""

    path: Path | None = None

    def emit(self, record: logging.LogRecord) -> None:
        if not self.path:
            return
        # On Windows this fails while another process is writing. The next record tries again.
        with contextlib.suppress(OSError, NbmailError):
            _rotate_if_full(self.path)
        # A log that cannot be written, as on a full disk, must not stop the work that it describes.
        with (
            contextlib.suppress(OSError),
            open(self.path, "a", encoding="utf-8", errors="replace", opener=private_opener) as file,
        ):
            file.write(self.format(record) + "\n")


def _rotate_if_full(path: Path) -> None:
    if path.stat().st_size > _MOST_LOG_BYTES:
        with exclusive(path.with_name(f"{path.name}.lock"), keep_waiting=lambda: False):
            if path.stat().st_size > _MOST_LOG_BYTES:  # another process may just have rotated it
                path.replace(path.with_name(f"{path.name}.1"))


_FORMATTER = _PrintableFormatter("%(asctime)s %(levelname)s %(message)s")
_LOG = _LogFile(logging.INFO)
_LOG.setFormatter(_FORMATTER)
_logger = logging.getLogger("nbmail")
_logger.setLevel(logging.INFO)
_logger.addHandler(_LOG)
# mail-parser's warnings quote mail, so they are dropped. The reader shows the defects that matter.
logging.getLogger("mailparser").addHandler(logging.NullHandler())


def log_to(file: Path | None) -> None:
    _LOG.path = file


def log_file() -> Path | None:
    return _LOG.path


@contextlib.contextmanager
def verbose_logging() -> Iterator[None]:
    """Also print the log on standard error during the block, with details that the file does not get."""
    handler = logging.StreamHandler()
    handler.setFormatter(_FORMATTER)
    _logger.addHandler(handler)
    _logger.setLevel(logging.DEBUG)
    try:
        yield
    finally:
        _logger.setLevel(logging.INFO)
        _logger.removeHandler(handler)


def sentence_for(error: BaseException) -> str:
    """Say in one sentence what went wrong. A bug also goes to the log, with its traceback."""
    if isinstance(error, NbmailError):
        return one_line(str(error))
    if isinstance(error, MemoryError):
        return tr("There is not enough memory.")
    _logger.error("Unexpected failure", exc_info=error)
    if isinstance(error, OSError):
        return one_line(cannot("use", str(error.filename or "?"), error))
    summary = one_line(traceback.format_exception_only(error)[-1].strip().rpartition("\n")[2])[:200]
    if _LOG.path:
        return tr("nbmail met a bug ({summary}); the details are in {log}.", summary=summary, log=_LOG.path)
    return tr("nbmail met a bug ({summary}).", summary=summary)
