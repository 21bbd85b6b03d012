import concurrent.futures
import contextlib
import os
import subprocess
import sys
import threading
import time

import pytest

from nbmail.channel import client, frames
from nbmail.channel.client import ask
from nbmail.channel.server import listening
from nbmail.store.home import is_own
from tests.support import posix_only


@pytest.fixture(params=["data", "long" * 27])
def folder(request, tmp_path_factory):
    made = tmp_path_factory.mktemp("c") / request.param
    made.mkdir()
    return made


def test_a_request_is_answered_only_under_its_name_and_directory_and_while_listening(folder):
    with listening(folder, "window", bytes.upper) as has_name:
        assert has_name
        for request in (b"", b"raise", b"x" * frames.MOST_BYTES):
            assert ask(folder, "window", request, patience=60) == request.upper()
        assert ask(folder, "window", b"x" * (frames.MOST_BYTES + 1)) is None
        for home, name in ((folder, "filter"), (folder.parent, "window"), (folder / "absent", "window")):
            assert ask(home, name, b"") is None
        assert all(is_own(folder, path) for path in folder.iterdir())
    assert ask(folder, "window", b"") is None
    assert [path.name for path in folder.iterdir()] == ["nbmail-window.lock"]


def test_of_those_that_start_together_one_gets_the_name(tmp_path):
    together = threading.Barrier(4)

    def start(_):
        together.wait()
        with listening(tmp_path, "window", bytes.upper) as has_name:
            answer = together.wait(), ask(tmp_path, "window", b"a", patience=60), together.wait()
            return has_name, answer[1]

    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        assert sorted(pool.map(start, range(4))) == [(False, b"A")] * 3 + [(True, b"A")]


def test_a_process_that_dies_while_answering_gives_no_answer_and_frees_the_name(folder):
    code = """if True:
        import os, sys
        from nbmail.channel.server import listening
        with listening(sys.argv[1], "window", lambda _: os._exit(0)):
            print(flush=True)
            sys.stdin.read()"""
    with subprocess.Popen([sys.executable, "-c", code, folder], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as other:
        other.stdout.readline()
        with listening(folder, "window", bytes.upper) as has_name:
            assert not has_name
        assert ask(folder, "window", b"a", patience=60) is None
    with listening(folder, "window", bytes.upper) as has_name:
        assert (has_name, ask(folder, "window", b"a", patience=60)) == (True, b"A")


def test_a_hung_answer_a_failed_one_and_a_silent_client_hold_up_no_other(tmp_path):
    released = threading.Event()
    answers = {b"hang": lambda: bytes(released.wait()), b"quick": lambda: b"done"}
    with (
        listening(tmp_path, "window", lambda request: answers[request]()),
        contextlib.closing(client.connect(str(tmp_path), "window", time.monotonic() + 60)),
    ):
        assert ask(tmp_path, "window", b"hang", patience=0.05) is None
        assert ask(tmp_path, "window", b"unknown", patience=60) is None
        assert ask(tmp_path, "window", b"quick", patience=60) == b"done"
        released.set()


def test_nothing_is_sent_to_another_users_process(tmp_path, monkeypatch):
    heard = []
    with listening(tmp_path, "window", lambda request: heard.append(request) or b""):
        if sys.platform == "win32":
            monkeypatch.setattr("nbmail.channel.windows_security.owner_of", lambda _: "S-1-5-21-1-2-3-4")
        else:
            asking, peer_user = threading.get_ident(), "nbmail.channel.unix_sockets._peer_user"
            monkeypatch.setattr(peer_user, lambda _: os.geteuid() + (threading.get_ident() == asking))
        assert (ask(tmp_path, "window", b"mail"), heard) == (None, [])


@posix_only
def test_another_user_is_not_answered(tmp_path_factory, monkeypatch):
    folder, asking = tmp_path_factory.mktemp("c"), threading.get_ident()
    with listening(folder, "window", bytes.upper):
        assert [path.stat().st_mode & 0o077 for path in folder.glob("*.socket")] in ([0], [])
        peer_user = "nbmail.channel.unix_sockets._peer_user"
        monkeypatch.setattr(peer_user, lambda _: os.geteuid() + (threading.get_ident() != asking))
        assert ask(folder, "window", b"a") is None


@posix_only
def test_a_file_with_the_sockets_name_is_left_alone(folder):
    (folder / "nbmail-window.socket").write_text("mine")
    with listening(folder, "window", bytes.upper):
        assert ask(folder, "window", b"a", patience=60) == b"A"
    assert (folder / "nbmail-window.socket").read_text() == "mine"


@posix_only
def test_a_renamed_directory_is_not_answered_for(folder):
    with listening(folder, "window", bytes.upper):
        moved = folder.rename(folder.with_name("moved"))
        folder.mkdir()
        assert ask(moved, "window", b"a") is None
