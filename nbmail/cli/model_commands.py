"""Commands that look into the model."""

from dataclasses import asdict
from pathlib import Path

import click

from nbmail.cli.terminal import PATH, model_option, opened_library, padded, progress, say, say_json
from nbmail.engine.arrays import HAM, SPAM, UNSURE
from nbmail.engine.evaluation import FOLDS, Outcome
from nbmail.engine.explanation import Explanation
from nbmail.engine.models import DEFAULT_MODEL, MODELS
from nbmail.library.browse.open_message import find_message
from nbmail.library.definitions import load_definitions
from nbmail.library.judging.arriving import judge_messages
from nbmail.library.model import category_model, evaluation, training
from nbmail.wording import sentences, tr, tr_count

_LEAST_SHOWN = 0.0005
"""A smaller share would print as 0.000."""


@click.command()
@click.option("--online", "index", type=PATH, metavar="INDEX", help="Score, then learn, each message of a TREC index.")
@click.option("--scores", type=PATH, metavar="FILE", help="With --online, write VERDICT SCORE for each message.")
@click.option("--force", is_flag=True, help="Replace FILE if it holds something other than scores.")
@model_option
def evaluate(index: Path | None, scores: Path | None, force: bool, model: str | None) -> None:
    """Measure accuracy by cross-validation on your labels."""
    if scores and not index:
        raise click.UsageError(tr("--scores goes with --online."))
    if index:
        chosen = MODELS[model] if model else DEFAULT_MODEL
        if scores:
            scores = evaluation.scores_target(scores, index, force)
        with progress() as task:
            outcome = evaluation.online(evaluation.read_corpus(index, chosen, task), chosen, task)
        if scores:
            evaluation.write_scores(outcome, scores)
        title = tr_count("Online, on {count} message", "Online, on {count} messages", len(outcome.labels))
        _print_outcomes(title, {chosen.name: outcome})
        return
    with opened_library() as library, progress() as task:
        outcomes = {
            name: evaluation.cross_validate(library, MODELS[name], task) for name in ([model] if model else MODELS)
        }
    tested = len(next(iter(outcomes.values())).labels)
    title = tr_count(
        "{folds}-fold cross-validation on {count} label",
        "{folds}-fold cross-validation on {count} labels",
        tested,
        folds=FOLDS,
    )
    _print_outcomes(title, outcomes)


def _print_outcomes(title: str, outcomes: dict[str, Outcome]) -> None:
    """Print a table of results, with a column for each model."""
    columns = outcomes.values()
    rows = [("", list(outcomes))]
    for label, verdict, name in (
        (HAM, HAM, tr("ham called ham")),
        (HAM, UNSURE, tr("ham called unsure")),
        (HAM, SPAM, tr("ham called spam")),
        (SPAM, HAM, tr("spam called ham")),
        (SPAM, UNSURE, tr("spam called unsure")),
        (SPAM, SPAM, tr("spam called spam")),
    ):
        rows.append((name, [f"{outcome.count(label, verdict):,}" for outcome in columns]))
    rows.append((tr("ham lost"), [f"{outcome.ham_lost:.2f}%" for outcome in columns]))
    rows.append((tr("spam caught"), [f"{outcome.spam_caught:.1f}%" for outcome in columns]))
    rows.append(("1-ROCA%", [f"{outcome.ranking_error:.4f}" for outcome in columns]))
    say(title)
    for name, cells in rows:
        say(padded(name, "<20") + "".join(f"{cell:>14}" for cell in cells))


@click.command()
@click.argument("message", metavar="ID_OR_FILE")
@click.option("--top", default=10, show_default=True, type=click.IntRange(0), help="How many tokens to show each way.")
@click.option("--json", "as_json", is_flag=True, help="Print every token, as JSON.")
@model_option
def explain(message: str, top: int, as_json: bool, model: str | None) -> None:
    """Show why a message got its score. Give a file, or the start of an id from `list`."""
    with opened_library(model) as library, progress() as task:
        found = find_message(library, message, task)
        guesser = category_model.train(library, load_definitions(library), task)
        judged = judge_messages(library, [found], training.trained(library, task), guesser)
    explained, placed, why_placed = judged.explanation(), judged.category(0), judged.category_explanation()
    if as_json:
        category = {"category": placed and placed.name, "category_reason": why_placed}
        say_json({"id": found.id.hex(), "subject": found.subject, **asdict(explained), **category})
    else:
        say(tr("Subject: {subject}", subject=found.subject))
        say(tr("From:    {sender}", sender=found.sender))
        if why_placed:
            say(why_placed)
        _print_explanation(explained, top)


def _print_explanation(explained: Explanation, top: int) -> None:
    """Print the verdict, the `top` tokens each way, and the rest of what adds up to the score."""
    labelled = {"spam": tr("Verdict: spam (your label)"), "ham": tr("Verdict: ham (your label)")}
    judged = {"spam": tr("Verdict: spam"), "unsure": tr("Verdict: unsure"), "ham": tr("Verdict: ham")}
    say(labelled[explained.label] if explained.label else judged[explained.verdict])
    if explained.overruled:
        say(explained.overruled)
    if explained.score is None:
        say(tr("There is no score until some spam and some ham are labelled."))
        return
    if explained.label:
        say(tr("Score:   {score:.6f} (without its own label)", score=explained.score))
    else:
        say(tr("Score:   {score:.6f}", score=explained.score))
    if remarks := sentences(explained.held_back, explained.hint):
        say(remarks)
    shown = explained.strongest(True, top) + explained.strongest(False, top)
    total = sum(clue.share for clue in explained.clues)
    say(f"\n{padded(tr('share'), '>8')} {padded(tr('spam'), '>7')} {padded(tr('ham'), '>7')}  {tr('token')}")
    for clue in shown:
        say(f"{clue.share:+8.3f} {clue.spam:7,} {clue.ham:7,}  {clue.name}")
    others = tr_count("{count} other token", "{count} other tokens", len(explained.clues) - len(shown))
    _print_share(total - sum(clue.share for clue in shown), others)
    _print_share(explained.baseline + explained.caution, tr("baseline"))
    if explained.caution >= _LEAST_SHOWN:
        _print_share(-explained.caution, tr("caution: your labels say little about it"))
    _print_share(total + explained.baseline, tr("in all: the log-odds of the score"))


def _print_share(share: float, name: str) -> None:
    say(f"{share:+8.3f} {'':15}  {name}")


COMMANDS = (evaluate, explain)
