import pytest

from nbmail.gui.mail.message_model import SIZE
from nbmail.gui.titles import Page
from nbmail.library.browse.space import Aspect
from tests.support import message, write_mbox


@pytest.fixture
def user(start, tmp_path):
    mail = [message("Short"), message("Long", "word " * 900), message("Other", "word " * 90, "jada@example.org")]
    user = start(write_mbox(tmp_path / "box", mail))
    user.press("Ctrl+7")
    return user


def test_a_row_leads_to_its_mail_largest_first_and_esc_returns(user):
    page, box = user.window.space, user.window.commands.search_box
    assert page.total.text().startswith("3 messages take 5.")
    user.press("Tab", "Tab", "Return")
    assert (box.text(), user.subjects) == ("sender:ada@example.org", ["Long", "Short"])
    assert not user.mail.list.isColumnHidden(SIZE)
    user.press("Esc", "J", "Return")
    assert user.subjects == ["Other"]
    user.press("Ctrl+1")
    assert (box.text(), user.subjects, user.mail.list.isColumnHidden(SIZE)) == ("", ["Short", "Long", "Other"], True)


def test_the_search_narrows_the_sums_and_the_mail_that_a_click_shows(user):
    page, box = user.window.space, user.window.commands.search_box
    box.setText("word")
    user.settle()
    assert page.total.text().startswith("2 messages")
    years = page.tables[Aspect.YEAR]
    user.click_in(years, years.visualRect(years.model().index(0, 0)).center())
    assert (box.text(), user.subjects) == ("year:2024 word", ["Long", "Other"])
    user.press("Esc")
    assert (user.window.sidebar.destination, box.text()) == (Page.SPACE, "word")


def test_the_sums_follow_new_mail(user, tmp_path):
    user.session.sources.add([write_mbox(tmp_path / "more", [message("New")])])
    user.settle()
    assert user.window.space.total.text().startswith("4 messages")
