"""Commands that lead a triage to its end."""

import click

from nbmail.cli.list_commands import print_copies
from nbmail.cli.saving import save
from nbmail.cli.terminal import opened_library, progress, row_options, say, say_json, tell, tell_problems
from nbmail.engine.advice import ScriptQuestion
from nbmail.engine.arrays import Ints
from nbmail.engine.script_names import SCRIPT_NAMES
from nbmail.engine.tokens.kinds import NAMED_SCRIPTS
from nbmail.library import settings
from nbmail.library.browse import rescoring, triage, views
from nbmail.library.browse.progress import progress_text, rescued_text, setback_since_last_command
from nbmail.library.browse.snapshot import Snapshot
from nbmail.library.browse.views import View
from nbmail.library.changes.commit import entry_change
from nbmail.library.ingest import importer
from nbmail.library.library import Library
from nbmail.wording import sentences, tr, tr_count

_ANSWERS = {"yes": True, "no": False, "none": None}


@click.command()
@row_options
@click.option("--categories", is_flag=True, help="Ask about categories. `nbmail categories put` answers.")
@click.option("--group", "shown", metavar="ID", help="Print the group that Review offered with this message.")
def review(as_json: bool, body: bool, categories: bool, shown: str | None) -> None:
    """Print the ten messages whose labels would settle most. `nbmail mark` labels them."""
    with opened_library() as library:
        now = _refreshed_snapshot(library)
        if categories or shown:
            group = triage.group_offered_with(library, shown) if shown else None
            query = views.Query(group=group, sort="source") if group else views.Query(View.TO_SORT)
            print_copies(library, now, _first_copies(now, views.select(library, now, query)), as_json, body)
            return
        numbers, groups, *_ = views.selection(library, now, views.Query(View.REVIEW))
        triage.remember_offer(library, numbers, groups)
        print_copies(library, now, _first_copies(now, numbers), as_json, body, groups)
        if not as_json:
            _tell_of_batch(now, numbers, bool(groups))
            tell(sentences(progress_text(now), setback_since_last_command(library, now)))


def _tell_of_batch(now: Snapshot, numbers: Ints, has_groups: bool) -> None:
    """Say how to answer the questions that are not about one unlabelled message."""
    if has_groups:
        tell(tr("`nbmail mark --group` answers for a whole group, and `nbmail review --group ID` prints one."))
    if now.doubted[now.catalog.rows_of(numbers)].any():
        tell(tr("Your other labels disagree with those marked *. Mark each again to confirm or change it."))
    if now.question:
        tell(_question_text(now.question))


def _question_text(question: ScriptQuestion) -> str:
    if_not = tr_count(
        "If not, `nbmail answer {script} no` settles {count} message.",
        "If not, `nbmail answer {script} no` settles {count} messages.",
        question.held_back,
        script=question.script,
    )
    return sentences(question.text, if_not)


def _first_copies(now: Snapshot, numbers: Ints) -> Ints:
    copies: Ints = now.catalog.first_copies[now.catalog.rows_of(numbers)]
    return copies


@click.command()
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
def status(as_json: bool) -> None:
    """Say how far the triage is, and whether a clean export can be trusted."""
    with opened_library() as library:
        now = _refreshed_snapshot(library)
        setback = setback_since_last_command(library, now)
    estimate, question, counts = now.estimate, now.question, views.view_counts(now)
    if as_json:
        say_json(
            {
                "ready": now.is_ready,
                "progress": round(estimate.progress, 3),
                "spam_left": estimate.spam_left,
                "ham_lost": estimate.ham_lost,
                "clean": estimate.clean,
                "spam": estimate.spam,
                "unsure": counts[View.UNSURE],
                "labelled": counts[View.LABELLED],
                "doubted": counts[View.DOUBTED],
                "question": question and question.script,
                "rescued": counts[View.RESCUED],
                "setback": setback or None,
            }
        )
        return
    say(sentences(progress_text(now), setback, rescued_text(now)))
    if not now.is_ready:
        say(sentences(now.advice, tr("`nbmail review` prints the messages to mark next.")))
    if question:
        say(_question_text(question))
    if doubted := counts[View.DOUBTED]:
        say(
            tr_count(
                "Your other labels contradict {count} label; `nbmail review` asks about it again.",
                "Your other labels contradict {count} labels; `nbmail review` asks about them again.",
                doubted,
            )
        )


@click.command()
@row_options
def doubted(as_json: bool, body: bool) -> None:
    """Print the messages whose labels your other labels contradict. Mark one again to confirm or change it."""
    with opened_library() as library:
        now = _refreshed_snapshot(library)
        numbers = views.select(library, now, views.Query(View.DOUBTED))
        print_copies(library, now, _first_copies(now, numbers), as_json, body)


@click.command()
@click.argument("script", type=click.Choice(NAMED_SCRIPTS, case_sensitive=False), metavar="SCRIPT")
@click.argument("reply", type=click.Choice(list(_ANSWERS)), metavar="yes|no|none")
def answer(script: str, reply: str) -> None:
    """Say whether you get good mail in a script, such as Japanese or Cyrillic. "none" takes the answer back."""
    with opened_library() as library:
        save(library, entry_change(settings.GOOD_MAIL_IN, script, _ANSWERS[reply]))
    name = SCRIPT_NAMES[script]
    confirmations = {
        "yes": tr("Good mail in {script}: yes.", script=name),
        "no": tr("Good mail in {script}: no.", script=name),
        "none": tr("Good mail in {script}: not answered.", script=name),
    }
    say(confirmations[reply])


def _refreshed_snapshot(library: Library) -> Snapshot:
    """Pick up what changed in the sources, and return a snapshot with all of it scored."""
    if not library.sources():
        raise click.ClickException(tr("No mail is added yet; `nbmail add PATH` adds some."))
    with progress() as task:
        tell_problems(importer.refresh(library, task).problems)
        return rescoring.current(library, task, guesses=True)


COMMANDS = (review, status, doubted, answer)
