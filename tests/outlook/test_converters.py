"""A converter that crashes or hangs costs only the item that made it."""

import os

import pytest

from nbmail.library.ingest.worker_pool import CONVERSION_TIMEOUT, WorkerPool
from nbmail.library.task import Cancelled, Task
from tests.outlook.faults import misbehave


@pytest.mark.parametrize("fault", ["crash", "hang"])
def test_an_item_that_ends_its_worker_costs_no_other(fault):
    timeout = (20 if os.name == "nt" else 4) if fault == "hang" else CONVERSION_TIMEOUT
    with WorkerPool(Task(), timeout) as workers:
        results = list(workers.convert(misbehave, [["a", fault], ["b", "c"]]))
    assert results == [(["a"], 1), ([fault], None), (["b", "c"], 2)]


def test_a_conversion_can_be_cancelled_while_its_worker_is_busy():
    task = Task()
    with WorkerPool(task, CONVERSION_TIMEOUT) as workers:
        results = workers.convert(misbehave, [["a"], ["hang"]])
        assert next(results) == (["a"], 1)
        task.cancel()
        with pytest.raises(Cancelled):
            next(results)
