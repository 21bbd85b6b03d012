"""Commands that look into the model."""

from dataclasses import asdict
from pathlib import Path

import click

from nbmail.cli.terminal import PATH, model_option, progress, say, say_json
from nbmail.engine.arrays import HAM, SPAM, UNSURE
from nbmail.engine.evaluation import FOLDS, Outcome
from nbmail.engine.explanation import Explanation
from nbmail.engine.models import DEFAULT_MODEL, MODELS
from nbmail.library import settings
from nbmail.library.library import Library
from nbmail.library.model import evaluation, explanation, training


@click.command()
@click.option("--online", "index", type=PATH, metavar="INDEX", help="Score, then learn, each message of a TREC index.")
@click.option("--scores", type=PATH, metavar="FILE", help="With --online, write VERDICT SCORE for each message.")
@model_option
def evaluate(index: Path | None, scores: Path | None, model: str | None) -> None:
    """Measure accuracy by cross-validation on your labels."""
    if scores and not index:
        raise click.UsageError("--scores goes with --online.")
    if index:
        chosen = MODELS[model] if model else DEFAULT_MODEL
        with progress() as task:
            outcome = evaluation.online(evaluation.read_corpus(index, chosen, task), chosen, task)
        if scores:
            evaluation.write_scores(outcome, scores)
        _print_outcomes(f"Online, on {len(outcome.labels):,} messages", {chosen.name: outcome})
        return
    with Library() as library, progress() as task:
        outcomes = {
            name: evaluation.cross_validate(library, MODELS[name], task) for name in ([model] if model else MODELS)
        }
    tested = len(next(iter(outcomes.values())).labels)
    _print_outcomes(f"{FOLDS}-fold cross-validation on {tested:,} labels", outcomes)


def _print_outcomes(title: str, outcomes: dict[str, Outcome]) -> None:
    columns = outcomes.values()
    rows = {"": list(outcomes)}
    for label, name in ((HAM, "ham"), (SPAM, "spam")):
        for verdict, called in ((HAM, "ham"), (UNSURE, "unsure"), (SPAM, "spam")):
            rows[f"{name} called {called}"] = [f"{outcome.count(label, verdict):,}" for outcome in columns]
    rows["ham lost"] = [f"{outcome.ham_lost:.2f}%" for outcome in columns]
    rows["spam caught"] = [f"{outcome.spam_caught:.1f}%" for outcome in columns]
    rows["1-ROCA%"] = [f"{outcome.ranking_error:.4f}" for outcome in columns]
    say(title)
    for name, cells in rows.items():
        say(f"{name:20}" + "".join(f"{cell:>14}" for cell in cells))


@click.command()
@click.argument("message", metavar="ID_OR_FILE")
@click.option("--top", default=10, show_default=True, type=click.IntRange(0), help="How many tokens to show each way.")
@click.option("--json", "as_json", is_flag=True, help="Print every token, as JSON.")
@model_option
def explain(message: str, top: int, as_json: bool, model: str | None) -> None:
    """Show why a message got its score. Give a file, or the start of an id from `list`."""
    with Library(model=model) as library, progress() as task:
        found = explanation.find_message(library, message, task)
        explained = explanation.explain_message(
            training.trained(library, task), found, library.setting(settings.THRESHOLDS)
        )
    if as_json:
        say_json({"id": found.id.hex(), "subject": found.subject, **asdict(explained)})
    else:
        say(f"Subject: {found.subject}\nFrom:    {found.sender}")
        _print_explanation(explained, top)


def _print_explanation(explained: Explanation, top: int) -> None:
    say(f"Verdict: {explained.verdict}{' (your label)' if explained.label else ''}")
    if explained.score is None:
        say("There is no score until some spam and some ham are labelled.")
        return
    say(f"Score:   {explained.score:.6f}{' (without its own label)' if explained.label else ''}")
    if explained.held_back:
        say(explained.held_back)
    shown = explained.strongest(True, top) + explained.strongest(False, top)
    total = sum(clue.share for clue in explained.clues)
    say(f"\n{'share':>8} {'spam':>7} {'ham':>7}  token")
    for clue in shown:
        say(f"{clue.share:+8.3f} {clue.spam:7,} {clue.ham:7,}  {clue.name}")
    for share, name in (
        (total - sum(clue.share for clue in shown), f"{len(explained.clues) - len(shown):,} other tokens"),
        (explained.baseline + explained.caution, "baseline"),
        *[(-explained.caution, "caution: your labels say little about it")] * (explained.caution >= 0.0005),
        (total + explained.baseline, "in all: the log-odds of the score"),
    ):
        say(f"{share:+8.3f} {'':15}  {name}")


COMMANDS = (evaluate, explain)
