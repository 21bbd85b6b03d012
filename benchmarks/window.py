"""How quickly the real window answers. Each run is a new process, timed from before it starts."""

import os
import subprocess
import sys
import time

from benchmarks.support import read_messages, repeated, train, workspace, write_mbox


def measure(index, count):
    messages = read_messages(index)
    environment = {"QT_QPA_PLATFORM": "offscreen"} if sys.platform == "linux" and "DISPLAY" not in os.environ else {}

    def open_window(title, *paths):
        print(title, flush=True)
        command = [sys.executable, "-m", "benchmarks.window_driver", str(time.time()), *paths]
        subprocess.run(command, env=os.environ | environment, check=True)

    with workspace() as folder:
        inbox = write_mbox(folder / "inbox.mbox", (raw for _, raw in repeated(messages, count)))
        train(folder, messages[:3000])
        open_window(f"importing {count:,} messages, with 3,000 labels", inbox)
        open_window("opened again")
        for number in range(30):
            some = write_mbox(folder / "sorted.mbox", (raw for _, raw in messages[number:6000:30]))
            subprocess.run(
                [sys.executable, "-m", "nbmail", "categorize", f"Category {number}", some],
                check=True,
                stdout=subprocess.DEVNULL,
            )
        open_window("opened again, with 6,000 messages in 30 categories")
        train(folder, list(repeated(messages, 50_000)))
        open_window("opened again, with 50,000 labels")
