"""Rules for the source that no linter checks."""

import ast
import string
from collections import Counter
from pathlib import Path

import nbmail

PACKAGE = Path(nbmail.__file__).parent
NODES = [
    (path.relative_to(PACKAGE).as_posix(), node)
    for path in sorted(PACKAGE.rglob("*.py"))
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
]


def gaps_of(text):
    return {name for _, name, _, _ in string.Formatter().parse(text) if name is not None}


def test_each_translated_sentence_is_a_literal_whose_gaps_are_all_filled():
    calls = [(file, node) for file, node in NODES if isinstance(node, ast.Call) and isinstance(node.func, ast.Name)]
    calls = [(file, call) for file, call in calls if call.func.id in ("tr", "tr_count")]
    assert len(calls) > 300
    for file, call in calls:
        is_counted = call.func.id == "tr_count"
        filled = {keyword.arg for keyword in call.keywords} | ({"count"} if is_counted else set())
        for text in call.args[: 1 + is_counted]:
            assert isinstance(text, ast.Constant), f"{file}:{call.lineno}"
            assert None in filled or gaps_of(text.value) <= filled, f"{file}:{call.lineno}"


def test_no_two_classes_share_a_name():
    names = Counter(node.name for _, node in NODES if isinstance(node, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1] == []


def run_on_import(node):
    """The nodes that are not inside a function's body."""
    is_function = isinstance(node, ast.FunctionDef | ast.Lambda)
    for child in node.args.defaults if is_function else ast.iter_child_nodes(node):
        yield child
        yield from run_on_import(child)


def test_nothing_is_translated_before_the_language_is_known():
    loaded = [
        (file, node) for file, module in NODES if isinstance(module, ast.Module) for node in run_on_import(module)
    ]
    assert [f"{file}:{node.lineno}" for file, node in loaded if getattr(node, "id", "") in ("tr", "tr_count")] == []
