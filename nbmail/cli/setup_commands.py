"""Commands that set nbmail up."""

from pathlib import Path

import click

from nbmail.cli.terminal import PATH, progress, say
from nbmail.engine.models import MODELS
from nbmail.engine.tokens.kinds import in_script
from nbmail.engine.verdicts import Thresholds
from nbmail.integrations import setup
from nbmail.library.labels import marks
from nbmail.library.library import Library
from nbmail.library.model import training


@click.command()
@click.option("--model", type=click.Choice(list(MODELS)), help="The model that scores mail from now on.")
@click.option("--ham-below", type=float, metavar="SCORE", help="A lower score is ham.")
@click.option("--spam-above", type=float, metavar="SCORE", help="A higher score can be spam.")
def settings(model: str | None, ham_below: float | None, spam_above: float | None) -> None:
    """Show or change the model and the thresholds."""
    with Library() as library:
        if ham_below is not None or spam_above is not None:
            ham, spam = library.thresholds
            library.set_thresholds(
                Thresholds(ham if ham_below is None else ham_below, spam if spam_above is None else spam_above)
            )
        if model:
            library.choose_model(model)
            with progress() as task:
                training.update(library, task)
        say(f"data directory  {library.home}")
        say(f"labels          {marks.count(library):,}")
        say(f"model           {library.model.name}")
        say(f"ham below       {library.thresholds.ham:g}")
        say(f"spam above      {library.thresholds.spam:g}")
        for script, answer in sorted(library.answers.items()):
            say(f"good mail {in_script(script)}: {'yes' if answer else 'no'}")


@click.command()
@click.argument("client", type=click.Choice([*setup.TITLES, "desktop"], case_sensitive=False))
@click.option("--undo", is_flag=True, help="For thunderbird and desktop: remove what was set up.")
@click.option("--xpi", type=PATH, metavar="FILE", help="For thunderbird: write the add-on here.")
def connect(client: str, undo: bool, xpi: Path | None) -> None:
    """Let a mail client use nbmail, or add it to a Linux desktop's menu."""
    if client == "desktop":
        say(f"{'Removed' if undo else 'Wrote'} {setup.install_desktop_entry(remove=undo)}.")
        return
    with Library() as library:
        if client == "thunderbird":
            say(setup.disconnect_thunderbird(library) if undo else setup.connect_thunderbird(library, xpi))
        elif undo:
            say(f"nbmail changed nothing in {setup.TITLES[client]}; remove the setting there.")
        else:
            say(setup.instructions(library, client))


COMMANDS = (settings, connect)
