import json
import subprocess
import sys

import numpy as np

from nbmail.library.catalog import load_catalog
from nbmail.library.id_column import IdColumn
from nbmail.library.library import Library
from tests.support import listed, many, message, nbmail, write_mbox


def test_ids_that_start_alike_or_end_in_zeros_keep_their_own_rows():
    ids = [b"\xff" * 16, b"a" * 8 + b"z" * 8, bytes(16), b"a" * 8 + bytes(8), b"a" * 16]
    column = IdColumn(b"".join(ids))
    assert list(column) == [column[row] for row in range(5)] == ids
    assert column.rows_of([*ids, b"a" * 15 + b"b"]).tolist() == [0, 1, 2, 3, 4, -1]
    assert IdColumn().rows_of(ids[:1]).tolist() == [-1]


def test_a_catalog_is_the_same_however_it_is_read_in_blocks(tmp_path, monkeypatch):
    for number, label in enumerate(("ham", "spam", "ham")):
        nbmail("add", write_mbox(tmp_path / f"box{number}", many(label, 5, 10 * number)))
    nbmail("remove", tmp_path / "box1")
    with Library() as library:
        whole = load_catalog(library)
        monkeypatch.setattr("nbmail.store.index._FACTS_AT_ONCE", 3)
        in_blocks = load_catalog(library)
    assert len(whole) == 10
    assert (list(in_blocks.ids), in_blocks.addresses) == (list(whole.ids), whole.addresses)
    assert np.array_equal([in_blocks.senders, in_blocks.dates], [whole.senders, whole.dates])


def test_a_listed_line_is_json_whatever_its_fields_hold(tmp_path):
    headers = 'Message-ID: <a"b\\c@example.org>\nCc: one@example.org, two@example.org\n'
    nbmail("add", write_mbox(tmp_path / "bôx", [message('A "quoted" \\ 园艺', "text", headers=headers)]))
    (row,) = listed()
    assert nbmail("list", "--json").out.strip() == json.dumps(row, ensure_ascii=False)
    assert (row["subject"], row["source_file"]) == ('A "quoted" \\ 园艺', str(tmp_path / "bôx"))


def test_listing_loads_neither_the_sources_nor_the_exports():
    unwanted = "nbmail.sources.kinds", "nbmail.library.exports", "nbmail.imap"
    script = f"import sys, nbmail.cli.list_commands; sys.exit(any(name in sys.modules for name in {unwanted}))"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
