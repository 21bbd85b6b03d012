"""Choose the language and the appearance, and change the answers about scripts."""

from collections.abc import Callable

from PySide6.QtWidgets import QComboBox, QFormLayout, QWidget

from nbmail.engine.script_names import SCRIPT_NAMES
from nbmail.gui import theme
from nbmail.gui.language import name_of_language
from nbmail.gui.parts.autostart_box import AutostartBox
from nbmail.gui.parts.dialog import Dialog
from nbmail.gui.state.session import Session
from nbmail.gui.widgets import combo_box, label, named
from nbmail.library import settings
from nbmail.library.changes.commit import entry_change
from nbmail.library.languages import available_languages
from nbmail.wording import sentences, tr


class SettingsDialog(Dialog):
    """Offers the settings. Each choice takes effect at once, and the language when the dialog closes."""

    help_topic = "user-guide.md#language"

    def __init__(
        self, session: Session, use_theme: Callable[[str], object], reopen: Callable[[], object], parent: QWidget
    ) -> None:
        super().__init__(tr("Settings"), parent)
        self._session, self._use_theme, self._reopen = session, use_theme, reopen
        languages = {"": tr("Follow the system")} | {code: name_of_language(code) for code in available_languages()}
        self.language = combo_box(tr("Language"), languages, session.setting(settings.LANGUAGE))
        self._earlier_language = self.language.currentData()
        self.closed.connect(self._change_language)
        self.theme = combo_box(tr("Appearance"), theme.CHOICES, theme.choice())
        self.theme.activated.connect(self._change_theme)
        form = QFormLayout()
        form.addRow(tr("&Language"), self.language)
        form.addRow(tr("&Appearance"), self.theme)
        answers = session.setting(settings.GOOD_MAIL_IN)
        self.answers = {script: _answer_box(session, script, answers[script]) for script in sorted(answers)}
        for choice in self.answers.values():
            form.addRow(choice.accessibleName(), choice)
        remark = sentences(
            tr("A new language shows once you close this."),
            tr("The translations were made by a language model."),
            tr("The model and its thresholds are in View > Model."),
        )
        self.fill(form, AutostartBox(session.library.home), label(remark, faint=True))
        self.setMinimumWidth(460)

    def _change_theme(self) -> None:
        self._session.change_setting(settings.THEME, self.theme.currentData())
        self._use_theme(self.theme.currentData())

    def _change_language(self) -> None:
        if (code := self.language.currentData()) != self._earlier_language:
            self._session.change_setting(settings.LANGUAGE, code, self._reopen)


def _answer_box(session: Session, script: str, answer: bool) -> QComboBox:
    """Make a box that changes the user's answer to whether they get good mail in one script."""
    box, answers = named(QComboBox(), tr("Good mail in {script}", script=SCRIPT_NAMES[script])), [True, False, None]
    box.addItems([tr("I get some"), tr("I get none"), tr("Ask me again")])
    box.setCurrentIndex(answers.index(answer))
    box.activated.connect(lambda at: session.committer.commit(entry_change(settings.GOOD_MAIL_IN, script, answers[at])))
    return box
