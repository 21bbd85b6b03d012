"""The small dialogs: settings, shortcuts and connecting a mail client."""

from collections.abc import Callable, Iterable

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QFontDatabase, QKeySequence
from PySide6.QtWidgets import QComboBox, QDialog, QFormLayout, QLayout, QPlainTextEdit, QWidget

from nbmail import __version__
from nbmail.engine.tokens.kinds import in_script
from nbmail.errors import NbmailError
from nbmail.gui import theme
from nbmail.gui.frame.actions import SEARCH_SYNTAX
from nbmail.gui.model.model_page import ModelChoice
from nbmail.gui.state.session import Session
from nbmail.gui.widgets import STRETCH, button, column, label, row
from nbmail.integrations import setup
from nbmail.library import settings
from nbmail.library.library import Library


class _Dialog(QDialog):
    def __init__(self, title: str, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)

    def fill(self, *parts: QWidget | QLayout, buttons: Iterable[QWidget] = ()) -> None:
        self.setLayout(
            column(*parts, row(*buttons, STRETCH, button("Close", self.accept)), margins=(20, 16), spacing=12)
        )


class SettingsDialog(_Dialog):
    def __init__(
        self, session: Session, current_theme: str, choose_theme: Callable[[str], None], parent: QWidget
    ) -> None:
        super().__init__("Settings", parent)
        self.theme = QComboBox()
        self.theme.setAccessibleName("Appearance")
        for name, title in theme.CHOICES.items():
            self.theme.addItem(title, name)
        self.theme.setCurrentIndex(self.theme.findData(current_theme))
        self.theme.activated.connect(lambda: choose_theme(self.theme.currentData()))
        self.model = ModelChoice(session)
        form = QFormLayout()
        form.addRow("&Appearance", self.theme)
        form.addRow("&Model", self.model)
        self.answers = {
            script: _AnswerChoice(session, script) for script in sorted(session.library.setting(settings.GOOD_MAIL_IN))
        }
        for script, choice in self.answers.items():
            form.addRow(f"Good mail {in_script(script)}", choice)
        self.fill(form, label("The thresholds are on the Model page.", faint=True))


class _AnswerChoice(QComboBox):
    def __init__(self, session: Session, script: str) -> None:
        super().__init__()
        self.setAccessibleName(f"Good mail {in_script(script)}")
        answers, library = {"I get some": True, "I get none": False, "Ask me again": None}, session.library
        self.addItems(list(answers))
        self.setCurrentIndex(list(answers.values()).index(library.setting(settings.GOOD_MAIL_IN).get(script)))
        self.textActivated.connect(
            lambda title: session.change(lambda: library.change_entry(settings.GOOD_MAIL_IN, script, answers[title]))
        )


class ShortcutSheet(_Dialog):
    def __init__(self, actions: Iterable[QAction], parent: QWidget) -> None:
        super().__init__("Keyboard shortcuts", parent)
        self.entries = [
            (
                action.shortcut().toString(QKeySequence.SequenceFormat.NativeText),
                action.text().replace("&", "").partition(":")[0].rstrip("…"),
            )
            for action in actions
            if not action.shortcut().isEmpty()
        ]
        self.entries += [("Shift+↑ ↓", "Select several"), ("Enter", "Next batch in Review")]
        half, forms = (len(self.entries) + 1) // 2, (QFormLayout(), QFormLayout())
        for number, (keys, title) in enumerate(self.entries):
            forms[number >= half].addRow(label(keys, bold=True, wrap=False), label(title, wrap=False))
        self.fill(row(*forms, spacing=24), label(f"Search takes {SEARCH_SYNTAX}", faint=True))
        for form in forms:
            form.setVerticalSpacing(5)


class AboutDialog(_Dialog):
    def __init__(self, library: Library, parent: QWidget) -> None:
        super().__init__("About nbmail", parent)
        about = label(
            f"Sorts spam from good mail with Naive Bayes, on this computer.\n\nYour labels are in {library.home}"
        )
        about.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.fill(label(f"nbmail {__version__}", scale=1.4, bold=True), about)


class ConnectDialog(_Dialog):
    def __init__(self, library: Library, parent: QWidget) -> None:
        super().__init__("Connect a mail client", parent)
        self._library = library
        self.client = QComboBox()
        self.client.setAccessibleName("Mail client")
        for name, title in setup.TITLES.items():
            self.client.addItem(title, name)
        self.text = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
        self.text.setAccessibleName("What to do")
        self.text.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        self.connect_button = button(
            "Connect", lambda: self._show(lambda: setup.connect_thunderbird(library)), primary=True
        )
        self.disconnect_button = button("Disconnect", lambda: self._show(lambda: setup.disconnect_thunderbird(library)))
        self.client.currentIndexChanged.connect(self._choose)
        purpose = label("Your mail client can filter new mail with what you teach here, and teach nbmail in turn.")
        self.fill(purpose, self.client, self.text, buttons=(self.connect_button, self.disconnect_button))
        self.resize(760, 400)
        self._choose()

    def _choose(self) -> None:
        name = self.client.currentData()
        if name != "thunderbird":
            self._show(lambda: setup.instructions(self._library, name))
        elif setup.is_thunderbird_connected(self._library):
            self._show(lambda: "Thunderbird can call nbmail. Connect writes the add-on again.")
        else:
            self._show(lambda: "Connect lets Thunderbird call nbmail, and writes an add-on for you to install.")

    def _show(self, work: Callable[[], str]) -> None:
        try:
            self.text.setPlainText(work())
        except NbmailError as error:
            self.text.setPlainText(str(error))
        is_thunderbird = self.client.currentData() == "thunderbird"
        self.connect_button.setVisible(is_thunderbird)
        self.disconnect_button.setVisible(is_thunderbird and setup.is_thunderbird_connected(self._library))
