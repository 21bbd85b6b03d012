import csv
import io

import pytest

from tests.library.categories.topics import on
from tests.support import column, listed, nbmail, write, write_mbox

WANTED = [("spam", None), ("ham", "Café, 园艺"), (None, "=1+1")]


def states():
    return [(row["label"], row["category"]) for row in listed()]


@pytest.fixture
def table(tmp_path):
    """nbmail's own CSV, as a user has filled it in."""
    nbmail("add", write_mbox(tmp_path / "box", on("Garden", 3)))
    nbmail("export", tmp_path / "out.csv")
    rows = list(csv.DictReader(io.StringIO((tmp_path / "out.csv").read_text("utf-8-sig"))))
    for row, (label, category) in zip(rows, WANTED, strict=True):
        row.update(label=label or "", category=category or "")
    return rows


def save(path, rows, encoding="utf-8", above="", **dialect):
    text = io.StringIO(above)
    text.seek(len(above))
    writer = csv.DictWriter(text, rows[0], **dialect)
    writer.writeheader()
    writer.writerows(rows)
    return write(path, text.getvalue().encode(encoding))


@pytest.mark.parametrize(
    "form",
    [
        {},
        {"encoding": "utf-8-sig", "delimiter": ";"},
        {"encoding": "utf-16", "delimiter": "\t"},
        {"lineterminator": "\r", "quoting": csv.QUOTE_ALL},
        {"above": "sep=;\r\n", "delimiter": ";"},
    ],
)
def test_the_csv_comes_back_as_a_spreadsheet_saves_it_and_is_one_step(table, tmp_path, form):
    nbmail("import", save(tmp_path / "in.csv", table, **form))
    assert states() == WANTED
    nbmail("undo")
    assert states() == [(None, None)] * 3


def test_an_unchanged_export_changes_nothing(table, tmp_path):
    nbmail("import", save(tmp_path / "in.csv", table))
    nbmail("export", tmp_path / "again.csv")
    assert "0 labels changed. 0 categories changed." in nbmail("import", tmp_path / "again.csv").out


def test_an_id_that_was_turned_into_a_number_is_found_by_its_message_id(table, tmp_path):
    table[0]["id"] = "1.23457E+31"
    nbmail("import", save(tmp_path / "in.csv", table))
    assert states() == WANTED


def test_rows_that_cannot_be_used_are_named(table, tmp_path):
    table[0]["id"], table[1]["label"] = "f" * 32, "maybe"
    result = nbmail("import", save(tmp_path / "in.csv", table))
    assert f"Row 2: no added message has the id {'f' * 32}." in result.err
    assert "Row 3: the label maybe" in result.err
    assert states() == [(None, None), (None, None), WANTED[2]]


def test_a_trec_index_labels_its_files(tmp_path):
    for number, raw in enumerate(on("Garden", 2)):
        write(tmp_path / f"data/{number}", raw)
    index = write(tmp_path / "full/index", b"spam ../data/0\r\nHam ../data/1\r\nspam ../data/gone\r\n")
    assert "Row 3 names no file" in nbmail("import", index).err
    nbmail("add", tmp_path / "data")
    assert column("label") == ["spam", "ham"]


@pytest.mark.parametrize(
    ("name", "encoding"),
    [("Счета", "cp1251"), ("园艺", "gbk"), ("园艺", "cp1252"), ("Účty", "cp1250"), ("Käse", "mac_roman")],
)
def test_a_name_that_a_legacy_encoding_spoils_moves_no_message(table, tmp_path, name, encoding):
    nbmail("categories", "put", name, table[1]["id"])
    table[1]["category"] = name
    path = save(tmp_path / "in.csv", table)
    write(path, path.read_text("utf-8").encode(encoding, "replace"))
    nbmail("import", path)
    assert states() == [WANTED[0], ("ham", name), WANTED[2]]


def test_a_garbled_name_is_named(table, tmp_path):
    table[1]["category"] = "??"
    assert "Row 3: the category ?? seems garbled" in nbmail("import", save(tmp_path / "in.csv", table)).err


def test_a_new_western_name_needs_no_unicode(table, tmp_path):
    table[1]["category"], table[2]["category"] = "Größe", "Keep?"
    nbmail("import", save(tmp_path / "in.csv", table, "cp1252"))
    assert column("category") == [None, "Größe", "Keep?"]


def test_a_quote_that_is_not_closed_swallows_no_rows(table, tmp_path):
    text = "id,category\n" + "".join(f"{row['id']},A\n" for row in table).replace(",A", ',"A', 1)
    assert "not closed, in row 2" in nbmail("import", write(tmp_path / "in.csv", text.encode()), code=1).err
