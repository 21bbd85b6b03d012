"""Commands that set nbmail up."""

from pathlib import Path

import click

from nbmail.cli.saving import save
from nbmail.cli.terminal import PATH, opened_library, progress, say
from nbmail.engine.models import MODELS
from nbmail.engine.script_names import SCRIPT_NAMES
from nbmail.engine.verdicts import Thresholds
from nbmail.integrations import autostart, setup
from nbmail.library import settings
from nbmail.library.changes import marks
from nbmail.library.changes.commit import setting_change
from nbmail.library.languages import available_languages, command_language
from nbmail.library.model import training
from nbmail.wording import tr, use_language


@click.command("settings")
@click.option("--model", type=click.Choice(list(MODELS)), help="The model that scores mail from now on.")
@click.option("--ham-below", type=float, metavar="SCORE", help="A lower score is ham.")
@click.option("--spam-above", type=float, metavar="SCORE", help="A higher score can be spam.")
@click.option("--language", type=click.Choice(["system", *available_languages()]), help="The language of the text.")
def settings_command(
    model: str | None, ham_below: float | None, spam_above: float | None, language: str | None
) -> None:
    """Show or change the model, the thresholds and the language."""
    with opened_library() as library:
        if language:
            save(library, setting_change(settings.LANGUAGE, "" if language == "system" else language))
            use_language(command_language(library))
        if ham_below is not None or spam_above is not None:
            ham, spam = library.setting(settings.THRESHOLDS)
            wanted = Thresholds(ham if ham_below is None else ham_below, spam if spam_above is None else spam_above)
            save(library, setting_change(settings.THRESHOLDS, wanted))
        if model:
            save(library, setting_change(settings.MODEL, model))
            with progress() as task:
                training.update(library, task)
        thresholds = library.setting(settings.THRESHOLDS)
        say(tr("data directory  {path}", path=library.home))
        say(tr("labels          {count:,}", count=marks.count(library)))
        say(tr("model           {name}", name=library.model.name))
        say(tr("ham below       {score:g}", score=thresholds.ham))
        say(tr("spam above      {score:g}", score=thresholds.spam))
        say(tr("language        {code}", code=library.setting(settings.LANGUAGE) or "system"))
        for script, answer in sorted(library.setting(settings.GOOD_MAIL_IN).items()):
            say(_answer_line(script, answer))


def _answer_line(script: str, answer: bool) -> str:
    """Word the line for the user's answer about a script."""
    name = SCRIPT_NAMES[script]
    return tr("good mail in {script}: yes", script=name) if answer else tr("good mail in {script}: no", script=name)


@click.command()
@click.argument("client", type=click.Choice([*setup.TITLES, "desktop", "autostart"], case_sensitive=False))
@click.option("--undo", is_flag=True, help="For thunderbird, desktop and autostart: remove what was set up.")
@click.option("--xpi", type=PATH, metavar="FILE", help="For thunderbird: write the add-on here.")
@click.option("--force", is_flag=True, help="Replace FILE if it is something other than the add-on.")
def connect(client: str, undo: bool, xpi: Path | None, force: bool) -> None:
    """Let a mail client use nbmail, add it to a Linux desktop's menu, or start it at login."""
    if client == "autostart":
        autostart.switch_off() if undo else autostart.switch_on()
        say(tr("nbmail does not start at login.") if undo else tr("nbmail starts in the background when you log in."))
        return
    if client == "desktop":
        path = setup.install_desktop_entry(remove=undo)
        say(tr("Removed {path}.", path=path) if undo else tr("Wrote {path}.", path=path))
        return
    with opened_library() as library:
        if client == "thunderbird":
            say(setup.disconnect_thunderbird(library) if undo else setup.connect_thunderbird(library, xpi, force))
        elif undo:
            say(tr("nbmail changed nothing in {client}; remove the setting there.", client=setup.TITLES[client]))
        else:
            say(setup.instructions(library, client))


COMMANDS = (settings_command, connect)
