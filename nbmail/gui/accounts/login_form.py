"""The fields that say how to log in to an account."""

from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QFileDialog, QFormLayout, QLineEdit, QWidget

from nbmail.errors import NbmailError
from nbmail.gui.widgets import button, combo_box, label, named, row
from nbmail.library.accounts import accounts
from nbmail.library.accounts.accounts import PROVIDERS, STARTTLS_PORT, TLS_PORT, Account, Provider
from nbmail.wording import tr

_PASSWORD, _PASSWORD_COMMAND, _TOKEN_COMMAND = range(3)
_NEW = Account("", "", "")


class LoginForm(QWidget):
    """Asks for an address and a password. It asks for the server only if the provider is not a known one."""

    def __init__(self, earlier: Account | None) -> None:
        super().__init__()
        self._earlier = account = earlier or _NEW
        self.address = QLineEdit(account.user, placeholderText="you@example.org")
        self.host = named(QLineEdit(account.host, placeholderText="imap.example.org"), tr("Server"))
        self.ca_file = named(QLineEdit(account.ca_file), tr("Certificate"))
        self.password, self.command = QLineEdit(echoMode=QLineEdit.EchoMode.Password), QLineEdit(account.command)
        self.port, self.starttls = named(QLineEdit(str(account.port), maxLength=5), tr("Port")), QCheckBox("STARTTLS")
        self.port.setFixedWidth(self.fontMetrics().horizontalAdvance("0" * 9))
        self.starttls.setChecked(account.starttls)
        self.advice = label(faint=True)
        providers = {provider.host: provider.title for provider in PROVIDERS} | {"": tr("Another server")}
        self.provider = combo_box(tr("Provider"), providers, account.host if account.host in providers else "")
        secrets = {
            _PASSWORD: tr("A password, kept in the system's keyring"),
            _PASSWORD_COMMAND: tr("A command that prints the password"),
            _TOKEN_COMMAND: tr("A command that prints an OAuth token"),
        }
        self.secret = combo_box(tr("Log in with"), secrets)
        self.secret.setCurrentIndex(_TOKEN_COMMAND if account.uses_token else bool(account.command))
        self.ca_file.setPlaceholderText(tr("Only if your server has a certificate of its own"))
        self.password.setPlaceholderText(tr("Unchanged") if earlier and not earlier.command else "")
        self._server_rows = (
            row(self.host, self.port, self.starttls),
            row(self.ca_file, button(tr("Browse…"), self._browse)),
        )
        self._form = QFormLayout(self)
        self._form.setContentsMargins(0, 0, 0, 0)
        self._form.addRow(tr("Address"), self.address)
        self._form.addRow(tr("Password"), self.password)
        self._form.addRow(tr("Command"), self.command)
        self._form.addRow("", self.advice)
        self._form.addRow(tr("Provider"), self.provider)
        self._form.addRow(tr("Server"), self._server_rows[0])
        self._form.addRow(tr("Certificate"), self._server_rows[1])
        self._form.addRow(tr("Log in with"), self.secret)
        for fixed in (self.address, self.provider, self.host):  # a change would mix two mailboxes in one mirror
            fixed.setEnabled(not earlier)
        self.address.textEdited.connect(self._detect_provider)
        self.port.textEdited.connect(lambda text: self.starttls.setChecked(text == str(STARTTLS_PORT)))
        self.provider.currentIndexChanged.connect(self._choose_provider)
        self.secret.currentIndexChanged.connect(self._show_rows)
        self._show_rows()

    def account(self) -> Account:
        """Return the account that the fields describe. Raises NbmailError if one is missing or wrong."""
        user, provider, port = self.address.text().strip(), self._provider, self.port.text().strip()
        host = provider.host if provider else self.host.text().strip()
        command = self.command.text().strip() if self.secret.currentIndex() != _PASSWORD else ""
        keeps_password = self.secret.currentIndex() == _PASSWORD and self.password.placeholderText()
        has_secret = command or self.given_password or keeps_password
        if not (user and host and has_secret):
            raise NbmailError(tr("Give the address, the server, and the password or the command."))
        if not (port.isdecimal() and 0 < int(port) < 1 << 16):
            raise NbmailError(tr("The port is a number, most often 993."))
        ca_file = str(Path(typed).expanduser().resolve()) if (typed := self.ca_file.text().strip()) else ""
        is_preset = provider is not None and self._earlier is _NEW
        return self._earlier._replace(
            name=self._earlier.name or accounts.name_for(user),
            host=host,
            user=user,
            port=TLS_PORT if is_preset else int(port),
            starttls=self.starttls.isChecked() and not is_preset,
            ca_file="" if is_preset else ca_file,
            command=command,
            uses_token=self.secret.currentIndex() == _TOKEN_COMMAND,
        )

    @property
    def given_password(self) -> str | None:
        return self.password.text() or None if self.secret.currentIndex() == _PASSWORD else None

    @property
    def _provider(self) -> Provider | None:
        return PROVIDERS[at] if (at := self.provider.currentIndex()) < len(PROVIDERS) else None

    def _detect_provider(self, address: str) -> None:
        provider = accounts.provider_of(address)
        self.provider.setCurrentIndex(PROVIDERS.index(provider) if provider else len(PROVIDERS))

    def _choose_provider(self) -> None:
        if self._provider and self._provider.needs_token:
            self.secret.setCurrentIndex(_TOKEN_COMMAND)
        elif not self.command.text():
            self.secret.setCurrentIndex(_PASSWORD)
        self._show_rows()

    def _show_rows(self) -> None:
        provider, has_password = self._provider, self.secret.currentIndex() == _PASSWORD
        self.advice.setText(provider.advice() if provider else "")
        self._form.setRowVisible(self.password, has_password)
        self._form.setRowVisible(self.command, not has_password)
        self._form.setRowVisible(self.advice, bool(provider))
        for server_row in self._server_rows:
            self._form.setRowVisible(server_row, not provider)

    def _browse(self) -> None:
        if chosen := QFileDialog.getOpenFileName(self, tr("The server's certificate"))[0]:
            self.ca_file.setText(chosen)
