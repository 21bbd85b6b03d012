import threading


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
