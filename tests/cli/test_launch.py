"""How the installed commands start and end."""

import subprocess
import sys

import pytest

from tests.support import call, listed, message, write_mbox

WATCHED = """
import atexit, multiprocessing, sys, threading, time
from nbmail import launch
from nbmail.cli import main

def run(*_):
    print(len(multiprocessing.active_children()), end=" ")
    atexit.register(print, "handler", end="")
    threading.Thread(target=lambda: (time.sleep(0.1), print("thread", end=" "))).start()
    return 7

main.run = run
launch.nbmail()
"""

INTERRUPTED = """
import multiprocessing, os, signal, sys, time
from nbmail import launch

class Interrupter:
    def find_spec(self, name, *_):
        if name == "nbmail.cli.main":
            (worker,) = multiprocessing.active_children()
            for _ in range(100):
                os.kill(worker.pid, signal.SIGINT)
                time.sleep(0.003)
            print(worker.is_alive(), end="")
            signal.raise_signal(signal.SIGINT)

signal.signal(signal.SIGINT, signal.default_int_handler)  # a job in the background ignores it
sys.meta_path.insert(0, Interrupter())
launch.nbmail()
"""


@pytest.fixture
def large(tmp_path):
    return write_mbox(tmp_path / "large", [message(str(number), "word " * 10_000) for number in range(100)])


def test_a_large_file_is_read_whole_by_the_worker_that_started_early(large):
    done = call("nbmail", "add", large)
    assert (done.returncode, done.stdout.strip(), done.stderr) == (0, b"100 messages.", b"")
    assert [row["subject"] for row in listed()] == list(map(str, range(100)))


def test_a_worker_that_is_never_needed_ends_quietly(large):
    done = call("nbmail", "add", large, "--no-such-option")
    assert (done.returncode, done.stderr.count(b"\n")) == (2, 1)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no signals between processes")
def test_ctrl_c_while_a_command_and_its_worker_load_prints_no_traceback(large):
    done = subprocess.run([sys.executable, "-c", INTERRUPTED, "add", large], capture_output=True, timeout=60)
    assert (done.returncode, done.stdout, done.stderr) == (130, b"True", b"")


@pytest.mark.parametrize(
    ("command", "name", "workers"), [("add", "large", 1), ("add", "small", 0), ("list", "large", 0)]
)
def test_only_adding_a_large_file_starts_a_worker_and_exiting_skips_nothing(large, command, name, workers):
    write_mbox(large.with_name("small"), [message()])
    done = subprocess.run(
        [sys.executable, "-c", WATCHED, command, large.with_name(name)], capture_output=True, timeout=60
    )
    assert (done.returncode, done.stdout, done.stderr) == (7, b"%d thread handler" % workers, b"")
