"""The features for archives, each beside a peer."""

import base64
import contextlib
import json
import mailbox
import os
import random
import shutil
import subprocess
import sys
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


def pdfs(index, count):
    """`export --format pdf` beside one running Chromium, which is given the finished web pages and has no network."""
    messages = [raw for _, raw in read_messages(index)]
    with workspace() as folder:
        run("nbmail", "add", write_mbox(folder / "inbox.mbox", messages[:: len(messages) // 100 or 1][:100]))
        run("nbmail", "export", folder / "pages", "--format", "html")
        pages = [path for path in (folder / "pages").rglob("*.html") if 'class="fields"' in path.read_text("utf-8")]

        def ours():
            run("nbmail", "export", folder / "pdfs", "--format", "pdf")
            return [path.stat().st_size for path in (folder / "pdfs").rglob("*.pdf")]

        makers = {"nbmail export --format pdf": ours}
        if shutil.which("chromium"):
            makers["chromium"] = lambda: _printed_by_chromium(pages, folder / "profile")
        for name, make in makers.items():
            began, before = time.monotonic(), sum(os.times()[2:4])
            sizes = make()
            print(f"{name:30}{time.monotonic() - began:7.1f} s,{sum(os.times()[2:4]) - before:7.1f} s of CPU,", end="")
            print(f" {len(sizes)} files, {sum(sizes) / 1e6:.1f} MB")


def _printed_by_chromium(pages, profile):
    """The size of each page's PDF. Chromium takes its orders on descriptor 3, and answers on 4."""
    options = f"--headless --no-sandbox --no-zygote --disable-gpu --remote-debugging-pipe --user-data-dir={profile}"
    command = ["unshare", "--net", "sh", "-c", f"exec chromium {options} 3<&0 4>&1 >/dev/null 2>&1"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as browser:
        unread, session = b"", {}

        def ask(method, until=None, **parameters):
            nonlocal unread
            browser.stdin.write(
                json.dumps({"id": 1, "method": method, "params": parameters, **session}).encode() + b"\0"
            )
            while True:
                while b"\0" not in unread:
                    unread += browser.stdout.read(1 << 20) or sys.exit("Chromium has ended.")
                line, _, unread = unread.partition(b"\0")
                if (answer := json.loads(line)).get("method") == until:
                    return answer.get("result")

        target = ask("Target.createTarget", url="about:blank")
        session, sizes = ask("Target.attachToTarget", flatten=True, **target), []
        ask("Page.enable")
        for page in pages:
            ask("Page.navigate", until="Page.loadEventFired", url=page.as_uri())
            sizes.append(len(ask("Page.printToPDF")["data"]) * 3 // 4)
        ask("Browser.close")
    return sizes


def once(index, count):
    """`nbmail export --once` beside mail-deduplicate, on mail of which every fifth message was delivered twice."""
    messages = [raw for _, raw in repeated(read_messages(index), count)]
    messages += [b"Delivered-To: second@example.org\n" + raw for raw in messages[::5]]
    with workspace() as folder:
        write_mbox(folder / "inbox.mbox", messages)
        commands = {
            "nbmail add": [program("nbmail"), "add", "inbox.mbox"],
            "nbmail export --once": [program("nbmail"), "export", "once.mbox", "--once"],
        }
        if shutil.which("mdedup"):
            options = "--hash-body raw --strategy select-one --action copy-selected --export peer.mbox"
            commands["mdedup"] = ["mdedup", *options.split(), "inbox.mbox"]
        for name, command in commands.items():
            before = sum(os.times()[2:4])
            subprocess.run(command, cwd=folder, capture_output=True, check=True)
            print(f"{name:30}{sum(os.times()[2:4]) - before:7.2f} s of CPU")
        for path in sorted(folder.glob("*.mbox")):
            with contextlib.closing(mailbox.mbox(path)) as box:
                print(f"{path.name:30}{len(box):7} messages")


def attachments(index, count):
    """Saving and stripping files beside ripMIME, which neither merges equal files nor reads any back."""
    chance, messages = random.Random(1), [raw for _, raw in repeated(read_messages(index), count)]
    for number in range(0, count, 50):
        head = b"Subject: %d\nMIME-Version: 1.0\nContent-Type: multipart/mixed; boundary=b\n\n--b\n\nText.\n" % number
        part = b"--b\nContent-Type: application/pdf; name=%d.pdf\nContent-Transfer-Encoding: base64\n\n" % number
        messages[number] = head + part + base64.encodebytes(chance.randbytes(250_000)) + b"--b--\n"
    with workspace() as folder:
        run("nbmail", "add", inbox := write_mbox(folder / "inbox.mbox", messages))
        commands = {
            "nbmail attachments": [program("nbmail"), "attachments", "saved"],
            "nbmail export, stripped": [program("nbmail"), "export", "out.mbox", "--strip-attachments", "files"],
        }
        if shutil.which("ripmime"):
            commands["ripmime"] = ["ripmime", "--mailbox", "--no-nameless", "-i", inbox, "-d", "peer"]
        for name, command in commands.items():
            began, before = time.monotonic(), sum(os.times()[2:4])
            subprocess.run(command, cwd=folder, capture_output=True, check=True)
            print(f"{name:30}{time.monotonic() - began:7.1f} s,{sum(os.times()[2:4]) - before:7.1f} s of CPU")
