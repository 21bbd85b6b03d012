"""Reading a .pst file, beside readpst."""

import shutil
import subprocess
import time

from benchmarks.support import read_messages, repeated, run, workspace
from nbmail.mail.headers import head_of
from nbmail.mail.message import Message
from tests.outlook.builders import item
from tests.outlook.pst_builder import pst

MOST_MESSAGES = 20_000


def beside_readpst(index, count):
    """Import a .pst, and then do the same in two steps: readpst converts it, and nbmail imports what that wrote."""
    items = [as_item(raw) for _, raw in repeated(read_messages(index), min(count, MOST_MESSAGES))]
    with workspace() as folder:
        store = folder / "mail.pst"
        store.write_bytes(pst({"Inbox": items}))
        print(f"{len(items):,} messages, {store.stat().st_size >> 20} MB")
        print("nbmail imports it            {:5.1f} s {:5.0f} MB".format(*run("nbmail", "add", store)))
        if not shutil.which("readpst"):
            return
        with workspace() as converted:
            began = time.monotonic()
            subprocess.run(["readpst", "-q", "-o", converted, store], check=True)
            print(f"readpst converts it          {time.monotonic() - began:5.1f} s")
            print(
                "nbmail imports what it wrote {:5.1f} s {:5.0f} MB".format(*run("nbmail", "add", *converted.iterdir()))
            )


def as_item(raw):
    """Keep a message's headers, subject and plain text, as Outlook does."""
    message, headers = Message(raw), head_of(raw).decode("latin-1").replace("\n", "\r\n")
    return item(message.subject[:200], body=message.plain_text() or " ", transport_headers=headers)
