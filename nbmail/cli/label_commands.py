"""Commands that change labels."""

from pathlib import Path

import click

from nbmail.cli.saving import save
from nbmail.cli.terminal import PATH, confirm, opened_library, progress, say
from nbmail.engine.advice import next_labels
from nbmail.library import backups, settings
from nbmail.library.changes import history, marks
from nbmail.library.changes.history import Step, command_history, describe
from nbmail.library.library import Library
from nbmail.library.model import training
from nbmail.wording import sentences, tr, tr_count


@click.command()
@click.argument("label", type=click.Choice(["spam", "ham"]))
@click.argument("paths", nargs=-1, required=True, type=PATH)
def train(label: str, paths: tuple[Path, ...]) -> None:
    """Label every message at PATHS, without adding it to the list."""
    with opened_library() as library:
        mail = marks.UnlistedMail(paths)
        step = save(library, marks.training(mail, label))
        report_and_train(library, _labelled(len(mail.ids), label, step))


@click.command()
@click.argument("label", type=click.Choice(["spam", "ham", "none"]))
@click.argument("ids", nargs=-1, required=True, metavar="ID...")
@click.option("--group", "with_groups", is_flag=True, help="Also label the group that Review offered with each.")
def mark(label: str, ids: tuple[str, ...], with_groups: bool) -> None:
    """Label listed messages, by their ids or the start of them. Setting a label again confirms it."""
    from nbmail.library.ingest import importer  # `train` does not need it, and start-up time counts

    name = None if label == "none" else label
    with opened_library() as library:
        with progress() as task:
            importer.read_unindexed(library, task)
        named = marks.targets_named(library, ids, name)
        targets = marks.with_offered_groups(library, named) if with_groups else named
        step = save(library, marks.marking(targets, confirmed=named))
        report_and_train(library, _labelled(len(targets), name, step), advise=False)


@click.command()
@click.argument("paths", nargs=-1, required=True, type=PATH)
def untrain(paths: tuple[Path, ...]) -> None:
    """Remove the label or hint of every message at PATHS."""
    with opened_library() as library:
        step = save(library, marks.training(marks.UnlistedMail(paths), None))
        report_and_train(library, _labelled(0, None, step))


@click.command()
@click.option("--redo", is_flag=True, help="Do again what was last undone.")
def undo(redo: bool) -> None:
    """Take back the last command that changed labels, categories or rules."""
    with opened_library() as library:
        if not (saved := history.undo(library, command_history(), redo)):
            raise click.ClickException(tr("There is nothing to redo.") if redo else tr("There is nothing to undo."))
        action = describe(saved.step.action)
        report_and_train(
            library, tr("Redone: {action}.", action=action) if redo else tr("Undone: {action}.", action=action)
        )


@click.command()
@click.argument("file", type=PATH)
@click.option("--force", is_flag=True, help="Replace FILE if it exists.")
def backup(file: Path, force: bool) -> None:
    """Copy the labels, categories, rules, sources and settings to FILE. It holds the labelled messages' text."""
    with opened_library() as library:
        count = backups.back_up(library, file, force)
        say(tr_count("Backed up {count} label to {path}.", "Backed up {count} labels to {path}.", count, path=file))


@click.command()
@click.argument("file", type=PATH, required=False)
def restore(file: Path | None) -> None:
    """Bring back the labels of FILE, or of the newest automatic backup."""
    with opened_library() as library:
        _, count = backups.restore(library, file, command_history())
        report_and_train(
            library,
            tr_count(
                "Restored {count} label; `nbmail undo` takes that back.",
                "Restored {count} labels; `nbmail undo` takes that back.",
                count,
            ),
        )


@click.command()
@click.option("--yes", is_flag=True, help="Do not ask.")
def reset(yes: bool) -> None:
    """Remove all labels, categories and rules, with their undo history and automatic backups."""
    confirm(tr("Remove all labels, categories and rules, and their automatic backups, for good?"), yes)
    with opened_library() as library, progress() as task:
        backups.reset(library, task)
    say(tr("All labels are removed."))


def _labelled(count: int, label: str | None, step: Step) -> str:
    """Say how many messages were labelled, and how many labels that changed."""
    changed, flipped = len(step.changes), step.flipped
    if not label:
        return tr_count("Removed {count} label.", "Removed {count} labels.", changed)
    if label == "spam":
        labelled = tr_count("Labelled {count} message as spam.", "Labelled {count} messages as spam.", count)
        with_flips = tr_count(
            "{count} label changed, {flipped:,} of them from ham.",
            "{count} labels changed, {flipped:,} of them from ham.",
            changed,
            flipped=flipped,
        )
    else:
        labelled = tr_count("Labelled {count} message as ham.", "Labelled {count} messages as ham.", count)
        with_flips = tr_count(
            "{count} label changed, {flipped:,} of them from spam.",
            "{count} labels changed, {flipped:,} of them from spam.",
            changed,
            flipped=flipped,
        )
    return sentences(
        labelled, with_flips if flipped else tr_count("{count} label changed.", "{count} labels changed.", changed)
    )


def report_and_train(library: Library, result: str, advise: bool = True) -> None:
    """Print the result, learn the labels, and with `advise` say which to add next."""
    say(result)
    with progress() as task:
        advice = next_labels(training.update(library, task), library.setting(settings.GOOD_MAIL_IN))
    if advice and advise:
        say(advice)


COMMANDS = (train, mark, untrain, undo, backup, restore, reset)
