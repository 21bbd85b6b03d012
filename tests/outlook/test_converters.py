"""A converter that crashes or hangs costs only the item that made it."""

import pytest

from nbmail.library.ingest import converters
from nbmail.library.ingest.converters import Converters
from nbmail.library.task import Cancelled, Task
from tests.outlook.faults import misbehave


def run(*batches):
    with Converters(Task()) as workers:
        return list(workers.run(misbehave, batches))


def test_a_batch_that_crashes_its_worker_is_run_item_by_item():
    assert run(["a", "crash"], ["b", "c"]) == [(["a"], 1), (["crash"], None), (["b", "c"], 2)]


def test_an_item_that_hangs_its_worker_costs_no_other(monkeypatch):
    monkeypatch.setattr(converters, "PATIENCE", 5)
    # A busy machine may split any batch.
    converted = [(item, result is not None) for batch, result in run(["a", "hang"], ["b", "c"]) for item in batch]
    assert converted == [("a", True), ("hang", False), ("b", True), ("c", True)]


def test_a_conversion_can_be_cancelled_while_its_worker_is_busy():
    task = Task()
    with Converters(task) as workers:
        results = workers.run(misbehave, [["a"], ["hang"]])
        assert next(results) == (["a"], 1)
        task.cancel()
        with pytest.raises(Cancelled):
            next(results)
