"""The filter with a running nbmail to ask."""

import contextlib
import io
import os
import select
import sqlite3
import subprocess
import sys
import threading

import pytest

from nbmail.channel.client import ask
from nbmail.channel.server import listening
from nbmail.integrations.bogofilter import asking, main, service
from nbmail.integrations.bogofilter.asking import running_answer
from nbmail.integrations.bogofilter.service import answering
from nbmail.integrations.bogofilter.work import FilterWork
from nbmail.integrations.setup import program
from nbmail.library.changes import teaching
from nbmail.library.ingest.client_mail import message_from
from tests.support import invented, mbox_bytes, nbmail, posix_only, teach, write

SPAM, HAM = invented("spam", 1), invented("ham", 1)


@pytest.fixture(autouse=True)
def patient(monkeypatch):
    """A slow machine must not look like a hung nbmail."""
    monkeypatch.setattr(asking, "ask", lambda *arguments: ask(*arguments, patience=60))


@pytest.fixture
def taught(tmp_path):
    teach(tmp_path)


@contextlib.contextmanager
def running(library):
    with answering(library) as has_begun:
        assert has_begun.wait(60)
        yield


@pytest.fixture
def filtered(monkeypatch, capsysbinary):
    """Run the filter, and give its exit code, output and complaints, and whether it worked alone."""
    opened, work_at = [], FilterWork.at
    monkeypatch.setattr(FilterWork, "at", lambda home, on_failure: opened.append(home) or work_at(home, on_failure))

    def run(*flags, data=b""):
        opened.clear()
        capsysbinary.readouterr()
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
        return (main.run(list(map(str, flags))), *capsysbinary.readouterr()), bool(opened)

    return run


def test_each_clients_call_gets_the_same_answer(taught, library, filtered, tmp_path):
    spam, ham = write(tmp_path / "a b", SPAM), write(tmp_path / "ham", HAM.replace(b"\n", b"\r\n"))
    asked = [
        *(((flags,), data) for flags in ("--unicode=yes", "-TT", "-v", "-upe", "-p") for data in (SPAM, HAM, b"")),
        (("-p",), HAM + b"long\n" * 30_000),
        (("-t", "-I", ham), SPAM),
        (("-p", "-I", spam), HAM),
        (("-T", "-b"), f"{spam}\n{ham}\n".encode()),
        (("-T", "-d", library.home, "-B", ham, spam), b""),
    ]
    not_asked = [
        (("-T", "-b"), f"{spam}\n{tmp_path / 'absent'}\n{ham}\n".encode()),
        (("-I", tmp_path / "absent"), b""),
        (("-T", "-M"), mbox_bytes([SPAM, HAM])),
        (("-T", "-d", tmp_path / "other"), SPAM),
        (("-p",), HAM + b"\n" * asking.LARGEST_MESSAGE),
    ]
    alone = [filtered(*flags, data=data)[0] for flags, data in asked + not_asked]
    with running(library):
        results, worked_alone = zip(*(filtered(*flags, data=data) for flags, data in asked + not_asked), strict=True)
    assert list(results) == alone
    assert list(worked_alone) == [False] * len(asked) + [True] * len(not_asked)


def test_it_remembers_flagged_spam_and_follows_a_label_a_restore_and_a_rebuilt_model(
    taught, library, filtered, tmp_path
):
    def verdicts():
        """The second is the running nbmail's, which leaves any learning to the filter."""
        return [filtered(data=SPAM)[0][0], running_answer(str(library.home), SPAM)[0]]

    with running(library):
        assert filtered(data=SPAM) == ((0, b"", b""), False)
        assert library.choices.flagged() == [message_from(SPAM).id]
        nbmail("backup", tmp_path / "saved")
        teaching.teach(library, [message_from(SPAM)], "ham")
        assert running_answer(str(library.home), SPAM) is None
        assert verdicts() == [1, "ham"]
        library.close()
        nbmail("restore", tmp_path / "saved")
        assert verdicts() == [0, "spam"]
        (library.home / "model-default.sqlite").unlink()
        assert verdicts() == [0, "spam"]


