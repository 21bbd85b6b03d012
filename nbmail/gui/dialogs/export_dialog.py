"""Choose what to export, and see what goes out and what stays behind before anything is written."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtWidgets import QCheckBox, QComboBox, QDialog, QFileDialog, QLineEdit, QRadioButton, QWidget

from nbmail.engine.arrays import HAM, SPAM, UNSURE, Ints
from nbmail.errors import NbmailError
from nbmail.gui.dialogs.confirmation import confirm
from nbmail.gui.dialogs.ledger_dialog import LedgerDialog
from nbmail.gui.state.session import Session
from nbmail.gui.widgets import STRETCH, button, column, label, row
from nbmail.library import exporting, settings
from nbmail.library.browse.catalog import Place, Role
from nbmail.library.browse.snapshot import Snapshot
from nbmail.library.browse.triage import progress_text
from nbmail.library.error_log import sentence_for
from nbmail.library.exporting import FORMATS
from nbmail.library.ingest import ledger
from nbmail.library.scheduling.scheduler import Work
from nbmail.wording import sentences, tr, tr_count

_SCOPES = {
    "clean": (tr("Clean mail: all that is not spam, unsure included"), "clean-mail"),
    "ham": (tr("Ham only, without the unsure"), "ham"),
    "spam": (tr("Spam"), "spam"),
    "view": (tr("The current view"), "mail"),
    "selection": (tr("The selection"), "selected-mail"),
}
"""What can be exported: each choice's title, and the file name to suggest."""
_ROLES = {Role.TRASH: tr("Mail in Trash"), Role.DRAFTS: tr("Drafts"), Role.JUNK: tr("Mail in the source's own Junk")}


_VERDICTS = {"clean": (HAM, UNSURE), "ham": (HAM,), "spam": (SPAM,)}


class ShownList(NamedTuple):
    """The message list behind the dialog: its place, and the numbers of its rows and of its selection."""

    place: Place
    view: Callable[[], Ints]
    selection: Ints


