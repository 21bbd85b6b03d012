"""The line above the open message that gives its verdict, and the way to the evidence."""

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QWidget

from nbmail.engine.explanation import Explanation
from nbmail.gui.widgets import button, label, row
from nbmail.wording import percent, sentences, tr


class VerdictLine(QWidget):
    """Says the verdict in a sentence. Its button switches `shows_evidence`."""

    def __init__(self, shows_evidence: QAction) -> None:
        super().__init__()
        self.sentence = label()
        self.sentence.setMinimumWidth(1)  # or a long address in a rule would widen the reader
        self.button = button("", shows_evidence.toggle, flat=True)
        self.button.setToolTip(tr("Show or hide the evidence (W)"))
        self.setLayout(row(self.sentence, self.button, margins=(0, 2), grow=self.sentence))
        shows_evidence.toggled.connect(self._name_button)
        self._name_button(shows_evidence.isChecked())

    def tell(self, explanation: Explanation | None) -> None:
        self.sentence.setText(_in_a_sentence(explanation) if explanation else "")

    def _name_button(self, shows_evidence: bool) -> None:
        self.button.setText(tr("Hide why") if shows_evidence else tr("Why?"))


def _in_a_sentence(explanation: Explanation) -> str:
    """Give the verdict, with its reason unless that is only the score."""
    if explanation.label:
        return tr("You marked it spam.") if explanation.label == "spam" else tr("You marked it good.")
    if explanation.overruled:
        return explanation.overruled
    if explanation.score is None:
        return tr("There are too few labels for a verdict.")
    if explanation.held_back:
        return sentences(tr("Held back as unsure."), explanation.held_back)
    return {
        "spam": tr("It looks like spam."),
        "ham": tr("It looks like good mail."),
        "unsure": tr("Unsure: the chance that it is spam is {score}.", score=percent(explanation.score)),
    }[explanation.verdict]
