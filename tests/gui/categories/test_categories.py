import re

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QApplication, QFileDialog, QPlainTextEdit

from nbmail.gui.titles import InCategory, Page, SavedSearch
from nbmail.library.browse.views import View
from tests.library.categories.topics import on
from tests.support import column, many, nbmail, read_mbox, teach, write, write_mbox

ON_A_LIST = "List-Id: <choir.example.org>\nList-Unsubscribe: <https://example.org/leave?x=1>\n"


def pills(user):
    rows = map(user.mail.messages.row_at, range(user.mail.messages.rowCount()))
    return [row.category and "✓" * row.category.is_own + row.category.category.name for row in rows]


def place_of(user, name):
    return InCategory(user.session.snapshot.definitions.named(name).number)


@pytest.fixture
def mail():
    return on("Garden", 8) + on("Choir", 8, headers=ON_A_LIST)


@pytest.fixture
def user(start, tmp_path, mail):
    return start(write_mbox(tmp_path / "Inbox.mbox", mail))


@pytest.fixture
def categorized_user(start, tmp_path, mail):
    for name, some in (("Garden", mail[:6]), ("Choir", mail[8:14])):
        nbmail("categorize", name, write_mbox(tmp_path / "taught", some))
    return start(write_mbox(tmp_path / "Inbox.mbox", mail))


def pick(user, text):
    user.press("C")
    user.type(text)
    user.press("Return")


def test_keys_sort_mail_the_rest_is_guessed_and_undo_takes_it_back(user):
    pick(user, "Garden")
    user.press(*"11111", "J", "J")
    pick(user, "Choir")
    user.press(*"22222")
    assert pills(user) == ["✓Garden"] * 6 + ["Garden"] * 2 + ["✓Choir"] * 6 + ["Choir"] * 2
    assert "It looks like Choir" in user.mail.why.category_reason.text()
    assert user.count_of(place_of(user, "Choir")) == "8"
    user.press("Ctrl+Z")
    assert (user.mail.list.position, pills(user)[13]) == (13, "Choir")
    user.press("K", "0")
    assert pills(user)[12] == "Choir"
    assert "A rule or a guess may still show one" in user.status
    user.press("0")
    assert user.status.startswith("That category is only a guess.")


def test_the_picker_finds_one_of_a_hundred(user):
    for number in range(100):
        nbmail("categories", "add", f"Client {number} <b>")
    user.press("F5")
    pick(user, "73 cli")
    assert pills(user)[0] == "✓Client 73 <b>"


def test_no_key_is_lost_on_the_way_to_the_picker_and_back(user):
    for letter in "cshop\rchouse\r":
        user.qtbot.keyClick(QApplication.focusWidget(), Qt.Key.Key_Return if letter == "\r" else letter)
    user.settle()
    assert pills(user)[:2] == ["✓shop", "✓house"]
    assert user.count_of(View.LABELLED) == "0"


def test_the_picker_keeps_the_windows_keys_from_acting_and_closes_with_escape(user):
    user.press("S", "C", "Ctrl+8", "Tab", "H", "Esc")
    assert (user.dialogs, user.count_of(View.LABELLED)) == ([], "1")
    assert user.mail.list.hasFocus()


def test_a_category_lists_its_mail_and_merging_it_leaves_the_view(categorized_user):
    user = categorized_user
    user.go_to(place_of(user, "Garden"))
    assert len(user.subjects) == 8
    user.window.commands.edit_categories.trigger()
    user.click_button("Merge into")
    user.press("Return")
    user.click_button("Close")
    assert user.window.sidebar.destination is View.ALL
    assert set(pills(user)) == {"✓Choir", None}


def test_to_sort_asks_about_mail_without_a_category_and_shows_the_first_guess(categorized_user, tmp_path):
    user = categorized_user
    user.session.sources.add([write_mbox(tmp_path / "More.mbox", on("Sailing", 3))])
    user.settle()
    user.go_to(View.TO_SORT)
    assert all("sailing" in sender for sender in user.senders)
    assert [row.category.is_sure for row in map(user.mail.messages.row_at, range(3))] == [False] * 3


