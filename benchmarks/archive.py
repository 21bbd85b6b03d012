"""The features for archives, each beside a peer."""

import os
import shutil
import subprocess
import time

from benchmarks.support import read_messages, repeated, run, workspace, write_mbox
from nbmail.integrations.programs import program


def space(index, count):
    """`nbmail space` beside mblaze, which lists each message's size, date and sender, but not its files."""
    messages = [raw for _, raw in repeated(read_messages(index), count)]
    with workspace() as folder:
        run("nbmail", "add", write_mbox(folder / "inbox.mbox", messages))
        run("nbmail", "status")
        commands = {"nbmail space": [program("nbmail"), "space"]}
        if shutil.which("mscan"):
            (folder / "maildir/cur").mkdir(parents=True)
            for number, raw in enumerate(messages):
                (folder / f"maildir/cur/{number}:2,").write_bytes(raw)
            commands["mscan"] = ["sh", "-c", "mlist maildir | mscan -f '%b %D %f'"]
        for name, command in commands.items():
            before = sum(os.times()[2:4])
            subprocess.run(command, cwd=folder, stdout=subprocess.DEVNULL, check=True)
            print(f"{name:30}{sum(os.times()[2:4]) - before:7.2f} s of CPU")


def web_pages(index, count):
    """`export --format html` beside MHonArc, which copies each message's text without working out what it shows."""
    with workspace() as folder:
        inbox = write_mbox(folder / "inbox.mbox", (raw for _, raw in repeated(read_messages(index), count)))
        run("nbmail", "add", inbox)
        commands = {"nbmail export --format html": [program("nbmail"), "export", "pages", "--format", "html"]}
        if shutil.which("mhonarc"):
            (folder / "peer").mkdir()
            commands["mhonarc"] = ["mhonarc", "-quiet", "-multipg", "-idxsize", "200", "-outdir", "peer", inbox]
        for name, command in commands.items():
            began, before = time.monotonic(), sum(os.times()[2:4])
            subprocess.run(command, cwd=folder, capture_output=True, check=True)
            print(f"{name:30}{time.monotonic() - began:7.1f} s,{sum(os.times()[2:4]) - before:7.1f} s of CPU")
