"""The Model page, which shows what the model has learnt, how accurate it is, and its settings."""

from collections.abc import Sequence

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QComboBox, QLabel, QPushButton, QScrollArea

from nbmail.engine.arrays import HAM, SPAM
from nbmail.engine.evaluation import Outcome
from nbmail.engine.explanation import Clue
from nbmail.gui.model.category_accuracy import CategoryAccuracyPanel
from nbmail.gui.model.label_backups import back_up_labels, reset_labels, restore_labels
from nbmail.gui.model.threshold_editor import ThresholdEditor
from nbmail.gui.state.session import Session
from nbmail.gui.widgets import STRETCH, Sheet, button, column, label, row
from nbmail.library import settings
from nbmail.library.error_log import sentence_for
from nbmail.library.model import evaluation
from nbmail.library.model.training import Trained
from nbmail.wording import sentences, tr, tr_count

_TELLING_WORDS = 14
"""This many words fill about three lines, for spam and for ham each."""


class ModelChoice(QComboBox):
    """Shows which model scores the mail, and switches to another."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.setAccessibleName(tr("Model"))
        self._session = session
        self.addItem(tr("Naive Bayes by field (most accurate)"), "default")
        self.addItem(tr("Textbook set of words"), "set-of-words")
        self.addItem(tr("Textbook bag of words"), "bag-of-words")
        self.activated.connect(lambda: session.change_setting(settings.MODEL, self.currentData()))
        session.scored.connect(self._show_current)
        self._show_current()

    def _show_current(self) -> None:
        if trained := self._session.snapshot.trained:
            self.setCurrentIndex(self.findData(trained.scorer.model.name))


class ModelPage(QScrollArea):
    """Shows the labels' counts, the accuracy, the thresholds, the telling words and the choice of model."""

    def __init__(self, session: Session) -> None:
        super().__init__(widgetResizable=True)
        self.setAccessibleName(tr("Model"))
        self._session, self._jobs = session, session.new_queue()
        self._measured: object = None
        self.counts = label(scale=1.2, bold=True, wrap=False)
        self.accuracy, self.spam_words, self.ham_words = label(), label(), label()
        self.editor, self.choice = ThresholdEditor(session), ModelChoice(session)
        self.thresholds_button = QPushButton()
        self.thresholds_button.setCheckable(True)
        self.thresholds_button.toggled.connect(self._fold_thresholds)
        self._fold_thresholds(False)
        self.categories = CategoryAccuracyPanel(session)
        self._categories_heading = _heading(tr("Categories"))
        backup_buttons = [
            button(tr("Back up…"), lambda: back_up_labels(session, self)),
            button(tr("Restore…"), lambda: restore_labels(session, self)),
            button(tr("Reset…"), lambda: reset_labels(session, self)),
        ]
        words = row(spacing=24)
        for title, text in ((tr("In spam"), self.spam_words), (tr("In good mail"), self.ham_words)):
            words.addLayout(column(label(title, faint=True), text, STRETCH, spacing=2), stretch=1)
        sheet = Sheet()
        sheet.setLayout(
            column(
                row(self.counts, STRETCH, *backup_buttons),
                self.accuracy,
                row(self.thresholds_button, STRETCH),
                self.editor,
                self._categories_heading,
                self.categories,
                _heading(tr("Most telling words")),
                words,
                _heading(tr("Model")),
                row(self.choice, STRETCH),
                label(tr("Switching keeps your labels, and reads the mail again in the background."), faint=True),
                STRETCH,
                margins=(24, 16),
            )
        )
        self.setWidget(sheet)
        session.scored.connect(self.refresh)

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()

    def refresh(self) -> None:
        """Update the page if it is visible, and measure again if the labels, model or thresholds have changed."""
        if not self.isVisible():
            return
        snapshot, library = self._session.snapshot, self._session.library
        for part in (self._categories_heading, self.categories):
            part.setVisible(bool(snapshot.definitions.categories))
        if self.thresholds_button.isChecked():
            self.editor.refresh()
        trained = snapshot.trained
        if not trained or (trained.stamp, trained.scorer.model, snapshot.thresholds) == self._measured:
            return
        self._measured = (trained.stamp, trained.scorer.model, snapshot.thresholds)
        ham, spam = trained.scorer.calibration.labels
        labels = tr_count(
            "Taught by {count} label: {spam:,} spam and {ham:,} good",
            "Taught by {count} labels: {spam:,} spam and {ham:,} good",
            spam + ham,
            spam=spam,
            ham=ham,
        )
        hints = sum(trained.scorer.calibration.hints)
        with_hints = tr_count("{labels}, and {count} hint", "{labels}, and {count} hints", hints, labels=labels)
        self.counts.setText(with_hints if hints else labels)
        self.accuracy.setText(tr("Measuring its accuracy…"))
        self._jobs.run_latest(
            lambda task: evaluation.telling_words(library, trained, _TELLING_WORDS, task),
            lambda words: self._show_words(words, trained),
        )

    def _fold_thresholds(self, is_unfolded: bool) -> None:
        self.thresholds_button.setText(tr("Hide the thresholds") if is_unfolded else tr("Show the thresholds"))
        self.editor.setVisible(is_unfolded)
        self.refresh()

    def _show_words(self, words: tuple[Sequence[Clue], Sequence[Clue]], trained: Trained) -> None:
        """Show the telling words, and start the slower cross-validation."""
        for widget, clues in zip((self.spam_words, self.ham_words), words, strict=True):
            widget.setText("\u00a0\u00a0·  ".join(clue.text[:30] for clue in clues) or tr("None yet."))
        self._jobs.run_latest(
            lambda task: evaluation.cross_validate(self._session.library, trained.scorer.model, task),
            lambda outcome: self.accuracy.setText(_in_plain_words(outcome)),
            lambda error: self.accuracy.setText(sentence_for(error)),
        )


def _heading(text: str) -> QLabel:
    heading = label(text, bold=True)
    heading.setContentsMargins(0, 10, 0, 0)
    return heading


def _in_plain_words(outcome: Outcome) -> str:
    """Say in two sentences how well the cross-validation went."""
    ham, lost = int((outcome.labels == HAM).sum()), outcome.count(HAM, SPAM)
    right = int(((outcome.scores > 0.5) == (outcome.labels == SPAM)).sum())
    gaps = {"right": right, "tested": len(outcome.labels), "lost": lost}
    if lost:
        result = tr_count(
            "Tested on your labels without having seen them, it leaned the right way on {right:,} of {tested:,}, "
            "and called {lost:,} of {count} good message spam.",
            "Tested on your labels without having seen them, it leaned the right way on {right:,} of {tested:,}, "
            "and called {lost:,} of {count} good messages spam.",
            ham,
            **gaps,
        )
    else:
        result = tr_count(
            "Tested on your labels without having seen them, it leaned the right way on {right:,} of {tested:,}, "
            "and called none of {count} good message spam.",
            "Tested on your labels without having seen them, it leaned the right way on {right:,} of {tested:,}, "
            "and called none of {count} good messages spam.",
            ham,
            **gaps,
        )
    if outcome.unsure > 50:  # percent; Review picks hard cases, and rates measured on those would mislead
        remark = tr("Most of them were hard cases, so it does better than this on the rest of your mail.")
    else:
        rates = {"caught": outcome.spam_caught, "unsure": outcome.unsure}
        remark = tr("It caught {caught:.0f}% of the spam, and was unsure about {unsure:.0f}% of all.", **rates)
    return sentences(result, remark)
