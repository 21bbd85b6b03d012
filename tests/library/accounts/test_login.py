import os
import subprocess
import sys

import pytest

from nbmail.imap.failures import AccountFailure
from nbmail.imap.providers import provider_of
from nbmail.library.accounts import accounts
from nbmail.library.task import Task
from tests.imap_server import PASSWORD, Proxy, make_certificate
from tests.support import call, message, nbmail, posix_only, require_program, write


def test_a_wrong_password_saves_nothing(server):
    error = server.add_account(command="echo wrong-horse", code=1).err
    assert ("does not accept" in error, "horse" in error, nbmail("account").out) == (True, False, "")


def test_no_password_goes_to_a_server_with_the_wrong_certificate(server, tmp_path):
    (folder := tmp_path / "other").mkdir()
    certificate = make_certificate(folder, "DNS:other.example.org")
    server.proxy.close()
    server.proxy, server.certificate = Proxy(server.proxy.upstream, certificate), certificate[0]
    assert "certificate of 127.0.0.1 is not trusted" in server.add_account(code=1).err
    assert server.proxy.commands == []
    server.proxy.close()


@posix_only  # Dovecot is given the paths of the certificate
def test_starttls_is_verified_and_never_skipped(serve, tmp_path):
    def add(port, *options, code):
        where = "--host", "127.0.0.1", "--port", port, "--starttls", "--password-command", f"echo {PASSWORD}"
        return nbmail("account", "add", "home", "--user", "lin", *where, *options, code=code).err

    assert "STARTTLS" in add(serve().proxy.upstream, code=1)
    server = serve(f"ssl = yes\nssl_cert = <{tmp_path}/cert.pem\nssl_key = <{tmp_path}/key.pem")
    assert "not trusted" in add(server.proxy.upstream, code=1)
    add(server.proxy.upstream, "--ca-file", server.certificate, code=0)


def test_without_a_network_it_says_so(server):
    server.add_account()
    server.proxy.close()
    assert "Cannot reach 127.0.0.1: connection refused." in nbmail("sync", code=1).err


def test_a_password_need_not_be_ascii(serve, tmp_path):
    server = serve("passdb {\ndriver = static\nargs = password=pä密\n}")
    server.add_account(
        command=f"{'type' if os.name == 'nt' else 'cat'} {write(tmp_path / 'password', 'pä密'.encode())}"
    )


def test_a_token_is_sent_as_xoauth2(serve):
    server = serve("auth_mechanisms = plain xoauth2")
    where = "--host", "127.0.0.1", "--port", server.proxy.port, "--ca-file", server.certificate
    nbmail("account", "add", "home", "--user", "lin", *where, "--token-command", f"echo {PASSWORD}")
    assert "AUTHENTICATE XOAUTH2" in server.proxy.commands


@posix_only
def test_the_password_lives_in_a_real_keyring_and_in_no_file(server, home):
    def run(*arguments, data=b""):
        return call("nbmail", *arguments, data=data, env=environment)

    server.deliver(message())
    add = "account", "add", "home", "--user", "lin", "--host", "127.0.0.1", "--port", server.proxy.port
    add += "--ca-file", server.certificate
    environment = {key: value for key, value in os.environ.items() if not key.startswith(("DBUS", "XDG", "DISPLAY"))}
    assert b"no keyring" in run(*add, data=b"secret\n").stderr
    bus = [require_program("dbus-daemon"), "--session", "--nofork", "--print-address"]
    keyring = [require_program("gnome-keyring-daemon"), "--foreground", "--unlock", "--components=secrets"]
    with subprocess.Popen(bus, stdout=subprocess.PIPE, text=True, env=environment) as daemon:
        try:
            environment["DBUS_SESSION_BUS_ADDRESS"] = daemon.stdout.readline().strip()
            subprocess.run(
                [keyring[0], *keyring[2:]], input=b"unlock", env=environment, stdout=subprocess.DEVNULL, check=True
            )
            assert run(*add, data=b"secret\n").returncode == 0
            assert run("sync").stdout == b"home: 1 new message.\n"
        finally:
            daemon.terminate()
    assert not [path for path in home.rglob("*") if path.is_file() and PASSWORD.encode() in path.read_bytes()]


