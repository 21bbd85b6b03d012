import threading

import pytest
from PySide6.QtCore import QDate
from PySide6.QtWidgets import QPlainTextEdit

from nbmail.library.browse.views import View
from nbmail.library.catalog import Role
from nbmail.library.ingest import file_indexing
from tests.documents import with_files
from tests.support import column, many, message, read_mbox, write, write_mbox


def export_to(user, path):
    user.dialogs[0].target.selectAll()
    user.dialogs[0].target.insert(str(path))
    user.click_button("Export")


@pytest.mark.parametrize(
    ("scope", "expected"),
    [
        ("Spam", many("spam", 30)),
        ("Good mail only", many("ham", 30)),
        ("This view", many("ham", 30)),
        ("The selected", many("ham", 2, 1)),
    ],
    ids=["spam", "ham", "view", "selection"],
)
def test_each_scope(taught, tmp_path, scope, expected):
    taught.go_to(View.HAM)
    taught.press("J", "Shift+Down", "Ctrl+E")
    taught.click_button("More choices")
    taught.click_button(scope)
    export_to(taught, tmp_path / "out")
    assert read_mbox(tmp_path / "out") == expected


def test_a_search_that_is_not_understood_is_not_exported(user):
    user.window.commands.search_box.setText("-before:01/02/2024")
    user.settle()
    user.press("Ctrl+E")
    for scope in ("This search", "The selected"):
        user.click_button(scope)
        assert "before:2024-01-02 or before:2024-02-01" in user.dialogs[0].problem.text()
        assert not user.dialogs[0].export_button.isEnabled()


def test_a_search_is_exported_only_once_attached_files_are_indexed(start, tmp_path, monkeypatch):
    may_index, index_files = threading.Event(), file_indexing.index_files
    monkeypatch.setattr(file_indexing, "index_files", lambda *given: may_index.wait(60) and index_files(*given))
    mail = [message("Turmeric"), with_files("List", {"list.txt": b"turmeric"}), message("Other")]
    user = start(write_mbox(tmp_path / "box", mail), wait=False)
    user.until(lambda: user.mail.messages.rowCount() == 3)
    user.window.commands.search_box.setText("turmeric")
    user.until(lambda: user.mail.messages.unsearched and user.mail.messages.rowCount() == 1)
    user.press("Ctrl+E", wait=False)
    (dialog,) = user.dialogs
    user.until(lambda: "not searched yet" in dialog.problem.text())
    assert not dialog.export_button.isEnabled()
    may_index.set()
    user.settle()
    export_to(user, tmp_path / "out")
    assert read_mbox(tmp_path / "out") == mail[:2]


def test_a_tilde_before_no_user_is_part_of_the_name(user, box, home):
    user.press("Ctrl+E")
    export_to(user, "~copy.mbox")
    assert read_mbox(home.parent / "~copy.mbox") == read_mbox(box)


def test_what_stays_behind_is_counted_first(start, tmp_path):
    folders = {"Inbox": "ab", "Archive": "a", "Trash": "cde", "Drafts": "f"}
    for folder, subjects in folders.items():
        write_mbox(tmp_path / "mail" / folder, map(message, subjects))
    user = start(tmp_path / "mail")
    user.press("Ctrl+E")
    (dialog,) = user.dialogs
    assert dialog.summary.text() == "6 messages (612 bytes) go out. 1 stays behind."
    user.click_button("Each message once")
    assert dialog.summary.text() == "7 messages (714 bytes) go out. 0 stay behind."
    assert not dialog.choices.includes[Role.JUNK].isEnabled()
    for choice in ("More choices", "Mail in Trash (3)", "Drafts (1)", "Each message once"):
        user.click_button(choice)
    assert dialog.summary.text() == "2 messages (204 bytes) go out. 5 stay behind."
    export_to(user, tmp_path / "out")
    assert read_mbox(tmp_path / "out") == [message("a"), message("b")]


def test_it_starts_on_what_is_on_screen(taught):
    def chosen():
        taught.press("Ctrl+E")
        choices = taught.dialogs[0].choices
        title = choices.scopes[choices.scope].text()
        taught.click_button("Cancel")
        return title

    taught.go_to(View.SPAM)
    assert chosen().startswith("Clean mail")
    taught.window.commands.search_box.setText("is:spam")
    taught.settle()
    assert chosen() == "This search: is:spam (30)"
    taught.mail.list.setFocus()
    taught.press("Shift+Down")
    assert chosen() == "The selected messages (2)"


