"""bogofilter's command line, as far as mail clients use it."""

import getopt
import os
import re
from collections.abc import Iterable, Iterator, Sequence

from nbmail.integrations.bogofilter.inputs import listed_paths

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

_SHORT_FORMS = "snSNI:MbBpeutTvVd:h"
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


class Options:
    """A parsed command line, where `"p" in options` tests for an option by its letter.

    A wrong one sets `mistake` and is read as far as it can be, since -p must still give the mail back.
    """

    def __init__(self, arguments: Sequence[str]) -> None:
        self.mistake = ""
        try:
            options, self.paths = getopt.gnu_getopt(list(arguments), _SHORT_FORMS, list(_LONG_FORMS))
        except getopt.GetoptError as error:
            self.mistake = _refusal(error.opt, arguments)
            options, self.paths = _known_options(arguments)
        given = [(_LETTERS.get(name, name[1:]), value) for name, value in options]
        self.letters = "".join(letter for letter, _ in given)
        values = dict(given)
        self.input = values.get("I")
        self.home = values["d"] or os.curdir if "d" in values else None
        self.mistake = self.mistake or self._conflict()
        self.label = "spam" if "s" in self else "ham" if "n" in self else None
        self.removed = [name for letter, name in (("S", "spam"), ("N", "ham")) if letter in self]

    def _conflict(self) -> str:
        """Say what does not go together, if anything."""
        has_both_labels, has_stray_path = "s" in self and "n" in self, self.paths and "B" not in self
        if not (has_both_labels or has_stray_path):
            return ""
        from nbmail.wording import tr  # only a mistake needs it, and start-up time counts

        if has_both_labels:
            return tr("The options -s and -n cannot go together.")
        return tr("The argument {path} needs -I or -B before it.", path=self.paths[0])

    def __contains__(self, letter: str) -> bool:
        return letter in self.letters

    @property
    def teaches(self) -> bool:
        """Whether labels are to be set or removed."""
        return bool(self.label or self.removed)

    @property
    def is_bulk(self) -> bool:
        """Whether the mail is named by a list of paths, each of which needs an answer."""
        return "b" in self or "B" in self

    def input_groups(self) -> Iterable[Sequence[str | None]]:
        """Give the paths to read, in groups that need their answers before the next. None is the standard input."""
        if "b" in self:
            return listed_paths()
        return [self.paths if "B" in self else [self.input]]

    def inputs(self) -> Iterator[str | None]:
        return (path for group in self.input_groups() for path in group)


def _refusal(name: str, arguments: Sequence[str]) -> str:
    """Say why getopt refused the option with this name, which comes without its dashes."""
    from nbmail.wording import tr

    is_long = any(argument.partition("=")[0] == f"--{name}" for argument in arguments)
    option = f"--{name}" if is_long or len(name) != 1 else f"-{name}"
    if option in ("-I", "-d") or f"{name}=" in _LONG_FORMS:
        return tr("The option {option} requires an argument.", option=option)
    if option in _LETTERS:
        return tr("The option {option} must not have an argument.", option=option)
    if sum(known.startswith(option) for known in _LETTERS) > 1:
        return tr("The option {option} is not a unique prefix.", option=option)
    return tr("The option {option} is not supported.", option=option)


def _known_options(arguments: Sequence[str]) -> tuple[list[tuple[str, str]], list[str]]:
    """Split a command line that getopt refused into options and paths, passing over what is unknown."""
    options, paths, rest = [], [], iter(arguments)
    for argument in rest:
        name, _, value = argument.partition("=")
        if argument.startswith("--"):
            if name in _LETTERS:
                options.append((name, value or next(rest, "") if f"{name[2:]}=" in _LONG_FORMS else ""))
        elif short := re.fullmatch(r"-([^Id]*)(?:([Id])(.*))?", argument, re.S):
            options += [(f"-{letter}", "") for letter in short[1]]
            options += [(f"-{short[2]}", short[3] or next(rest, ""))] if short[2] else []
        else:
            paths.append(argument)
    return options, paths
