import json
import subprocess
import sys

import pytest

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


def test_packed_facts_follow_the_mail_and_give_what_its_rows_do(tmp_path, monkeypatch):
    monkeypatch.setattr("nbmail.store.message_facts._BLOCK_SIZE", 3)
    with Library() as library:
        earlier = None
        for number, label in enumerate(("ham", "spam", "ham")):
            nbmail("add", write_mbox(tmp_path / f"box{number}", many(label, 5, 10 * number)))
            earlier = load_catalog(library, earlier)
        assert facts_of(earlier) == facts_of(load_catalog(library))
        nbmail("remove", tmp_path / "box1")
        nbmail("refresh")
        packed = facts_of(load_catalog(library))
        assert len(library.index.column("DELETE FROM fact_blocks RETURNING block")) >= 3
        assert packed == facts_of(load_catalog(library)) == facts_of(earlier)[:5] + facts_of(earlier)[10:]


@pytest.mark.parametrize("change", ["records = x'01'", "records = substr(records, 1, 54)", "names = '{}'"])
def test_damaged_packed_facts_are_made_again(tmp_path, monkeypatch, change):
    monkeypatch.setattr("nbmail.store.message_facts._BLOCK_SIZE", 3)
    nbmail("add", write_mbox(tmp_path / "box", many("ham", 9)))
    before = listed()
    with Library() as library:
        assert library.index.column(f"UPDATE fact_blocks SET {change} RETURNING block")
    assert listed() == before


def test_no_file_keeps_the_sender_of_a_removed_source(tmp_path, home, monkeypatch):
    monkeypatch.setattr("nbmail.store.message_facts._BLOCK_SIZE", 3)
    gone = [message(f"note {number}", "text", sender="zeppelin@example.org") for number in range(7)]
    nbmail("add", write_mbox(tmp_path / "gone", gone), write_mbox(tmp_path / "kept", many("ham", 7)))
    nbmail("remove", tmp_path / "gone")
    assert not [path for path in home.rglob("*") if path.is_file() and b"zeppelin" in path.read_bytes()]


def facts_of(catalog):
    senders = [list(catalog.addresses)[number] for number in catalog.senders]
    return list(zip(catalog.ids, senders, catalog.dates.tolist(), catalog.sizes.tolist(), strict=True))


def test_a_listed_line_is_json_whatever_its_fields_hold(tmp_path):
    headers = 'Message-ID: <a"b\\c@example.org>\nCc: one@example.org, two@example.org\n'
    nbmail("add", write_mbox(tmp_path / "bôx", [message('A "quoted" \\ 园艺', "text", headers=headers)]))
    (row,) = listed()
    assert nbmail("list", "--json").out.strip() == json.dumps(row, ensure_ascii=False)
    assert (row["subject"], row["source_file"]) == ('A "quoted" \\ 园艺', str(tmp_path / "bôx"))


def test_listing_loads_neither_the_parser_nor_the_sources_nor_the_exports():
    unwanted = "nbmail.mail.message", "nbmail.sources.kinds", "nbmail.library.exports", "nbmail.imap"
    script = f"import sys, nbmail.cli.list_commands; sys.exit(any(name in sys.modules for name in {unwanted}))"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
