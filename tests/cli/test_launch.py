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


@pytest.mark.parametrize(
    ("command", "name", "workers"), [("add", "large", 1), ("add", "small", 0), ("list", "large", 0)]
)
def test_only_adding_a_large_file_starts_a_worker_and_exiting_skips_nothing(large, command, name, workers):
    write_mbox(large.with_name("small"), [message()])
    done = subprocess.run(
        [sys.executable, "-c", WATCHED, command, large.with_name(name)], capture_output=True, timeout=60
    )
    assert (done.returncode, done.stdout, done.stderr) == (7, b"%d thread handler" % workers, b"")
