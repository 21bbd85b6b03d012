"""A first sync beside mbsync, and what each change costs a running `nbmail watch`. It borrows the tests' Dovecot."""

import contextlib
import os
import shutil
import signal
import socket
import statistics
import subprocess
import sys
import time
from pathlib import Path

import psutil

from benchmarks.support import read_messages, repeated, run, train, workspace
from tests.dovecot import dovecot
from tests.imap_server import FILED, make_certificate, served
from tests.sources.test_imap import MBSYNC

_DOWNLOAD = """
from nbmail.library.accounts import accounts, mirroring
from nbmail.library.library import Library
from nbmail.library.task import Task

with Library() as library, accounts.connected(library, accounts.named(library, "home"), Task()) as server:
    with accounts.locked_mirror(library, "home", Task()) as mirror:
        mirroring.update(mirror, server, server.folders(), Task(), lambda: None)
"""
_WATCH = """
import signal, sys
from nbmail import launch
from nbmail.library.accounts.watching import Watcher

def follow(watcher, *arguments, start=Watcher.__init__):
    signal.signal(signal.SIGUSR1, lambda *_: watcher.wake())
    start(watcher, *arguments)

Watcher.__init__, sys.argv = follow, ["nbmail", "watch"]
launch.nbmail()
"""
"""`nbmail watch`, in which a signal starts the sync that otherwise comes every five minutes."""
_TLS = """
ssl = yes
ssl_cert = <{}
ssl_key = <{}
service imap-login {{
  inet_listener imaps {{
    address = 127.0.0.1
    port = {}
  }}
}}
"""


def seconds_of(*command):
    began = time.monotonic()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    return time.monotonic() - began


def beside_mbsync(index, count):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with workspace() as folder:
        (store := folder / "store/cur").mkdir(parents=True)
        for number, (_, raw) in enumerate(repeated(read_messages(index), count)):
            (store / f"{1700000000 + number}.1.host:2,S").write_bytes(raw)
        certificate, key = make_certificate(folder, "DNS:localhost")
        account = MBSYNC.format(port=port, path=folder / "near").replace("127.0.0.1", "localhost")
        account = account.replace("SSLType None", f"SSLType IMAPS\nCertificateFile {certificate}")

        def mbsync(fsync, is_first=True):
            if is_first:
                shutil.rmtree(folder / "near", ignore_errors=True)
                (folder / "near").mkdir()
            (folder / "mbsyncrc").write_text(f"FSync {fsync}\n{account}")
            return seconds_of("mbsync", "-q", "-c", folder / "mbsyncrc", "all")

        def add_afresh():
            shutil.rmtree(folder / "home", ignore_errors=True)
            where = "--host", "localhost", "--port", port, "--ca-file", certificate
            run("nbmail", "account", "add", "home", "--user", "lin", "--password-command", "echo secret", *where)

        with dovecot("maildir:~/store", store.parent, _TLS.format(certificate, key, port)):
            mbsync("no")  # the server makes its own index once
            print(f"  {count:,} messages")
            print(f"  mbsync                      {mbsync('yes'):6.1f} s")
            print(f"  mbsync, with FSync no       {mbsync('no'):6.1f} s")
            print(f"  mbsync, nothing new         {statistics.median(mbsync('yes', False) for _ in range(5)):6.2f} s")
            add_afresh()
            print(f"  nbmail downloads            {seconds_of(sys.executable, '-c', _DOWNLOAD):6.1f} s")
            add_afresh()
            print("  nbmail downloads, indexes   {:6.1f} s, {:.0f} MB".format(*run("nbmail", "sync")))
            print(
                f"  nbmail, nothing new         {statistics.median(run('nbmail', 'sync')[0] for _ in range(5)):6.2f} s"
            )


def small_message(number):
    day = time.strftime("%d %b %Y", time.gmtime(1_600_000_000 + number * 1000))
    words = " ".join(f"word{number * step % 5000}" for step in range(1, 60))
    return (
        f"From: sender{number % 2000}@example.net\nTo: lin@example.org\nSubject: Note {number}\n"
        f"Date: {day} 08:00:00 +0000\nMessage-ID: <{number}@example.net>\n\n{words}\n"
    ).encode()


