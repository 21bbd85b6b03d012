"""A real Dovecot on loopback, behind a TLS proxy that can cut the connection, and a second client for it."""

import contextlib
import imaplib
import re
import select
import socket
import ssl
import subprocess
import threading

from tests.dovecot import dovecot
from tests.support import nbmail, require_program

PASSWORD = "secret"
FILED = "nbmail spam"


def make_certificate(folder, name="IP:127.0.0.1"):
    command = (
        f"req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -addext subjectAltName={name}"
    )
    files = folder / "cert.pem", folder / "key.pem"
    subprocess.run(
        [require_program("openssl"), *command.split(), "-out", files[0], "-keyout", files[1]],
        check=True,
        capture_output=True,
    )
    return files


class Proxy:
    """Passes everything on. `on_command` may return "before" or "after", to cut there, or an answer of its own."""

    def __init__(self, upstream, certificate):
        self.upstream, self.commands, self.renamed = upstream, [], {}
        self.rewrites = {}
        """Replacements by regular expression in what the server sends."""
        self.on_command = lambda command: None
        self.bytes_passed = 0
        self.context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.context.load_cert_chain(*certificate)
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.port, self.sockets = self.listener.getsockname()[1], []
        threading.Thread(target=self._accept, daemon=True).start()

    def cut_at(self, pattern, when, skipping=0):
        """Cut once, at a command that matches, after letting so many pass."""
        left = iter(range(skipping + 1))
        self.on_command = lambda command: when if re.search(pattern, command) and next(left, -1) == skipping else None

    def answer(self, pattern, words):
        """From now on, answer each command that matches with these words, or cut at it with "before"."""
        self.on_command = lambda command: words if re.search(pattern, command) else None

    def count(self, pattern):
        return sum(bool(re.search(pattern, command)) for command in self.commands)

    def cut_all(self):
        while self.sockets:
            with contextlib.suppress(OSError):
                socket.socket.shutdown(self.sockets.pop(), socket.SHUT_RDWR)

    def close(self):
        with contextlib.suppress(OSError):
            self.listener.shutdown(socket.SHUT_RDWR)
        self.listener.close()
        self.cut_all()

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                threading.Thread(target=self._serve, args=[self.listener.accept()[0]], daemon=True).start()

    def _serve(self, plain):
        plain.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        with (
            contextlib.suppress(OSError, ValueError),
            plain,
            self.context.wrap_socket(plain, server_side=True) as client,
            socket.create_connection(("127.0.0.1", self.upstream)) as server,
        ):
            server.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self.sockets.append(client)
            while True:
                if client.pending() or client in select.select([client, server], [], [])[0]:
                    if not self._pass_command(client, server):
                        return
                elif answer := server.recv(1 << 20):
                    for own, theirs in self.renamed.items():
                        answer = answer.replace(theirs, own)
                    for pattern, replacement in self.rewrites.items():
                        answer = re.sub(pattern, replacement, answer)
                    self.bytes_passed += len(answer)
                    client.sendall(answer)
                else:
                    return

    def _pass_command(self, client, server):
        data = client.recv(1 << 20)
        tag, _, command = data.decode("latin-1").partition(" ")
        self.commands.append(command.strip())
        self.bytes_passed += len(data)
        action = self.on_command(command.strip()) if data else "before"
        if action == "before":
            return False
        if action not in (None, "after"):
            client.sendall(f"{tag} {action}\r\n".encode())
            return True
        for own, theirs in self.renamed.items():
            data = data.replace(own, theirs)
        server.sendall(data)
        if action:
            server.recv(1 << 20)
        return not action


class Mailbox:
    """The account as another client sees it."""

    def __init__(self, client, proxy, certificate):
        self.client, self.proxy, self.certificate = client, proxy, certificate

    def add_account(self, *options, command=f"echo {PASSWORD}", code=0):
        where = "--host", "127.0.0.1", "--port", self.proxy.port, "--ca-file", self.certificate
        return nbmail(
            "account", "add", "home", "--user", "lin", *where, "--password-command", command, *options, code=code
        )

    def deliver(self, *mail, to="INBOX", flags=None, date=None):
        self.client.create(f'"{to}"')
        for raw in mail:
            assert self.client.append(f'"{to}"', flags, date, raw)[0] == "OK"

    def mail(self, folder="INBOX"):
        status, (count,) = self.client.select(f'"{folder}"', readonly=True)
        rows = self.client.fetch("1:*", "BODY.PEEK[]")[1] if status == "OK" and int(count) else []
        return [row[1].replace(b"\r\n", b"\n") for row in rows if isinstance(row, tuple)]

    def select(self, raw, folder):
        number = str(1 + self.mail(folder).index(raw))
        self.client.select(f'"{folder}"')
        return number

    def move(self, raw, source, target):
        self.client.create(f'"{target}"')
        if self.client.xatom("MOVE", self.select(raw, source), f'"{target}"')[0] != "OK":  # Courier has no MOVE
            self.copy(raw, source, target)
            self.delete(raw, source)

    def copy(self, raw, source, target):
        self.client.create(f'"{target}"')
        assert self.client.copy(self.select(raw, source), f'"{target}"')[0] == "OK"

    def flag(self, raw, flags, folder="INBOX"):
        self.client.store(self.select(raw, folder), "+FLAGS", f"({flags})")

    def delete(self, raw, folder="INBOX"):
        self.flag(raw, "\\Deleted", folder)
        self.client.expunge()


@contextlib.contextmanager
def behind_a_proxy(folder, server):
    """Another server than Dovecot, given as a context manager that yields its port."""
    certificate = make_certificate(folder)
    with server as port, imaplib.IMAP4("127.0.0.1", port, timeout=60) as client:
        client.login("lin", PASSWORD)
        with contextlib.closing(Proxy(port, certificate)) as proxy:
            yield Mailbox(client, proxy, certificate[0])


@contextlib.contextmanager
def served(folder, settings=""):
    certificate = make_certificate(folder)
    settings = f"auth_failure_delay = 0\nmail_fsync = never\nmailbox_idle_check_interval = 1s\n{settings}\n"
    with (
        dovecot("maildir:~/store", more_settings=settings) as (client, port),
        contextlib.closing(Proxy(port, certificate)) as proxy,
    ):
        yield Mailbox(client, proxy, certificate[0])
