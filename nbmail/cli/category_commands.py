"""Commands for categories, rules and senders."""

from collections import Counter
from pathlib import Path
from typing import Any

import click

from nbmail.cli.saving import save
from nbmail.cli.terminal import PATH, Command, confirm, json_option, opened_library, progress, say, say_json, tell
from nbmail.library.browse import rescoring, senders
from nbmail.library.browse.senders import Origin
from nbmail.library.changes import categories, folders, marks
from nbmail.library.changes.commit import Change
from nbmail.library.changes.history import Step, describe
from nbmail.library.definitions import NONE, Scope, checked_pattern, folded, load_definitions
from nbmail.library.ingest import importer
from nbmail.library.model import category_model
from nbmail.mail.dates import iso_date
from nbmail.wording import file_size, percent, tr, tr_count


@click.command()
@click.argument("name")
@click.argument("paths", nargs=-1, required=True, type=PATH)
def categorize(name: str, paths: tuple[Path, ...]) -> None:
    """Put every message at PATHS in the category NAME, which is made if need be. The mail is not added."""
    mail = marks.UnlistedMail(paths)
    with opened_library() as library:
        count = save(library, categories.categorizing(mail, name)).action.messages
    say(tr_count("Put {count} message in {name}.", "Put {count} messages in {name}.", count, name=name))


@click.group("categories", invoke_without_command=True)
@json_option
@click.pass_context
def categories_command(context: click.Context, as_json: bool) -> None:
    """List the categories, or change them. `nbmail undo` takes any change back."""
    if context.invoked_subcommand:
        return
    with opened_library() as library, progress() as task:
        now = rescoring.current(library, task, guesses=True)
    definitions = now.definitions
    own = Counter(definitions.assigned.values())
    for category in definitions.categories.values():
        shown, assigned = now.category_counts[category.number], own[category.number]
        if as_json:
            say_json({"name": category.name, "colour": category.colour, "messages": shown, "assigned": assigned})
        else:
            say(f"{shown:>9,}  " + tr("{name} ({count:,} by you)", name=category.name, count=assigned))
    if not definitions.categories:
        tell(tr("There are no categories yet; `nbmail categories learn` makes them from your folders."))


@categories_command.command()
@click.argument("name")
def add(name: str) -> None:
    """Make an empty category."""
    _save_and_report(categories.creating(name))


@categories_command.command()
@click.argument("name")
@click.option("--name", "new_name", help="Its new name.")
@click.option("--colour", "--color", metavar="#RRGGBB", help="Its new colour.")
@click.option("--key", type=click.IntRange(1, 9), help="The key that puts mail in it, in the window.")
def change(name: str, new_name: str | None, colour: str | None, key: int | None) -> None:
    """Rename a category, or give it another colour or key."""
    _save_and_report(categories.editing(name, new_name, colour, position=key))


@categories_command.command()
@click.argument("name")
@click.argument("into")
def merge(name: str, into: str) -> None:
    """Hand the messages and rules of NAME to the category INTO, and delete NAME."""
    _save_and_report(categories.deleting(name, into))


@categories_command.command()
@click.argument("name")
def delete(name: str) -> None:
    """Delete a category and its rules. No mail is touched."""
    _save_and_report(categories.deleting(name))


@categories_command.command()
@click.argument("name", metavar="NAME|none")
@click.argument("ids", nargs=-1, required=True, metavar="ID...")
def put(name: str, ids: tuple[str, ...]) -> None:
    """Put listed messages in a category, by their ids or the start of them."""
    with opened_library() as library:
        with progress() as task:
            importer.read_unindexed(library, task)
        targets = marks.targets_named(library, ids, None)
        _say_done(save(library, categories.assigning(targets, None if folded(name) == NONE else name)))


@categories_command.command()
@click.option("--yes", is_flag=True, help="Do not ask.")
def learn(yes: bool) -> None:
    """Make a category of each of your own folders and Gmail labels, and put its mail in it."""
    with opened_library() as library:
        with progress() as task:
            offer = folders.offer(rescoring.current(library, task))
        if not offer:
            say(tr("The added sources have no folders of your own whose mail is in no category yet."))
            return
        for name, targets in offer.items():
            tell(f"{len(targets):>9,}  {name}")
        confirm(tr_count("Learn this {count} category?", "Learn these {count} categories?", len(offer)), yes)
        _say_done(save(library, folders.accepting(offer)))


@categories_command.command()
def evaluate() -> None:
    """Measure the guesses by cross-validation on the mail that you have put in categories."""
    with opened_library() as library, progress() as task:
        definitions = load_definitions(library)
        accuracy = category_model.cross_validate(library, definitions, task)
    say(category_model.accuracy_text(accuracy))
    if accuracy:
        for number, tested in accuracy.tested.most_common():
            say(f"{accuracy.right[number] / tested:>5.0%} {tested:>7,}  {definitions.name_of(number)}")
        say("\n".join(category_model.confusions(accuracy, definitions)))


