import pytest

from nbmail.gui.parts.banner import Banner, BannerStack, Rank
from nbmail.gui.widgets import column, panel


@pytest.fixture
def stacked(qtbot):
    """Puts banners in a stack, all but the first inside another widget."""

    def made(first, *others):
        stack = BannerStack(first, panel(column(*others)))
        qtbot.addWidget(stack)
        stack.show()
        return stack

    return made


def shown(stack):
    return [banner.message.text() for banner in stack.findChildren(Banner) if banner.isVisible()]


@pytest.mark.parametrize("step", [1, -1])
def test_banners_take_turns_by_rank_whenever_they_came(stacked, step):
    banners = {rank: Banner(rank=rank) for rank in Rank}
    stack = stacked(*banners.values())
    for rank in list(Rank)[::step]:
        banners[rank].tell(rank.name)
    for rank in reversed(Rank):
        assert shown(stack) == [rank.name]
        banners[rank].dismiss_button.click()
    assert shown(stack) == []


def test_the_latest_problem_shows_and_counts_those_that_wait(stacked):
    login, disk, note = Banner(alarm=True), Banner(alarm=True), Banner()
    stack = stacked(login, disk, note)
    login.tell("login")
    disk.tell("disk")
    note.tell("note")
    login.tell("login")
    assert (shown(stack), disk.waiting.text()) == (["disk"], "1 more problem")
    disk.hide()
    assert (shown(stack), login.waiting.text()) == (["login"], "")


def test_a_banner_that_is_withdrawn_while_it_waits_stays_away(stacked):
    problem, note = Banner(alarm=True), Banner()
    stack = stacked(problem, note)
    problem.tell("problem")
    note.tell("note")
    note.hide()
    problem.tell("")
    assert shown(stack) == []
