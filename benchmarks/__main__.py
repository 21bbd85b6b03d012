import argparse
import os
from pathlib import Path

import nbmail.launch  # noqa: F401  (the same numeric set-up as the commands)
from benchmarks import accuracy, speed, window

PER_CORPUS = {
    "online": accuracy.online,
    "starts": accuracy.starts,
    "padding": accuracy.padding,
    "review": accuracy.review,
}
AT_SCALE = {"speed": speed.beside_bogofilter, "training": speed.training, "window": window.measure}

if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m benchmarks", description="Measure nbmail on corpora in TREC layout.")
    parser.add_argument("indexes", nargs="+", type=Path, metavar="INDEX", help="a corpus's full/index file")
    parser.add_argument("--only", action="append", choices=[*PER_CORPUS, *AT_SCALE])
    parser.add_argument("--messages", type=int, default=100_000, help="the first corpus is repeated to this many")
    arguments = parser.parse_args()
    print(f"{os.cpu_count()} cores")
    for name in arguments.only or [*PER_CORPUS, *AT_SCALE]:
        print(f"\n{name}", flush=True)
        if name in PER_CORPUS:
            for index in arguments.indexes:
                PER_CORPUS[name](index)
        else:
            AT_SCALE[name](arguments.indexes[0], arguments.messages)