def test_duplicates_are_listed_and_a_folder_can_be_preferred(start, tmp_path):
    write_mbox(tmp_path / "mail/Inbox", [message()])
    write_mbox(tmp_path / "mail/Roof", [message(headers="X-Scanned: yes\n")])
    user = start(tmp_path / "mail")
    user.press("Ctrl+E")
    user.click_button("Show 1 duplicate")
    model = user.dialogs[-1].model
    assert [model.index(0, number).data() for number in range(2, 6)] == ["Hello", "Inbox", "Roof", "Other delivery"]
    user.click_button("Close")
    user.dialogs[0].choices.preferred.setCurrentText("Prefer mail / Inbox")
    user.settle()
    export_to(user, tmp_path / "out")
    assert read_mbox(tmp_path / "out") == [message()]
    assert "1 duplicate was left out." in user.note


def test_the_remarks_of_a_long_report_are_behind_a_button(user, tmp_path):
    remarks = [f"<b>Remark {number}</b> {'is long ' * 30}." for number in range(3)]
    user.session.exported.emit(["Exported it all.", *remarks], tmp_path / "out")
    assert user.note == "Exported it all. Read the details before you delete any mail."
    user.settle()
    user.click_button("Details")
    assert user.dialogs[-1].findChild(QPlainTextEdit).toPlainText().split("\n\n")[1:] == remarks


def test_each_form_of_an_archive_is_offered_a_name_of_its_own(user):
    user.press("Ctrl+E")
    dialog, names = user.dialogs[-1], set()
    for name in ("maildir", "html", "pdf", "attachments"):
        dialog.format.setCurrentIndex(dialog.format.findData(name))
        user.settle()
        names.add(dialog.target.text())
    assert len(names) == 4


@pytest.mark.parametrize("with_undated", [False, True])
def test_a_range_of_dates_holds_both_its_days(start, tmp_path, with_undated):
    mail = [message(date=f"{day} Mar 2024 11:00:00 +0000") for day in (1, 5, 9, 13)]
    for number, raw in enumerate([*mail, message(date="")]):
        write(tmp_path / f"mail/{number}.eml", raw)
    user = start(tmp_path / "mail")
    user.press("Ctrl+E")
    user.click_button("Only a range")
    user.dialogs[0].choices.dates.first.setDate(QDate(2024, 3, 5))
    user.dialogs[0].choices.dates.last.setDate(QDate(2024, 3, 9))
    user.settle()
    if with_undated:
        user.click_button("And the mail that has no date (1)")
    export_to(user, tmp_path / "out")
    assert read_mbox(tmp_path / "out") == mail[1:3] + [message(date="")] * with_undated


def test_it_waits_for_the_import(start, tmp_path):
    mail = [message(str(number), "word " * 400 + "\n") for number in range(4000)]
    user = start(write_mbox(tmp_path / "box", mail), wait=False)
    user.until(user.mail.messages.rowCount)
    user.press("Ctrl+E", wait=False)
    assert not user.dialogs[0].export_button.isEnabled()
    user.settle()
    export_to(user, tmp_path / "out")
    assert read_mbox(tmp_path / "out") == mail


def test_replacing_is_confirmed_and_a_source_is_refused(user, box, tmp_path):
    user.press("Ctrl+E")
    export_to(user, box)
    assert "would change the mail in" in user.dialogs[0].problem.text()
    export_to(user, write(tmp_path / "out", b"earlier"))
    assert (user.question.startswith("Replace out?"), (tmp_path / "out").read_bytes()) == (True, b"earlier")
    user.click_button("Replace")
    assert read_mbox(tmp_path / "out") == read_mbox(box)


def test_a_source_that_is_gone_stops_the_export_by_name(user, box):
    box.unlink()
    user.press("Ctrl+E")
    for scope in ("Clean mail", "This view"):
        user.click_button(scope)
        assert "Inbox.mbox: no such file" in user.dialogs[0].problem.text()
        assert not user.dialogs[0].export_button.isEnabled()


