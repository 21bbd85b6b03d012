"""Commands that lead a triage to its end."""

import click

from nbmail.cli.mail_commands import print_copies
from nbmail.cli.source_commands import tell_problems
from nbmail.cli.terminal import opened_library, progress, row_options, say, say_json, tell
from nbmail.engine.script_names import SCRIPT_NAMES
from nbmail.engine.tokens.kinds import NAMED_SCRIPTS
from nbmail.library import settings
from nbmail.library.browse import rescoring, triage, views
from nbmail.library.browse.snapshot import Snapshot
from nbmail.library.browse.views import View
from nbmail.library.ingest import importer
from nbmail.library.library import Library
from nbmail.wording import sentences, tr, tr_count

_ANSWERS = {"yes": True, "no": False, "none": None}


@click.command()
@row_options
@click.option("--categories", is_flag=True, help="Ask about categories. `nbmail categories put` answers.")
def review(as_json: bool, body: bool, categories: bool) -> None:
    """Print the ten messages whose labels would settle most. `nbmail mark` labels them."""
    with opened_library() as library:
        now = _current(library)
        rows = now.catalog.rows_of(views.select(library, now, views.Query(View.TO_SORT if categories else View.REVIEW)))
        print_copies(library, now, now.catalog.first_copies[rows], as_json, body)
    if not (as_json or categories):
        tell(triage.progress_text(now))


@click.command()
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
def status(as_json: bool) -> None:
    """Say how far the triage is, and whether a clean export can be trusted."""
    with opened_library() as library:
        now = _current(library)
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
            }
        )
        return
    say(triage.progress_text(now))
    if not now.is_ready:
        say(sentences(now.advice, tr("`nbmail review` prints the messages to mark next.")))
    if question:
        if_not = tr_count(
            "If not, `nbmail answer {script} no` settles {count} message.",
            "If not, `nbmail answer {script} no` settles {count} messages.",
            question.held_back,
            script=question.script,
        )
        say(sentences(question.text, if_not))
    if doubted := counts[View.DOUBTED]:
        say(
            tr_count(
                "Your other labels contradict {count} label; `nbmail doubted` prints them.",
                "Your other labels contradict {count} labels; `nbmail doubted` prints them.",
                doubted,
            )
        )


@click.command()
@row_options
def doubted(as_json: bool, body: bool) -> None:
    """Print the messages whose labels your other labels contradict. Mark one again to confirm or change it."""
    with opened_library() as library:
        now = _current(library)
        rows = now.catalog.rows_of(views.select(library, now, views.Query(View.DOUBTED)))
        print_copies(library, now, now.catalog.first_copies[rows], as_json, body)


@click.command()
@click.argument("script", type=click.Choice(NAMED_SCRIPTS, case_sensitive=False), metavar="SCRIPT")
@click.argument("reply", type=click.Choice(list(_ANSWERS)), metavar="yes|no|none")
def answer(script: str, reply: str) -> None:
    """Say whether you get good mail in a script, such as Japanese or Cyrillic. "none" takes the answer back."""
    with opened_library() as library:
        library.change_entries(settings.GOOD_MAIL_IN, {script: _ANSWERS[reply]})
    say(_answered(script, _ANSWERS[reply]))


def _answered(script: str, answer: bool | None) -> str:
    """Repeat the user's answer about a script."""
    name = SCRIPT_NAMES[script]
    return {
        True: tr("Good mail in {script}: yes.", script=name),
        False: tr("Good mail in {script}: no.", script=name),
        None: tr("Good mail in {script}: not answered.", script=name),
    }[answer]


def _current(library: Library) -> Snapshot:
    """Pick up what changed in the sources, and return a snapshot with all of it scored."""
    if not library.sources():
        raise click.ClickException(tr("No mail is added yet; `nbmail add PATH` adds some."))
    with progress() as task:
        tell_problems(importer.refresh(library, task).problems)
        return rescoring.current(library, task, guesses=True)


COMMANDS = (review, status, doubted, answer)
