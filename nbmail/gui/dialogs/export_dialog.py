"""The export dialog, which counts what goes out and what stays behind before anything is written."""

import os
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import QEvent, Signal
from PySide6.QtWidgets import QCheckBox, QFileDialog, QLineEdit, QWidget

from nbmail.engine.arrays import SPAM, Ints
from nbmail.errors import NbmailError
from nbmail.gui.dialogs.export_choices import ExportChoices, ShownList
from nbmail.gui.dialogs.export_duplicates import DuplicatesDialog
from nbmail.gui.dialogs.ledger_dialog import LedgerDialog
from nbmail.gui.parts.confirmation import confirm
from nbmail.gui.parts.dialog import Dialog
from nbmail.gui.state.session import Session
from nbmail.gui.widgets import STRETCH, button, column, combo_box, label, named, panel, problem_label, row, show_or_hide
from nbmail.library import settings
from nbmail.library.browse.progress import progress_text
from nbmail.library.browse.snapshot import Snapshot
from nbmail.library.error_log import sentence_for
from nbmail.library.exports import exporting
from nbmail.library.exports.duplicates import DuplicateFinder, EachOnce
from nbmail.library.exports.exporting import FORMATS, Request
from nbmail.library.ingest import ledger
from nbmail.library.scheduling.scheduler import Work
from nbmail.wording import file_size, percent, sentences, tr, tr_count


