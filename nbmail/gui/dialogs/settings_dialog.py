"""Choose the language, the appearance and the model, and change the answers about scripts."""

from collections.abc import Callable

from PySide6.QtWidgets import QComboBox, QFormLayout, QWidget

from nbmail.engine.script_names import SCRIPT_NAMES
from nbmail.gui import theme
from nbmail.gui.language import name_of_language
from nbmail.gui.model.model_page import ModelChoice
from nbmail.gui.parts.dialog import SimpleDialog
from nbmail.gui.state.appearance import Appearance
from nbmail.gui.state.session import Session
from nbmail.gui.widgets import label
from nbmail.library import settings
from nbmail.library.changes.commit import entry_change
from nbmail.library.languages import available_languages
from nbmail.wording import sentences, tr


class SettingsDialog(SimpleDialog):
    """Offers the settings. Each choice takes effect at once, and the language when the dialog closes."""

    def __init__(self, session: Session, appearance: Appearance, reopen: Callable[[], object], parent: QWidget) -> None:
        super().__init__(tr("Settings"), parent)
        self._session, self._reopen = session, reopen
        self.language = _language_choice(session.setting(settings.LANGUAGE))
        self._earlier_language = self.language.currentData()
        self.closed.connect(self._change_language)
        self.theme = QComboBox()
        self.theme.setAccessibleName(tr("Appearance"))
        for name, title in theme.CHOICES.items():
            self.theme.addItem(title, name)
        self.theme.setCurrentIndex(self.theme.findData(appearance.choice))
        self.theme.activated.connect(lambda: appearance.choose(self.theme.currentData()))
        self.model = ModelChoice(session)
        form = QFormLayout()
        form.addRow(tr("&Language"), self.language)
        form.addRow(tr("&Appearance"), self.theme)
        form.addRow(tr("&Model"), self.model)
        self.answers = {
            script: _AnswerChoice(session, script) for script in sorted(session.library.setting(settings.GOOD_MAIL_IN))
        }
        for choice in self.answers.values():
            form.addRow(choice.accessibleName(), choice)
        remark = sentences(
            tr("A new language shows once you close this."),
            tr("The translations were made by a language model."),
            tr("The thresholds are on the Model page."),
        )
        self.fill(form, label(remark, faint=True))

    def _change_language(self) -> None:
        if (code := self.language.currentData()) != self._earlier_language:
            self._session.change_setting(settings.LANGUAGE, code, self._reopen)


def _language_choice(chosen: str) -> QComboBox:
    choice = QComboBox()
    choice.setAccessibleName(tr("Language"))
    choice.addItem(tr("Follow the system"), "")
    for code in available_languages():
        choice.addItem(name_of_language(code), code)
    choice.setCurrentIndex(max(choice.findData(chosen), 0))
    return choice


class _AnswerChoice(QComboBox):
    """Changes the user's answer to whether they get good mail in one script."""

    def __init__(self, session: Session, script: str) -> None:
        super().__init__()
        self.setAccessibleName(tr("Good mail in {script}", script=SCRIPT_NAMES[script]))
        answers, library = [True, False, None], session.library
        self.addItems([tr("I get some"), tr("I get none"), tr("Ask me again")])
        self.setCurrentIndex(answers.index(library.setting(settings.GOOD_MAIL_IN).get(script)))
        self.activated.connect(
            lambda at: session.committer.commit(entry_change(settings.GOOD_MAIL_IN, script, answers[at]))
        )