def test_the_least_certain_spam_is_one_click_away(taught):
    taught.press("Ctrl+E")
    taught.click_button("Look at the least certain")
    by_score = sorted(zip(*(column(key, "--verdict", "spam") for key in ("score", "subject")), strict=True))
    assert taught.subjects == [subject for _, subject in by_score]
    taught.press("S", "F5")
    assert len(taught.subjects) == 29
    taught.go_to(View.ALL)
    assert taught.subjects == column("subject")


def test_an_unfinished_triage_says_so_and_offers_review(user, tmp_path):
    user.press("Ctrl+E")
    assert user.dialogs[0].cleanness.text() == "Not ready yet. Any of 60 clean messages may be spam."
    export_to(user, tmp_path / "absent/out")
    assert "there is no folder" in user.dialogs[0].problem.text()
    user.click_button("Go on in Review")
    assert user.mail.title.text() == "Review"


@pytest.mark.parametrize("wanted", [True, False])
def test_a_clean_export_writes_what_it_left_out_beside_it(taught, tmp_path, wanted):
    taught.press("Ctrl+E")
    if not wanted:
        taught.click_button("Also write")
    export_to(taught, tmp_path / "out.mbox")
    written = {path.name: read_mbox(path) for path in tmp_path.glob("out*")}
    assert written == {"out.mbox": many("ham", 30)} | ({"out-left-out.mbox": many("spam", 30)} if wanted else {})


def test_an_earlier_left_out_file_is_not_replaced_unasked(taught, tmp_path):
    earlier = write(tmp_path / "out-left-out.mbox", b"earlier")
    taught.press("Ctrl+E")
    export_to(taught, tmp_path / "out.mbox")
    assert taught.question.startswith("Replace out-left-out.mbox?")
    taught.press("Return")
    assert (earlier.read_bytes(), (tmp_path / "out.mbox").exists()) == (b"earlier", False)


def test_a_long_text_makes_the_dialog_taller_and_squeezes_no_choice(taught):
    taught.press("Ctrl+E")
    (dialog,) = taught.dialogs
    height = dialog.height()
    dialog.cleanness.setText("A sentence that wraps. " * 30)
    taught.until(lambda: dialog.height() > height)
    assert dialog.height() >= dialog.heightForWidth(dialog.width())


def test_the_user_can_go_on_without_what_cannot_be_read(start, tmp_path):
    write_mbox(tmp_path / "mail/Inbox", [message()])
    write(tmp_path / "mail/photo.jpg", b"\xff\xd8\xff")
    write(tmp_path / "mail/old.7z", b"7z\xbc\xaf\x27\x1c")
    user = start(tmp_path / "mail")
    assert "old.7z" in user.problem
    user.press("Ctrl+E")
    (dialog,) = user.dialogs
    assert not dialog.export_button.isEnabled()
    user.click_button("What was read")
    source = user.dialogs[-1].tree.topLevelItem(0)
    assert [(source.child(row).text(0), source.child(row).child(0).text(0)[:16]) for row in range(3)] == [
        ("Not read, and may hold mail (1)", "old.7z is packed"),
        ("Read (1)", "Inbox gave 1 mes"),
        ("Not mail (1)", "photo.jpg is not"),
    ]
    for choice in ("Go on without 1", "Go on", "Close"):
        user.click_button(choice)
    assert dialog.ledger.text() == "1 file was read. 1 is not mail. 1 is skipped by your choice. 1 message is listed."
    export_to(user, tmp_path / "out")
    assert (read_mbox(tmp_path / "out"), user.problem) == ([message()], "")
    assert "was skipped, so keep the original" in user.note


def test_attached_files_are_taken_out_into_a_folder_beside_the_mail(start, tmp_path):
    user = start(write_mbox(tmp_path / "box", [with_files("List", {"list.txt": b"turmeric"})]))
    user.press("Ctrl+E")
    user.click_button("Take the attached files out")
    export_to(user, tmp_path / "out.mbox")
    assert (tmp_path / "out-files/list.txt").read_bytes() == b"turmeric"
    assert b"Saved as: " in (tmp_path / "out.mbox").read_bytes()
