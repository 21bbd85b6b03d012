"""Sync an account: mirror it, learn from corrections, file new mail, and index the result."""

import contextlib
import logging
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from nbmail.errors import NbmailError
from nbmail.imap.failures import Refused
from nbmail.imap.folders import INBOX
from nbmail.imap.server import Server
from nbmail.library.accounts import accounts, corrections, filing, marked_mail, memory, mirroring, moving, readiness
from nbmail.library.accounts.corrections import Learnt
from nbmail.library.accounts.folder_uses import rescuing_folders
from nbmail.library.accounts.message_log import MessageLog
from nbmail.library.accounts.moving import MoveOutcome, PlannedMove
from nbmail.library.changes import teaching
from nbmail.library.ingest import batch_jobs, importer, ledger
from nbmail.library.library import Library, rebuilds_if_damaged
from nbmail.library.task import Task
from nbmail.sources.ledger import SERVERS_CAUSES
from nbmail.store import filed_spam, pack_records, packs, token_chunks
from nbmail.store.mirror import Mirror
from nbmail.store.mirror_rows import MovedCopy
from nbmail.store.moves import Move, Purpose
from nbmail.wording import sentences, tr, tr_count

_log = logging.getLogger(__name__)
_DOWNLOADING_PER_INDEXING = 2
"""To show mail early, a long sync alternates. It downloads for this many times as long as it last indexed."""
_MOST_NAMED = 5
_MERGING_SECONDS = 86400


@dataclass
class Synced:
    account: str
    new: int = 0
    moved: list[PlannedMove] = field(default_factory=list)
    learnt: Learnt = field(default_factory=Learnt)
    problems: list[str] = field(default_factory=list)
    alerts: list[str] = field(default_factory=list)
    """What the server wants the user to know, though nothing has failed."""
    advice: str = ""
    """How to teach nbmail, for as long as it knows too little to file this account's spam."""

    @property
    def is_news(self) -> bool:
        return bool(self.new or self.moved or any(self.learnt))

    def summary(self) -> str:
        spam, filed, back = (sum(plan.purpose is purpose for plan in self.moved) for purpose in Purpose)
        counted = (
            (self.new, tr_count("{count} new message.", "{count} new messages.", self.new)),
            (spam, tr_count("{count} filed as spam.", "{count} filed as spam.", spam)),
            (filed, tr_count("{count} filed by category.", "{count} filed by category.", filed)),
            (back, tr_count("{count} taken back.", "{count} taken back.", back)),
            (self.learnt.spam, tr("Learnt {count:,} as spam from your moves.", count=self.learnt.spam)),
            (self.learnt.ham, tr("Learnt {count:,} as good from your moves.", count=self.learnt.ham)),
        )
        news = sentences(*(text for count, text in counted if count)) or tr("No new mail.")
        return tr("{account}: {news}", account=self.account, news=news)


