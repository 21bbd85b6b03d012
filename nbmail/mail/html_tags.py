"""Rewrite the tags of pages before they are parsed. NumPy finds those of many pages at once.

A tag's "<" is overwritten with a mark, which is a byte that UTF-8 never uses, and each mark is then replaced.
"""

import itertools
from collections.abc import Container, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nbmail.mail.html_limits import RENAMED, HtmlPage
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
    data = bytearray(b"\0").join([*sources, bytes(_KEY_BYTES)])
    codes = np.frombuffer(data, np.uint8)
    places = np.flatnonzero(codes == ord("<"))
    starts, start_numbers = _distinct_starts(data, places)
    names = np.array([_name_in(start) for start in starts], object).take(start_numbers).tolist()
    starts = [start.lower() for start in starts]
    marks = np.array([_NEW_LINE if start in on_new_lines else _UNCHANGED for start in starts], np.uint8)
    marks_if_large = np.array(list(map(_mark_in_large_page, starts, marks)), np.uint8)
    is_root = np.array([start in _ROOTS for start in starts], bool)
    codes[places] = marks.take(start_numbers)

    offsets = [0, *itertools.accumulate(len(source) + 1 for source in sources)]
    results = []
    for page, (first, end), span in zip(
        pages, itertools.pairwise(places.searchsorted(offsets).tolist()), itertools.pairwise(offsets), strict=True
    ):
        if not page.budget.take_repeats(len(page.html) * (end - first)):
            own_places, own_numbers = places[first:end], start_numbers[first:end]
            codes[own_places] = marks_if_large.take(own_numbers)
            codes[own_places[is_root.take(own_numbers)][_MOST_ROOTS:]] = _RENAME_START
        source = codes[span[0] : span[1] - 1].tobytes()
        for mark, replacement in _REPLACEMENTS:
            source = source.replace(mark, replacement) if mark[0] in source else source
        results.append(Prepared(source, list(filter(None, dict.fromkeys(names[first:end])))))
    return results


def _distinct_starts(data: bytearray, places: _Places) -> tuple[list[bytes], _Places]:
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
    found = (_TAG_START.match(data, place) for place in examples.tolist())
    return [bytes(start[0]) if start else b"" for start in found], numbers


def _name_in(start: bytes) -> str:
    return "" if start.startswith(b"</") else start[1 : 1 + _LONGEST_NAME].decode()


def _mark_in_large_page(start: bytes, usual: int) -> int:
    if start.lstrip(b"</") not in _FORMATTING:
        return usual
    return _RENAME_END if start.startswith(b"</") else _RENAME_START
