"""Show how well the model guesses categories, and which ones it confuses."""

from collections.abc import Mapping

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from nbmail.gui.state.session import Session
from nbmail.gui.widgets import column, label, show_or_hide
from nbmail.library.definitions import Definitions
from nbmail.library.error_log import sentence_for
from nbmail.library.model import category_model
from nbmail.wording import tr

_MOST_NAMED = 30


class CategoryAccuracyPanel(QWidget):
    """Cross-validates the categories in the background, while it is on screen."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._jobs = session, session.new_queue()
        self._measured: tuple[Mapping[bytes, int], object] | None = None
        self.overall, self.each, self.confusions = label(), label(faint=True), label()
        self.setLayout(column(self.overall, self.each, self.confusions, spacing=6))
        session.scored.connect(self._measure)

    def showEvent(self, event: QShowEvent) -> None:
        self._measure()

    def _measure(self) -> None:
        library, definitions = self._session.library, self._session.snapshot.definitions
        if not self.isVisible() or (definitions.assigned, definitions.categories) == self._measured:
            return
        self._measured = definitions.assigned, definitions.categories
        self._show_texts(tr("Measuring the guesses…"))
        self._jobs.run_latest(
            lambda task: category_model.cross_validate(library, definitions, task),
            lambda accuracy: self._show(accuracy, definitions),
            lambda error: self._show_texts(sentence_for(error)),
        )

    def _show(self, accuracy: category_model.CategoryAccuracy | None, definitions: Definitions) -> None:
        if not accuracy:
            self._show_texts(category_model.accuracy_text(None))
            return
        each = (
            f"{definitions.name_of(number)}\u00a0{accuracy.right[number] / tested:.0%}"
            for number, tested in accuracy.tested.most_common(_MOST_NAMED)
        )
        confusions = "\n".join(category_model.confusions(accuracy, definitions))
        self._show_texts(category_model.accuracy_text(accuracy), "  ·  ".join(each), confusions)

    def _show_texts(self, overall: str, each: str = "", confusions: str = "") -> None:
        for widget, text in ((self.overall, overall), (self.each, each), (self.confusions, confusions)):
            show_or_hide(widget, text)
