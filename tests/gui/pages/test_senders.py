import pytest
from PySide6.QtCore import Qt

from nbmail.gui.titles import Page
from tests.support import column, many, nbmail, write_mbox

LEAVE = "List-Unsubscribe: <https://example.org/leave>\n"


@pytest.fixture
def user(start, tmp_path):
    """On the Senders page, with a (20 messages, which name a way to unsubscribe), b (3), c (2) and d (1)."""
    mail = many("ham", 20, sender="a@example.org", headers=f"List-Id: Choir <one.example.org>\n{LEAVE}")
    mail += many("ham", 3, 20, sender="b@example.org", headers="List-Id: Choir <two.example.org>\n")
    mail += many("ham", 2, 30, sender="c@example.org") + many("ham", 1, 40, sender="d@example.org")
    nbmail("categories", "add", "Work")
    user = start(write_mbox(tmp_path / "box", mail))
    user.window.navigation.go_to(Page.SENDERS)
    user.settle()
    return user


def test_several_senders_are_marked_and_undone_in_one_step(user):
    user.press("J", "Shift+Down", "S")
    assert user.question.startswith("Mark 5 messages as spam?\nThat is all the mail from b@example.org, c@example.org.")
    user.click_button("Mark")
    assert column("label") == [None] * 20 + ["spam"] * 5 + [None]
    assert len(user.window.senders.selected) == 2
    user.press("Ctrl+Z")
    assert set(column("label")) == {None}


def test_all_senders_are_put_in_a_category_after_a_question(user):
    user.press("Ctrl+A", "1")
    assert user.question.startswith("Put 26 messages in Work?")
    user.click_button("Put them there")
    assert set(column("category")) == {"Work"}


def test_the_mail_of_clicked_senders_is_shown_together(user):
    table, commands = user.window.senders.table, user.window.commands
    last = table.visualRect(table.model().index(3, 0)).center()
    user.qtbot.mouseClick(table.viewport(), Qt.MouseButton.LeftButton, Qt.KeyboardModifier.ControlModifier, last)
    assert (commands.rule.isEnabled(), commands.unsubscribe.isEnabled()) == (False, False)
    user.press("Return")
    assert (user.mail.title.text(), len(user.subjects)) == ("Mail from 2 senders", 21)
    user.press("Esc")
    assert len(user.window.senders.selected) == 2


def test_lists_have_their_names_and_only_some_a_way_to_unsubscribe(user):
    page, unsubscribe = user.window.senders, user.window.commands.unsubscribe
    page.grouping.setCurrentIndex(1)
    user.window.commands.search_box.setText("choir")
    user.settle()
    shown = [[page.model.index(row, at).data() for at in (0, 9, 8)] for row in range(2)]
    assert shown == [["Choir", "one.example.org", "Possible"], ["Choir", "two.example.org", ""]]
    assert unsubscribe.isEnabled()
    user.press("Return")
    assert (user.mail.title.text(), unsubscribe.isEnabled()) == ("Mail on Choir", True)
    user.press("Esc", "J")
    assert (unsubscribe.isEnabled(), page.unsubscribe_button.isEnabled()) == (False, False)
    user.press("Return")
    assert not unsubscribe.isEnabled()
