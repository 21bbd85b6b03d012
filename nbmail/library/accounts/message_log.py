"""Log what happens to single messages. They are named by UID and id, because subjects must stay out of the log."""

import logging
from collections.abc import Callable, Sequence
from typing import NamedTuple

from nbmail.library.accounts.mirrored_messages import with_ids
from nbmail.library.task import Task
from nbmail.store.mirror import Mirror
from nbmail.store.mirror_rows import MirroredCopy

_log = logging.getLogger(__name__)


class MessageLog(NamedTuple):
    mirror: Mirror
    task: Task
    level: int = logging.INFO

    def write(self, copy: MirroredCopy, key: bytes | None, text: str) -> None:
        account, shown_id = self.mirror.root.name, key.hex() if key else "unknown"
        _log.log(self.level, "%s: %s uid %d, id %s: %s", account, copy.folder, copy.uid, shown_id, text)

    def staying(self, copies: Sequence[MirroredCopy], why: str) -> None:
        """Log that these copies stay without being judged."""
        if _log.isEnabledFor(self.level):  # finding an id may mean parsing the message
            ids = {copy.uid: key for key, copy in with_ids(self.mirror, copies, self.task)}
            for copy in copies:
                self.write(copy, ids.get(copy.uid), f"stays, because {why}")

    def leave_out(
        self, copies: Sequence[MirroredCopy], stays: Callable[[MirroredCopy], bool], why: str
    ) -> list[MirroredCopy]:
        """Log why the copies that match `stays` stay, and return the others."""
        staying = {copy.uid: copy for copy in copies if stays(copy)}
        self.staying(list(staying.values()), why)
        return [copy for copy in copies if copy.uid not in staying]
