"""Teach nbmail the demo's labels, and sort the rest of the demo by what nbmail then says."""

import contextlib
import email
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


def write_half_and_half(folder):
    """Write mail with spam's headers and good mail's text, since the demo's own is hardly ever unsure."""
    spam, ham = ([path.read_bytes() for path in sorted((folder / kind).iterdir())] for kind in ("spam", "ham"))
    plain = ([raw for raw in kind if raw.isascii() and b"multipart" not in raw] for kind in (spam, ham))
    mails = []
    for number, (bad, good) in enumerate(zip(*plain, strict=False)):
        mixed = email.message_from_bytes(bad)
        mixed.replace_header("Message-ID", f"<mixed{number}@example.org>")
        mixed.set_payload(email.message_from_bytes(good).get_payload())
        mails.append(Mail(f"mixed{number}@example.org", folder / "rest" / f"9{number:02}.eml"))
        mails[-1].path.write_bytes(mixed.as_bytes())
    return mails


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
    rest += write_half_and_half(folder)
    nbmail("train", "spam", folder / "spam", DEMO / "Junk.mbox")
    nbmail("train", "ham", folder / "ham")
    nbmail("add", folder / "rest")
    rows = [json.loads(line) for line in nbmail("list", "--json").splitlines()]
    found = {"spam": [], "unsure": [], "ham": []}
    for mail, row in sorted(zip(rest, rows, strict=True), key=lambda pair: -abs(pair[1]["score"] - 0.5)):
        found[row["verdict"]].append(mail)
    return found
