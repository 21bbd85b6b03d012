"""Back up the user's work, restore it, and reset the labels."""

from pathlib import Path

from nbmail.errors import NbmailError
from nbmail.library.library import LabelsDamaged, Library, rebuilds_if_damaged
from nbmail.library.task import Task
from nbmail.store import backups
from nbmail.store.steps import History, Step
from nbmail.wording import sentences, tr


def back_up(library: Library, target: Path, overwrite: bool) -> int:
    """Copy the labels, sources and settings to a file. Returns how many labels there are."""
    from nbmail.library.write_guard import writable_file  # it loads the importer, which `keep_safe` does not need

    backups.back_up(library.labels, writable_file(library, target, lambda _: overwrite))
    return library.labels.count()


def keep_safe(library: Library, now: bool = False) -> str:
    """Forget what has expired, and make the automatic backup if one is due.

    The work is saved already, so a failure here fails nothing else. It is returned, in sentences for the user.
    """
    try:
        backups.back_up_if_due(library.labels, now)
        backups.expire(library.labels)
    except LabelsDamaged:
        raise
    except NbmailError as error:
        return sentences(tr("Your labels are saved, but their automatic backup failed."), str(error))
    return ""


def automatic_backups(library: Library) -> list[Path]:
    return library.labels.backups()


def restore(library: Library, source: Path | None, history: History) -> tuple[Step, int]:
    """Restore a file, or else the newest automatic backup that is whole. Also returns how many labels it held."""
    failure = NbmailError(tr("There is no automatic backup yet."))
    for candidate in [source] if source else automatic_backups(library):
        try:
            restored = backups.restore(library.labels, candidate, history)
        except backups.BadBackup as error:
            failure = error
        else:
            _list_indexed_sources(library)
            return restored
    raise failure


def reset(library: Library, task: Task) -> None:
    """Remove all labels, categories and rules. The models go too."""
    backups.reset(library.labels)
    _list_indexed_sources(library)
    for name, store in {**library.model_stores, "categories": library.examples}.items():
        with library.lock(f"model-{name}", task):
            store.discard()


@rebuilds_if_damaged
def _list_indexed_sources(library: Library) -> None:
    """Put back the sources that only the index still knows, after a damaged file was set aside."""
    library.choices.add_sources(*library.index.source_passes())
