"""What a newcomer sees, and what stays folded until it is wanted."""

from nbmail.gui.frame.sidebar import FIXED
from nbmail.gui.mail.message_model import COLUMNS, SENDER, SIZE
from nbmail.gui.titles import Page
from nbmail.library import settings
from nbmail.library.browse.views import View
from nbmail.library.changes.commit import commit, setting_change
from nbmail.library.library import Library
from tests.support import many_in_japanese, nbmail, teach, write_mbox

FIVE_COLUMNS = {
    "reader": "000000ff0000000100000002000002da0000012c0000000001010000000100",
    "columns": "000000ff000000000000000100000000ffffffff01000000000000000000000000000000000000041f000000050001000000"
    "000000010000000000000064ffffffff00000081000000000000000500000065000000010000000000000069000000010000"
    "00000000007b00000001000000000000024d0000000100000001000000890000000100000000000003e80000000000000000"
    "01",
}
"""A layout from before there were folds or a Size column. Its Sender column is 123 wide."""


def in_sidebar(user):
    return [place for place in FIXED if not user.window.sidebar.items[place].isHidden()]


def unfolded(user):
    window = user.window
    shows_size, shows_thresholds = not user.mail.list.isColumnHidden(SIZE), not window.model_page.editor.isHidden()
    return [not user.mail.why.isHidden(), Page.MODEL in in_sidebar(user), shows_size, shows_thresholds]


def test_what_is_unfolded_is_remembered(start, user):
    assert in_sidebar(user) == [View.REVIEW, View.ALL, View.UNSURE, View.SPAM, View.HAM]
    assert not any(unfolded(user))
    user.window.commands.size_column.trigger()
    user.press("W", "Ctrl+9")
    user.click_button("Show the thresholds")
    user.close()
    assert all(unfolded(start()))


def test_each_view_unfolds_itself_when_it_is_reached(user):
    sidebar = user.window.sidebar
    for place in (place for place in FIXED if place is not View.FILED):  # that one needs an account
        user.press(user.window.commands.go[place].shortcut().toString())
        assert (sidebar.destination, place in in_sidebar(user)) == (place, True)
    user.press("Ctrl+9")
    user.click_in(sidebar, sidebar.visualItemRect(sidebar.rare_heading).center())
    assert (sidebar.destination, user.mail.isVisible(), Page.MODEL in in_sidebar(user)) == (View.ALL, True, False)


def test_an_older_layout_opens_folded_and_keeps_its_widths(start, box):
    with Library() as library:
        commit(library, setting_change(settings.LAYOUT, FIVE_COLUMNS))
    user = start(box)
    header = user.mail.list.horizontalHeader()
    assert (any(unfolded(user)), header.count(), header.sectionSize(SENDER)) == (False, len(COLUMNS), 123)
    user.window.commands.size_column.trigger()
    user.press("W")
    assert (header.sectionSize(SIZE) > 50, user.mail.why.width() >= 200) == (True, True)


def test_why_mail_is_held_back_is_plain_without_the_evidence(start, tmp_path):
    teach(tmp_path)
    nbmail("train", "spam", write_mbox(tmp_path / "foreign", many_in_japanese("spam", 20, delivered=False)))
    user = start(write_mbox(tmp_path / "box", many_in_japanese("spam", 1, 500, delivered=False)))
    sentence = user.mail.verdict.sentence
    assert sentence.isVisible()
    assert sentence.text().startswith("Held back as unsure. It looks like spam, but")
    user.press("H")
    assert sentence.text() == "You marked it good."
