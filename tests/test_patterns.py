import importlib
import re
from pathlib import Path

import pytest

import nbmail
from nbmail.mail import memo
from nbmail.patterns import regex

PACKAGE = Path(nbmail.__file__).parent


def test_a_pattern_is_compiled_only_at_its_first_use():
    broken = regex("(")
    with pytest.raises(re.error):
        broken.match("")
    assert regex("b+", re.I).sub("-", "aBbc") == "a-c"


def test_every_pattern_compiles():
    users = [path for path in PACKAGE.rglob("*.py") if "import regex" in path.read_text(encoding="utf-8")]
    modules = [
        importlib.import_module(".".join(one.relative_to(PACKAGE.parent).with_suffix("").parts)) for one in users
    ]
    lazy = [value for module in modules for value in vars(module).values() if isinstance(value, type(regex("")))]
    assert len([re.compile(one.pattern, one.flags) for one in lazy]) > 200


def groups_that_older_pythons_misread(source):
    """Find the groups that have a possessive repeat, and are not atomic."""
    for line in source.splitlines():
        opened = []
        for found in re.finditer(r"\\.|\[\^?]?(?:\\.|[^]\\])*]|\((?:\?>)?|\)((?:[*+?]|\{[\d,]+})\+)?", line):
            if found[0].startswith("("):
                opened.append(found[0])
            elif found[0].startswith(")") and (opened.pop() if opened else "") != "(?>" and found[1]:
                yield line


def test_each_group_with_a_possessive_repeat_is_atomic():
    assert list(groups_that_older_pythons_misread("(?>[(]\\))*+\n(?:(?>a)b){1,3}+")) == ["(?:(?>a)b){1,3}+"]
    sources = "\n".join(path.read_text(encoding="utf-8") for path in PACKAGE.rglob("*.py"))
    assert list(groups_that_older_pythons_misread(sources)) == []


def test_remembered_results_are_bounded(monkeypatch):
    monkeypatch.setattr(memo, "_MOST_RESULTS", 3)
    asked = []
    doubled = memo.remembered(lambda number: asked.append(number) or 2 * number)
    assert [doubled(number) for number in (1, 2, 1, 3, 4, 1)] == [2, 4, 2, 6, 8, 2]
    assert asked == [1, 2, 3, 4, 1]


def test_only_the_chosen_arguments_are_remembered():
    asked = []
    upper = memo.remembered(lambda text: asked.append(text) or text.upper(), only_if=lambda text: len(text) < 3)
    assert [upper(text) for text in ("ab", "long", "ab", "long")] == ["AB", "LONG", "AB", "LONG"]
    assert asked == ["ab", "long", "long"]
