"""The options that say how to log in to an account, and asking the user for what they leave open."""

import os
import sys
from pathlib import Path
from typing import NamedTuple

import click

from nbmail.cli.terminal import PATH, Command, confirm, progress, tell
from nbmail.library.accounts import logins
from nbmail.library.accounts.accounts import Account
from nbmail.library.accounts.logins import NewSecret, SignInNeeded
from nbmail.library.error_log import sentence_for
from nbmail.library.task import Task
from nbmail.wording import sentences, tr

_OPTIONS = (
    click.option("--password-command", metavar="CMD", help="A command that prints the password."),
    click.option("--token-command", metavar="CMD", help="A command that prints an OAuth token."),
    click.option("--sign-in", is_flag=True, help="Sign in through the browser."),
    click.option("--device", is_flag=True, help="Sign in with a code on another device."),
    click.option("--oauth-issuer", default="", metavar="URL", help="Where to sign in, unless at Microsoft or Google."),
    click.option("--client-id", default="", metavar="ID", help="The id under which the issuer knows nbmail."),
    click.option("--client-secret", default="", metavar="TEXT", help="The client's secret, which Google needs."),
    click.option("--oauth-scope", default="", metavar="TEXT", help="The scopes to ask for, if not the usual ones."),
    click.option("--ca-file", type=PATH, help="Trust the certificates in this file for the server, and no others."),
)


def login_options(command: Command) -> Command:
    """Add the options that are named as the fields of `LoginOptions`."""
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


class LoginOptions(NamedTuple):
    password_command: str | None
    token_command: str | None
    sign_in: bool
    device: bool
    oauth_issuer: str
    client_id: str
    client_secret: str
    oauth_scope: str
    ca_file: Path | None

    @property
    def signs_in(self) -> bool:
        return any((self.sign_in, self.device, self.oauth_issuer, self.client_id, self.client_secret, self.oauth_scope))

    @property
    def certificates(self) -> str:
        return os.path.realpath(os.path.expanduser(self.ca_file)) if self.ca_file else ""

    def applied_to(self, account: Account) -> Account:
        if sum(map(bool, (self.password_command, self.token_command, self.signs_in))) > 1:
            raise click.UsageError(tr("Give only one of --password-command, --token-command and signing in."))
        if command := self.password_command or self.token_command:
            account = account.with_command(command, prints_token=bool(self.token_command))
        elif self.signs_in:
            account = logins.signing_in(account, self.oauth_issuer, self.client_id, self.oauth_scope)
        return account._replace(ca_file=self.certificates or account.ca_file)

    def new_secret(self, account: Account) -> NewSecret | None:
        """Have the user sign in or type a password, once it is sure that a keyring can keep the result."""
        if account.command:
            return None
        logins.check_keyring()
        if account.oauth_issuer:
            return logins.sign_in(account, self.client_secret, _invite, Task(), self.device)
        if provider := logins.provider_at(account.host):
            tell(provider.advice())
        if not sys.stdin.isatty():
            return NewSecret.of_password(sys.stdin.readline().rstrip("\r\n"))
        prompt = tr("Password for {user} at {host}", user=account.user, host=account.host)
        return NewSecret.of_password(click.prompt(prompt, hide_input=True, err=True))


def with_found_server(account: Account, ca_file: str, asks_database: bool, yes: bool) -> Account:
    """Find the server by the address. One that is no large provider's is used only once the user has agreed."""
    with progress() as task:
        found = logins.find_server(account.user, ca_file, task, asks_database)
    if not found:
        offer = "" if asks_database else tr("Or let --ask-thunderbird look in Thunderbird's database.")
        lead = tr("No server was found for {user}; give its name with --host.", user=account.user)
        raise click.UsageError(sentences(lead, offer))
    text = tr("The server for {user} is {host}, port {port}.", user=account.user, host=found.host, port=str(found.port))
    if yes or logins.provider_of(account.user):
        tell(text)
    else:
        confirm(sentences(text, tr("Log in there?")), yes=False)
    return account._replace(host=found.host, user=found.user, port=found.port, starttls=found.starttls)


def failure_sentence(account: str, error: Exception) -> str:
    """Put an account's failure into words, with the command that signs in again if that is what it needs."""
    how = tr("`nbmail account set {name} --sign-in` does that.", name=f'"{account}"' if " " in account else account)
    return sentences(sentence_for(error), how if isinstance(error, SignInNeeded) else "")


def _invite(invitation: "logins.Invitation") -> None:
    tell(invitation.sentence)
    tell(invitation.address)
