import json

import pytest

from nbmail.library.changes import categories
from nbmail.library.changes.commit import commit
from nbmail.library.changes.history import History
from nbmail.library.definitions import Scope
from nbmail.library.library import Library
from nbmail.store import entries
from tests.library.categories.topics import on
from tests.support import column, listed, many, message, nbmail, read_mbox, teach, write, write_mbox


def categorize(tmp_path, name, mail):
    nbmail("categorize", name, write_mbox(tmp_path / "taught.mbox", mail))


def assigned():
    rows = map(json.loads, nbmail("categories", "--json").out.splitlines())
    return {row["name"]: row["assigned"] for row in rows}


@pytest.fixture
def taught(tmp_path):
    for topic in ("Garden", "Receipts", "Choir"):
        categorize(tmp_path, topic, on(topic, 8))


def test_new_mail_gets_its_category_and_mail_of_another_kind_gets_none(taught, tmp_path):
    nbmail("add", write_mbox(tmp_path / "new", [on(topic, 1, 50)[0] for topic in ("Choir", "Garden", "Sailing")]))
    assert column("category") == ["Choir", "Garden", None]
    assert column("category_guess")[2] in ("Garden", "Receipts", "Choir")


def test_categories_are_apart_from_labels(taught, tmp_path):
    nbmail("add", write_mbox(tmp_path / "new", on("Garden", 2)))
    assert [(row["label"], row["score"], row["category"]) for row in listed()] == [(None, None, "Garden")] * 2


def test_two_messages_of_a_list_settle_the_whole_list(tmp_path):
    header = "List-Id: <talk.example.org>\n"
    categorize(tmp_path, "Talk", on("Garden", 1, headers=header) + on("Choir", 1, headers=header))
    categorize(tmp_path, "Receipts", on("Receipts", 2))
    nbmail("add", write_mbox(tmp_path / "new", on("Sailing", 1, headers=header) + on("Sailing", 1, 1)))
    assert column("category_guess")[0] == "Talk"
    assert column("category") == ["Talk", None]


def test_spam_is_guessed_into_no_category(tmp_path):
    teach(tmp_path)
    categorize(tmp_path, "Offers", many("spam", 10, 100))
    categorize(tmp_path, "Garden", on("Garden", 10))
    nbmail("add", write_mbox(tmp_path / "new", many("spam", 1, 200)))
    assert [(row["verdict"], row["category_guess"], row["category"]) for row in listed()] == [("spam", "Offers", None)]


@pytest.mark.parametrize(
    ("change", "after"),
    [
        (["change", "garden", "--name", "园艺"], {"园艺": 8, "Receipts": 8, "Choir": 8}),
        (["merge", "Garden", "Choir"], {"Receipts": 8, "Choir": 16}),
        (["delete", "Garden"], {"Receipts": 8, "Choir": 8}),
        (["add", "Empty"], {"Garden": 8, "Receipts": 8, "Choir": 8, "Empty": 0}),
    ],
)
def test_each_change_is_one_step_to_undo(taught, change, after):
    before = assigned()
    nbmail("categories", *change)
    assert assigned() == after
    nbmail("undo")
    assert assigned() == before


def test_two_categories_cannot_share_a_name(taught):
    assert "merge the two" in nbmail("categories", "change", "Garden", "--name", " CHOIR ", code=1).err


def test_a_backup_holds_categories_and_rules(taught, tmp_path):
    nbmail("rules", "add", "--domain", "example.net", "--category", "Choir")
    before = assigned(), nbmail("rules").out
    nbmail("backup", tmp_path / "backup.sqlite")
    nbmail("reset", "--yes")
    assert (assigned(), nbmail("rules").out) == ({}, "")
    nbmail("restore", tmp_path / "backup.sqlite")
    assert (assigned(), nbmail("rules").out) == before
    nbmail("add", write_mbox(tmp_path / "new", on("Garden", 1, 50)))
    assert column("category") == ["Garden"]


def test_own_folders_are_learnt_but_not_the_inbox_or_junk(tmp_path):
    for folder, mail in {"Inbox": on("Garden", 1, 50), "Junk": many("spam", 3), "Sent": many("ham", 3)}.items():
        write_mbox(tmp_path / f"mail/{folder}.mbox", mail)
    for topic in ("Garden", "Choir"):
        write_mbox(tmp_path / f"mail/Hobbies/{topic}.mbox", on(topic, 8))
    nbmail("add", tmp_path / "mail")
    nbmail("categories", "learn", "--yes")
    assert assigned() == {"Garden": 8, "Choir": 8}
    assert column("category", "--folder", "Inbox") == ["Garden"]


def test_gmail_labels_are_learnt(tmp_path):
    mail = on("Garden", 2, headers="X-Gmail-Labels: Inbox,Important,Opened,Plants\n")
    mail += on("Choir", 3, headers="X-Gmail-Labels: Archived,Starred,Music\n")
    nbmail("add", write_mbox(tmp_path / "All mail.mbox", mail, b"From 1@xxx Mon Mar 04 08:00:00 +0000 2024\n"))
    nbmail("categories", "learn", "--yes")
    assert assigned() == {"Plants": 2, "Music": 3}


