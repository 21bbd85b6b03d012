"""A real Cyrus and a real Courier on loopback, from the folder that `.ci/unpack-servers` has filled."""

import contextlib
import os
import shutil
import signal
import socket
import socketserver
import subprocess
import tempfile
import threading
from pathlib import Path

import pytest

from tests.dovecot import free_port, wait_until_it_listens
from tests.support import unavailable

CYRUS = """
configdirectory: {root}/state
defaultpartition: main
partition-main: {root}/store
cyrus_user: nobody
cyrus_group: nogroup
allowplaintext: yes
sasl_pwcheck_method: alwaystrue
autocreate_quota: 0
"""


def unpacked():
    """The folder of the programs, and an environment in which they find their libraries."""
    if os.name != "posix":
        pytest.skip("Cyrus and Courier are started on Linux only")
    if "NBMAIL_TEST_SERVERS" not in os.environ or os.geteuid():
        unavailable("it needs root, and NBMAIL_TEST_SERVERS to name the folder of .ci/unpack-servers")
    folder = Path(os.environ["NBMAIL_TEST_SERVERS"])
    libraries = {str(path.parent) for path in folder.rglob("lib*.so.*")}
    return folder, os.environ | {"LD_LIBRARY_PATH": os.pathsep.join(libraries)}


@contextlib.contextmanager
def owned_by_nobody(*subfolders):
    with tempfile.TemporaryDirectory() as name:
        root = Path(name)
        for subfolder in subfolders:
            (root / subfolder).mkdir(parents=True)
        for path in (root, *root.rglob("*")):
            shutil.chown(path, "nobody", "nogroup")
        yield root


@contextlib.contextmanager
def cyrus():
    folder, environment = unpacked()
    programs, port = folder / "usr/lib/cyrus/bin", free_port()
    with owned_by_nobody("store", "state/db", "state/socket") as root:
        settings, services = root / "imapd.conf", root / "cyrus.conf"
        settings.write_text(CYRUS.format(root=root))
        services.write_text(
            f'START {{\n recover cmd="{programs}/ctl_cyrusdb -C {settings} -r"\n}}\n'
            f'SERVICES {{\n imap cmd="{programs}/imapd -C {settings}" listen="127.0.0.1:{port}" proto="tcp4"\n}}\n'
        )
        command = [programs / "master", "-C", settings, "-M", services, "-p", root / "master.pid"]
        with subprocess.Popen(command, env=environment, start_new_session=True) as master:
            try:
                wait_until_it_listens(master, port)
                yield port
            finally:
                os.killpg(master.pid, signal.SIGKILL)


@contextlib.contextmanager
def courier():
    """Courier's own imapd. Its login program needs a system-wide daemon, so a few lines here take any password."""
    folder, environment = unpacked()
    offered = "IMAP4rev1 UIDPLUS CHILDREN NAMESPACE IDLE"

    class Login(socketserver.StreamRequestHandler):
        rbufsize = 0

        def handle(self):
            self.request.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self.wfile.write(b"* OK Courier-IMAP ready.\r\n")
            while len(words := self.rfile.readline().decode().split()) > 1 and words[1] != "LOGIN":
                self.wfile.write(f"* CAPABILITY {offered}\r\n{words[0]} OK done\r\n".encode())
            if words:
                login = {"IMAPLOGINTAG": words[0], "AUTHENTICATED": "lin", "TCPREMOTEIP": "127.0.0.1"}
                login |= {"TCPREMOTEPORT": "1", "AUTHADDR": "lin"}
                subprocess.run(
                    [folder / "usr/bin/imapd", "Maildir"],
                    env=environment | login | {"IMAP_CAPABILITY": offered, "IMAP_KEYWORDS": "1", "IMAP_USELOCKS": "0"},
                    cwd=root,
                    user="nobody",
                    group="nogroup",
                    stdin=self.request,
                    stdout=self.request,
                    stderr=subprocess.DEVNULL,
                )

    with (
        owned_by_nobody("Maildir/cur", "Maildir/new", "Maildir/tmp") as root,
        socketserver.ThreadingTCPServer(("127.0.0.1", 0), Login) as server,
    ):
        threading.Thread(target=server.serve_forever, args=[0.05]).start()
        try:
            yield server.server_address[1]
        finally:
            server.shutdown()
