"""Report which files of a source were read and which were not, and store the user's choice to skip some."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from nbmail.library import settings
from nbmail.library.library import Library
from nbmail.sources.ledger import Cause, Findings, LedgerEntry, LeftOut
from nbmail.store.index_rows import FileStatus, Tally
from nbmail.wording import sentences, tr_count

__all__ = ["FileStatus", "LedgerEntry", "SourceState"]


class SourceState(NamedTuple):
    """What the last pass over a source found."""

    complete: bool = False
    """Whether that pass ran to its end."""
    tally: Tally = Tally()
    omissions: tuple[LedgerEntry, ...] = ()
    """The files that may hold mail and were not read. An export is refused while there are any."""
    skipped: tuple[LedgerEntry, ...] = ()
    """The omissions that the user has chosen to go on without."""

    @property
    def problems(self) -> list[str]:
        return [entry.sentence for entry in self.omissions]


def source_states(library: Library, sources: Iterable[Path]) -> dict[Path, SourceState]:
    """Get the state of each of these sources from the index."""
    with library.index.reading():
        passes = library.index.source_passes()
        omitted, skipped = _entries(library, FileStatus.OMITTED), _entries(library, FileStatus.SKIPPED)
    return {
        source: SourceState(*passes.get(source, (False, Tally())), tuple(omitted[source]), tuple(skipped[source]))
        for source in sources
    }


def not_mail(library: Library, source: Path) -> list[LedgerEntry]:
    """List a source's files and folders that are known not to be mail."""
    return _entries(library, FileStatus.NOT_MAIL, source)[source]


def files_read(library: Library, source: Path) -> list[tuple[str, int]]:
    """List a source's files that were read, each with how many messages it gave."""
    return library.index.files_with_counts(source)


def _entries(library: Library, status: FileStatus, source: Path | None = None) -> Mapping[Path, list[LedgerEntry]]:
    """Return each source's entries with this status."""
    entries = defaultdict(list)
    for holder, path, cause, detail in library.index.ledger(status, source):
        entries[holder].append(LedgerEntry(path, Cause(cause), detail))
    return entries


def entries_by_status(library: Library, findings: Findings) -> dict[FileStatus, list[LedgerEntry]]:
    """Group a pass's ledger entries by status. A file stays skipped only while it fails for the same cause."""
    chosen = library.setting(settings.SKIPPED) if findings.omissions else {}
    by_status = {FileStatus.NOT_MAIL: findings.not_mail, FileStatus.OMITTED: [], FileStatus.SKIPPED: []}
    for path, entry in findings.omissions.items():
        by_status[FileStatus.SKIPPED if chosen.get(path) == entry.cause else FileStatus.OMITTED].append(entry)
    return by_status


def choose_to_skip(library: Library, entries: Iterable[LedgerEntry], skip: bool) -> None:
    """Store or take back the choice to go on without these omissions. It takes effect with the next pass."""
    library.change_entries(settings.SKIPPED, {entry.path: entry.cause.value if skip else None for entry in entries})


def summary(states: Iterable[SourceState]) -> str:
    """Return sentences that count these sources' files and messages."""
    states = list(states)
    tallies = [state.tally for state in states]
    omitted, skipped = sum(len(state.omissions) for state in states), sum(len(state.skipped) for state in states)
    not_mail, copies = sum(tally.not_mail for tally in tallies), sum(tally.copies for tally in tallies)
    left_out = sum((Counter(tally.left_out) for tally in tallies), Counter[str]())
    return sentences(
        tr_count("{count} file was read.", "{count} files were read.", sum(tally.files for tally in tallies)),
        tr_count("{count} is not mail.", "{count} are not mail.", not_mail) * bool(not_mail),
        tr_count("{count} could not be read.", "{count} could not be read.", omitted) * bool(omitted),
        tr_count("{count} is skipped by your choice.", "{count} are skipped by your choice.", skipped) * bool(skipped),
        tr_count("{count} message is listed.", "{count} messages are listed.", copies),
        left_out_sentences(left_out),
    )


def left_out_sentences(counts: Mapping[str, int]) -> str:
    """Return sentences that count what was left out of the files that were read."""
    return sentences(*(_left_out_sentence(LeftOut(code), count) for code, count in counts.items() if count))


def _left_out_sentence(reason: LeftOut, count: int) -> str:
    return {
        LeftOut.DELETED: tr_count(
            "{count} is left out as deleted by the mail client.",
            "{count} are left out as deleted by the mail client.",
            count,
        ),
        LeftOut.REPEATED: tr_count(
            "{count} that Thunderbird stored twice is listed once.",
            "{count} that Thunderbird stored twice are listed once.",
            count,
        ),
        LeftOut.NOT_DOWNLOADED: tr_count(
            "Thunderbird lists {count} more that it has not downloaded.",
            "Thunderbird lists {count} more that it has not downloaded.",
            count,
        ),
        LeftOut.ATTACHMENTS: tr_count(
            "{count} lacks attachments that Apple Mail has not downloaded.",
            "{count} lack attachments that Apple Mail has not downloaded.",
            count,
        ),
        LeftOut.LABELS: tr_count(
            "{count} lacks its labels or flags, because the file that keeps them is missing, damaged or incomplete.",
            "{count} lack their labels or flags, because the file that keeps them is missing, damaged or incomplete.",
            count,
        ),
        LeftOut.NOT_MAIL: tr_count(
            "{count} Outlook item is not mail, but a calendar entry, a contact or the like.",
            "{count} Outlook items are not mail, but calendar entries, contacts and the like.",
            count,
        ),
        LeftOut.BANNER: tr_count(
            "{count} banner above a first message is left out.",
            "{count} banners above first messages are left out.",
            count,
        ),
        LeftOut.BOOKKEEPING: tr_count(
            "{count} of a mail server's bookkeeping entries is left out.",
            "{count} of a mail server's bookkeeping entries are left out.",
            count,
        ),
    }[reason]
