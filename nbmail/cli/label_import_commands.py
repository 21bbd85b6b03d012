"""Commands that take labels from elsewhere: from the folders that mail lies in, or from a file."""

from pathlib import Path

import click

from nbmail.cli.label_commands import report_and_train
from nbmail.cli.saving import save
from nbmail.cli.terminal import PATH, confirm, opened_library, progress, say, tell
from nbmail.library.browse import rescoring
from nbmail.library.changes import label_import, suggestions
from nbmail.wording import sentences, tr


@click.command()
@click.option("--yes", is_flag=True, help="Do not ask.")
def learn(yes: bool) -> None:
    """Take the added sources' Junk, sent and answered mail as hints. They teach less than labels."""
    with opened_library() as library:
        with progress() as task:
            offer = suggestions.suggest(library, rescoring.current(library, task))
        if offer.remark:
            tell(offer.remark)
        if not offer.targets:
            say(tr("There are no more hints to take from Junk, sent or answered mail."))
            return
        confirm(offer.question, yes)
        save(library, suggestions.accepting(offer))
        report_and_train(library, sentences(offer.outcome, tr("`nbmail undo` takes that back.")))


@click.command("import")
@click.argument("file", type=PATH)
def import_command(file: Path) -> None:
    """Take labels and categories from a CSV that `export` wrote, or from a TREC index. It is one step to undo."""
    with opened_library() as library:
        imported = label_import.LabelImport(file)
        step = save(library, imported.change)
        for sentence in imported.unmatched:
            tell(sentence)
        if imported.unmatched and not imported.rows:
            raise click.ClickException(tr("No row of {path} could be used.", path=file))
        report_and_train(library, imported.summary(step), advise=False)


COMMANDS = (learn, import_command)
