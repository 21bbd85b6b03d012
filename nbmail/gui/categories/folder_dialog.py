"""Choose which of the user's folders and Gmail labels become categories."""

from PySide6.QtWidgets import QWidget

from nbmail.gui.parts.check_list import CheckList
from nbmail.gui.parts.dialog import Dialog
from nbmail.gui.state.session import Session
from nbmail.gui.widgets import button, label
from nbmail.library.changes import folders
from nbmail.library.scheduling.scheduler import Work
from nbmail.wording import numeral, sentences, tr, tr_count


class FolderDialog(Dialog):
    """Lists what each folder would give, and learns those that stay ticked."""

    help_topic = "categories.md#categories"

    def __init__(self, session: Session, offer: folders.FolderOffer, parent: QWidget) -> None:
        super().__init__(tr("Learn from my folders"), parent)
        self._committer, self._offer = session.committer, offer
        self.folders = CheckList(tr("Folders"))
        for name, targets in offer.items():
            self.folders.add(f"{name}  ({numeral(len(targets))})", name)
        learn = button(tr("Learn"), self._learn, primary=True)
        self.folders.changed.connect(lambda: learn.setEnabled(bool(self.folders.ticked)))
        detail = sentences(
            tr("Each becomes a category with its mail in it, and nbmail guesses the rest from those."),
            tr("No mail is moved."),
            tr("One Undo takes it all back."),
        )
        heading = label(tr("Learn these folders as categories?"), scale=1.1, bold=True)
        self.stack(heading, label(detail), self.folders, self.cancel_row(learn))
        self.resize(480, 460)

    def _learn(self) -> None:
        committer, chosen = self._committer, {name: self._offer[name] for name in self.folders.ticked}
        count = sum(map(len, chosen.values()))
        sentence = sentences(
            tr_count("Learnt {count} folder.", "Learnt {count} folders.", len(chosen)),
            tr_count("Put {count} message in a category.", "Put {count} messages in categories.", count),
        )
        change = folders.accepting(chosen)
        committer.commit(change, lambda step: committer.announce(step, sentence), kind=Work.BULK_CHANGE)
        self.accept()
