import queue
import subprocess
import sys
import threading
from dataclasses import replace
from types import SimpleNamespace

import pytest

from nbmail.errors import NbmailError
from nbmail.library.changes import marks
from nbmail.library.changes.commit import commit
from nbmail.library.ingest import importer
from nbmail.library.scheduling import import_pace, job_queue
from nbmail.library.scheduling import scheduler as scheduling
from nbmail.library.scheduling.job_queue import JobQueue
from nbmail.library.scheduling.scheduler import POLL_SECONDS, PendingMark, Scheduler, Scoring, Work
from nbmail.library.task import Task
from tests.support import many, nbmail, write_mbox


class FrontEnd:
    """An event loop that a test turns by hand, and a listener that takes notes."""

    def __init__(self):
        self.calls, self.timer = queue.SimpleQueue(), None
        self.passes, self.said, self.errors = 0, [], []
        self.post, self.say, self.fail = self.calls.put, self.said.append, self.errors.append

    def set_timer(self, seconds, call):
        self.timer = seconds, call

    def fire_timer(self):
        (_, call), self.timer = self.timer, None
        call()

    def run_until(self, holds):
        while not holds():
            if self.timer and self.timer[0] < POLL_SECONDS and self.calls.empty():
                self.fire_timer()
            else:
                self.calls.get(timeout=120)()

    def on_pass(self):
        self.passes += 1

    def on_snapshot(self, is_rescored):
        pass

    def on_activity(self, work):
        pass


@pytest.fixture
def front():
    return FrontEnd()


@pytest.fixture
def scheduler(library, front, tmp_path):
    importer.add(library, [write_mbox(tmp_path / "box", many("ham", 3))], Task())
    scheduler = Scheduler(library, front, front)
    scheduler.start()
    front.run_until(lambda: scheduler.is_settled)
    yield scheduler
    scheduler.close()


@pytest.fixture
def gate(monkeypatch):
    """Holds each pass of scoring until it is set."""
    gate, updated = threading.Event(), scheduling.updated
    monkeypatch.setattr(scheduling, "updated", lambda *given: gate.wait(120) and (given[-1].check() or updated(*given)))
    yield gate
    gate.set()


def test_it_needs_no_qt():
    script = "import sys, nbmail.library.scheduling.source_jobs; sys.exit('PySide6' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], timeout=120).returncode == 0


def test_it_rests_and_polls_for_other_programs_changes(scheduler, front, tmp_path):
    assert (scheduler.scoring, scheduler.is_current, front.timer[0]) == (Scoring.RESTING, True, POLL_SECONDS)
    nbmail("train", "ham", tmp_path / "box")
    front.fire_timer()
    front.run_until(lambda: scheduler.is_settled)
    assert labels(scheduler) == ["ham"] * 3


def test_changes_during_a_pass_are_served_by_one_more(scheduler, front, gate):
    before = front.passes
    scheduler.resume()
    assert scheduler.scoring is Scoring.DUE
    front.fire_timer()
    assert scheduler.scoring is Scoring.RUNNING
    for _ in range(5):
        scheduler.resume()
    assert (scheduler.scoring, scheduler.is_settled) == (Scoring.OUTDATED, False)
    gate.set()
    front.run_until(lambda: scheduler.is_settled)
    assert front.passes - before == 2


def test_stopped_scoring_stays_stopped_until_resumed(scheduler, front, gate):
    front.fire_timer()
    scheduler.cancel_most_visible()
    gate.set()
    scheduler.run(Work.QUICK_CHANGE, lambda _: None)
    front.run_until(lambda: scheduler.is_settled)
    assert (scheduler.scoring, scheduler.is_current, front.timer, front.errors) == (Scoring.STOPPED, False, None, [])
    assert front.said[0].startswith("Scoring was stopped")
    scheduler.resume()
    front.run_until(lambda: scheduler.is_current)


def test_a_failure_that_polling_meets_again_is_told_once(scheduler, front, monkeypatch):
    def fail(*_):
        raise NbmailError("The disk failed.")

    monkeypatch.setattr(scheduling, "updated", fail)
    for _ in range(3):
        front.fire_timer()
        front.run_until(lambda: scheduler.is_settled)
    assert (list(map(str, front.errors)), scheduler.is_current) == (["The disk failed."], False)


