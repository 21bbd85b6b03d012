"""Say which category one message has, and why."""

from typing import NamedTuple

from nbmail.library.library import Library
from nbmail.library.sorting.definitions import Category, Sorting
from nbmail.library.sorting.guessing import Guesser, explain_guess
from nbmail.library.sorting.rules import NO_RULE, ruling_on
from nbmail.mail.message import Message
from nbmail.wording import sentences, tr


class Placing(NamedTuple):
    category: Category | None = None
    reason: str = ""
    """In sentences. Without a category, it names the guess that is not sure, if there is one."""


def category_of(library: Library, sorting: Sorting, guesser: Guesser | None, message: Message, verdict: str) -> Placing:
    """Find a message's category, as `Snapshot.categories` does for listed mail."""
    if own := sorting.categories.get(sorting.assigned.get(message.id, 0)):
        return Placing(own, tr("You put it in {name}.", name=own.name))
    if verdict == "spam" or not sorting.categories:
        return Placing()
    if (place := ruling_on(library, sorting, [message]).category_rules[0]) != NO_RULE:
        rule = sorting.rules[place]
        return Placing(
            sorting.categories[rule.category], tr("Your rule sorts it. {rule}.", rule=sorting.describe(rule))
        )
    if not (
        guesser and (guess := explain_guess(guesser, message)) and (guessed := sorting.categories.get(guess.category))
    ):
        return Placing()
    clues = tr("Going by: {clues}.", clues=" · ".join(guess.clues)) if guess.clues else ""
    if guess.is_sure:
        return Placing(guessed, sentences(tr("It looks like {name}.", name=guessed.name), clues))
    return Placing(None, sentences(tr("It is most like {name}, but that is not sure.", name=guessed.name), clues))