def test_an_export_has_a_folder_for_each_category_and_can_leave_one_out(taught, tmp_path):
    mail = {topic: on(topic, 2, 50) for topic in ("Garden", "Receipts", "Choir", "Sailing")}
    nbmail("categories", "change", "Choir", "--name", "../../Choir")
    nbmail("add", write_mbox(tmp_path / "new", [raw for some in mail.values() for raw in some]))
    nbmail("export", tmp_path / "out", "--by-category", "--without-category", "receipts")
    written = sorted(
        read_mbox(path) for path in (tmp_path / "out").rglob("*") if path.is_file() and path.stat().st_size
    )
    assert written == sorted(mail[topic] for topic in ("Garden", "Choir", "Sailing"))


def test_the_accuracy_names_categories_that_are_confused(taught, tmp_path):
    categorize(tmp_path, "Allotment", on("Garden", 8, 20))
    lines = nbmail("categories", "evaluate").out.splitlines()
    assert " 100%       8  Choir" in lines
    assert any("Garden" in line and "Allotment" in line for line in lines)


def test_a_message_can_be_taken_out_of_its_category(tmp_path):
    nbmail("add", write(tmp_path / "a.eml", message()))
    nbmail("categories", "put", "Home", *column("id"))
    assert column("category") == ["Home"]
    nbmail("categories", "put", "none", *column("id"))
    assert column("category") == [None]


def test_an_undo_spares_a_category_that_the_window_has_used_since(tmp_path):
    categorize(tmp_path, "Garden", on("Garden", 2))
    with Library() as library:
        commit(library, categories.setting_rule(Scope.DOMAIN, "example.org", category="Garden"), History("window"))
    nbmail("undo")
    assert (assigned(), nbmail("rules").out) == ({"Garden": 0}, "Always Garden: mail from the domain example.org\n")


def test_an_undo_puts_nothing_in_a_category_that_the_window_has_deleted(tmp_path):
    categorize(tmp_path, "Garden", on("Garden", 2))
    categorize(tmp_path, "Plants", on("Garden", 2))
    with Library() as library:
        commit(library, categories.deleting("Garden"), History("window"))
        nbmail("undo")
        assert entries.count(library.labels) == 0


def test_a_category_that_an_undo_brings_back_can_be_told_from_its_namesake(tmp_path):
    categorize(tmp_path, "Garden", on("Garden", 2))
    nbmail("categories", "delete", "Garden")
    with Library() as library:
        commit(library, categories.creating("Garden"), History("window"))
    nbmail("undo")
    nbmail("categories", "merge", "Garden (2)", "Garden")
    assert assigned() == {"Garden": 2}


def test_much_sorting_is_backed_up_at_once(taught):
    with Library() as library:
        path = library.labels.path
    path.write_bytes(b"damaged" * 1000)
    nbmail("restore")
    assert assigned() == {"Garden": 8, "Receipts": 8, "Choir": 8}


def test_no_category_is_called_none_even_after_a_folder(tmp_path):
    assert "stands for no category" in nbmail("categories", "add", "None", code=1).err
    write_mbox(tmp_path / "mail/none.mbox", on("Garden", 2))
    nbmail("add", tmp_path / "mail")
    nbmail("categories", "learn", "--yes")
    assert assigned() == {"Folder none": 2}


@pytest.mark.parametrize("form", ["mbox-folders", "maildir", "maildir-utf8", "eml"])
def test_categories_with_awkward_names_are_exported_apart(tmp_path, form):
    names = ["No category", "Inbox", "Inbox/a", "a.b", "a_b", "a/b", "/", "..", "cur", "CON", "x.sbd", "x", "园" * 100]
    nbmail("add", write_mbox(tmp_path / "new", [*on("Garden", len(names)), *many("ham", 1)]))
    for name, key in zip(names, column("id"), strict=False):
        nbmail("categories", "put", name, key)
    nbmail("export", tmp_path / "out", "--by-category", "--format", form)
    nbmail("remove", tmp_path / "new")
    nbmail("add", tmp_path / "out")
    assert len(set(column("folder"))) == len(names) + 1


def test_folders_that_a_client_has_made_are_not_learnt(tmp_path):
    made = ["Archives.2020", "Archives.2021.2021-03", "Sent.2019", "Junk.Old", "Sync Issues.Conflicts", "RSS Feeds"]
    for folder, raw in zip([*made, "Archives.Roof", "Tax.2020"], on("Garden", 8), strict=True):
        write(tmp_path / f"Maildir/.{folder}/cur/1", raw)
        (tmp_path / f"Maildir/.{folder}/new").mkdir()
    nbmail("add", tmp_path / "Maildir")
    nbmail("categories", "learn", "--yes")
    assert assigned() == {"Roof": 1, "Tax/2020": 1}
