"""Use the window as a person would, and print how long each step took."""

import statistics
import sys
import time
from pathlib import Path

SEARCHES = ("free", "the", "linux kernel", '"click here"', "from:hotmail subject:money", "re before:2002-08")


class Driver:
    def __init__(self, window):
        self.window, self.mail = window, window.mail
        self.longest_stall, self._last_beat = 0.0, time.time()
        self._heart = QTimer(interval=2, timerType=Qt.TimerType.PreciseTimer)
        self._heart.timeout.connect(self._beat)
        self._heart.start()

    def _beat(self):
        now = time.time()
        self.longest_stall, self._last_beat = max(self.longest_stall, now - self._last_beat), now

    def until(self, holds):
        loop, timer = QEventLoop(), QTimer(interval=2)
        timer.timeout.connect(lambda: holds() and loop.quit())
        timer.start()
        if not holds():
            loop.exec()

    def timed(self, act, is_done):
        """From the act until its result is painted."""
        began = time.time()
        act()
        self.until(is_done)
        self.mail.list.viewport().repaint()
        return time.time() - began

    def mark(self):
        position = self.mail.list.position
        began, revision = time.time(), self.window.session.snapshot.trained.stamp.revision
        action = (
            self.window.commands.ham
            if self.mail.messages.row_at(position).verdict == "spam"
            else self.window.commands.spam
        )
        shown = self.timed(action.trigger, lambda: self.mail.messages.row_at(position).is_labelled)
        session = self.window.session
        self.timed(lambda: None, lambda: session.snapshot.trained.stamp.revision > revision and self._shows_scores())
        visible = time.time() - began
        self.until(lambda: session.snapshot.is_whole)
        rescored = time.time() - began
        self.until(lambda: session.scheduler.is_settled)
        return shown, visible, rescored

    def _shows_scores(self):
        snapshot = self.window.session.snapshot
        return snapshot.scored[snapshot.catalog.rows_of(self.mail.list.visible_numbers())].all()

    def assign(self):
        position, session = self.mail.list.position, self.window.session
        began, guesser = time.time(), session.snapshot.guessed.guesser
        before = self.mail.messages.row_at(position).category
        action = self.window.commands.category_keys[bool(before and before.category.position == 1)]
        shown = self.timed(action.trigger, lambda: self.mail.messages.row_at(position).category != before)
        self.until(lambda: session.snapshot.guessed.guesser is not guesser and session.snapshot.guessed.is_done.all())
        guessed = time.time() - began
        self.until(lambda: session.scheduler.is_settled)
        return shown, guessed

    def open_last(self):
        return self.timed(lambda: self.mail.list.go_to(self.mail.messages.rowCount()), lambda: self.mail.reader.opened)

    def query(self, **changes):
        return self.timed(lambda: self.mail.show_query(Query(**changes)), lambda: not self.mail._jobs.is_busy)


def report(name, seconds):
    worst = f" (worst {1000 * max(seconds):,.0f})" if len(seconds) > 1 else ""
    print(f"  {name:34}{1000 * statistics.median(seconds):9,.0f} ms{worst}", flush=True)


def drive(window, started):
    driver = Driver(window)
    driver.timed(lambda: None, lambda: window.mail.messages.rowCount())
    report("first rows", [time.time() - started])
    driver.longest_stall = 0
    driver.until(lambda: window.session.scheduler.is_current)
    report("all read and scored", [time.time() - started])
    from tests.gui.user import is_idle

    driver.until(lambda: is_idle(window.session))
    report("all words indexed", [time.time() - started])
    report("longest stall until then", [driver.longest_stall])
    driver.longest_stall = 0
    shown, visible, rescored = zip(*(driver.mark() for _ in range(7)), strict=True)
    report("mark shown", shown)
    report("visible rows rescored", visible)
    report("whole list rescored", rescored)
    if window.session.snapshot.definitions.categories:
        shown, guessed = zip(*(driver.assign() for _ in range(7)), strict=True)
        report("category shown", shown)
        report("whole list guessed again", guessed)
    report("last message opened", [driver.open_last()])
    report("search", [driver.query(text=text) for text in SEARCHES])
    report("sort", [driver.query(sort=column) for column in COLUMNS])
    report("next Review batch", [driver.query(view=View.REVIEW)])
    report("longest stall meanwhile", [driver.longest_stall])
    if sys.platform == "linux":
        peak = int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) >> 10
        print(f"  {'peak memory':34}{peak:9,} MB")
    window.close()


if __name__ == "__main__":
    # Here, because worker processes import this module and must not load Qt.
    import nbmail.launch  # noqa: F401, I001
    from PySide6.QtCore import QEventLoop, Qt, QTimer

    from nbmail.gui import app
    from nbmail.gui.mail.message_model import COLUMNS
    from nbmail.library.browse.views import Query, View

    with app.opened([Path(path) for path in sys.argv[2:]], demo=False, model=None) as opened_window:
        drive(opened_window, float(sys.argv[1]))