class _Round:
    """The steps of a sync, under the account's lock."""

    def __init__(self, library: Library, mirror: Mirror, server: Server, task: Task, shows_early: bool) -> None:
        self.library, self.mirror, self.server, self.task = library, mirror, server, task
        self.result = Synced(server.account.name)
        self._index_at = 0.0 if shows_early else float("inf")
        self._inbox_before = mirror.folders().get(INBOX)

    def catch_up(self, moved: Sequence[MovedCopy] = ()) -> None:
        """Update the mirror, finish interrupted moves, and learn from the user's own moves."""
        library, mirror, server, task = self.library, self.mirror, self.server, self.task
        folders = server.folders()
        self.report(mirroring.update(mirror, server, folders, task, self._index_early, moved))
        try:
            if moving.finish_interrupted(library, mirror, server, task):
                self.report(mirroring.update(mirror, server, folders, task, self._index_early))
        except Refused as error:
            self.report([moving.problem_of(error)])
        if server.account.files_spam or filed_spam.has_any(mirror):
            learnt = corrections.learn(library, mirror, server, rescuing_folders(folders), task)
            if server.is_watched:
                memory.train_apart(library, task)
            if any(learnt) and (failure := teaching.train_and_back_up(library)):
                self.report([failure])
            self.result.learnt = Learnt(*map(sum, zip(self.result.learnt, learnt, strict=True)))
        else:
            mirror.settle_arrivals()

    def after_moving(self, outcome: MoveOutcome) -> bool:
        """Record the outcome of some moves and update the mirror. Tell whether anything moved."""
        self.result.moved += outcome.moved
        teaching.remember_flagged(self.library, [move.id for move in outcome.moved if move.purpose is Purpose.SPAM])
        self.report(outcome.problems)
        if outcome.moved:
            self.catch_up(outcome.new_places)
        return bool(outcome.moved)

    def is_filing(self) -> bool:
        """Tell whether filing is on. The switches are read again, since they may change during a long download."""
        now, account = accounts.as_it_is_now(self.library, self.server.account), self.server.account
        self.server.account = account._replace(files_spam=now.files_spam, files_categories=now.files_categories)
        return now.is_filing

    def skip_filing(self) -> None:
        """Leave the inbox's new mail where it is, for good."""
        filing.forget_position(self.mirror)
        before, now = self._inbox_before, self.mirror.folders().get(INBOX)
        if before and now and before.validity == now.validity:
            new = self.mirror.copies_in(INBOX, before.next_uid)
            MessageLog(self.mirror, self.task).staying(new, "filing is switched off")

    def report(self, problems: list[str]) -> None:
        """Log each new problem, and keep it for the user."""
        for problem in problems:
            if problem not in self.result.problems:
                _log.warning("%s: %s", self.result.account, problem)
                self.result.problems.append(problem)

    def index(self) -> None:
        """Index the packs that have changed. A mirror that has not been indexed to its end is read whole."""
        library, mirror = self.library, self.mirror
        changed = pack_records.changed(mirror)
        is_complete, _ = library.index.source_passes().get(mirror.root, (False, None))
        if not (mirror.meta("is_indexed") and is_complete):
            only = [str(mirror.packs / pack) for pack in changed] if mirror.meta("was_indexed") else None
            self.result.new += importer.add(library, [mirror.root], self.task, only=only).new
            mirror.set_meta(is_indexed=True, was_indexed=True)
        pack_records.settle(mirror, [pack for pack in changed if packs.is_tidy(mirror, pack)])

    def report_what_is_missing(self) -> None:
        """Name the mail that the server keeps back, unless the user has chosen to go on without it."""
        (state,) = ledger.source_states(self.library, [self.mirror.root]).values()
        missing = [entry.sentence for entry in state.omissions if entry.cause in SERVERS_CAUSES]
        self.report(missing[:_MOST_NAMED])
        if more := len(missing[_MOST_NAMED:]):
            self.report([tr_count("The ledger names {count} more.", "The ledger names {count} more.", more)])
        host, alerts = self.server.account.host, self.server.connection.alerts
        self.result.alerts = [tr("{host} says: {words}", host=host, words=alert) for alert in alerts]

    def _index_early(self) -> None:
        if (began := time.monotonic()) >= self._index_at and self.mirror.counts_not_downloaded():
            self.index()
            self._index_at = time.monotonic() + _DOWNLOADING_PER_INDEXING * (time.monotonic() - began)


@contextlib.contextmanager
def _round(library: Library, server: Server, task: Task, shows_early: bool = False) -> Iterator[_Round]:
    with accounts.locked_mirror(library, server.account.name, task) as mirror, batch_jobs.parsing_once():
        server.account = accounts.as_it_is_now(library, server.account)
        name, switches = server.account.name, (server.account.files_spam, server.account.files_categories)
        _log.info("%s: sync begins (files spam: %s, files categories: %s)", name, *switches)
        current = _Round(library, mirror, server, task, shows_early)
        try:
            current.catch_up()
            yield current
            packs.tidy(mirror)
            _merge_if_due(library, mirror, task)
        finally:
            if not task.is_cancelled:  # even after a failure, so that the mail that was downloaded is listed
                current.index()
        current.report_what_is_missing()
        _log.info("%s: sync ends (new: %d, moved: %d)", name, current.result.new, len(current.result.moved))


def _merge_if_due(library: Library, mirror: Mirror, task: Task) -> None:
    """Merge the small packs and chunks of tokens, of which each sync may leave one."""
    if not 0 <= time.time() - mirror.meta("merged_at", 0) < _MERGING_SECONDS:
        packs.merge_small(mirror, task.check)
        with library.lock("import", task):
            token_chunks.merge_small(library.index, task.check)
        mirror.set_meta(merged_at=time.time())


