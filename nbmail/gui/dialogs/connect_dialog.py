"""Connect Thunderbird, or show how to set up another mail client."""

from collections.abc import Callable
from functools import partial

from PySide6.QtGui import QFontDatabase
from PySide6.QtWidgets import QPlainTextEdit, QWidget

from nbmail.errors import NbmailError
from nbmail.gui.parts.dialog import Dialog
from nbmail.gui.widgets import button, combo_box, label, named
from nbmail.integrations import setup
from nbmail.library.library import Library
from nbmail.wording import tr


class ConnectDialog(Dialog):
    """Shows the steps for the chosen mail client. Only Thunderbird has buttons that carry them out."""

    help_topic = "mail-clients.md"

    def __init__(self, library: Library, parent: QWidget) -> None:
        super().__init__(tr("Connect a mail client"), parent)
        self._library = library
        self.client = combo_box(tr("Mail client"), setup.TITLES)
        self.text = named(QPlainTextEdit(readOnly=True, tabChangesFocus=True), tr("What to do"))
        self.text.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        self.connect_button = button(tr("Connect"), partial(self._show, setup.connect_thunderbird), primary=True)
        self.disconnect_button = button(tr("Disconnect"), partial(self._show, setup.disconnect_thunderbird))
        self.client.currentIndexChanged.connect(self._choose)
        purpose = label(tr("Your mail client can filter new mail with what you teach here, and teach nbmail in turn."))
        self.fill(purpose, self.client, self.text, buttons=(self.connect_button, self.disconnect_button))
        self.resize(760, 400)
        self._choose()

    def _choose(self) -> None:
        name = self.client.currentData()
        if name != "thunderbird":
            self._show(lambda library: setup.instructions(library, name))
        elif setup.is_thunderbird_connected(self._library):
            self._show(lambda _: tr("Thunderbird can call nbmail. Connect writes the add-on again."))
        else:
            self._show(lambda _: tr("Connect lets Thunderbird call nbmail, and writes an add-on for you to install."))

    def _show(self, work: Callable[[Library], str]) -> None:
        """Show the text that `work` returns, or its failure, and the buttons that apply afterwards."""
        try:
            self.text.setPlainText(work(self._library))
        except NbmailError as error:
            self.text.setPlainText(str(error))
        is_thunderbird = self.client.currentData() == "thunderbird"
        self.connect_button.setVisible(is_thunderbird)
        self.disconnect_button.setVisible(is_thunderbird and setup.is_thunderbird_connected(self._library))