def test_a_rule_is_made_from_a_message_listed_and_removed(user):
    user.press("End", "R")
    assert (
        user.dialogs[-1].effect.text()
        == "It fits 8 messages here. It holds only for mail that comes through example.org."
    )
    user.click_button("Always spam")
    user.click_button("Make the rule")
    assert user.verdicts[8:] == ["Spam"] * 8
    assert "Always spam: mail on the list choir.example.org" in user.mail.why.remark.text()
    user.go_to(Page.RULES)
    user.click_button("Show this mail")
    assert len(user.subjects) == 8
    user.press("Esc")
    user.click_button("Remove")
    assert (user.window.rules.rules, "spam" in column("verdict")) == ([], False)


def test_unsubscribing_opens_nothing_until_it_is_confirmed(user, monkeypatch):
    opened = []
    monkeypatch.setattr(QDesktopServices, "openUrl", lambda url: opened.append(url.toString()))
    user.go_to(Page.SENDERS)
    user.window.senders.grouping.setCurrentIndex(1)
    user.settle()
    user.click_button("Unsubscribe")
    assert ("https://example.org/leave?x=1" in user.question, opened) == (True, [])
    user.click_button("Open")
    assert opened == ["https://example.org/leave?x=1"]


def test_unsubscribing_is_not_offered_for_spam(start, tmp_path):
    teach(tmp_path)
    user = start(write_mbox(tmp_path / "Inbox.mbox", many("spam", 3, 100, headers=ON_A_LIST)))
    assert not user.window.commands.unsubscribe.isEnabled()
    user.go_to(Page.SENDERS)
    assert not user.window.senders.unsubscribe_button.isEnabled()


def test_a_saved_search_stays_in_the_sidebar(user, start):
    user.press("/")
    user.type("list:choir")
    user.press("Ctrl+S", "Return")
    user.close()
    user = start()
    user.go_to(SavedSearch("list:choir", "list:choir"))
    assert len(user.subjects) == 8
    user.go_to(View.ALL)
    assert len(user.subjects) == 16


def test_an_unknown_operator_is_named(user):
    user.press("/")
    user.type("colour:red")
    assert "colour: is no operator" in user.mail.caption.text()


def test_the_window_learns_the_ticked_folders(start, tmp_path):
    for topic in ("Garden", "Choir", "Sailing"):
        write_mbox(tmp_path / f"mail/{topic}.mbox", on(topic, 3))
    user = start(tmp_path / "mail")
    user.window.commands.learn_folders.trigger()
    user.settle()
    user.dialogs[-1].folders.list.findItems("Choir", Qt.MatchFlag.MatchStartsWith)[0].setCheckState(Qt.Unchecked)
    user.click_button("Learn")
    assert sorted(pill for pill in pills(user) if pill and "✓" in pill) == ["✓Garden"] * 3 + ["✓Sailing"] * 3
    assert user.status == "Learnt 2 folders. Put 6 messages in categories."


def test_the_export_leaves_a_category_out_of_one_folder(categorized_user, tmp_path, mail):
    user = categorized_user
    user.session.sources.add([write_mbox(tmp_path / "Other.mbox", on("Garden", 3, 50))])
    user.settle()
    user.press("Ctrl+E")
    dialog = user.dialogs[-1]
    dialog.choices.folder.setCurrentText("From Inbox.mbox")
    dialog.choices.categories.list.item(1).setCheckState(Qt.Unchecked)
    dialog.target.setText(str(tmp_path / "out.mbox"))
    user.settle()
    assert re.fullmatch(r"8 messages \(.+\) go out. 8 stay behind.", dialog.summary.text())
    user.click_button("Export")
    assert (read_mbox(tmp_path / "out.mbox"), read_mbox(tmp_path / "out-left-out.mbox")) == (mail[:8], mail[8:])


def test_an_import_names_the_rows_that_it_passed_over(user, tmp_path, monkeypatch):
    table = write(tmp_path / "in.csv", f"id,category\n{column('id')[0]},Plants\n{'f' * 32},Plants\n".encode())
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(table), ""))
    user.window.commands.import_labels.trigger()
    user.settle()
    assert user.dialogs[-1].findChild(QPlainTextEdit).toPlainText().startswith("Row 3:")
    assert pills(user)[0] == "✓Plants"


def test_the_model_page_measures_the_categories(categorized_user):
    categorized_user.go_to(Page.MODEL)
    assert "Of 12 that you sorted, 100% would be" in categorized_user.window.model_page.categories.overall.text()