def _save_and_report(change: Change) -> None:
    with opened_library() as library:
        _say_done(save(library, change))


def _say_done(step: Step) -> None:
    say(tr("Done: {action}.", action=describe(step.action)) if step.entries else tr("Nothing has changed."))


def _origin_options(command: Command) -> Command:
    """Add --address, --list and --domain."""
    for scope, text in ((Scope.DOMAIN, "A sender's domain."), (Scope.LIST, "A List-Id."), (Scope.ADDRESS, "A sender.")):
        command = click.option(f"--{scope}", f"by_{scope}", metavar="NAME", help=text)(command)
    return command


def _origin(options: dict[str, Any]) -> Origin:
    """Return the one address, list or domain that was given, or raise a usage error."""
    given = [(scope, options[f"by_{scope}"]) for scope in Scope if options[f"by_{scope}"] is not None]
    if len(given) != 1:
        raise click.UsageError(tr("Give one of --address, --list and --domain."))
    return Origin(given[0][0], checked_pattern(*given[0]))


@click.group("rules", invoke_without_command=True)
@json_option
@click.pass_context
def rules_command(context: click.Context, as_json: bool) -> None:
    """List the rules, or change them. They overrule the model, and teach it nothing."""
    if context.invoked_subcommand:
        return
    with opened_library() as library:
        definitions = load_definitions(library, only_for=())
    for rule in definitions.rules:
        if as_json:
            category = definitions.name_of(rule.category)
            say_json({"scope": rule.scope, "pattern": rule.pattern, "verdict": rule.verdict, "category": category})
        else:
            say(definitions.describe(rule))


@rules_command.command("add")
@_origin_options
@click.option("--verdict", type=click.Choice(["spam", "ham"]), help="Such mail is always this.")
@click.option("--category", metavar="NAME", help="Such mail always has this category.")
@click.option("--through", multiple=True, metavar="DOMAIN", help="A domain that sends the allowed list's mail.")
def add_rule(verdict: str | None, category: str | None, through: tuple[str, ...], **origin: Any) -> None:
    """Make a rule for an address, a list or a domain."""
    if (verdict is None) == (category is None):
        raise click.UsageError(tr("Give either --verdict or --category."))
    with opened_library() as library:
        wanted = _origin(origin)
        save(library, categories.setting_rule(*wanted, verdict, category or "", through))
        definitions = load_definitions(library, only_for=())
        (rule,) = (one for one in definitions.rules if one[:2] == wanted and bool(one.verdict) == bool(verdict))
        say(definitions.describe(rule))
        if rule.allows_a_list:
            tell(definitions.describe_carriers(rule.pattern))


@rules_command.command("remove")
@_origin_options
def remove_rule(**origin: Any) -> None:
    """Remove the rules for an address, a list or a domain."""
    wanted = _origin(origin)
    with opened_library() as library:
        if not (rules := [rule for rule in load_definitions(library, only_for=()).rules if rule[:2] == wanted]):
            raise click.ClickException(tr("There is no rule for {name}; `nbmail rules` lists them.", name=wanted.name))
        _say_done(save(library, categories.removing_rules(rules)))


@click.command("senders")
@click.option(
    "--by", "scope", type=click.Choice([scope.value for scope in Scope]), default="address", show_default=True
)
@json_option
def senders_command(scope: str, as_json: bool) -> None:
    """Rank the senders, mailing lists or domains by how much mail they have sent."""
    with opened_library() as library, progress() as task:
        found = senders.senders(library, rescoring.current(library, task), Scope(scope))
    for one in sorted(found, key=lambda one: -one.messages):
        if as_json:
            say_json({"name": one.origin.name, **one._asdict(), "origin": scope, "last_date": iso_date(one.last_date)})
            continue
        spam, day = "-" if one.spam_share is None else percent(one.spam_share), (iso_date(one.last_date) or "")[:10]
        read = "-" if one.read is None else f"{one.read / one.messages:.0%}"
        shares = tr("{read:>4} read {spam:>4} spam", read=read, spam=spam)
        name = one.title if one.title == one.origin.name else f"{one.title} <{one.origin.name}>"
        say(f"{one.messages:>7,} {file_size(one.size):>9}  {day:10}  {shares}  {name}")


@click.command()
@_origin_options
def unsubscribe(**origin: Any) -> None:
    """Print where a list or a sender says that you can unsubscribe. Nothing is opened or sent."""
    wanted = _origin(origin)
    with opened_library() as library, progress() as task:
        now = rescoring.current(library, task)
        rows = senders.rows_from(now.catalog, senders.SenderSet(wanted.scope, (wanted.name,)))
        targets = senders.ways_to_unsubscribe(library, now, rows)
    say("\n".join(targets))


COMMANDS = (categorize, categories_command, rules_command, senders_command, unsubscribe)