@rebuilds_if_damaged
def sync(library: Library, server: Server, task: Task, shows_early: bool = False) -> Synced:
    """Bring an account up to date. With `shows_early`, its mail is indexed while more is downloaded."""
    with _round(library, server, task, shows_early) as current:
        mirror = current.mirror
        try:
            if current.is_filing():
                _give_spam_folder(current)
                has_new_marks = marked_mail.has_new_marks(library, mirror)
                if has_new_marks or filing.has_new_mail(mirror):
                    importer.read_unindexed(library, task)
                    current.index()  # where marked mail lies, and whom the user has written to, must be known first
                if has_new_marks:
                    current.after_moving(marked_mail.follow(library, mirror, server, task))
                while current.is_filing() and current.after_moving(filing.file_new_mail(library, mirror, server, task)):
                    pass  # more may have come meanwhile
            else:
                current.skip_filing()
        except Refused as error:
            current.report([moving.problem_of(error)])
    if server.account.files_spam:
        current.result.advice = readiness.advice(library, task)
    return current.result


def _give_spam_folder(current: _Round) -> None:
    """Make the spam folder for an account whose filing was switched on by an older nbmail, or came from a backup."""
    if current.server.account.files_spam and not filing.was_given_spam_folder(current.mirror):
        try:
            filing.note_spam_folder(current.mirror, filing.make_spam_folder(current.server))
        except Refused as error:
            current.report([str(error)])


@rebuilds_if_damaged
def older_mail(
    library: Library, server: Server, task: Task, on_problem: Callable[[str], object] = lambda _: None
) -> list[PlannedMove]:
    """Return the moves that filing the whole inbox would make. `on_problem` hears of problems in the sync before."""
    if not server.account.is_filing:
        raise NbmailError(tr("Switch filing on for {name} first.", name=server.account.name))
    with _round(library, server, task) as current:
        current.index()
        plans = filing.plan_moves(library, current.mirror, server, current.mirror.copies_in(INBOX), task)
    for problem in current.result.problems:
        on_problem(problem)
    return plans


def file_older_mail(library: Library, server: Server, plans: Sequence[PlannedMove], task: Task) -> Synced:
    """Make the moves that `older_mail` has planned, for the mail that is still in the inbox."""
    with _round(library, server, task) as current:
        there = {(copy.uid, copy.stored.checksum): copy for copy in current.mirror.copies_in(INBOX) if copy.stored}
        still = [
            plan._replace(copy=copy)
            for plan in plans
            if plan.copy.stored and (copy := there.get((plan.copy.uid, plan.copy.stored.checksum)))
        ]
        current.after_moving(moving.move(library, current.mirror, server, still, task))
    return current.result


def take_back_all(library: Library, moves: Sequence[Move], task: Task) -> list[Synced]:
    """Take back these moves, connecting to each of their accounts in turn."""
    results = []
    for name in dict.fromkeys(move.account for move in moves):
        with accounts.connected(library, accounts.named(library, name), task) as server:
            results.append(_take_back(library, server, [move for move in moves if move.account == name], task))
    return results


def _take_back(library: Library, server: Server, moves: Sequence[Move], task: Task) -> Synced:
    """Return mail to where it was. It is never filed again, and nothing is learnt from it."""
    with _round(library, server, task) as current:
        filed = [move for move in moves if move.purpose is not Purpose.TAKING_BACK]
        marked_mail.overrule(library, current.mirror, {move.id for move in filed})
        plans = moving.plan_taking_back(current.mirror, filed, task)
        outcome = moving.move(library, current.mirror, server, plans, task)
        current.after_moving(outcome)
        if missing := len({move.id for move in moves} - {plan.id for plan in outcome.moved + outcome.refused}):
            text = tr_count(
                "{count} is no longer where it was filed.", "{count} are no longer where they were filed.", missing
            )
            current.report([text])
    return current.result


def older_mail_question(plans: Sequence[PlannedMove]) -> str:
    spam = sum(plan.purpose is Purpose.SPAM for plan in plans)
    return tr_count(
        "Move {count} message out of the inbox: {spam:,} as spam and {others:,} by category?",
        "Move {count} messages out of the inbox: {spam:,} as spam and {others:,} by category?",
        len(plans),
        spam=spam,
        others=len(plans) - spam,
    )