def test_the_senders_page_names_its_grouping_and_follows_a_rule(user):
    page = user.window.senders
    user.go_to(Page.SENDERS)
    page.grouping.setCurrentIndex(1)
    user.settle()
    assert page.model.headerData(0, Qt.Orientation.Horizontal) == "Mailing list"
    user.click_button("Make a rule")
    user.click_button("Always spam")
    user.click_button("Make the rule")
    assert (page.current.spam_share, page.unsubscribe_button.isEnabled()) == (1, False)


def test_the_senders_names_can_be_read_in_a_small_window(user):
    user.window.resize(1024, 640)
    user.go_to(Page.SENDERS)
    table = user.window.senders.table
    assert table.columnWidth(0) > table.fontMetrics().horizontalAdvance("seedling@garden.example.org")


def test_an_empty_senders_page_says_why(user):
    user.go_to(Page.SENDERS)
    user.press("/")
    user.type("is:spam")
    assert user.window.senders.remark.isVisible()
    assert "only at the names" in user.window.senders.remark.text()


def test_the_rule_dialog_suggests_the_messages_category_and_names_the_rule_that_it_replaces(categorized_user):
    user = categorized_user
    user.press("End", "R")
    assert (user.dialogs[-1].category.currentText(), user.dialogs[-1].outcomes["ham"].isChecked()) == ("Choir", True)
    user.click_button("Always spam")
    user.click_button("Make the rule")
    user.press("R")
    assert "It replaces your rule “Always spam: mail on the list" in user.dialogs[-1].effect.text()


def test_the_rule_dialog_says_which_mail_always_good_passes_over(start, tmp_path):
    user = start(write_mbox(tmp_path / "Inbox.mbox", many("ham", 3, sender="lin@example.org")))
    user.press("R")
    assert "It passes over 3 messages whose sender may be forged." in user.dialogs[-1].effect.text()


def test_categories_are_ordered_by_quick_clicks_and_by_keys_with_undo(user):
    def order():
        return "".join(one.name for one in user.session.snapshot.definitions.categories.values())

    user.press("Shift+C")
    for name in "ABCD":
        user.click_button("New")
        user.press(name, "Return")
    for _ in range(2):
        user.click_button("Move up", wait=False)
    user.settle()
    assert order() == "adbc"
    user.press("4")
    assert order() == "abcd"
    user.press("Ctrl+Z")
    assert order() == "adbc"


@pytest.mark.parametrize(("search", "key"), [("-category:Choir", "2"), ("-is:labelled", "H")])
def test_a_search_by_state_offers_to_update_its_list(categorized_user, search, key):
    user = categorized_user
    user.press("/")
    user.type(search)
    user.press("Return")
    assert not user.mail.refresh_button.isVisible()
    user.press(key)
    assert user.mail.refresh_button.isVisible()


def test_a_search_names_a_missing_folder_and_suggests_a_category(user):
    pick(user, "Big files")
    user.press("/")
    user.type("category:Big files folder:Nowhere")
    assert 'Try category:"Big files"' in user.mail.caption.text()
    assert "No mail is in a folder called nowhere." in user.mail.caption.text()


def test_a_file_that_cannot_be_imported_is_not_called_a_mark(user, tmp_path, monkeypatch):
    notes = write(tmp_path / "notes.txt", b"Buy milk today, and some bread.\n")
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(notes), ""))
    user.window.commands.import_labels.trigger()
    user.settle()
    assert user.problem.startswith(f"{notes} is neither a CSV")


def test_a_search_that_is_saved_from_a_view_keeps_to_it(categorized_user):
    user = categorized_user
    user.go_to(place_of(user, "Garden"))
    user.press("/")
    user.type("example")
    user.press("Ctrl+S", "Return")
    assert (user.window.sidebar.destination.text, len(user.subjects)) == ('category:"Garden" example', 8)


def test_many_categories_fold_away_in_the_sidebar(start, tmp_path):
    for number in range(15):
        nbmail("categories", "add", f"Client {number}")
    user = start(write_mbox(tmp_path / "Inbox.mbox", on("Garden", 1)))
    sidebar = user.window.sidebar
    (more,), last = sidebar.findItems("Show 3 more", Qt.MatchExactly), sidebar.items[place_of(user, "Client 14")]
    assert last.isHidden()
    sidebar.scrollToItem(more)
    user.click_in(sidebar, sidebar.visualItemRect(more).center())
    assert not last.isHidden()
