"""The fields that say how to log in to an account."""

from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QComboBox, QFileDialog, QFormLayout, QLineEdit, QWidget

from nbmail.errors import NbmailError
from nbmail.gui.widgets import button, label, row
from nbmail.library.accounts.accounts import (
    PROVIDERS,
    STARTTLS_PORT,
    TLS_PORT,
    Account,
    Provider,
    name_for,
    provider_of,
)
from nbmail.wording import tr

_PASSWORD, _PASSWORD_COMMAND, _TOKEN_COMMAND = range(3)
_NEW = Account("", "", "")


class LoginForm(QWidget):
    """Asks for an address and a password, and for the server only if the address is no large provider's."""

    def __init__(self, earlier: Account | None) -> None:
        super().__init__()
        self._earlier = account = earlier or _NEW
        self.address, self.host, self.ca_file = map(QLineEdit, (account.user, account.host, account.ca_file))
        self.password, self.command = QLineEdit(echoMode=QLineEdit.EchoMode.Password), QLineEdit(account.command)
        self.port, self.starttls = QLineEdit(str(account.port), maxLength=5), QCheckBox("STARTTLS")
        self.port.setAccessibleName(tr("Port"))
        self.port.setFixedWidth(self.fontMetrics().horizontalAdvance("0" * 9))
        self.starttls.setChecked(account.starttls)
        self.provider, self.secret, self.advice = QComboBox(), QComboBox(), label(faint=True)
        self.provider.addItems([*(provider.title for provider in PROVIDERS), tr("Another server")])
        self.provider.setCurrentIndex(
            next((at for at, one in enumerate(PROVIDERS) if one.host == account.host), len(PROVIDERS))
        )
        self.secret.addItems(
            [
                tr("A password, kept in the system's keyring"),
                tr("A command that prints the password"),
                tr("A command that prints an OAuth token"),
            ]
        )
        self.secret.setCurrentIndex(_TOKEN_COMMAND if account.uses_token else bool(account.command))
        self.address.setPlaceholderText("you@example.org")
        self.host.setPlaceholderText("imap.example.org")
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
        for widget, name in (
            (self.host, tr("Server")),
            (self.ca_file, tr("Certificate")),
            (self.provider, tr("Provider")),
            (self.secret, tr("Log in with")),
        ):
            widget.setAccessibleName(name)
        for fixed in (self.address, self.provider, self.host):  # else the mirror would be another mailbox's
            fixed.setEnabled(not earlier)
        self.address.textEdited.connect(self._detect_provider)
        self.port.textEdited.connect(lambda text: self.starttls.setChecked(text == str(STARTTLS_PORT)))
        self.provider.currentIndexChanged.connect(self._choose_provider)
        self.secret.currentIndexChanged.connect(self._show_rows)
        self._show_rows()

    def account(self) -> Account:
        """Read the fields, or raise if one is missing."""
        user, provider, port = self.address.text().strip(), self._provider, self.port.text().strip()
        host = provider.host if provider else self.host.text().strip()
        command = self.command.text().strip() if self.secret.currentIndex() != _PASSWORD else ""
        has_secret = (
            command
            or self.given_password
            or (self.secret.currentIndex() == _PASSWORD and self.password.placeholderText())
        )
        if not (user and host and has_secret):
            raise NbmailError(tr("Give the address, the server, and the password or the command."))
        if not (port.isdecimal() and 0 < int(port) < 1 << 16):
            raise NbmailError(tr("The port is a number, most often 993."))
        ca_file = str(Path(typed).expanduser().resolve()) if (typed := self.ca_file.text().strip()) else ""
        is_preset = provider is not None and self._earlier is _NEW
        return self._earlier._replace(
            name=self._earlier.name or name_for(user),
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
        provider = provider_of(address)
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
        for widget, is_shown in (
            (self.password, has_password),
            (self.command, not has_password),
            (self.advice, bool(provider)),
        ):
            self._form.setRowVisible(widget, is_shown)
        for server_row in self._server_rows:
            self._form.setRowVisible(server_row, not provider)

    def _browse(self) -> None:
        if chosen := QFileDialog.getOpenFileName(self, tr("The server's certificate"))[0]:
            self.ca_file.setText(chosen)
