"""Mailboxes made from a corpus, and commands timed from outside."""

import contextlib
import itertools
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from nbmail.integrations.programs import program
from nbmail.library.model.evaluation import corpus_entries

BOGOFILTER = shutil.which("bogofilter")
_PROBE = """
import resource, subprocess, sys, time
began = time.monotonic()
code = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL)
print(time.monotonic() - began, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
sys.exit(code)
"""


def name_of(index):
    return index.resolve().parent.parent.name


def read_messages(index):
    """[(1 for spam, bytes)]"""
    return [(label, path.read_bytes()) for label, path in corpus_entries(index)]


def repeated(messages, count):
    """Each round differs by a word, so that its messages are distinct."""
    rounds = (
        (label, raw.replace(b"\n\n", b"\n\nround%d\n" % number, 1) if number else raw)
        for number in itertools.count()
        for label, raw in messages
    )
    return itertools.islice(rounds, count)


def write_mbox(path, messages):
    with path.open("wb") as file:
        for raw in messages:
            quoted = re.sub(rb"\n(?=>*From )", b"\n>", raw)
            file.write(b"From a@example.org Mon Jan  1 00:00:00 2001\n" + quoted.rstrip(b"\n") + b"\n\n")
    return path


@contextlib.contextmanager
def workspace():
    with tempfile.TemporaryDirectory() as folder:
        os.environ["NBMAIL_HOME"] = str(Path(folder, "home"))
        yield Path(folder)


def run(command, *arguments, most_code=0):
    """(seconds, MB at the peak of its largest process)"""
    path = BOGOFILTER if command == "bogofilter" else program(command)
    # From a small parent, since a child's peak starts at its parent's size.
    done = subprocess.run(
        [sys.executable, "-S", "-c", _PROBE, path, *map(str, arguments)], capture_output=True, text=True
    )
    if done.returncode > most_code:
        sys.exit(f"{command} failed: {done.stderr}")
    seconds, peak = map(float, done.stdout.split())
    return seconds, peak / (1 << 20 if sys.platform == "darwin" else 1 << 10)


def train(folder, messages):
    """Leaves spam.mbox and ham.mbox in the folder. Returns (seconds, MB)."""
    runs = [
        run(
            "nbmail", "train", name, write_mbox(folder / f"{name}.mbox", (raw for own, raw in messages if own == label))
        )
        for label, name in enumerate(("ham", "spam"))
    ]
    return sum(seconds for seconds, _ in runs), max(peak for _, peak in runs)