class ExportDialog(Dialog):
    """Counts what an export would hold, checks its target, and hands the writing to the scheduler."""

    help_topic = "user-guide.md#export"
    wants_borderline = Signal()
    wants_review = Signal()

    def __init__(
        self, session: Session, shown: ShownList | None, parent: QWidget, is_for_clean_mail: bool = False
    ) -> None:
        super().__init__(tr("Export"), parent)
        self._session, self._jobs = session, session.new_queue(self._show_progress)
        self._snapshot: Snapshot | None = None
        self._finder: DuplicateFinder | None = None
        self._chosen: EachOnce | None = None
        """What goes out, once that has been counted."""
        self._candidates: Ints = np.zeros(0, np.int64)
        """The copies that either go out or stay behind."""
        self.closed.connect(lambda: session.release_queue(self._jobs))
        self._folder = Path(session.setting(settings.EXPORT_FOLDER) or Path.home())

        self.choices = ExportChoices(
            session.snapshot, shown, shown.likely_scope if shown and not is_for_clean_mail else "clean"
        )
        self.left_out = QCheckBox(tr("Also write what stays behind, beside it, so that a mistake can be put right"))
        self.left_out.setChecked(True)
        self.strip = QCheckBox(tr("Take the attached files out, into a folder beside it"))
        self.by_category = QCheckBox(tr("One folder for each category"))
        self.format = combo_box(tr("Format"), {name: output.title() for name, output in FORMATS.items()})
        self.target = named(QLineEdit(), tr("Where to write"))
        self.summary, self.problem = label(tr("Waiting for reading and scoring to finish…"), bold=True), problem_label()
        self.look_button = button(tr("Look at the least certain spam first"), self._show_borderline, flat=True)
        self.cleanness, self.review_button = label(), button(tr("Go on in Review first"), self._show_review, flat=True)
        self.ledger, self.ledger_button = label(faint=True), button(tr("What was read…"), self._show_ledger, flat=True)
        self.export_button = button(tr("Export"), self._export, primary=True)
        self.export_button.setEnabled(False)
        self.duplicates_button = button("", self._show_duplicates, flat=True)
        self.more_button = button(tr("More choices"), self._unfold)
        self.choices.once_row.insertWidget(1, self.duplicates_button)
        where = row(self.target, button(tr("Browse…"), self._browse))
        form = column(label(tr("As"), faint=True), self.format, where, self.strip, self.left_out, spacing=6)
        self.more = panel(column(self.choices.more, self.by_category, STRETCH))
        self.stack(
            row(panel(column(self.choices, form, STRETCH, spacing=10)), self.more, spacing=24),
            column(
                self.summary,
                self.ledger,
                self.cleanness,
                self.problem,
                row(self.ledger_button, self.review_button, self.look_button, STRETCH),
                spacing=2,
            ),
            self.cancel_row(self.export_button, left=[self.more_button]),
            spacing=10,
        )
        self.target.setMinimumWidth(440)
        for widget in (self.problem, self.more):
            widget.hide()
        self.choices.scopes[self.choices.scope].setFocus()
        self.target.textEdited.connect(self._forget_check)
        self.by_category.setVisible(bool(session.snapshot.definitions.categories))
        self.by_category.toggled.connect(self._choose_format_with_folders)
        self.strip.toggled.connect(self._forget_check)
        self.choices.changed.connect(self._recount)
        self.format.currentIndexChanged.connect(self._suggest_name)
        self.format.currentIndexChanged.connect(self._follow_choices)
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

    def _unfold(self) -> None:
        """Show the rarer choices. They are not folded again, so that none applies unseen."""
        self.choices.offer_verdicts()
        self.more.show()
        self.choices.scopes[self.choices.scope].setFocus()
        self.more_button.hide()

    def _choose_format_with_folders(self, by_category: bool) -> None:
        if by_category and not FORMATS[self.format.currentData()].has_folders:
            self.format.setCurrentIndex(self.format.findData("mbox-folders"))

    def _take_snapshot(self) -> None:
        """Freeze the verdicts and rows to export, now that reading and scoring have finished."""
        if not self.is_open:
            return
        if self._session.scheduler.is_current:
            self._snapshot = snapshot = self._session.snapshot
            self._finder = DuplicateFinder(self._session.library, snapshot)
            self.choices.freeze_shown_rows()
            self.choices.dates.offer_span_of(snapshot.catalog.dates)
            self._recount()
        else:
            self.summary.setText(tr("Nothing can be exported yet."))
            show_or_hide(self.problem, tr("Scoring did not finish. Close this, and press F5 to go on."))

    def _recount(self) -> None:
        """Work out which copies the present choices export. Duplicates are looked for in the background."""
        self._jobs.cancel()
        self._chosen = None
        self._suggest_name()
        self._follow_choices()
        snapshot, finder = self._snapshot, self._finder
        if not (snapshot and finder):
            return
        catalog = snapshot.catalog
        self.ledger.setText(ledger.summary(catalog.sources.values()))
        show_or_hide(self.problem, "")
        try:
            copies = self.choices.chosen_copies(snapshot)
        except NbmailError as error:
            self._refuse(error)
            return
        self._candidates = np.flatnonzero(catalog.copies_where(self.choices.place.holds))
        if self.choices.once.isChecked() and len(copies) > 1:
            self.summary.setText(tr("Looking for duplicates…"))
            find = partial(finder.each_once, copies, self.choices.preferred_copies(catalog))
            self._jobs.run_latest(find, self._show_count, self._refuse)
        else:
            self._show_count(EachOnce.keeping_all(snapshot, copies))

    def _show_progress(self) -> None:
        if (
            self.is_open
            and not self._chosen
            and self.problem.isHidden()
            and (progress := self._jobs.progress)
            and progress.total
        ):
            self.summary.setText(tr("Looking for duplicates… {share}", share=percent(progress.done / progress.total)))

    def _refuse(self, error: Exception) -> None:
        self.summary.setText(tr("This export would be incomplete."))
        show_or_hide(self.problem, sentence_for(error))

    def _show_count(self, chosen: EachOnce) -> None:
        self._chosen, catalog = chosen, chosen.snapshot.catalog
        out, size = len(chosen.kept), file_size(int(catalog.sizes[catalog.copy_rows[chosen.kept]].sum()))
        goes = tr_count("{count} message ({size}) goes out.", "{count} messages ({size}) go out.", out, size=size)
        stays = tr_count("{count} stays behind.", "{count} stay behind.", len(self._candidates) - out)
        self.summary.setText(sentences(goes, stays))
        self._follow_choices()

    def _follow_choices(self) -> None:
        """Show and enable what suits the format and the counted mail."""
        self._forget_check()
        self._describe_cleanness()
        chosen, output = self._chosen, FORMATS[self.format.currentData()]
        self.by_category.setChecked(self.by_category.isChecked() and output.has_folders)
        self.strip.setVisible(output.holds_mail)
        leaves_some = not chosen or len(chosen.kept) < len(self._candidates)
        self.left_out.setVisible(self.choices.scope in ("clean", "ham") and output.holds_mail and leaves_some)
        self.export_button.setEnabled(bool(chosen and len(chosen.kept)))
        count = len(chosen.dropped) if chosen else 0
        show_or_hide(
            self.duplicates_button,
            tr_count("Show {count} duplicate…", "Show {count} duplicates…", count) if count else "",
        )

    def _forget_check(self) -> None:
        """Drop the check of a target that is no longer wanted, and its refusal."""
        if self._chosen:
            self._jobs.cancel()
            show_or_hide(self.problem, "")

    def _describe_cleanness(self) -> None:
        """For clean mail, say how far the triage is, and offer Review. For what is on screen, count its spam."""
        snapshot, chosen, scope = self._snapshot, self._chosen, self.choices.scope
        text = progress_text(snapshot) if snapshot and scope == "clean" else ""
        if snapshot and chosen and scope in ("view", "selection"):
            spam = int(np.count_nonzero(snapshot.verdicts[snapshot.catalog.copy_rows[chosen.kept]] == SPAM))
            text = (
                tr_count("The export holds {count} spam message.", "The export holds {count} spam messages.", spam)
                if spam
                else ""
            )
        show_or_hide(self.cleanness, text)
        self.review_button.setVisible(bool(snapshot and scope == "clean" and not snapshot.estimate.is_ready))
        self.look_button.setVisible(scope not in ("view", "selection"))

    def _suggest_name(self) -> None:
        """Name the target after the scope and format, unless the user has chosen a name."""
        if not self.target.isModified():
            output = FORMATS[name := self.format.currentData()]
            ending = output.suffix or ("" if output.holds_mail else f"-{name}")  # several forms may be wanted
            self.target.setText(str(self._folder / f"{self.choices.file_stem}{ending}"))

    def _browse(self) -> None:
        options = QFileDialog.Option.DontConfirmOverwrite
        if chosen := QFileDialog.getSaveFileName(self, tr("Export to"), self.target.text(), options=options)[0]:
            self.target.setText(chosen)
            self.target.setModified(True)

    def _show_borderline(self) -> None:
        self.reject()
        self.wants_borderline.emit()

    def _show_duplicates(self) -> None:
        assert self._chosen
        DuplicatesDialog(self._session, self._chosen, self).open()

    def _show_ledger(self) -> None:
        """Open the ledger, and count again afterwards, since the user may have skipped something there."""

        def count_again() -> None:
            self._snapshot = None
            self._recount()
            self._session.scheduler.when_settled(self._take_snapshot)

        dialog = LedgerDialog(self._session, self)
        dialog.finished.connect(lambda: count_again())
        dialog.open()

    def _show_review(self) -> None:
        self.reject()
        self.wants_review.emit()

    def _export(self) -> None:
        """Check the targets, ask before replacing any, and then write."""
        library, name = self._session.library, self.format.currentData()
        typed, by_category = self._folder / os.path.expanduser(self.target.text()), self.by_category.isChecked()
        keeps_left_out = self.left_out.isChecked() and not self.left_out.isHidden()
        strips = self.strip.isChecked() and not self.strip.isHidden()

        def check(_: object) -> tuple[Request, list[Path]]:
            """Return the request, and those of its targets that exist already."""
            target = exporting.check_target(library, typed, name, overwrite=True)
            beside = exporting.left_out_target(target, name) if keeps_left_out else None
            files = exporting.stripped_files_target(target, name) if strips else None
            request = Request(target, name, True, by_category, beside, self._candidates, files)
            existing = [path for path in exporting.check_targets(library, request) if path.exists()]
            return replace(request, overwrite=bool(existing)), existing

        def go_on(checked: tuple[Request, list[Path]]) -> None:
            request, existing = checked
            if existing:
                confirm(self, *_replacing(existing), tr("Replace"), partial(self._write, request), is_final=True)
            else:
                self._write(request)

        self._jobs.run_latest(check, go_on, lambda error: show_or_hide(self.problem, sentence_for(error)))

    def _write(self, request: Request) -> None:
        """Start the export in the background and close."""
        session, chosen = self._session, self._chosen
        assert chosen
        snapshot, copies, target, beside = chosen.snapshot, chosen.kept, request.target, request.left_out_to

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
            )
            * (request.format_name != "attachments"),  # its own remark counts the files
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
        session.change_setting(settings.EXPORT_FOLDER, str(target.parent))
        session.scheduler.run(
            Work.EXPORT,
            partial(exporting.export, session.library, snapshot, copies, request),
            lambda remarks: session.exported.emit([*filter(None, [report, *remarks, chosen.remark])], target),
            failed,
            lambda: session.say(tr("Nothing was exported.")),
        )
        self.accept()


def _replacing(existing: list[Path]) -> tuple[str, str]:
    """Return the question and the detail that ask whether to replace these files."""
    first, folder = existing[0].name, existing[0].parent
    if len(existing) == 1:
        return tr("Replace {name}?", name=first), tr("It is already in {folder}.", folder=folder)
    others = ", ".join(path.name for path in existing[:-1])
    question = tr("Replace {first} and {second}?", first=others, second=existing[-1].name)
    return question, tr("They are already in {folder}.", folder=folder)
