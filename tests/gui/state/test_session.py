import threading

from nbmail.errors import NbmailError
from nbmail.library import settings


def test_a_closed_export_dialog_leaves_no_queue_behind(user):
    before = list(user.session._queues)
    user.press("Ctrl+E")
    assert len(user.session._queues) == len(before) + 1
    user.click_button("Cancel")
    assert user.session._queues == before


def test_a_released_queue_ends_its_thread_without_holding_up_the_window(user):
    queue, gate, threads, heard = user.session.new_queue(), threading.Event(), [], []
    queue.run_latest(lambda _: threads.append(threading.current_thread()) or gate.wait(120), heard.append)
    user.until(lambda: threads)
    user.session.release_queue(queue)
    assert threads[0].is_alive()
    gate.set()
    user.settle()
    assert (threads[0].is_alive(), heard) == (False, [])


def test_a_setting_that_cannot_be_read_is_reported_once(user, monkeypatch):
    library, failures = user.session.library, []
    read = library.setting

    def failing(setting):
        if setting is settings.SAVED_SEARCHES:
            raise NbmailError("The disk failed.")
        return read(setting)

    monkeypatch.setattr(library, "setting", failing)
    user.session.failed.connect(failures.append)
    assert [user.session.setting(settings.SAVED_SEARCHES) for _ in range(2)] == [{}, {}]
    user.until(lambda: user.problem)
    user.settle()
    assert (user.problem, len(failures)) == ("The disk failed.", 1)
