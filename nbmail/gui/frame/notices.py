"""The banners that report problems, and the results of an import or an export."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QPlainTextEdit, QWidget

from nbmail.gui.model.label_backups import reset_labels, restore_from
from nbmail.gui.parts.banner import Banner
from nbmail.gui.parts.dialog import Dialog
from nbmail.gui.state.session import Session
from nbmail.gui.widgets import column, named
from nbmail.library.backups import automatic_backups
from nbmail.library.error_log import sentence_for
from nbmail.library.ingest.importer import Report
from nbmail.library.library import LabelsDamaged
from nbmail.mail.text import one_line
from nbmail.wording import sentences, tr, tr_count

_MOST_LINES = 3
"""A longer banner would push the list off a small screen."""
_LONGEST_REPORT = 400
"""How many characters fill about as many lines."""


class Notices(QWidget):
    """Has one banner for the latest problem, and one for the latest note."""

    def __init__(self, session: Session, show_ledger: Callable[[], object]) -> None:
        super().__init__()
        self._session, self._show_ledger = session, show_ledger
        self.problem, self.note = Banner(alarm=True), Banner()
        self.setLayout(column(self.problem, self.note, spacing=0))
        self._read_problems: list[str] = []
        self._source_problems: set[str] = set()
        session.failed.connect(self.show_error)
        session.imported.connect(self._imported)
        session.exported.connect(self._report_export)
        session.scored.connect(self._drop_solved_problems)
        self.problem.dismissed.connect(self._read_problems.clear)
        session.marker.refused.connect(lambda error: self.show_error(error, tr("The mark was not saved.")))

    def show_error(self, error: BaseException, lead: str = "") -> None:
        """Show an error after the sentence `lead`. If the label store is damaged, offer to restore or reset it."""
        self._read_problems.clear()
        if not isinstance(error, LabelsDamaged):
            self.problem.tell(sentences(lead, sentence_for(error)))
        elif backups := automatic_backups(self._session.library):
            text = tr("The label store is damaged. nbmail can set it aside and restore {name}.", name=backups[0].name)
            self.problem.tell(
                sentences(lead, text), {tr("Restore the backup"): lambda: restore_from(self._session, None)}
            )
        else:
            text = tr("The label store is damaged and has no backup. nbmail can set it aside and start again.")
            self.problem.tell(sentences(lead, text), {tr("Start again…"): lambda: reset_labels(self._session, self)})

    def _imported(self, report: Report) -> None:
        if report.new or not report.problems:
            self._session.say(sentences(tr("Finished reading."), report.summary()))
        # A download that is under way is no problem, and the account's own banner tells of one that has stopped.
        awaited = report.not_downloaded if self._session.accounts.follows_all else set()
        problems = [problem for problem in report.problems if problem not in awaited]
        if problems or self._read_problems:
            self._show_read_problems(problems)
        self.note.tell("\n".join(map(one_line, report.notes[:_MOST_LINES])))

    def _show_read_problems(self, problems: list[str]) -> None:
        self._read_problems[:], more = problems, len(problems) - _MOST_LINES
        lines = [one_line(problem) for problem in problems[:_MOST_LINES]]
        if more > 0:
            lines.append(tr_count("{count} more failed too.", "{count} more failed too.", more))
        self.problem.tell("\n".join(lines), {tr("What was read…"): self._show_ledger})

    def _drop_solved_problems(self) -> None:
        """Remove the problems from the banner that their sources no longer have."""
        now = {problem for state in self._session.snapshot.catalog.sources.values() for problem in state.problems}
        solved, self._source_problems = self._source_problems - now, now
        if solved.intersection(self._read_problems):
            self._show_read_problems([problem for problem in self._read_problems if problem not in solved])

    def _report_export(self, paragraphs: list[str], target: Path) -> None:
        """Report an export. If the report is long, its remarks are behind a button."""
        folder = QUrl.fromLocalFile(target.parent)
        choices: dict[str, Callable[[], object]] = {tr("Show the folder"): lambda: QDesktopServices.openUrl(folder)}
        text, remarks = sentences(*paragraphs), paragraphs[1:]
        if remarks and len(text) > _LONGEST_REPORT:
            text = sentences(paragraphs[0], tr("Read the details before you delete any mail."))
            choices = {tr("Details…"): lambda: self._show_details(paragraphs), **choices}
        self.note.tell(one_line(text), choices)
        if self.note.isHidden():  # it waits behind a problem or a question
            self._session.say(text)

    def _show_details(self, paragraphs: list[str]) -> None:
        dialog = Dialog(tr("What was exported"), self)
        text = named(QPlainTextEdit("\n\n".join(map(one_line, paragraphs))), tr("What was exported"))
        text.setReadOnly(True)
        text.setTabChangesFocus(True)
        dialog.fill(text)
        dialog.resize(640, 380)
        dialog.open()