def test_a_quick_change_does_not_wait_for_a_bulk_one_but_settling_does(scheduler, front):
    heard, gate = [], threading.Event()
    scheduler.run(Work.BULK_CHANGE, lambda _: gate.wait(120), lambda _: heard.append("bulk"))
    scheduler.when_settled(lambda: heard.append("settled"))
    scheduler.run(Work.QUICK_CHANGE, lambda _: None, lambda _: heard.append("quick"))
    front.run_until(lambda: heard)
    assert scheduler.is_writing
    gate.set()
    front.run_until(lambda: "settled" in heard)
    assert heard == ["quick", "bulk", "settled"]


def test_a_pending_mark_shows_until_the_model_has_it_and_no_longer(scheduler, front, library):
    catalog = scheduler.snapshot.catalog
    saved, refused = PendingMark({catalog.ids[0]: "spam"}), PendingMark({catalog.ids[1]: "ham"})
    scheduler.pending_marks += [saved, refused]
    scheduler.show_pending_marks()
    targets = marks.targets(catalog, catalog.numbers[:1], "spam")
    saved.revision = commit(library, marks.marking(targets)).step.revision
    scheduler.resume()
    front.run_until(lambda: scheduler.is_settled)
    assert (scheduler.pending_marks, labels(scheduler)[:2]) == ([refused], ["spam", "ham"])
    scheduler.pending_marks.clear()
    scheduler.show_pending_marks()
    assert labels(scheduler)[:2] == ["spam", None]


def test_a_pass_gives_way_to_a_later_mark_once_the_visible_rows_are_scored(scheduler, front, library, monkeypatch):
    catalog, gate, updated, finished = scheduler.snapshot.catalog, threading.Event(), scheduling.updated, []

    def pausing_after_the_visible_rows(library, start, priority, awaits_mail, task):
        snapshot = updated(library, start, priority, awaits_mail, task)
        priority.on_scored(replace(snapshot, is_whole=False))
        gate.wait(120)
        task.check()
        finished.append(snapshot)
        return snapshot

    def mark(row):
        step = commit(library, marks.marking(marks.targets(catalog, catalog.numbers[[row]], "spam"))).step
        scheduler.resume()
        scheduler.pending_marks.append(PendingMark(step.changes, step.revision))
        scheduler.show_pending_marks()

    monkeypatch.setattr(scheduling, "updated", pausing_after_the_visible_rows)
    mark(0)
    front.run_until(lambda: not scheduler.snapshot.is_whole)
    mark(1)
    gate.set()
    front.run_until(lambda: scheduler.is_settled)
    assert (len(finished), scheduler.is_current, front.said, front.errors) == (1, True, [], [])
    assert labels(scheduler) == ["spam", "spam", None]


def test_only_the_latest_job_is_heard_and_cancelling_is_no_error(front):
    heard, gate, jobs = [], threading.Event(), JobQueue(front.post, front.fail, lambda: None)
    jobs.run(lambda task: gate.wait(120) and task.check(), cancelled=lambda: heard.append("cancelled"))
    for number in range(3):
        jobs.run_latest(lambda _, number=number: number, heard.append)
    gate.set()
    front.run_until(lambda: not jobs.is_busy)
    jobs.close()
    assert (heard, front.errors) == (["cancelled", 2], [])


def labels(scheduler):
    return [scheduler.snapshot.judge.judgement(row).label for row in range(3)]


def test_late_in_an_import_more_mail_waits_longer_than_the_users_change(monkeypatch):
    clock, pace = SimpleNamespace(monotonic=lambda: clock.now, now=1000), import_pace.ImportPace()
    monkeypatch.setattr(import_pace, "time", clock)

    def rest_after_pass(ending_at):
        clock.now = ending_at - 1
        pace.begin_pass()
        clock.now = ending_at
        pace.end_pass(has_rows=True)
        return pace.rest()

    pace.note_import(is_running=True)
    assert [rest_after_pass(end) for end in (1002, 1014, 2000)] == [3, 3.5, 4]
    pace.note_change()
    assert pace.rest() == 3
    pace.note_import(is_running=False)
    assert pace.rest() == 0


def test_progress_that_only_counts_on_is_not_shown_each_time(front, monkeypatch):
    monkeypatch.setattr(job_queue, "time", SimpleNamespace(monotonic=lambda: 0))
    shown, jobs = [], JobQueue(front.post, front.fail, lambda: jobs.progress and shown.append(jobs.progress.activity))
    jobs.run(lambda task: [task.report(text) for text in ("Read 900", "Read 1,000", "Erasing")])
    front.run_until(lambda: not jobs.is_busy)
    jobs.close()
    assert shown == ["Read 900", "Erasing"]
