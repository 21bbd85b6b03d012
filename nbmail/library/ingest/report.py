"""What an import found, in numbers and in words."""

from collections import Counter
from dataclasses import dataclass, field

from nbmail.sources.found import Findings, LeftOut
from nbmail.wording import sentences, tr_count


@dataclass
class Report:
    copies: int = 0
    new: int = 0
    gone: int = 0
    left_out: Counter[LeftOut] = field(default_factory=Counter)
    notes: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)

    def add(self, copies_before: int, copies: int, new_messages: int, findings: Findings) -> None:
        """Count in one source."""
        new = min(max(new_messages, copies - copies_before), copies)
        self.copies += copies
        self.new += new
        self.gone += max(copies_before + new - copies, 0)
        self.left_out += findings.left_out
        self.notes += findings.notes
        self.problems += findings.problems

    def summary(self) -> str:
        """Say in whole sentences what was found."""
        if self.new == self.copies:
            found = tr_count("{count} message.", "{count} messages.", self.copies)
        else:
            found = tr_count(
                "{count} message, {new:,} new.", "{count} messages, {new:,} new.", self.copies, new=self.new
            )
        gone = tr_count("{count} is no longer there.", "{count} are no longer there.", self.gone) if self.gone else ""
        return sentences(found, gone, *(_left_out_sentence(*entry) for entry in self.left_out.items()))


def _left_out_sentence(reason: LeftOut, count: int) -> str:
    return {
        LeftOut.DELETED: tr_count(
            "{count} is left out as deleted by the mail client.",
            "{count} are left out as deleted by the mail client.",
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


def reading_sentence(name: str, count: int) -> str:
    return tr_count("Reading {name}: {count} message", "Reading {name}: {count} messages", count, name=name)
