"""Find the message that the user names by its id, or by the start of that."""

import re

from nbmail.errors import NbmailError
from nbmail.library.library import Library
from nbmail.wording import tr


def is_id(name: str) -> bool:
    """Tell whether this could be a message's id, or enough of its start."""
    return re.fullmatch(r"[0-9a-fA-F]{4,32}", name) is not None


def number_named(library: Library, name: str) -> int:
    """Find the one listed message whose id starts with `name`."""
    if not is_id(name):
        raise NbmailError(tr("{name} is not a message's id; `nbmail list` shows the ids.", name=name))
    numbers = library.index.numbers_starting(name)
    if not numbers:
        raise NbmailError(tr("No added message has an id that starts with {name}.", name=name))
    if len(numbers) > 1:
        raise NbmailError(tr("More than one added message has an id that starts with {name}.", name=name))
    return numbers[0]
