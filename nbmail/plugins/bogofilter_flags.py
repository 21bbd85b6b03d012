"""bogofilter's command line, as far as mail clients use it."""

import getopt
import re
from collections.abc import Sequence
from pathlib import Path

from nbmail.errors import NbmailError

USAGE = """Usage: nbmail-filter [OPTION...] < MESSAGE

Classifies mail with nbmail's labels, in bogofilter's manner.
Exits 0 for spam, 1 for ham, 2 for unsure and 3 for an error.

  -s, -n      label as spam, as ham        -S, -N   remove a spam label, a ham label
  -I FILE     read FILE                    -M       the input is an mbox
  -b          read paths from the input    -B       paths follow the options
  -p          print the message with an X-Bogosity header
  -e          exit 0 unless there is an error
  -t, -T      print a letter and the score -TT      print the score alone
  -v          print the X-Bogosity line    -V       print the version
  -d DIR      use this data directory      -u       accepted; a guess is never learnt
"""

_LONG_FORMS = {
    "register-spam": "s",
    "register-ham": "n",
    "unregister-spam": "S",
    "unregister-nonspam": "N",
    "input-file=": "I",
    "classify-mbox": "M",
    "classify-stdin": "b",
    "classify-files": "B",
    "passthrough": "p",
    "ham-true": "e",
    "update-as-scored": "u",
    "terse": "t",
    "fixed-terse-format": "T",
    "verbosity": "v",
    "version": "V",
    "bogofilter-dir=": "d",
    "help": "h",
    "unicode=": "",
}
_LETTERS = {f"--{name.rstrip('=')}": letter for name, letter in _LONG_FORMS.items()}


class Flags:
    def __init__(self, arguments: Sequence[str]) -> None:
        try:
            options, self.paths = getopt.gnu_getopt(list(arguments), "snSNI:MbBpeutTvVd:h", list(_LONG_FORMS))
        except getopt.GetoptError as error:
            raise NbmailError(f"The {error.msg.replace('not recognized', 'is not supported')}.") from None
        given = [(_LETTERS.get(name, name[1:]), value) for name, value in options]
        self.letters = "".join(letter for letter, _ in given)
        values = dict(given)
        self.input = values.get("I")
        self.home = Path(values["d"]) if "d" in values else None
        if "s" in self and "n" in self:
            raise NbmailError("The options -s and -n cannot go together.")
        if self.paths and "B" not in self:
            raise NbmailError(f"The argument {self.paths[0]} needs -I or -B before it.")
        self.label = "spam" if "s" in self else "ham" if "n" in self else None
        self.removed = [name for letter, name in (("S", "spam"), ("N", "ham")) if letter in self]

    def __contains__(self, letter: str) -> bool:
        return letter in self.letters

    @property
    def teaches(self) -> bool:
        return bool(self.label or self.removed)

    @property
    def is_bulk(self) -> bool:
        return "b" in self or "B" in self


def asks_passthrough(arguments: Sequence[str]) -> bool:
    """Even where the rest of the command line is wrong."""
    return any(re.match(r"-[^-Id]*p|--passthrough$", argument) for argument in arguments)
