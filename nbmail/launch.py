"""The installed commands. Each imports only its own front end, because start-up time counts."""

from __future__ import annotations

import atexit
import contextlib
import gc
import io
import os
import sys

TYPE_CHECKING = False  # importing `typing` would slow the filter down
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from pathlib import Path

# The matrices are tiny: starting a thread for each core would cost more than it gains.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# Importing makes many objects and no garbage.
gc.set_threshold(100_000)

_LARGE_FILE_BYTES = 4 << 20
INTERRUPTED = 130
"""The exit code after Ctrl-C."""


def nbmail() -> None:
    exit_with = _quick_exit()
    try:
        _start_worker_for_large_file(sys.argv[1:])
        from nbmail.cli.main import run
    except KeyboardInterrupt:  # nothing has been done yet, so there is nothing to say
        sys.exit(INTERRUPTED)
    exit_with(run(sys.argv[1:], _open_window))


def window() -> None:
    """Open the window from a menu entry. There is no terminal, so a failure is shown in a dialog."""
    _take_home_option()
    if sys.argv[1:] in (["--background"], ["--background", "--paused"]):
        sys.exit(_run_in_background(is_paused="--paused" in sys.argv))
    from nbmail.cli.main import run

    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()) as failure:
        code = run(["open", *sys.argv[1:]], _open_window)
    if code:
        if sys.stderr:
            sys.stderr.write(failure.getvalue())
        _show_failure(failure.getvalue().strip().rpartition("\n")[2].removeprefix("nbmail: "))
    gc.freeze()  # so that exiting walks nothing
    sys.exit(code)


def bogofilter() -> None:
    exit_with = _quick_exit()
    from nbmail.integrations.bogofilter.main import run

    exit_with(run(sys.argv[1:]))


def thunderbird_host() -> None:
    from nbmail.integrations.thunderbird.host import serve

    serve(sys.stdin.buffer, sys.stdout.buffer)


def _quick_exit() -> Callable[[int], None]:
    """Return a function that exits as `sys.exit` does, but does not free each module's objects.

    Threads are still joined, and later exit handlers still run. Earlier ones do not, so call this before any import.
    """
    codes: list[int] = []

    @atexit.register
    def end_process() -> None:
        with contextlib.suppress(OSError, ValueError):  # Python's own exit then reports it
            for stream in filter(None, (sys.stdout, sys.stderr)):
                stream.flush()
            if codes:
                os._exit(codes[0])

    def exit_with(code: int) -> None:
        codes.append(code)
        sys.exit(code)

    return exit_with


def _start_worker_for_large_file(arguments: list[str]) -> None:
    """If the command adds a large file, let a worker load while the command does, and not afterwards."""
    paths = arguments[1:] if arguments[:1] == ["add"] else []
    if any(os.path.isfile(path) and os.path.getsize(path) > _LARGE_FILE_BYTES for path in paths):
        from nbmail.library.ingest.worker import start_spare

        start_spare("nbmail.library.ingest.batch_jobs")


def _take_home_option() -> None:
    """Turn a leading `--home FOLDER` into NBMAIL_HOME. What Windows starts at login can be given no variables."""
    if len(sys.argv) > 2 and sys.argv[1] == "--home":
        os.environ["NBMAIL_HOME"] = sys.argv[2]
        del sys.argv[1:3]


def _open_window(paths: Sequence[Path], demo: bool, model: str | None) -> None:
    from nbmail.system_check import check_qt_can_start

    check_qt_can_start()
    from nbmail.gui.app import run

    run(paths, demo, model)


def _run_in_background(is_paused: bool) -> int:
    """Run the tray icon. This does without the command line's code, which would load the whole library."""
    from nbmail.errors import NbmailError
    from nbmail.system_check import check_qt_can_start

    try:
        check_qt_can_start()
        from nbmail.gui.background.app import run

        run(is_paused)
    except NbmailError as error:
        if sys.stderr:
            print(f"nbmail: {error}", file=sys.stderr)
        _show_failure(str(error))
        return 1
    return 0


def _show_failure(text: str) -> None:
    from nbmail.errors import NbmailError
    from nbmail.system_check import check_qt_can_start

    with contextlib.suppress(NbmailError):
        check_qt_can_start()
        from nbmail.gui.application import show_failure

        show_failure(text)
