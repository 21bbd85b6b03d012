"""The fields that say how to log in to an account."""

import enum
import os

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QCheckBox, QFileDialog, QFormLayout, QLineEdit, QWidget

from nbmail.errors import NbmailError
from nbmail.gui.guide.opening import open_guide
from nbmail.gui.widgets import button, combo_box, label, named, problem_label, row
from nbmail.library.accounts import accounts, logins
from nbmail.library.accounts.accounts import STARTTLS_PORT, TLS_PORT, Account
from nbmail.library.accounts.logins import PROVIDERS, NewSecret, Provider
from nbmail.wording import tr

_NEW = Account("", "", "")


class LoginMethod(enum.IntEnum):
    PASSWORD = 0
    PASSWORD_COMMAND = 1
    TOKEN_COMMAND = 2
    BROWSER = 3


class LoginForm(QWidget):
    """Asks for an address, and then for what its server needs. The server's name is always shown."""

    changed = Signal()
    """Emitted when the user changes the server or the way to log in."""

    def __init__(self, earlier: Account | None) -> None:
        super().__init__()
        self._earlier = account = earlier or _NEW
        self._keyring_problem = self._found_for = ""
        self.address = QLineEdit(account.user, placeholderText="you@example.org")
        self.host = named(QLineEdit(account.host, placeholderText=tr("Found by the address")), tr("Server"))
        self.port, self.starttls = named(QLineEdit(str(account.port), maxLength=5), tr("Port")), QCheckBox("STARTTLS")
        self.port.setFixedWidth(self.fontMetrics().horizontalAdvance("0" * 9))
        self.starttls.setChecked(account.starttls)
        self.ca_file = named(QLineEdit(account.ca_file), tr("Certificate"))
        self.ca_file.setPlaceholderText(tr("Only if your server has a certificate of its own"))
        self.password, self.command = QLineEdit(echoMode=QLineEdit.EchoMode.Password), QLineEdit(account.command)
        self.password.setPlaceholderText(
            tr("Unchanged") if earlier and _method_of(earlier) is LoginMethod.PASSWORD else ""
        )
        self.issuer = QLineEdit(account.oauth_issuer, placeholderText="https://login.example.org")
        self.client_id = named(QLineEdit(account.client_id), tr("Client id"))
        self.client_secret = QLineEdit(echoMode=QLineEdit.EchoMode.Password, placeholderText=tr("Only if it has one"))
        self.advice, self.keyring_problem = label(faint=True), problem_label()
        providers = {provider.host: provider.title for provider in PROVIDERS} | {"": tr("Another server")}
        self.provider = combo_box(tr("Provider"), providers, account.host if account.host in providers else "")
        methods = {
            LoginMethod.PASSWORD: tr("A password, kept in the system's keyring"),
            LoginMethod.PASSWORD_COMMAND: tr("A command that prints the password"),
            LoginMethod.TOKEN_COMMAND: tr("A command that prints an OAuth token"),
            LoginMethod.BROWSER: tr("Your browser (OAuth)"),
        }
        self.method = combo_box(tr("Log in with"), methods)
        self.method.setCurrentIndex(_method_of(account))
        self._certificate_row = row(self.ca_file, button(tr("Browse…"), self._browse))
        steps = button(tr("How to get one"), lambda: open_guide(self, "accounts.md#getting-a-client-id"))
        self._client_row = row(self.client_id, steps)
        self._form = QFormLayout(self)
        self._form.setContentsMargins(0, 0, 0, 0)
        self._form.addRow(tr("Address"), self.address)
        self._form.addRow(tr("Provider"), self.provider)
        self._form.addRow(tr("Server"), row(self.host, self.port, self.starttls))
        self._form.addRow(tr("Certificate"), self._certificate_row)
        self._form.addRow(tr("Log in with"), self.method)
        self._form.addRow("", self.keyring_problem)
        self._form.addRow(tr("Password"), self.password)
        self._form.addRow(tr("Command"), self.command)
        self._form.addRow(tr("Issuer"), self.issuer)
        self._form.addRow(tr("Client id"), self._client_row)
        self._form.addRow(tr("Client secret"), self.client_secret)
        self._form.addRow("", self.advice)
        for fixed in (self.address, self.provider):  # a change would mix two mailboxes in one mirror
            fixed.setEnabled(not earlier)
        self.address.textEdited.connect(self._detect_provider)
        self.port.textEdited.connect(lambda text: self.starttls.setChecked(text == str(STARTTLS_PORT)))
        self.provider.currentIndexChanged.connect(self._choose_provider)
        for signal in (self.method.currentIndexChanged, self.host.textChanged, self.client_id.textChanged):
            signal.connect(self._show_rows)
        self._show_rows()

    def account(self) -> Account:
        """Return the account that the fields describe. Raises NbmailError if one is missing or wrong."""
        user, host, port = (field.text().strip() for field in (self.address, self.host, self.port))
        method, earlier = self._method, self._earlier
        if not (port.isdecimal() and 0 < int(port) < 1 << 16):
            raise NbmailError(tr("The port is a number, most often 993."))
        name = earlier.name or accounts.name_for(self._found_for or user)
        account = earlier._replace(name=name, host=host, user=user, port=int(port), starttls=self.starttls.isChecked())
        account = account._replace(ca_file=self.certificates)
        if user and host and method is LoginMethod.BROWSER:
            return logins.signing_in(account, self.issuer.text().strip(), self.client_id.text().strip())
        command = "" if method is LoginMethod.PASSWORD else self.command.text().strip()
        keeps_password = method is LoginMethod.PASSWORD and self.password.placeholderText()
        if not (user and host and (command or self.typed_password or keeps_password)):
            raise NbmailError(tr("Give the address, the server, and the password or the command."))
        return account.with_command(command, prints_token=method is LoginMethod.TOKEN_COMMAND)

    @property
    def certificates(self) -> str:
        typed = self.ca_file.text().strip()
        return typed and os.path.realpath(os.path.expanduser(typed))

    @property
    def has_server(self) -> bool:
        return bool(self.host.text().strip())

    @property
    def signs_in(self) -> bool:
        return self._method is LoginMethod.BROWSER

    @property
    def typed_password(self) -> NewSecret | None:
        is_typed = self._method is LoginMethod.PASSWORD and self.password.text()
        return NewSecret.of_password(self.password.text()) if is_typed else None

    def show_found(self, found: "logins.FoundServer") -> None:
        """Fill in the server that was found for the address, for the user to check."""
        self._found_for = self.address.text().strip()
        self._select(logins.provider_at(found.host))
        self.address.setText(found.user)
        self._show_server(found.host, found.port, found.starttls)
        self.focus_next_field()

    def focus_next_field(self) -> None:
        """Focus the field that most likely needs typing in, with its text selected."""
        fields = self.password, self.command, self.client_id, self.address, self.method
        usable = (one for one in fields if one.isVisibleTo(self) and one.isEnabled())
        field = next(usable) if self.address.text() else self.address
        field.setFocus(Qt.FocusReason.TabFocusReason)

    def show_keyring_problem(self, text: str) -> None:
        """Say why no password or sign-in can be kept, before one is typed."""
        self._keyring_problem = text
        self._show_rows()

    @property
    def _method(self) -> LoginMethod:
        return LoginMethod(self.method.currentIndex())

    @property
    def _provider(self) -> Provider | None:
        return PROVIDERS[at] if (at := self.provider.currentIndex()) < len(PROVIDERS) else None

    def _select(self, provider: Provider | None) -> None:
        self.provider.setCurrentIndex(PROVIDERS.index(provider) if provider else len(PROVIDERS))

    def _detect_provider(self, address: str) -> None:
        if self._found_for:  # that server was another address's
            self._found_for = ""
            self._select(None)
            self._show_server("", TLS_PORT, False)
        self._select(logins.provider_of(address))

    def _choose_provider(self) -> None:
        provider = self._provider
        self._show_server(provider.host if provider else "", TLS_PORT, False)
        self.issuer.setText(provider.oauth.usual_issuer if provider and provider.oauth else "")
        if provider:
            self.ca_file.clear()
        if not self.command.text():
            signs_in = provider and provider.oauth and (provider.needs_token or provider.oauth.client.id)
            self.method.setCurrentIndex(LoginMethod.BROWSER if signs_in else LoginMethod.PASSWORD)

    def _show_server(self, host: str, port: int, starttls: bool) -> None:
        self.host.setText(host)
        self.port.setText(str(port))
        self.starttls.setChecked(starttls)

    def _show_rows(self) -> None:
        provider, method, is_new = self._provider, self._method, self._earlier is _NEW
        preset = provider.oauth if provider else None
        needs_client = self.signs_in and not (preset and preset.client.id)
        uses_keyring = method in (LoginMethod.PASSWORD, LoginMethod.BROWSER)
        if provider and preset and needs_client and not self.client_id.text():
            advice = logins.lacking_client_id(provider)
        else:
            advice = provider.advice() if provider and (provider.needs_token or not self.signs_in) else ""
        self.advice.setText(advice)
        self.keyring_problem.setText(self._keyring_problem)
        self.host.setEnabled(is_new and not provider)
        for field in (self.port, self.starttls):
            field.setEnabled(not provider)
        for widget, is_visible in (
            (self.password, method is LoginMethod.PASSWORD and self.has_server),
            (self.keyring_problem, uses_keyring and bool(self._keyring_problem)),
            (self.command, not uses_keyring),
            (self.issuer, needs_client),
            (self.client_secret, needs_client),
            (self.advice, bool(self.advice.text())),
        ):
            self._form.setRowVisible(widget, is_visible)
        self._form.setRowVisible(self._client_row, needs_client)
        self._form.setRowVisible(self._certificate_row, not provider)
        self.changed.emit()

    def _browse(self) -> None:
        if chosen := QFileDialog.getOpenFileName(self, tr("The server's certificate"))[0]:
            self.ca_file.setText(chosen)


def _method_of(account: Account) -> LoginMethod:
    if account.command:
        return LoginMethod.TOKEN_COMMAND if account.uses_token else LoginMethod.PASSWORD_COMMAND
    return LoginMethod.BROWSER if account.oauth_issuer else LoginMethod.PASSWORD
