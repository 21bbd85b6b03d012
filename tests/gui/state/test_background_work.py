"""A key press starts no more background work than it needs."""

from nbmail.library.scheduling import scheduler
from nbmail.library.scheduling.job_queue import JobQueue
from nbmail.library.scheduling.scheduler import Scheduler
from nbmail.library.scheduling.source_monitor import SourceMonitor
from tests.support import teach


def record_calls(monkeypatch, owner, name):
    calls, original = [], getattr(owner, name)

    def recording(*arguments, **options):
        calls.append(arguments[1:2])
        return original(*arguments, **options)

    monkeypatch.setattr(owner, name, recording)
    return calls


def test_one_mark_starts_six_jobs_at_most_and_asks_once_for_scoring(start, box, tmp_path, monkeypatch):
    """The jobs save the mark, read the next message, explain it, score, explain it again, and check the backup.

    There are five if scoring ends before the next message has been read.
    """
    monkeypatch.setattr(scheduler, "POLL_SECONDS", 3600)
    monkeypatch.setattr(SourceMonitor, "is_due", False)
    teach(tmp_path)
    user = start(box)
    jobs = record_calls(monkeypatch, JobQueue, "run")
    requests = record_calls(monkeypatch, Scheduler, "_request_scoring")
    user.press("S")
    assert user.verdicts[0] == "✓ Spam"
    assert len(jobs) <= 6, jobs
    assert len(requests) == 1