def fill_inbox(store, count):
    owner = store.parent.stat()
    for folder in (store, store / "cur", store / "new", store / "tmp"):
        folder.mkdir(exist_ok=True)
        os.chown(folder, owner.st_uid, owner.st_gid)
    for number in range(count):
        raw, date = small_message(number), 1_600_000_000 + number * 1000
        path = store / f"cur/{date}.1.host,S={len(raw)},W={len(raw) + raw.count(10)}:2,S"
        path.write_bytes(raw)
        os.utime(path, (date, date))


class Watched:
    """A running `nbmail watch`. Its figures include the processes that it starts."""

    def __init__(self, server):
        self.server, self.log = server, Path(os.environ["NBMAIL_HOME"], "nbmail.log")
        self.process = None

    def start(self):
        self.stop()
        self.process = psutil.Popen([sys.executable, "-P", "-c", _WATCH], stdout=subprocess.DEVNULL)

    def stop(self):
        if self.process:
            self.process.terminate()
            self.process.wait()
            self.process = None

    def measure(self, name, change, syncs=True):
        """Make a change, wait until nbmail rests again, and print its CPU time, its traffic and its memory."""
        ended, seconds, traffic = self._syncs(), self._seconds(), self.server.proxy.bytes_passed
        change()
        while syncs and not (self._syncs() > ended and self._rests()):
            time.sleep(0.05)
        seconds, traffic = self._seconds() - seconds, self.server.proxy.bytes_passed - traffic
        memory = sum(one.memory_info().rss for one in (self.process, *self.process.children()))
        print(f"  {name:32} {seconds:6.2f} s {traffic / 1000:10.1f} kB {memory / 2**20:5.0f} MB", flush=True)

    def _syncs(self):
        return self.log.read_text().count("sync ends") if self.log.exists() else 0

    def _seconds(self):
        return sum(self.process.cpu_times()[:4]) if self.process else 0

    def _rests(self):
        said = len(self.server.proxy.commands)
        time.sleep(1.2)  # a watcher looks again a second after a sync
        return self.server.proxy.commands[said - 1 :] == ["IDLE"]


def measure_changes(server, messages, idle_seconds=30):
    """Watch an account that has been added. `messages` are labelled, and the last two are new to the model."""
    client, (spam, ham) = server.client, (raw for _, raw in messages[-2:])

    def change_old(position, flag):
        client.select("INBOX")
        client.store(str(position), "+FLAGS", flag)
        client.expunge()

    def rescue():
        client.select(f'"{FILED}"')
        client.xatom("MOVE", "*", "INBOX")

    with contextlib.ExitStack() as stack:
        stack.callback((watched := Watched(server)).stop)
        watched.measure("first download", watched.start)
        watched.stop()
        watched.measure("start-up", watched.start)
        watched.measure("first new message", lambda: server.deliver(small_message(int(time.time()) % 10**6 + 10**6)))
        watched.measure("a good message", lambda: server.deliver(ham))
        watched.measure("spam, which is filed", lambda: server.deliver(spam))
        watched.measure("a flag on old mail", lambda: change_old(300, f"keyword{os.getpid()}"))
        watched.measure("a deletion of old mail", lambda: change_old(400, r"\Deleted"))
        watched.measure("a full sync with nothing new", lambda: watched.process.send_signal(signal.SIGUSR1))
        watched.measure("a rescue, which trains", rescue)
        watched.measure(f"{idle_seconds} idle seconds", lambda: time.sleep(idle_seconds), syncs=False)


def while_watching(index, count):
    messages = read_messages(index)[:2000]
    messages += [(label, raw + b"more\n") for label, raw in (max(messages), min(messages))]
    for size in (1000, count):
        with workspace() as folder, served(folder, "maildir_very_dirty_syncs = yes") as server:
            print(f"  {size:,} messages")
            fill_inbox(server.client.store_path, size)
            train(folder, messages[:-2])
            server.add_account()
            run("nbmail", "account", "set", "home", "--file-spam")
            measure_changes(server, messages)
