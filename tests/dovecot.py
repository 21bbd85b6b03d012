"""A real Dovecot on loopback.

Tests under wine cannot start one. They ask `python -m tests.dovecot PORT`, which runs on Linux beside them, and whose
address is in NBMAIL_TEST_DOVECOT.
"""

import contextlib
import imaplib
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
import xmlrpc.client
import xmlrpc.server
from pathlib import Path

DOVECOT = """
base_dir = {root}/run
state_dir = {root}/state
log_path = {root}/log
protocols = imap
ssl = no
disable_plaintext_auth = no
default_login_user = {user}
default_internal_user = {user}
default_internal_group = {group}
first_valid_uid = 1
mail_location = {location}
passdb {{
  driver = static
  args = password=secret
}}
userdb {{
  driver = static
  args = uid={user} gid={group} home={root}/mail
}}
service anvil {{
  chroot =
}}
service imap-login {{
  chroot =
  inet_listener imap {{
    address = 127.0.0.1
    port = {port}
  }}
}}
"""


@contextlib.contextmanager
def dovecot(location, content=None, more_settings=""):
    """A logged-in client and its port. `content` is copied to ~/store first."""
    from tests.support import require_program

    if "NBMAIL_TEST_DOVECOT" in os.environ and not content:
        server = asked_for(location, more_settings)
    else:
        server = started(require_program("dovecot"), location, content, more_settings)
    with server as (port, store), imaplib.IMAP4("127.0.0.1", port, timeout=60) as client:
        client.login("lin", "secret")
        client.store_path = store
        yield client, port


@contextlib.contextmanager
def started(program, location, content, more_settings):
    import grp
    import pwd

    account = pwd.getpwuid(os.geteuid() or pwd.getpwnam("nobody").pw_uid)
    port = free_port()
    # Not under pytest's folder, which is closed to other users and too deep for a socket's name.
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        (root / "mail").mkdir()
        if content:
            (shutil.copytree if content.is_dir() else shutil.copy)(content, root / "mail/store")
        for path in (root, *root.rglob("*")):
            os.chown(path, account.pw_uid, account.pw_gid)
        group = grp.getgrgid(account.pw_gid).gr_name
        settings = DOVECOT.format(root=root, port=port, user=account.pw_name, group=group, location=location)
        (root / "dovecot.conf").write_text(settings + more_settings, "utf-8")
        with subprocess.Popen([program, "-F", "-c", root / "dovecot.conf"], start_new_session=True) as server:
            try:
                wait_until_it_listens(server, port)
                yield port, root / "mail/store"
            finally:
                os.killpg(server.pid, signal.SIGKILL)  # an orderly stop takes a second


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_until_it_listens(server, port):
    for _ in range(600):
        assert server.poll() is None, "The server did not start"
        with contextlib.suppress(ConnectionRefusedError), imaplib.IMAP4("127.0.0.1", port, timeout=60):
            return
        time.sleep(0.05)
    raise TimeoutError("The server did not listen")


@contextlib.contextmanager
def asked_for(location, more_settings):
    with xmlrpc.client.ServerProxy(os.environ["NBMAIL_TEST_DOVECOT"]) as linux:
        port = linux.start(location, more_settings)
        try:
            yield port, None
        finally:
            linux.stop(port)


def serve(port):
    running = {}

    def start(location, more_settings):
        stack = contextlib.ExitStack()
        port, _ = stack.enter_context(started("/usr/sbin/dovecot", location, None, more_settings))
        running[port] = stack
        return port

    def stop(port):
        running.pop(port).close()

    with xmlrpc.server.SimpleXMLRPCServer(("127.0.0.1", port), logRequests=False, allow_none=True) as server:
        server.register_function(start)
        server.register_function(stop)
        server.serve_forever()


if __name__ == "__main__":
    serve(int(sys.argv[1]))