def test_a_client_with_another_environment_gets_the_same_bytes(taught, library):
    home = library.home
    spellings = [str(home), f"{home.name}{os.sep}", f"~/{home.name}/../{home.name}"]
    elsewhere = os.environ | {"LANGUAGE": "zh_CN", "LC_ALL": "POSIX", "TZ": "Asia/Tokyo", "PYTHONUTF8": "0"}
    mail = invented("spam", 1, body="免费 gagné")

    def stamped(spelling):
        command, environment = [program("nbmail-filter"), "-p", "-e"], elsewhere | {"NBMAIL_HOME": spelling}
        return subprocess.run(command, input=mail, capture_output=True, check=True, env=environment, cwd=home.parent)

    alone, asked, own = stamped(spellings[0]).stdout, [], service._Service(home)
    with listening(home, asking.CHANNEL, lambda request: asked.append(request) or own.reply(request)):
        assert [stamped(spelling).stdout for spelling in spellings] == [alone] * 3
    assert len(asked) == 3


def test_many_small_messages_give_their_memory_back(taught, library, monkeypatch):
    tidied = []
    monkeypatch.setattr(service, "_MOST_BYTES_BETWEEN_TIDYING", 2 * len(HAM))
    monkeypatch.setattr("nbmail.library.accounts.memory.give_back", lambda *_: tidied.append(True))
    with running(library):
        assert all(running_answer(str(library.home), HAM) for _ in range(7))
    assert len(tidied) == 2


def test_a_failure_is_reported_by_the_filter_itself(taught, library, filtered):
    write(library.home / "labels.sqlite", b"x" * 9000)
    alone = filtered("-p", data=SPAM)
    with running(library):
        assert filtered("-p", data=SPAM) == alone


def test_spam_that_cannot_be_remembered_is_left_to_the_filter(taught, library, monkeypatch):
    monkeypatch.setattr(service, "_PATIENCE", 0)
    with running(library), contextlib.closing(sqlite3.connect(library.home / "labels.sqlite")) as other:
        other.execute("BEGIN IMMEDIATE")
        assert [running_answer(str(library.home), raw) is None for raw in (SPAM, HAM)] == [True, False]


@pytest.mark.parametrize("flag", ["-p", "-T"])
def test_it_works_alone_if_nbmail_hangs_or_is_another_version(taught, library, filtered, monkeypatch, flag):
    alone, released = filtered(flag, data=SPAM), threading.Event()
    with running(library):
        monkeypatch.setattr(asking, "GREETING", b"judge 0.0.1\n")
        assert filtered(flag, data=SPAM) == alone
    with listening(library.home, asking.CHANNEL, lambda _: bytes(released.wait())):
        monkeypatch.setattr(asking, "ask", lambda *arguments: ask(*arguments, patience=0.05))
        assert filtered(flag, data=SPAM) == alone
        released.set()


def test_it_takes_over_when_the_one_that_answered_goes(taught, library, monkeypatch):
    monkeypatch.setattr(service, "_RETRY_SECONDS", 0.01)
    with contextlib.ExitStack() as first:
        first.enter_context(running(library))
        with answering(library) as has_begun:
            assert not has_begun.wait(0.2)
            first.close()
            assert has_begun.wait(60)
            assert running_answer(str(library.home), SPAM)[0] == "spam"


def test_a_filter_that_is_answered_imports_nothing_slow(library):
    code = """if True:
        import sys
        sys.path += sys.argv[1:]
        from nbmail import launch
        from nbmail.integrations.bogofilter.main import run
        print(run(["-p"]), *sys.modules)"""
    paths = [os.path.dirname(os.path.dirname(sys.modules["nbmail"].__file__)), *sys.path]
    with listening(library.home, asking.CHANNEL, lambda _: asking.encoded(("ham", 0.25))):
        done = subprocess.run([sys.executable, "-S", "-c", code, *paths], input=SPAM, capture_output=True, check=True)
    assert b"X-Bogosity: Ham, tests=bogofilter, spamicity=0.250000" in done.stdout
    assert not {b"typing", b"pathlib", b"socket", b"threading", b"logging", b"nbmail.library"} & {*done.stdout.split()}


@posix_only
def test_watch_stays_up_with_no_account_and_leaves_no_socket(home):
    with subprocess.Popen([program("nbmail"), "watch"], stderr=subprocess.PIPE) as watch:
        try:
            assert select.select([watch.stderr], [], [], 60)[0]
            assert b"only answers the filter" in watch.stderr.readline()
        finally:
            watch.terminate()
    assert (watch.returncode, list(home.glob("*.socket"))) == (0, [])
