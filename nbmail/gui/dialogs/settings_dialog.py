"""Choose the appearance and the model, and change the answers about scripts."""

from PySide6.QtWidgets import QComboBox, QFormLayout, QWidget

from nbmail.engine.tokens.kinds import in_script
from nbmail.gui import theme
from nbmail.gui.dialogs.simple_dialog import SimpleDialog
from nbmail.gui.frame.appearance import Appearance
from nbmail.gui.model.model_page import ModelChoice
from nbmail.gui.state.session import Session
from nbmail.gui.widgets import label
from nbmail.library import settings


class SettingsDialog(SimpleDialog):
    def __init__(self, session: Session, appearance: Appearance, parent: QWidget) -> None:
        super().__init__("Settings", parent)
        self.theme = QComboBox()
        self.theme.setAccessibleName("Appearance")
        for name, title in theme.CHOICES.items():
            self.theme.addItem(title, name)
        self.theme.setCurrentIndex(self.theme.findData(appearance.choice))
        self.theme.activated.connect(lambda: appearance.choose(self.theme.currentData()))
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
