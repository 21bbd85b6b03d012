import csv
import io

import pytest

from nbmail.library.changes.rewritten_names import may_be_rewritten
from nbmail.library.definitions import folded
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


def exported(tmp_path, without=()):
    nbmail("export", tmp_path / "new.csv", "--force")
    rows = csv.DictReader(io.StringIO((tmp_path / "new.csv").read_text("utf-8-sig")))
    return [{name: cell for name, cell in row.items() if name not in without} for row in rows]


OLD_FORM = ("as_exported",)
BARE = ("as_exported", "verdict", "reason", "guessed_category")


@pytest.mark.parametrize("without", [(), OLD_FORM, BARE])
def test_only_the_edited_cells_of_an_old_file_count(table, tmp_path, without):
    first, second, third = column("id")
    nbmail("mark", "spam", first, second, third)
    nbmail("categories", "put", "Work", first, second, third)
    rows = exported(tmp_path, without)
    nbmail("mark", "ham", first)
    nbmail("categories", "put", "Home", first)
    nbmail("categories", "change", "Work", "--name", "Job")
    rows[2].update(label="ham", category="Home")
    result = nbmail("import", save(tmp_path / "in.csv", rows[::-1]))
    assert states() == [("ham", "Home"), ("spam", "Job"), ("ham", "Home")]
    assert ("Row 4: spam seems older" in result.err) == bool(without)


@pytest.mark.parametrize("without", [(), OLD_FORM])
def test_a_new_export_can_go_back_to_an_earlier_label(table, tmp_path, without):
    for label in ("spam", "ham", "spam"):
        rows = exported(tmp_path, without)
        nbmail("import", save(tmp_path / "in.csv", [rows[0] | {"label": label}]))
        assert column("label")[0] == label


def test_the_users_own_file_overrules_earlier_marks(table, tmp_path):
    nbmail("mark", "spam", table[0]["id"])
    nbmail("mark", "ham", table[0]["id"])
    nbmail("import", save(tmp_path / "in.csv", [{"id": table[0]["id"], "label": "spam"}]))
    assert column("label")[0] == "spam"


def test_an_edit_counts_once_unless_it_is_undone(table, tmp_path):
    path = save(tmp_path / "in.csv", table)
    nbmail("import", path)
    nbmail("undo")
    nbmail("import", path)
    nbmail("mark", "ham", table[0]["id"])
    assert "Row 2: spam seems older" in nbmail("import", path).err
    assert states() == [("ham", None), *WANTED[1:]]


def test_an_export_brings_its_labels_back_after_a_reset(table, tmp_path):
    nbmail("import", save(tmp_path / "in.csv", table))
    rows = exported(tmp_path)
    nbmail("reset", "--yes")
    nbmail("import", save(tmp_path / "in.csv", rows))
    assert states() == WANTED


def test_an_untouched_copy_does_not_contradict_the_edited_one(table, tmp_path):
    nbmail("mark", "spam", table[0]["id"])
    row = exported(tmp_path)[0]
    assert not nbmail("import", save(tmp_path / "in.csv", [row, row | {"label": "ham"}])).err
    assert column("label")[0] == "ham"


@pytest.mark.parametrize("without", [("guessed_category",), BARE])
def test_a_guess_stays_a_guess_when_its_column_is_deleted(table, tmp_path, without):
    nbmail("rules", "add", "--address", listed()[0]["from"], "--category", "Work")
    rows = exported(tmp_path, without)
    assert rows[0]["category"] == "Work"
    assert "0 categories changed" in nbmail("import", save(tmp_path / "in.csv", rows)).out
    confirmed = [rows[0] | {"guessed_category": ""}]
    assert "1 category changed" in nbmail("import", save(tmp_path / "in.csv", confirmed)).out


@pytest.mark.parametrize("without", [(), OLD_FORM, BARE])
def test_a_name_that_became_a_number_keeps_its_category(table, tmp_path, without):
    nbmail("categories", "put", "007", table[0]["id"], table[2]["id"])
    rows = exported(tmp_path, without)
    for row, cell in zip(rows, ("7", "7", "'008"), strict=True):
        row["category"] = cell
    nbmail("import", save(tmp_path / "in.csv", rows))
    assert column("category") == ["007", "007", "008"]


def test_a_number_that_could_be_two_categories_is_named(table, tmp_path):
    nbmail("categories", "put", "007", table[0]["id"])
    nbmail("categories", "put", "7", table[1]["id"])
    rows = [row | {"category": "7"} for row in exported(tmp_path)[:2]]
    assert "Row 2: 7 may be what a spreadsheet made of" in nbmail("import", save(tmp_path / "in.csv", rows)).err
    assert column("category")[:2] == ["007", "7"]


REWRITTEN = """007>7|1.10>1.1|1,50>1,5|1e5>1.00E+05|1,000>1000|50%>50.00%|50%>0.5|$5>$5.00|(5)>-5|+49>49
    |12345678901234567890>1.23457E+19|true>WAHR|1-2>2-Jan|1/2>01/02/27|1.10>01. Okt|2024-03>Mar-24|2024-03>2024年3月
    |March 2024>03/01/24|MARCH1>1-Mar|2024-03-05>3/5/2024|2024-03-05>45356|13:30>01:30:00 PM|'tis>tis"""
EDITED = """2023>2024|007>8|1.10>1.2|2024-03>2024-04|2024-03>Apr-24|2024-01-02>2024-02-01|1-2>2-1|true>false
    |Q1 2024>2024|2024-03>2024-03-15|March>Mar|10000000001>10000000002|Tax 1>1|May 2023>May 2024"""


@pytest.mark.parametrize(("pairs", "wanted"), [(REWRITTEN, True), (EDITED, False)], ids=["rewritten", "edited"])
def test_a_spreadsheets_rewriting_is_told_from_an_edit(pairs, wanted):
    for pair in pairs.split("|"):
        name, cell = map(folded, pair.split(">"))
        assert may_be_rewritten(cell, name) == wanted, pair
