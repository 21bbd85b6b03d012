"""Add up what an import found, and put it into words."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from nbmail.library.ingest.ledger import left_out_sentences
from nbmail.sources.files.watch import Watch
from nbmail.sources.ledger import Cause, Findings, LedgerEntry
from nbmail.wording import sentences, tr_count


@dataclass
class Report:
    copies: int = 0
    new: int = 0
    gone: int = 0
    left_out: Counter[str] = field(default_factory=Counter)
    notes: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    not_downloaded: set[str] = field(default_factory=set)
    """The problems that only say that an account's mail is still to come."""
    is_settled: bool = True
    """False if a source was still changing at the end."""
    watches: dict[Path, Watch] = field(default_factory=dict)
    """The state in which each source was read, to tell cheaply whether it has changed since."""

    def add(
        self, copies_before: int, copies: int, new_messages: int, findings: Findings, omissions: list[LedgerEntry]
    ) -> None:
        """Add what was found in one source."""
        new = min(max(new_messages, copies - copies_before), copies)
        self.copies += copies
        self.new += new
        self.gone += max(copies_before + new - copies, 0)
        self.left_out.update(findings.left_out.elements())
        self.notes += [note for note in findings.notes if note not in self.notes]
        self.problems += [entry.sentence for entry in omissions]
        self.not_downloaded.update(entry.sentence for entry in omissions if entry.cause is Cause.NOT_SYNCED)

    def summary(self) -> str:
        """Say in whole sentences what was found."""
        if self.new == self.copies:
            found = tr_count("{count} message.", "{count} messages.", self.copies)
        else:
            found = tr_count(
                "{count} message, {new:,} new.", "{count} messages, {new:,} new.", self.copies, new=self.new
            )
        gone = tr_count("{count} is no longer there.", "{count} are no longer there.", self.gone) if self.gone else ""
        return sentences(found, gone, left_out_sentences(self.left_out))


def reading_sentence(name: str, count: int) -> str:
    return tr_count("Reading {name}: {count} message", "Reading {name}: {count} messages", count, name=name)