@pytest.mark.parametrize(
    ("address", "title"),
    [
        ("a@GMail.com", "Gmail"),
        ("a@yahoo.co.uk", "Yahoo"),
        ("a@163.com", "163"),
        ("a@gmail.com.example.org", None),
        ("qq.com", None),
    ],
)
def test_presets_go_by_the_whole_domain(address, title):
    assert getattr(provider_of(address), "title", None) == title


def test_microsoft_is_explained_before_anything_is_sent():
    told = nbmail("account", "add", "work", "--user", "a@outlook.com", code=1).err
    assert ("needs a client id" in told, "give a token command" in told) == (True, True)


@pytest.mark.parametrize(
    ("words", "pause", "blames_the_password"),
    [
        ("[AUTHENTICATIONFAILED] Invalid credentials, try again later", 3600, True),
        ("Login fail. Password is incorrect, or system is busy", 3600, True),
        ("[ALERT] Application-specific password required", 3600, False),
        ("[CONTACTADMIN] Suspended", 3600, False),
        ("[UNAVAILABLE] The password database is down", 0, False),
        ("[ALERT] Too many simultaneous connections.", 30, False),
        ("Account temporarily locked after too many failed logins", 3600, False),
        ("Temporary failure: password database is down", 30, False),
        ("Request is throttled. Suggested Backoff Time: 90000 milliseconds", 90, False),
    ],
)
def test_a_refused_login_is_told_in_the_servers_words(server, library, words, pause, blames_the_password):
    server.add_account()
    server.proxy.answer("^LOGIN", f"NO {words}")
    with pytest.raises(AccountFailure) as caught, accounts.connected(library, accounts.named(library, "home"), Task()):
        pass
    told = str(caught.value)
    assert (words in told, caught.value.least_pause, "with this password" in told) == (True, pause, blames_the_password)


@pytest.mark.parametrize("echo", ['LOGIN lin "qu\\"ince"', 'qu"ince', "AGxpbgBxdSJpbmNl"])
def test_a_password_that_the_server_repeats_is_not_shown(server, home, tmp_path, echo):
    server.proxy.answer("^LOGIN", f"BAD cannot parse {echo}")
    command = f"{'type' if os.name == 'nt' else 'cat'} " + str(write(tmp_path / "password", b'qu"ince'))
    told = server.add_account(command=command, code=1).err + (home / "nbmail.log").read_text("utf-8")
    assert ("cannot parse" in told, "ince" in told, "SJpbmNl" in told) == (True, False, False)


def test_an_alert_is_shown_though_nothing_fails(server):
    server.add_account()
    server.proxy.rewrites = {rb"\* NAMESPACE": b"* OK [ALERT] Your mailbox closes on Friday\r\n* NAMESPACE"}
    assert "closes on Friday" in nbmail("sync").err


@pytest.mark.skipif(sys.platform != "linux", reason="only there can a test add to the system's certificates")
def test_the_systems_own_authorities_are_trusted(server, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(server.certificate))
    where = "--host", "127.0.0.1", "--port", server.proxy.port, "--password-command", f"echo {PASSWORD}"
    assert "Added home" in nbmail("account", "add", "home", "--user", "lin", *where).out


@pytest.mark.skipif(os.name != "nt", reason="needs the Credential Manager of Windows")
def test_on_windows_the_password_lives_in_the_credential_manager(server, home):
    server.deliver(message())
    where = "--host", "127.0.0.1", "--port", server.proxy.port, "--ca-file", server.certificate
    assert call("nbmail", "account", "add", "home", "--user", "lin", *where, data=b"secret\r\n").returncode == 0
    try:
        assert nbmail("sync").out == "home: 1 new message.\n"
        assert not [path for path in home.rglob("*") if path.is_file() and PASSWORD.encode() in path.read_bytes()]
    finally:
        nbmail("account", "remove", "home")
