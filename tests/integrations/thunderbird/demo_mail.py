"""Teach nbmail the demo's labels, and sort the rest of the demo by what nbmail then says."""

import contextlib
import json
import mailbox
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

DEMO = Path(__file__).parents[3] / "resources" / "demo"


class Mail(NamedTuple):
    id: str
    path: Path

    @property
    def text(self):
        return self.path.read_text("ascii")

    def label(self):
        return json.loads(nbmail("explain", self.path, "--json"))["label"]


def nbmail(*arguments):
    command = [Path(sys.executable).with_name("nbmail"), *arguments]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout


def teach_and_sort(folder):
    """Verdict → unlabelled mail, the clearest first."""
    labels = json.loads((DEMO / "labels.json").read_text("utf-8"))
    rest = []
    with contextlib.closing(mailbox.mbox(DEMO / "Inbox.mbox", create=False)) as inbox:
        for key, message in inbox.items():
            kind = next((label for label, ids in labels.items() if message["Message-ID"] in ids), "rest")
            data = inbox.get_bytes(key)
            if kind == "rest" and not (data.isascii() and message["Message-ID"]):
                continue  # Marionette carries text, not bytes
            path = folder / kind / f"{key:03}.eml"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)
            if kind == "rest":
                rest.append(Mail(message["Message-ID"].strip("<>"), path))
    nbmail("train", "spam", folder / "spam", DEMO / "Junk.mbox")
    nbmail("train", "ham", folder / "ham")
    nbmail("add", folder / "rest")
    rows = [json.loads(line) for line in nbmail("list", "--json").splitlines()]
    found = {"spam": [], "unsure": [], "ham": []}
    for mail, row in sorted(zip(rest, rows, strict=True), key=lambda pair: -abs(pair[1]["score"] - 0.5)):
        found[row["verdict"]].append(mail)
    return found
