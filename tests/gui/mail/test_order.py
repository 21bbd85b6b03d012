"""The order of the list, and its Size column."""

import threading

import pytest

from nbmail.gui.mail.message_model import DATE, SIZE
from nbmail.library.ingest import source_pass
from tests.gui.mail.test_views import click_header
from tests.support import mbox_bytes, message, write


@pytest.fixture
def dated(tmp_path):
    mail = [
        message("old", date="1 Mar 2024"),
        message("undated", "word " * 100, date=""),
        message("new", "word " * 4000, date="9 Mar 2024"),
    ]
    return write(tmp_path / "dated", mbox_bytes(mail, b"From - Thu Jan  1 00:00:00 1970\n"))


def test_all_opens_newest_first_and_mail_without_a_date_is_always_last(start, dated):
    user = start(dated)
    assert (user.subjects, user.mail.reader.summary.subject) == (["new", "old", "undated"], "new")
    assert user.mail.list.horizontalHeader().sortIndicatorSection() == DATE
    click_header(user, user.mail.list, DATE)
    assert user.subjects == ["old", "new", "undated"]
    user.window.commands.sort["source"].trigger()
    user.settle()
    assert user.subjects == ["old", "undated", "new"]


def test_sorting_by_size_shows_the_column_and_hiding_it_ends_that(start, dated):
    user = start(dated)
    user.window.commands.sort["size"].trigger()
    user.settle()
    assert (user.subjects, user.mail.list.isColumnHidden(SIZE)) == (["new", "undated", "old"], False)
    assert user.column(SIZE)[0].endswith(" kB")
    (switch,) = user.mail.list.horizontalHeader().actions()
    switch.trigger()
    user.settle()
    assert (user.subjects, user.mail.list.isColumnHidden(SIZE)) == (["new", "old", "undated"], True)


def test_new_mail_leaves_the_open_message_open_and_moves_no_row_that_is_worked_in(start, dated):
    def deliver(subject, date):
        with dated.open("ab") as file:
            file.write(mbox_bytes([message(subject, date=date)]))
        user.session.sources.refresh(quietly=True)
        user.settle()

    user = start(dated)
    deliver("newer", "10 Mar 2024")
    assert (user.subjects[0], user.mail.reader.summary.subject) == ("newer", "new")
    user.press("J")
    deliver("newest", "11 Mar 2024")
    assert user.subjects == ["newer", "new", "old", "undated", "newest"]
    user.click_button("Show 1 new message")
    assert (user.subjects[0], user.mail.reader.summary.subject) == ("newest", "old")
    assert not user.mail.refresh_button.isVisible()


def test_a_refresh_brings_new_mail_into_view(user, box):
    user.press("End")
    opened = user.mail.reader.number
    with box.open("ab") as file:
        file.write(mbox_bytes([message("news", date="1 Jan 2025")]))
    user.session.sources.refresh(quietly=True)
    user.settle()
    user.press("F5")
    assert (user.subjects[user.mail.list.rowAt(0)], user.mail.reader.number) == ("news", opened)


def test_new_mail_is_offered_when_the_rows_came_before_the_first_reading_ended(start, dated, monkeypatch):
    may_end, record = threading.Event(), source_pass._record_unplugged
    monkeypatch.setattr(source_pass, "_record_unplugged", lambda *given: may_end.wait(120) and record(*given))
    user = start(dated, wait=False)
    user.until(lambda: len(user.subjects) == 3)
    may_end.set()
    user.settle()
    user.press("J")
    with dated.open("ab") as file:
        file.write(mbox_bytes([message("news", date="1 Jan 2025")]))
    user.session.sources.refresh(quietly=True)
    user.settle()
    assert user.mail.refresh_button.text() == "Show 1 new message (F5)"


def test_a_date_in_the_future_does_not_lead_the_list(start, tmp_path):
    mail = [message("forged", date="1 Jan 2999"), message("honest", date="1 Mar 2024")]
    assert start(write(tmp_path / "box", mbox_bytes(mail))).subjects == ["honest", "forged"]
