"""Show where the mail in New was filed, and empty that view once the user has seen it and left."""

from nbmail.gui.mail.mail_page import MailPage
from nbmail.gui.state.session import Session
from nbmail.library.accounts import log
from nbmail.library.browse.views import View
from nbmail.library.catalog import Catalog, Role, role_at
from nbmail.library.ingest import importer
from nbmail.library.scheduling.scheduler import Work


class NewMail:
    """Watches the mail page, to name the folders in New and to record how far the user has looked there."""

    def __init__(self, session: Session, mail: MailPage) -> None:
        self._session, self._mail, self._jobs = session, mail, session.new_queue()
        self._is_shown = False
        self._seen_up_to = 0
        self._filed_for: object = None
        for signal in (mail.messages.modelReset, mail.messages.rowsInserted, session.scored):
            signal.connect(self._update)

    def arrive_at(self, destination: object) -> None:
        if destination is not View.NEW and not self._mail.query.is_detour:
            self.leave()
        self._is_shown = destination is View.NEW
        self._update()

    def leave(self) -> None:
        """Record that the user has seen the mail in New."""
        library, seen, self._seen_up_to = self._session.library, self._seen_up_to, 0
        if seen:
            self._session.scheduler.run(Work.CHORE, lambda _: importer.note_look(library, seen))

    def _update(self) -> None:
        mail, catalog = self._mail, self._session.snapshot.catalog
        if not self._is_shown:
            self._filed_for = None
            mail.messages.show_filed({})
            return
        if not mail.query.text and mail.messages.view is View.NEW:
            self._seen_up_to = max(self._seen_up_to, int(mail.messages.numbers.max(initial=0)))
        if catalog is not self._filed_for:
            self._filed_for = catalog
            self._jobs.run_latest(lambda _: self._still_filed(catalog), self._show_filed)

    def _still_filed(self, catalog: Catalog) -> dict[bytes, str]:
        """Return, by message id, the folder of each filed message that has not come back to an inbox."""
        is_back = catalog.with_copy_among(catalog.copies_where(lambda placement: role_at(placement) is Role.INBOX))
        filed = log.filed_folders(self._session.library)
        rows = catalog.ids.rows_of(filed).tolist()
        return {key: filed[key] for key, row in zip(filed, rows, strict=True) if row >= 0 and not is_back[row]}

    def _show_filed(self, folders: dict[bytes, str]) -> None:
        self._mail.messages.show_filed(folders if self._is_shown else {})