class ExportDialog(QDialog):
    """Counts what an export would hold, checks its target, and hands the writing to the scheduler."""

    wants_borderline = Signal()
    wants_review = Signal()

    def __init__(self, session: Session, shown: ShownList | None, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle(tr("Export"))
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._session, self._shown, self._lookup = session, shown, session.new_lookup()
        self._snapshot: Snapshot | None = None
        self._copies: Ints | None = None
        self._listed: dict[str, Ints] = {}
        self._is_open = True
        self._folder = Path(session.setting(settings.EXPORT_FOLDER) or Path.home())

        self.scopes = {name: QRadioButton(title) for name, (title, _) in _SCOPES.items()}
        self.scopes["view"].setEnabled(bool(shown))
        self.scopes["selection"].setEnabled(bool(shown and len(shown.selection)))
        self.includes = {role: QCheckBox(title) for role, title in _ROLES.items()}
        self.duplicates = QCheckBox(tr("Duplicate copies"))
        self.left_out = QCheckBox(tr("Also write what stays behind, beside it, so that a mistake can be put right"))
        for choice in (self.scopes["clean"], *self.includes.values(), self.duplicates, self.left_out):
            choice.setChecked(True)
        self.format = QComboBox()
        self.format.setAccessibleName(tr("Format"))
        for name, output in FORMATS.items():
            self.format.addItem(output.title, name)
        self.target = QLineEdit()
        self.target.setAccessibleName(tr("Where to write"))
        self.summary, self.problem = label(tr("Waiting for reading and scoring to finish…"), bold=True), label()
        self.problem.setProperty("alarm", True)
        self.look_button = button(tr("Look at the least certain spam first"), self._show_borderline, flat=True)
        self.cleanness, self.review_button = label(), button(tr("Go on in Review first"), self._review, flat=True)
        self.ledger, self.ledger_button = label(faint=True), button(tr("What was read…"), self._show_ledger, flat=True)
        self.export_button = button(tr("Export"), self._export, primary=True)
        self.export_button.setDefault(True)
        self.export_button.setEnabled(False)
        where = row(self.target, button(tr("Browse…"), self._browse))
        self.setLayout(
            column(
                column(label(tr("What"), faint=True), *self.scopes.values(), spacing=4),
                column(label(tr("Include"), faint=True), *self.includes.values(), self.duplicates, spacing=4),
                column(label(tr("As"), faint=True), self.format, where, self.left_out, spacing=6),
                column(
                    *(self.summary, self.ledger, self.cleanness, self.problem),
                    row(self.ledger_button, self.review_button, STRETCH),
                    spacing=2,
                ),
                row(self.look_button, STRETCH, button(tr("Cancel"), self.reject), self.export_button),
                margins=(20, 16),
                spacing=14,
            )
        )
        self.setMinimumWidth(620)
        self.problem.hide()
        self.target.textEdited.connect(self._recount)
        for choice in (*self.scopes.values(), *self.includes.values(), self.duplicates):
            choice.toggled.connect(self._recount)
        self.format.currentIndexChanged.connect(self._recount)
        self._recount()
        session.sources.refresh(quietly=True, thorough=True)
        session.scheduler.when_settled(self._take_snapshot)

    def event(self, event: QEvent) -> bool:
        # Qt does not make a window taller when a label in it starts to wrap.
        if event.type() == QEvent.Type.LayoutRequest and (needed := self.heightForWidth(self.width())) > self.height():
            self.resize(self.width(), needed)
        return super().event(event)

    def done(self, result: int) -> None:
        if self._is_open:
            self._is_open = False
            self._session.release_lookup(self._lookup)
        super().done(result)

    @property
    def _scope(self) -> str:
        return next(name for name, choice in self.scopes.items() if choice.isChecked())

    def _take_snapshot(self) -> None:
        """Fix the verdicts and rows to export, now that reading and scoring have settled."""
        if not self._is_open:
            return
        if self._session.scheduler.is_current:
            self._snapshot = self._session.snapshot
            if self._shown:
                self._listed = {"view": self._shown.view(), "selection": self._shown.selection}
            self._recount()
        else:
            self.summary.setText(tr("Nothing can be exported yet."))
            self._complain(tr("Scoring did not finish. Close this, and press F5 to go on."))

    def _recount(self) -> None:
        """Work out which copies the present choices export, and show the counts."""
        self._suggest_name()
        self._lookup.cancel()
        self._copies = None
        self._describe_cleanness()
        self.left_out.setEnabled(self._scope in ("clean", "ham") and self.format.currentData() != "csv")
        if not (snapshot := self._snapshot):
            return
        catalog = snapshot.catalog
        self.ledger.setText(ledger.summary(catalog.sources.values()))
        self._complain("")
        try:
            if self._shown and self._scope in self._listed:
                if self._scope == "view":
                    exporting.check_complete(catalog, self._shown.place)
                copies = exporting.copies_of(catalog, self._listed[self._scope], self._shown.place)
            else:
                copies = exporting.copies_by_verdict(snapshot, _VERDICTS[self._scope])
        except NbmailError as error:
            self.summary.setText(tr("This export would be incomplete."))
            self._complain(str(error))
            self.export_button.setEnabled(False)
            return
        extras = exporting.extras(catalog, copies)
        without = [role for role, choice in self.includes.items() if not choice.isChecked()]
        repeats = int(extras.kept(without, duplicates=True).sum() - extras.kept(without, duplicates=False).sum())
        counts: dict[Role | None, int] = {role: int(extras.by_role[role].sum()) for role in _ROLES}
        for role, count in (counts | {None: repeats}).items():
            choice = self.duplicates if role is None else self.includes[role]
            choice.setText(_title_with_count(role, count))
            choice.setEnabled(bool(count))
        self._copies = copies[extras.kept(without, self.duplicates.isChecked())]
        out, behind = len(self._copies), len(catalog.copies) - len(self._copies)
        self.summary.setText(
            sentences(
                tr_count("{count} message goes out.", "{count} messages go out.", out),
                tr_count("{count} stays behind.", "{count} stay behind.", behind),
            )
        )
        self.export_button.setEnabled(bool(out))
        self.left_out.setEnabled(self.left_out.isEnabled() and bool(behind))

    def _describe_cleanness(self) -> None:
        """For clean mail, say how far the triage is, and offer Review if it is not done."""
        snapshot = self._snapshot if self._scope == "clean" else None
        self.cleanness.setText(progress_text(snapshot) if snapshot else "")
        self.cleanness.setVisible(bool(snapshot))
        self.review_button.setVisible(bool(snapshot and not snapshot.estimate.is_ready))

    def _suggest_name(self) -> None:
        """Name the target after the scope and format, unless the user has chosen a name."""
        if not self.target.isModified():
            self.target.setText(
                str(self._folder / (_SCOPES[self._scope][1] + FORMATS[self.format.currentData()].suffix))
            )

    def _browse(self) -> None:
        options = QFileDialog.Option.DontConfirmOverwrite
        if chosen := QFileDialog.getSaveFileName(self, tr("Export to"), self.target.text(), options=options)[0]:
            self.target.setText(chosen)
            self.target.setModified(True)

    def _complain(self, text: str) -> None:
        self.problem.setText(text)
        self.problem.setVisible(bool(text))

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

    def _review(self) -> None:
        self.reject()
        self.wants_review.emit()

    def _export(self) -> None:
        """Check the targets, ask before replacing any, and then write."""
        name, typed = self.format.currentData(), self._folder / Path(self.target.text()).expanduser()

        keeps_left_out = self.left_out.isEnabled() and self.left_out.isChecked()

        def check(_: object) -> dict[Path, bool]:
            """Find where each part goes, and whether something is there."""
            targets = [exporting.check_target(self._session.library, typed, name, overwrite=True)]
            if keeps_left_out:
                beside = exporting.left_out_target(targets[0], name)
                targets.append(exporting.check_target(self._session.library, beside, name, overwrite=True))
            return {target: target.exists() for target in targets}

        def go_on(targets: dict[Path, bool]) -> None:
            existing = [target for target, exists in targets.items() if exists]
            write = partial(self._write, name, bool(existing), *targets)
            if existing:
                confirm(self, *_replacing(existing), tr("Replace"), write, is_final=True)
            else:
                write()

        self._lookup.run_latest(check, go_on, lambda error: self._complain(sentence_for(error)))

    def _write(self, name: str, overwrite: bool, target: Path, beside: Path | None = None) -> None:
        """Start the export in the background and close. The copies that stay behind go to `beside`, if given."""
        session, snapshot, copies = self._session, self._snapshot, self._copies
        assert snapshot
        assert copies is not None

        def failed(error: Exception) -> None:
            session.say(tr("Nothing was exported."))
            session.fail(error)

        count, behind = len(copies), len(snapshot.catalog.copies) - len(copies)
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
        session.remember(settings.EXPORT_FOLDER, str(target.parent))
        session.scheduler.run(
            Work.EXPORT,
            lambda task: exporting.export(session.library, snapshot, copies, target, name, overwrite, task, beside),
            lambda _: session.exported.emit(report, target),
            failed,
            lambda: session.say(tr("Nothing was exported.")),
        )
        self.accept()


def _title_with_count(role: Role | None, count: int) -> str:
    """Title the check box for the mail with this role, or for the duplicate copies if it is None."""
    return {
        Role.TRASH: tr("Mail in Trash ({count:,})", count=count),
        Role.DRAFTS: tr("Drafts ({count:,})", count=count),
        Role.JUNK: tr("Mail in the source's own Junk ({count:,})", count=count),
        None: tr("Duplicate copies ({count:,})", count=count),
    }[role]


def _replacing(existing: list[Path]) -> tuple[str, str]:
    """Word the question and its detail for replacing one or two files."""
    first, folder = existing[0].name, existing[0].parent
    if len(existing) == 1:
        return tr("Replace {name}?", name=first), tr("It is already in {folder}.", folder=folder)
    question = tr("Replace {first} and {second}?", first=first, second=existing[1].name)
    return question, tr("They are already in {folder}.", folder=folder)
