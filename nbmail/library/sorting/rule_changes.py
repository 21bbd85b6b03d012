"""Set and remove rules. Each change is one step to undo."""

from collections.abc import Sequence

from nbmail.library.library import Library
from nbmail.library.sorting.categories import Draft
from nbmail.library.sorting.definitions import Rule, Scope
from nbmail.library.sorting.rules import checked_pattern
from nbmail.store.steps import Action, History, Step, Verb


def set_rule(
    library: Library, scope: Scope, text: str, history: History, verdict: str | None = None, category: str = ""
) -> tuple[Step, Rule]:
    """Make a rule for a verdict, or else for a category, which is made if need be. It replaces any like it."""
    pattern = checked_pattern(scope, text)
    with library.labels.writing():
        draft = Draft(library)
        rule = Rule(scope, pattern, verdict) if verdict else Rule(scope, pattern, None, draft.obtain(category).number)
        changes = {**draft.changes, rule.key: rule.value}
        return library.labels.apply([], Action(Verb.SET_RULE, name=pattern), history, changes), rule


def remove_rules(library: Library, rules: Sequence[Rule], history: History) -> Step:
    action = Action(Verb.REMOVE_RULE, name=", ".join(dict.fromkeys(rule.pattern for rule in rules[:3])))
    return library.labels.apply([], action, history, {rule.key: None for rule in rules})
