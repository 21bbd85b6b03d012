import os
import subprocess
import sys
import webbrowser
from concurrent.futures import ThreadPoolExecutor

import pytest

from nbmail.imap.account import Account
from nbmail.library.accounts import accounts, logins
from nbmail.library.task import Task
from tests.support import message, nbmail
from tests.web_servers import Issuer, Site, running, use_a_keyring_in_memory


@pytest.fixture
def server(serve):
    return serve("auth_mechanisms = plain xoauth2")


@pytest.fixture
def keyring(monkeypatch):
    return use_a_keyring_in_memory(monkeypatch)


@pytest.fixture
def issuer(server, keyring, tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    with running(Site(tmp_path)) as site:
        issuer = Issuer(site)
        issuer.site = site
        issuer.be_the_browser(monkeypatch)
        yield issuer


@pytest.fixture
def add(server, issuer):
    where = "--host", "127.0.0.1", "--port", server.proxy.port, "--ca-file", server.certificate
    signing_in = "--oauth-issuer", issuer.url, "--client-id", "desk"
    return lambda *more, code=0: nbmail(
        "account", "add", "home", "--user", "lin", *where, *signing_in, *more, code=code
    )


def test_a_long_rotating_token_lives_in_the_keyring_alone_and_goes_with_the_account(add, server, issuer, keyring, home):
    server.deliver(message())
    add("--client-secret", "quince")
    assert issuer.request["scope"] == "imap offline_access"
    assert [nbmail("sync").out for _ in range(2)] == ["home: 1 new message.\n", "home: No new mail.\n"]
    assert ({form["client_secret"] for form in issuer.forms}, len(keyring.entries)) == ({"quince"}, 4)
    stored = b"".join(path.read_bytes() for path in home.rglob("*") if path.is_file())
    assert (issuer.refresh_token[:40].encode() in stored, b"quince" in stored) == (False, False)
    nbmail("account", "remove", "home")
    assert keyring.entries == {}


def test_two_programs_never_spend_one_refresh_token(add, library):
    add()
    with ThreadPoolExecutor() as pool:
        tokens = pool.map(lambda _: logins.secret_of(library, accounts.named(library, "home"), Task()), range(4))
    assert len(list(tokens)) == 4


def test_a_revoked_sign_in_says_how_to_sign_in_again(add, issuer):
    add("--client-secret", "quince")
    issuer.refresh_token = None
    told = nbmail("sync", code=1).err
    assert all(words in told for words in ("sign in again", "It has been revoked", "account set home --sign-in"))
    nbmail("account", "set", "home", "--sign-in")
    nbmail("sync")
    assert issuer.forms[-1]["client_secret"] == "quince"


@pytest.mark.parametrize(
    "answer", [(503, "<h1>Later</h1>"), (403, {"message": "blocked"}), (200, "Welcome to our hotel")]
)
def test_an_issuer_that_is_down_does_not_end_the_sign_in(add, issuer, answer):
    add()
    issuer.site.pages[f"{issuer.site.host}/token"] = lambda _: answer
    told = nbmail("sync", code=1).err
    assert ("out of service" in told, "sign in again" in told) == (True, False)


def test_without_a_browser_the_device_flow_is_used(add, monkeypatch):
    monkeypatch.setattr(webbrowser, "open", lambda _: False)
    assert "enter the code WXYZ-42" in add().err
    nbmail("sync")


def test_a_refusal_is_told_and_saves_nothing(add, issuer, keyring):
    issuer.refusal = {"error": "access_denied", "error_description": "Ask your administrator."}
    assert "Ask your administrator." in add(code=1).err
    assert (nbmail("account").out, keyring.entries) == ("", {})


@pytest.mark.parametrize("endpoint", ["http://127.0.0.1/token", "https://[x/a", None, 5])
def test_no_token_is_asked_for_without_https(add, issuer, endpoint):
    issuer.configuration["token_endpoint"] = endpoint
    assert "uses HTTPS" in add(code=1).err


def test_a_locked_keyring_is_told_before_signing_in_and_is_tried_again_soon(add, issuer, keyring):
    keyring.is_locked = True
    assert ("locked" in add(code=1).err, issuer.request) == (True, {})
    with pytest.raises(logins.AccountFailure) as caught:
        logins.check_keyring()
    assert caught.value.least_pause < 60


def test_an_administrator_can_give_the_client_id(monkeypatch):
    monkeypatch.setenv("NBMAIL_MICROSOFT_CLIENT_ID", "ours")
    account = logins.signing_in(Account("work", "outlook.office365.com", "lin@example.org"))
    assert (account.client_id, account.oauth_issuer) == ("ours", "https://login.microsoftonline.com/common/v2.0")


def test_a_watching_command_leaves_the_keyring_to_another_process():
    program = """if True:
        import sys
        from nbmail.imap.account import Account
        from nbmail.imap.failures import AccountFailure
        from nbmail.library.accounts.memory import secret_apart
        from nbmail.library.library import Library
        from nbmail.library.task import Task

        try:
            secret_apart(Library(), Account("nobody", "imap.example.org", "lin"), Task())
        except AccountFailure as error:
            print("keyring" in str(error), "keyring" in sys.modules)"""
    environment = {name: value for name, value in os.environ.items() if name != "DBUS_SESSION_BUS_ADDRESS"}
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, check=True, env=environment)
    assert done.stdout.split() == [b"True", b"False"]
