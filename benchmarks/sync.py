"""A first sync and an idle one beside mbsync, from the same Dovecot over TLS. It borrows the tests' server."""

import shutil
import socket
import statistics
import subprocess
import sys
import time

from benchmarks.support import read_messages, repeated, run, workspace
from tests.dovecot import dovecot
from tests.imap_server import make_certificate
from tests.sources.test_imap import MBSYNC

_DOWNLOAD = """
from nbmail.library.accounts import accounts, mirroring
from nbmail.library.library import Library
from nbmail.library.task import Task

with Library() as library, accounts.connected(library, accounts.named(library, "home"), Task()) as server:
    with accounts.locked_mirror(library, "home", Task()) as mirror:
        mirroring.update(mirror, server, server.folders(), Task(), lambda: None)
"""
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
