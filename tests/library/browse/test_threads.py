import contextlib
import gc
import threading
import weakref

from nbmail.library.browse.threads import in_threads
from nbmail.library.task import Cancelled


def test_a_cancelled_job_is_freed_without_a_collection(request):
    def job(number):
        if number:
            raise Cancelled

    jobs, is_freed = in_threads(job, [0, 1, 2]), threading.Event()
    weakref.finalize(job, is_freed.set)
    del job
    gc.disable()
    request.addfinalizer(gc.enable)
    with contextlib.suppress(Cancelled):
        list(jobs)
    assert is_freed.wait(120)  # a thread lets go of its job just after it has told the result
