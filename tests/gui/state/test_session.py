import threading


def test_a_closed_export_dialog_leaves_no_lookup_behind(user):
    before = list(user.session._lookups)
    user.press("Ctrl+E")
    assert len(user.session._lookups) == len(before) + 1
    user.click_button("Cancel")
    assert user.session._lookups == before


def test_a_released_lookup_ends_its_thread_without_holding_up_the_window(user):
    lookup, gate, threads, heard = user.session.new_lookup(), threading.Event(), [], []
    lookup.run_latest(lambda _: threads.append(threading.current_thread()) or gate.wait(120), heard.append)
    user.until(lambda: threads)
    user.session.release_lookup(lookup)
    assert threads[0].is_alive()
    gate.set()
    user.settle()
    assert (threads[0].is_alive(), heard) == (False, [])
