"""The export dialog, which counts what goes out and what stays behind before anything is written."""

import os
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import QEvent, Signal
from PySide6.QtWidgets import QCheckBox, QFileDialog, QLineEdit, QWidget

from nbmail.engine.arrays import Ints
from nbmail.errors import NbmailError
from nbmail.gui.dialogs.export_choices import ExportChoices, ShownList
from nbmail.gui.dialogs.ledger_dialog import LedgerDialog
from nbmail.gui.parts.confirmation import confirm
from nbmail.gui.parts.dialog import Dialog
from nbmail.gui.state.session import Session
from nbmail.gui.widgets import STRETCH, button, column, combo_box, label, named, problem_label, row, show_or_hide
from nbmail.library import settings
from nbmail.library.browse.progress import progress_text
from nbmail.library.browse.snapshot import Snapshot
from nbmail.library.error_log import sentence_for
from nbmail.library.exports import exporting
from nbmail.library.exports.exporting import FORMATS
from nbmail.library.ingest import ledger
from nbmail.library.scheduling.scheduler import Work
from nbmail.wording import sentences, tr, tr_count


class ExportDialog(Dialog):
    """Counts what an export would hold, checks its target, and hands the writing to the scheduler."""

    help_topic = "user-guide.md#export"
    wants_borderline = Signal()
    wants_review = Signal()

    def __init__(self, session: Session, shown: ShownList | None, parent: QWidget) -> None:
        super().__init__(tr("Export"), parent)
        self._session, self._jobs = session, session.new_queue()
        self._snapshot: Snapshot | None = None
        self._copies: Ints | None = None
        self._candidates: Ints = np.zeros(0, np.int64)
        """The copies that either go out or stay behind."""
        self.closed.connect(lambda: session.release_queue(self._jobs))
        self._folder = Path(session.setting(settings.EXPORT_FOLDER) or Path.home())

        self.choices = ExportChoices(session.snapshot, shown)
        self.left_out = QCheckBox(tr("Also write what stays behind, beside it, so that a mistake can be put right"))
        self.left_out.setChecked(True)
        self.by_category = QCheckBox(tr("One folder for each category, in place of the mail's own folders"))
        self.format = combo_box(tr("Format"), {name: output.title() for name, output in FORMATS.items()})
        self.target = named(QLineEdit(), tr("Where to write"))
        self.summary, self.problem = label(tr("Waiting for reading and scoring to finish…"), bold=True), problem_label()
        self.look_button = button(tr("Look at the least certain spam first"), self._show_borderline, flat=True)
        self.cleanness, self.review_button = label(), button(tr("Go on in Review first"), self._show_review, flat=True)
        self.ledger, self.ledger_button = label(faint=True), button(tr("What was read…"), self._show_ledger, flat=True)
        self.export_button = button(tr("Export"), self._export, primary=True)
        self.export_button.setEnabled(False)
        where = row(self.target, button(tr("Browse…"), self._browse))
        links = row(self.ledger_button, self.review_button, STRETCH)
        self.stack(
            self.choices,
            column(label(tr("As"), faint=True), self.format, where, self.by_category, self.left_out, spacing=6),
            column(self.summary, self.ledger, self.cleanness, self.problem, links, spacing=2),
            self.cancel_row(self.export_button, left=[self.look_button]),
            spacing=14,
        )
        self.target.setMinimumWidth(490)
        self.problem.hide()
        self.target.textEdited.connect(self._recount)
        self.by_category.setVisible(bool(session.snapshot.definitions.categories))
        self.by_category.toggled.connect(self._choose_format_with_folders)
        self.choices.changed.connect(self._recount)
        self.format.currentIndexChanged.connect(self._recount)
        self._recount()
        session.sources.refresh(quietly=True, thorough=True)
        session.scheduler.when_settled(self._take_snapshot)

    def event(self, event: QEvent) -> bool:
        # Qt does not make a window taller when a label in it starts to wrap.
        if event.type() == QEvent.Type.LayoutRequest and (needed := self.heightForWidth(self.width())) > self.height():
            self.resize(self.width(), needed)
        return super().event(event)

    def follow_search(self) -> None:
        """Take the list's rows again, if its search was not ready when they were taken."""
        if self._snapshot and self.choices.search_refusal and self._session.scheduler.is_current:
            self._take_snapshot()

    def _choose_format_with_folders(self, by_category: bool) -> None:
        if by_category and not FORMATS[self.format.currentData()].is_folder:
            self.format.setCurrentIndex(self.format.findData("mbox-folders"))

    def _take_snapshot(self) -> None:
        """Freeze the verdicts and rows to export, now that reading and scoring have finished."""
        if not self.is_open:
            return
        if self._session.scheduler.is_current:
            self._snapshot = self._session.snapshot
            self.choices.freeze_shown_rows()
            self._recount()
        else:
            self.summary.setText(tr("Nothing can be exported yet."))
            show_or_hide(self.problem, tr("Scoring did not finish. Close this, and press F5 to go on."))

    def _recount(self) -> None:
        """Work out which copies the present choices export, and show the counts."""
        self._suggest_name()
        self._jobs.cancel()
        self._copies = None
        self._describe_cleanness()
        self.by_category.setChecked(self.by_category.isChecked() and FORMATS[self.format.currentData()].is_folder)
        self.left_out.setEnabled(self.choices.scope in ("clean", "ham") and self.format.currentData() != "csv")
        if not (snapshot := self._snapshot):
            return
        catalog = snapshot.catalog
        self.ledger.setText(ledger.summary(catalog.sources.values()))
        show_or_hide(self.problem, "")
        try:
            self._copies = self.choices.chosen_copies(snapshot)
        except NbmailError as error:
            self.summary.setText(tr("This export would be incomplete."))
            show_or_hide(self.problem, str(error))
            self.export_button.setEnabled(False)
            return
        self._candidates = np.flatnonzero(catalog.copies_where(self.choices.place.holds))
        out, behind = len(self._copies), len(self._candidates) - len(self._copies)
        goes = tr_count("{count} message goes out.", "{count} messages go out.", out)
        self.summary.setText(sentences(goes, tr_count("{count} stays behind.", "{count} stay behind.", behind)))
        self.export_button.setEnabled(bool(out))
        self.left_out.setEnabled(self.left_out.isEnabled() and bool(behind))

    def _describe_cleanness(self) -> None:
        """For clean mail, say how far the triage is, and offer Review if it is not done."""
        snapshot = self._snapshot if self.choices.scope == "clean" else None
        show_or_hide(self.cleanness, progress_text(snapshot) if snapshot else "")
        self.review_button.setVisible(bool(snapshot and not snapshot.estimate.is_ready))

    def _suggest_name(self) -> None:
        """Name the target after the scope and format, unless the user has chosen a name."""
        if not self.target.isModified():
            name = self.choices.file_stem + FORMATS[self.format.currentData()].suffix
            self.target.setText(str(self._folder / name))

    def _browse(self) -> None:
        options = QFileDialog.Option.DontConfirmOverwrite
        if chosen := QFileDialog.getSaveFileName(self, tr("Export to"), self.target.text(), options=options)[0]:
            self.target.setText(chosen)
            self.target.setModified(True)

    def _show_borderline(self) -> None:
        self.reject()
        self.wants_borderline.emit()

    def _show_ledger(self) -> None:
        """Open the ledger, and count again afterwards, since the user may have skipped something there."""

        def count_again() -> None:
            self._snapshot = None
            self.export_button.setEnabled(False)
            self._session.scheduler.when_settled(self._take_snapshot)

        dialog = LedgerDialog(self._session, self)
        dialog.finished.connect(lambda: count_again())
        dialog.open()

    def _show_review(self) -> None:
        self.reject()
        self.wants_review.emit()

    def _export(self) -> None:
        """Check the targets, ask before replacing any, and then write."""
        name, typed = self.format.currentData(), self._folder / os.path.expanduser(self.target.text())
        keeps_left_out = self.left_out.isEnabled() and self.left_out.isChecked()

        def check(_: object) -> dict[Path, bool]:
            """Return each target path, and whether it exists already."""
            targets = [exporting.check_target(self._session.library, typed, name, overwrite=True)]
            if keeps_left_out:
                beside = exporting.left_out_target(targets[0], name)
                targets.append(
                    exporting.check_target(
                        self._session.library, beside, exporting.left_out_format(name), overwrite=True
                    )
                )
            return {target: target.exists() for target in targets}

        def go_on(targets: dict[Path, bool]) -> None:
            existing = [target for target, exists in targets.items() if exists]
            write = partial(self._write, name, bool(existing), *targets)
            if existing:
                confirm(self, *_replacing(existing), tr("Replace"), write, is_final=True)
            else:
                write()

        self._jobs.run_latest(check, go_on, lambda error: show_or_hide(self.problem, sentence_for(error)))

    def _write(self, name: str, overwrite: bool, target: Path, beside: Path | None = None) -> None:
        """Start the export in the background and close. The copies that stay behind go to `beside`, if given."""
        session, snapshot, copies = self._session, self._snapshot, self._copies
        assert snapshot
        assert copies is not None

        def failed(error: Exception) -> None:
            session.say(tr("Nothing was exported."))
            session.fail(error)

        count, behind = len(copies), len(self._candidates) - len(copies)
        skipped = sum(len(state.skipped) for state in snapshot.catalog.sources.values())
        report = sentences(
            tr_count(
                "Exported {count} message to {path}, and read it back to check.",
                "Exported {count} messages to {path}, and read it back to check.",
                count,
                path=target,
            ),
            tr_count("The other {count} is in {name}.", "The other {count} are in {name}.", behind, name=beside.name)
            if beside
            else "",
            tr_count(
                "{count} file or folder was skipped, so keep the original.",
                "{count} files or folders were skipped, so keep the original.",
                skipped,
            )
            * bool(skipped),
            exporting.remark_on(session.library, target),
        )
        request = exporting.Request(target, name, overwrite, self.by_category.isChecked(), beside, self._candidates)
        session.change_setting(settings.EXPORT_FOLDER, str(target.parent))
        session.scheduler.run(
            Work.EXPORT,
            partial(exporting.export, session.library, snapshot, copies, request),
            lambda remarks: session.exported.emit(sentences(report, *remarks), target),
            failed,
            lambda: session.say(tr("Nothing was exported.")),
        )
        self.accept()


def _replacing(existing: list[Path]) -> tuple[str, str]:
    """Return the question and the detail that ask whether to replace one or two files."""
    first, folder = existing[0].name, existing[0].parent
    if len(existing) == 1:
        return tr("Replace {name}?", name=first), tr("It is already in {folder}.", folder=folder)
    question = tr("Replace {first} and {second}?", first=first, second=existing[1].name)
    return question, tr("They are already in {folder}.", folder=folder)
