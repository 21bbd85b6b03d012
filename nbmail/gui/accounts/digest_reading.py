"""Empty the digest of filed spam once the user has seen it and left."""

from nbmail.gui.mail.mail_page import MailPage
from nbmail.gui.state.session import Session
from nbmail.library.browse import digest
from nbmail.library.browse.views import View
from nbmail.library.scheduling.scheduler import Work


class DigestReading:
    """Watches the mail page, to record which digest the user has looked at."""

    def __init__(self, session: Session, mail: MailPage) -> None:
        self._session, self._mail = session, mail
        self._seen: digest.Extent | None = None
        mail.messages.modelReset.connect(self._note_rows)

    def arrive_at(self, destination: object) -> None:
        if destination is not View.FILED and not self._mail.query.is_detour:
            self.leave()

    def leave(self) -> None:
        """Record that the user has seen the digest. What was filed after its rows were chosen stays in it."""
        library, seen, self._seen = self._session.library, self._seen, None
        if seen:
            self._session.scheduler.run(Work.CHORE, lambda _: digest.note_look(library, seen))

    def _note_rows(self) -> None:
        mail = self._mail
        if mail.messages.view is View.FILED and mail.messages.rowCount() and not mail.query.text:
            self._seen = mail.list_state().listed.digest.extent
