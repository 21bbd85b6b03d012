"""Rewrite the tags of pages before they are parsed. NumPy finds those of many pages at once.

A tag's "<" is overwritten with a mark, which is a byte that UTF-8 never uses, and each mark is then replaced.
"""

import itertools
from collections.abc import Container, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nbmail.mail.html_limits import RENAMED, HtmlPage
from nbmail.mail.memo import remembered
from nbmail.patterns import regex

_TAG_START = regex(rb"<[/a-zA-Z][a-zA-Z0-9]*+")
_FORMATTING = frozenset(b"a b i s u big code em font nobr small strike strong tt".split())
_ROOTS, _MOST_ROOTS = (b"<html", b"<body"), 4
_LONGEST_NAME = 16
_CHARACTERS_AT_ONCE = 400_000  # this bounds the memory, since each character may be a tag
_KEY_BYTES = 8
_ENDS_A_NAME = bytes(not bytes([code]).isalnum() for code in range(256))
_UNCHANGED, _NEW_LINE, _RENAME_START, _RENAME_END = b"<\xff\xfe\xfd"
_REPLACEMENTS = (
    (bytes([_NEW_LINE]), b"\n<"),
    (bytes([_RENAME_START]), b"<" + RENAMED.encode()),
    (bytes([_RENAME_END]) + b"/", b"</" + RENAMED.encode()),
)

_Places = NDArray[np.intp]


class Prepared(NamedTuple):
    """A page that is ready to parse, and its distinct tag names."""

    source: bytes
    tags: list[str]


class _Start(NamedTuple):
    """The start of a tag, such as "</TD"."""

    lowered: bytes
    name: str
    """It is empty for an end tag."""
    renaming: int
    """The mark that it gets in a large page, or 0 if it is not renamed."""


def prepared(pages: Sequence[HtmlPage], on_new_lines: Container[bytes] = ()) -> Iterator[Prepared]:
    """Make pages ready to parse. A tag whose start is in `on_new_lines`, such as b"</p", gets a newline before it.

    The parser repeats unclosed formatting tags in each later block, and a second body's attributes on the first. In a
    large page those tags are renamed, so that they become plain elements.
    """
    start = size = 0
    for end, page in enumerate(pages, 1):
        size += len(page.html)
        if size > _CHARACTERS_AT_ONCE or end == len(pages):
            yield from _prepared_together(pages[start:end], on_new_lines)
            start, size = end, 0


def _prepared_together(pages: Sequence[HtmlPage], on_new_lines: Container[bytes]) -> list[Prepared]:
    sources = [page.html.encode(errors="ignore") for page in pages]
    data = b"\0".join([*sources, bytes(_KEY_BYTES)])
    codes = np.frombuffer(data, np.uint8).copy()
    places = np.flatnonzero(codes == ord("<"))
    starts, start_numbers = _distinct_starts(data, places)
    marks = np.array([_NEW_LINE if start.lowered in on_new_lines else _UNCHANGED for start in starts], np.uint8)
    renamings = np.array([start.renaming for start in starts], np.uint8)
    marks_if_large = np.where(renamings, renamings, marks)
    is_root = np.array([start.lowered in _ROOTS for start in starts], bool)
    codes[places] = marks.take(start_numbers)

    offsets = [0, *itertools.accumulate(len(source) + 1 for source in sources)]
    bounds = places.searchsorted(offsets)
    results = []
    for page, (first, end), span, tags in zip(
        pages,
        itertools.pairwise(bounds.tolist()),
        itertools.pairwise(offsets),
        _names_by_page(starts, start_numbers, bounds),
        strict=True,
    ):
        if not page.budget.take_repeats(len(page.html) * (end - first)):
            own_places, own_numbers = places[first:end], start_numbers[first:end]
            codes[own_places] = marks_if_large.take(own_numbers)
            codes[own_places[is_root.take(own_numbers)][_MOST_ROOTS:]] = _RENAME_START
        source = codes[span[0] : span[1] - 1].tobytes()
        for mark, replacement in _REPLACEMENTS:
            source = source.replace(mark, replacement) if mark[0] in source else source
        results.append(Prepared(source, tags))
    return results


def _names_by_page(starts: list[_Start], start_numbers: _Places, bounds: _Places) -> list[list[str]]:
    """List each page's distinct tag names, in order. `bounds` are the places at which the pages begin and end."""
    distinct = np.array([start.name for start in starts], object)
    opening = np.flatnonzero(distinct.astype(bool).take(start_numbers))
    names = distinct.take(start_numbers.take(opening)).tolist()
    spans = itertools.pairwise(opening.searchsorted(bounds).tolist())
    return [list(dict.fromkeys(names[first:end])) for first, end in spans]


def _distinct_starts(data: bytes, places: _Places) -> tuple[list[_Start], _Places]:
    """List the starts of tags, such as b"</td", and find which of them stands at each place.

    Starts are compared as numbers. One that is too long for that is listed anew each time.
    """
    words = np.ndarray(len(data) - _KEY_BYTES, "<i8", data, offset=1, strides=1)[places]
    enders = np.frombuffer(words.tobytes().translate(_ENDS_A_NAME), "<i8") & ~1  # the first byte may be a slash
    keys = np.where(enders, words & (enders & -enders) - 1, ~places)
    distinct = np.sort(keys)
    distinct = distinct[np.diff(distinct, prepend=distinct[:1] - 1) != 0]
    numbers, examples = distinct.searchsorted(keys), np.empty(len(distinct), np.intp)
    examples[numbers] = places
    found = map(_TAG_START.match, itertools.repeat(data), examples.tolist())
    return [_start_of(start[0] if start else b"") for start in found], numbers


def _read_start(text: bytes) -> _Start:
    lowered, is_end = text.lower(), text.startswith(b"</")
    name = "" if is_end else text[1 : 1 + _LONGEST_NAME].decode()
    is_formatting = lowered.lstrip(b"</") in _FORMATTING
    return _Start(lowered, name, (_RENAME_END if is_end else _RENAME_START) if is_formatting else 0)


_start_of = remembered(_read_start, only_if=lambda text: len(text) <= _LONGEST_NAME)
