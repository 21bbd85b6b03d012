"""Log each bug with its traceback, and tell the user of it in one sentence."""

import contextlib
import logging
import traceback
from pathlib import Path

from nbmail.errors import NbmailError, cannot
from nbmail.mail.text import one_line
from nbmail.private_files import private_opener
from nbmail.wording import tr

_MOST_LOG_BYTES = 1 << 20


class _LogFile(logging.Handler):
    """Writes the log. It opens the file for each record, since processes share it and its disk may be full."""

    path: Path | None = None

    def emit(self, record: logging.LogRecord) -> None:
        with contextlib.suppress(OSError):
            if self.path:
                is_full = self.path.exists() and self.path.stat().st_size > _MOST_LOG_BYTES
                with open(
                    self.path, "w" if is_full else "a", encoding="utf-8", errors="replace", opener=private_opener
                ) as file:
                    print(self.format(record), file=file)


_LOG = _LogFile(logging.WARNING)
_LOG.setFormatter(logging.Formatter("%(asctime)s %(name)s: %(message)s"))
logging.getLogger("nbmail").addHandler(_LOG)
# Its warnings quote mail, and the reader shows the defects that matter.
logging.getLogger("mailparser").addHandler(logging.NullHandler())


def log_to(file: Path | None) -> None:
    _LOG.path = file


def log_file() -> Path | None:
    return _LOG.path


def sentence_for(error: BaseException) -> str:
    """Say in one sentence what went wrong. A bug also goes to the log, with its traceback."""
    if isinstance(error, NbmailError):
        return one_line(str(error))
    if isinstance(error, MemoryError):
        return tr("There is not enough memory.")
    logging.getLogger("nbmail").error("Unexpected failure", exc_info=error)
    if isinstance(error, OSError):
        return one_line(cannot("use", str(error.filename or "?"), error))
    summary = one_line(traceback.format_exception_only(error)[-1].strip().rpartition("\n")[2])[:200]
    if _LOG.path:
        return tr("nbmail met a bug ({summary}); the details are in {log}.", summary=summary, log=_LOG.path)
    return tr("nbmail met a bug ({summary}).", summary=summary)
