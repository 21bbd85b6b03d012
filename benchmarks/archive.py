"""The features for archives, each beside a peer."""

import os
import shutil
import subprocess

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
