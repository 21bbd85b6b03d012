"""Open a verified connection to an account, and turn its failures into sentences."""

import contextlib
import imaplib
import logging
import re
import socket
import ssl
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager

from imapclient import IMAPClient, SocketTimeout
from imapclient.exceptions import LoginError

from nbmail import __version__
from nbmail.errors import NbmailError, cause_of, failing_as, worded_cause
from nbmail.imap.account import Account
from nbmail.imap.passwords import LoginProblem, password_of
from nbmail.imap.providers import provider_at
from nbmail.mail.text import one_line
from nbmail.wording import sentences, tr

_log = logging.getLogger(__name__)
_TIMEOUT = SocketTimeout(connect=20, read=120)
_ATOM = re.compile(r'[^ (){%*"\\]+')
"""Matches the user names that LOGIN can send, since imaplib does not quote them."""

vars(imaplib)["_MAXLINE"] = 1 << 26  # a folder's UIDs come on one line, and the usual limit holds only 140,000


class Unreachable(NbmailError):
    """The server cannot be reached, or the connection was cut. It may work later."""


class Refused(NbmailError):
    """The server has said no to one command. The connection is still good."""


@contextlib.contextmanager
def translating_errors(account: Account) -> Iterator[None]:
    host = account.host
    try:
        yield
    except ssl.SSLCertVerificationError as error:
        cause = error.verify_message.rstrip(".")
        text = tr(
            "The certificate of {host} is not trusted ({cause}), so no password was sent.", host=host, cause=cause
        )
        raise Unreachable(text) from None  # it may be temporary, as behind a hotel's login page
    except imaplib.IMAP4.readonly:  # a kind of abort, though the connection is good
        raise Refused(tr("{host} lets this folder only be read.", host=host)) from None
    except (ssl.SSLEOFError, ConnectionResetError, BrokenPipeError, imaplib.IMAP4.abort):
        raise Unreachable(tr("The connection to {host} was cut.", host=host)) from None
    except ssl.SSLError:
        raise Unreachable(
            tr("TLS failed with {host}; check the port, {port}.", host=host, port=str(account.port))
        ) from None
    except (socket.gaierror, UnicodeError):
        raise Unreachable(tr("Cannot find {host}; check its name and the network.", host=host)) from None
    except OSError as error:
        raise Unreachable(tr("Cannot reach {host}: {cause}.", host=host, cause=worded_cause(cause_of(error)))) from None
    except imaplib.IMAP4.error as error:
        said = one_line(str(error))[:200]
        if "OVERQUOTA" in said.upper():
            raise Refused(tr("The mailbox at {host} is over its quota.", host=host)) from None
        raise Refused(tr("{host} has refused: {answer}", host=host, answer=said)) from None


@contextlib.contextmanager
def optional_command(account: Account, name: str) -> Iterator[None]:
    """Run a command that nbmail can do without. If the server refuses it, log that and go on."""
    try:
        with translating_errors(account):
            yield
    except Refused as error:
        _log.info("%s: going on without %s: %s", account.name, name, error)


@contextlib.contextmanager
def logged_in(
    account: Account, password: str | None, interrupting: Callable[[Callable[[], object]], AbstractContextManager[None]]
) -> Iterator[IMAPClient]:
    """Connect and log in, with the stored password unless one is given.

    `interrupting` is given a function that cuts the connection, so that cancelling can end a wait.
    """
    with failing_as("read", account.ca_file):
        context = ssl.create_default_context(cafile=account.ca_file or None)
    with translating_errors(account):
        client = IMAPClient(account.host, account.port, ssl=not account.starttls, ssl_context=context, timeout=_TIMEOUT)
    client._imap.debug = 0  # otherwise every line goes to `logging`, including passwords and mail
    client._imap._encoding = "utf-8"  # some servers name folders in UTF-8, and must get the same name back
    try:
        with interrupting(lambda: _cut_off(client)):
            with translating_errors(account):
                if account.starttls:
                    client.starttls(context)
            password = password_of(account) if password is None else password
            with translating_errors(account):
                _log_in(client, account, password)
            yield client
            with contextlib.suppress(OSError, imaplib.IMAP4.error):  # the work is done, and some servers just hang up
                client.logout()
    finally:
        with contextlib.suppress(OSError):  # it may be closed already
            client.shutdown()


def _cut_off(client: IMAPClient) -> None:
    with contextlib.suppress(OSError):
        socket.socket.shutdown(client.socket(), socket.SHUT_RDWR)  # bypasses TLS, which another thread is using


def _log_in(client: IMAPClient, account: Account, password: str) -> None:
    given = account.user + password
    try:
        if account.uses_token:
            client.oauth2_login(account.user, password)
        elif given.isascii() and given.isprintable() and _ATOM.fullmatch(account.user):
            client.login(account.user, password)
        else:
            client.plain_login(account.user, password)
    except (LoginError, imaplib.IMAP4.error) as error:
        if isinstance(error, imaplib.IMAP4.abort) or isinstance(error.__context__, imaplib.IMAP4.abort):
            raise imaplib.IMAP4.abort from None
        if "[UNAVAILABLE]" in str(error):
            raise Unreachable(tr("{host} is out of service for now.", host=account.host)) from None
        provider = provider_at(account.host)
        text = tr("{host} does not accept the name {user} with this password.", host=account.host, user=account.user)
        raise LoginProblem(sentences(text, provider.advice() if provider else "")) from None
    with optional_command(account, "ID"):
        if client.has_capability("ID"):  # 163 and 126 open no folder without it
            client.id_({"name": "nbmail", "version": __version__})
    with optional_command(account, "CONDSTORE"):
        if client.has_capability("ENABLE") and client.has_capability("CONDSTORE"):
            client.enable("CONDSTORE")
