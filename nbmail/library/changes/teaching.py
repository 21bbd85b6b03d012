"""Learn from the messages that a mail client or a server reports as spam or ham."""

from collections.abc import Iterable, Iterator, Sequence

from nbmail.errors import NbmailError
from nbmail.library.changes.commit import Change, Draft, commit
from nbmail.library.ingest.batch_jobs import Raw
from nbmail.library.library import Library
from nbmail.library.model import training
from nbmail.library.task import Task
from nbmail.mail.message import Message
from nbmail.store.database import Busy
from nbmail.store.labels import KeptMessage
from nbmail.store.steps import Action, Verb
from nbmail.wording import sentences, tr


def teach(library: Library, messages: Iterable[Message], label: str | None, remove: Sequence[str] = ()) -> int:
    """Give messages `label`, or else remove those of their labels that are in `remove`. Return how many there were."""
    return teach_kept(library, _kept_copies(messages), label, remove)


def _kept_copies(messages: Iterable[Message]) -> Iterator[KeptMessage]:
    """Make the copy that a label keeps, of each message that is not blank."""
    return (KeptMessage.of(message) for message in messages if message.raw and not message.raw.isspace())


def kept_copies_of_batch(batch: list[Raw]) -> list[KeptMessage]:
    return list(_kept_copies(raw.message() for raw in batch))


def teach_kept(library: Library, copies: Iterable[KeptMessage], label: str | None, remove: Sequence[str]) -> int:
    """Do as `teach` does, with the messages' kept copies."""
    ids = []

    def read(_library: Library, _task: Task) -> Iterator[KeptMessage]:
        for kept in copies:
            ids.append(kept.id)
            if label:
                yield kept

    def edit(draft: Draft) -> Action:
        held = library.labels.labels_of(ids)
        draft.labels = {key: label for key in ids if label or held.get(key) in remove}
        return Action(Verb.MARK, label, len(draft.labels))

    commit(library, Change(edit, read))
    return len(ids)


def train_and_back_up(library: Library) -> str:
    """Finish after teaching. The labels are saved already, so a failure is returned as sentences for the user."""
    from nbmail.library.backups import keep_safe  # judging never needs it, and start-up time counts

    failure = ""
    try:
        training.update(library, Task(), wait=False)
    except Busy:
        pass  # another program is training, and the next use of the model learns what that one misses
    except NbmailError as error:
        failure = sentences(tr("Your labels are saved, but the model could not learn them yet."), str(error))
    return sentences(failure, keep_safe(library))


def remember_flagged(library: Library, ids: list[bytes]) -> None:
    """Note the spam that nbmail is having filed, so that finding it in a Junk folder later teaches nothing."""
    if ids:
        library.choices.add_flagged(ids)
