import contextlib
import errno
import io
import itertools
import os
import random
import re
import signal
import sqlite3
import subprocess
import sys

import pytest

from nbmail.integrations.bogofilter import main
from nbmail.integrations.bogofilter.options import Options
from nbmail.integrations.setup import program
from nbmail.library.ingest.batch_jobs import Raw
from nbmail.library.judging.arriving import Arrivals
from nbmail.library.judging.traits import read_traits
from tests.support import (
    at_second_account,
    call,
    column,
    invented,
    many,
    mbox_bytes,
    nbmail,
    require_program,
    teach,
    write,
    write_mbox,
)

SPAM, HAM = invented("spam", 1), invented("ham", 1)
STAMP = re.compile(rb"(?m)^X-Bogosity: (\w+), tests=bogofilter, spamicity=[01]\.\d{6}, version=nbmail-[\d.]+\r?\n")


def bogofilter(*flags, data=b"", **options):
    return call("nbmail-filter", *flags, data=data, **options)


@pytest.fixture
def taught(tmp_path):
    teach(tmp_path)


def test_untrained_it_is_unsure():
    done = bogofilter("-T", data=SPAM)
    assert (done.returncode, done.stdout) == (2, b"U 0.5\n")


def test_an_account_with_only_spam_labels_does_not_convict_its_language(taught):
    def foreign(label, number):
        words = (f"wort{word}" for word in random.Random(number).choices(range(9000), k=60))
        return invented(label, number, body=" ".join(words), sender=f"{number}@post{number}.example")

    def verdicts(raws):
        return {line[:1] for line in bogofilter("-M", "-T", data=mbox_bytes(raws)).stdout.splitlines()}

    bogofilter("-M", "-s", data=mbox_bytes(at_second_account([foreign("spam", number) for number in range(100, 200)])))
    assert verdicts(at_second_account([foreign("ham", number) for number in range(500, 520)])) == {b"U"}
    assert b"S" in verdicts(at_second_account(many("spam", 20, 500)))


def test_exit_codes_and_output(taught, tmp_path):
    assert [
        bogofilter(*flags, data=raw).returncode for flags, raw in (([], SPAM), (["--unicode=yes"], HAM), (["-e"], HAM))
    ] == [0, 1, 0]
    assert re.fullmatch(rb"H 0\.\d{6}\n", bogofilter("-t", data=HAM).stdout)
    assert STAMP.fullmatch(bogofilter("-v", data=SPAM).stdout)[1] == b"Spam"
    box = write_mbox(tmp_path / "box", [SPAM, HAM])
    nbmail("add", box)
    assert [float(line) for line in bogofilter("-M", "-TT", "-I", box).stdout.split()] == pytest.approx(
        column("score"), abs=1e-6
    )


@pytest.mark.parametrize(
    ("flags", "named"),
    [(["-x"], b"-x"), (["--robx=1"], b"--robx"), (["-sn"], b"-s and -n"), (["-I", "absent"], b"absent")],
)
def test_what_it_cannot_do_is_refused_by_name(flags, named):
    done = bogofilter(*flags, data=SPAM)
    assert (done.returncode, named in done.stderr, done.stdout) == (3, True, b"")


def test_training_sets_a_label(tmp_path):
    nbmail("add", write(tmp_path / "a.eml", SPAM))
    for flags, label in (
        ("-N", None),
        ("-u", None),
        ("-s", "spam"),
        ("-s", "spam"),
        ("-N", "spam"),
        ("-Sn", "ham"),
        ("--unregister-nonspam", None),
    ):
        assert bogofilter(flags, "-e", data=SPAM).returncode == 0
        assert column("label") == [label]


def test_d_chooses_the_data_directory(tmp_path):
    bogofilter("-s", "-d", tmp_path / "other", data=mbox_bytes([SPAM, HAM]))
    assert [bogofilter("-TT", *flags, data=HAM).stdout[:3] for flags in (["-d", tmp_path / "other"], [])] == [
        b"1.0",
        b"0.5",
    ]


def test_each_path_gets_its_answer_at_once_even_if_unreadable(taught, tmp_path):
    paths = {"S": write(tmp_path / "a b", SPAM), "U": tmp_path / "absent", "H": write(tmp_path / "2", HAM)}
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([program("nbmail-filter"), "-T", "-b"], bufsize=0, **pipes) as process:
        for letter, path in paths.items():
            process.stdin.write(f"{path}\n".encode())
            assert re.fullmatch(re.escape(f"{path} {letter} ") + r"\S+\n", process.stdout.read(4096).decode())
    assert process.returncode == 1
    assert bogofilter("-T", "-B", *paths.values()).stdout.count(b"\n") == 3


@pytest.mark.parametrize(
    "raw", [SPAM, SPAM.replace(b"\n", b"\r\n"), b"From x\n" + SPAM + b"\0\xff", b"\nbody only", b""]
)
def test_passing_through_adds_one_last_header_and_changes_nothing_else(raw):
    done = bogofilter("-p", "-e", data=raw)
    stamp = STAMP.search(done.stdout)
    assert (done.returncode, STAMP.sub(b"", done.stdout)) == (0, raw)
    assert stamp[0].endswith(b"\r\n") == (b"\r" in raw)
    assert done.stdout[stamp.end() :][:1] in (b"\n", b"\r", b"")
    assert not re.search(rb"(?i)yes|spam\b", stamp[0])


def test_a_forged_stamp_is_replaced_and_an_mbox_passes_whole(taught):
    assert STAMP.sub(b"", bogofilter("-p", data=b"x-bogosity: Ham,\n folded\n" + SPAM).stdout) == SPAM
    passed = bogofilter("-p", "-M", data=mbox_bytes([SPAM, HAM])).stdout
    assert (STAMP.findall(passed), STAMP.sub(b"", passed)) == ([b"Spam", b"Ham"], mbox_bytes([SPAM, HAM]))


@pytest.mark.parametrize("trouble", ["damaged labels", "no data directory", "bad flag", "broken installation"])
def test_the_message_comes_out_whole_whatever_goes_wrong(taught, home, tmp_path, trouble):
    flags, environment = ["-p", "-e"], dict(os.environ)
    if trouble == "damaged labels":
        write(home / "labels.sqlite", b"x" * 9000)
    elif trouble == "no data directory":
        environment["NBMAIL_HOME"] = str(write(tmp_path / "file", b"") / "below")
    elif trouble == "bad flag":
        flags.append("-Z")
    else:
        environment["PYTHONPATH"] = str(write(tmp_path / "broken/numpy.py", b"raise ImportError('no numpy')").parent)
    done = bogofilter(*flags, data=SPAM, env=environment)
    assert (done.returncode, STAMP.findall(done.stdout), STAMP.sub(b"", done.stdout)) == (3, [b"Unsure"], SPAM)
    assert done.stderr.count(b"\n") == 1


@pytest.fixture
def in_workers(monkeypatch, capsysbinary):
    """Run the filter so that a little mail is enough for workers, a temporary file and the whole model."""
    monkeypatch.setattr("nbmail.library.ingest.worker_pool.FIRST_BATCH_ITEMS", 2)
    monkeypatch.setattr("nbmail.library.ingest.worker_pool.BATCH_ITEMS", 3)
    monkeypatch.setattr("nbmail.library.ingest.rereadable.MOST_HELD_BYTES", 2000)
    monkeypatch.setattr("nbmail.library.ingest.rereadable.BLOCK", 700)
    monkeypatch.setattr(Arrivals, "MOST_BY_PAGES", 4)

    def run(*flags, data=b""):
        capsysbinary.readouterr()
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
        return main.run(list(map(str, flags))), capsysbinary.readouterr().out

    return run


MIXED = [invented(label, number) for number in range(8) for label in ("spam", "ham")]


def test_workers_give_the_same_answers_in_order(taught, in_workers, library, tmp_path):
    alone = [float(line) for line in bogofilter("-M", "-TT", data=mbox_bytes(MIXED)).stdout.split()]
    paths = [write(tmp_path / str(number), raw) for number, raw in enumerate(MIXED)]
    paths.insert(5, tmp_path / "absent")
    _, printed = in_workers("-TT", "-b", data="\n".join(map(str, paths)).encode())
    named, scores = zip(*(line.rsplit(" ", 1) for line in printed.decode().splitlines()), strict=True)
    assert list(named) == list(map(str, paths))
    assert list(map(float, scores)) == pytest.approx([*alone[:5], 0.5, *alone[5:]], rel=1e-4)
    assert len(library.choices.flagged()) == 8


def test_workers_teach_and_pass_an_mbox(in_workers, library):
    code, passed = in_workers("-s", "-p", "-M", data=mbox_bytes(MIXED))
    assert (code, STAMP.findall(passed), STAMP.sub(b"", passed)) == (0, [b"Spam"] * 16, mbox_bytes(MIXED))
    assert library.labels.count() == 16


def test_a_label_counts_at_once_after_the_whole_model_is_loaded(taught, library, monkeypatch):
    monkeypatch.setattr(Arrivals, "MOST_BY_PAGES", 0)
    arrivals, traits = Arrivals(library), read_traits("default", [Raw.whole(SPAM)])
    before = arrivals.judge(traits).scores.leanings[0]
    nbmail("train", "ham", write_mbox(library.home.parent / "more", many("spam", 10, 70)))
    assert arrivals.judge(traits).scores.leanings[0] < before


@pytest.mark.parametrize("failing", ["tempfile.TemporaryFile", "nbmail.library.judging.arriving.Arrivals.judge"])
def test_an_mbox_comes_out_whole_after_a_failure_on_the_way(taught, in_workers, monkeypatch, failing):
    judge, calls = Arrivals.judge, itertools.count()

    def fail(*arguments, **_):
        if arguments and next(calls) < 2:
            return judge(*arguments)
        raise OSError(errno.ENOSPC, "full")

    monkeypatch.setattr(failing, fail)
    code, passed = in_workers("-p", "-M", data=mbox_bytes(MIXED))
    assert (code, STAMP.sub(b"", passed)) == (3, mbox_bytes(MIXED))


@pytest.mark.parametrize("interrupted", ["read", "write"])
def test_an_mbox_comes_out_whole_after_ctrl_c(capsys, interrupted):
    signals = [signal.SIGINT]

    class Pipe(io.BytesIO):
        def read(self, size):
            return self.moved("read", super().read(size))

        def write(self, data):
            return self.moved("write", super().write(data[:100]))

        def moved(self, how, result):
            if how == interrupted and signals:
                signal.raise_signal(signals.pop())
            return result

    with pytest.MonkeyPatch.context() as patch, contextlib.ExitStack() as cleanup:
        usual = signal.signal(signal.SIGINT, signal.default_int_handler)  # a job in the background ignores it
        cleanup.callback(signal.signal, signal.SIGINT, usual)
        patch.setattr(sys, "stdin", io.TextIOWrapper(Pipe(mbox_bytes(MIXED))))
        patch.setattr(sys, "stdout", io.TextIOWrapper(passed := Pipe()))
        assert (main.run(["-p", "-M"]), STAMP.sub(b"", passed.getvalue())) == (3, mbox_bytes(MIXED))
    assert capsys.readouterr().err == "nbmail-filter: Cancelled.\n"


def test_a_reader_that_has_gone_gets_no_complaint(monkeypatch):
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([program("nbmail-filter"), "-M", "-T"], **pipes) as process:
        process.stdout.close()
        process.stdin.write(mbox_bytes([SPAM]))
        process.stdin.close()
        assert (process.stderr.read(), process.wait()) == (b"", 3)


@pytest.mark.parametrize("data", [b"", b"\n", SPAM + b"\n" + mbox_bytes([HAM])])
def test_what_is_no_mbox_passes_as_one_message(in_workers, data):
    _, passed = in_workers("-p", "-M", data=data)
    assert (STAMP.findall(passed), STAMP.sub(b"", passed)) == ([b"Unsure"], data)


def test_it_answers_while_other_programs_write(taught, home):
    with contextlib.ExitStack() as stack:
        for name in ("labels.sqlite", "model-default.sqlite", "model-default.lock"):
            stack.enter_context(contextlib.closing(sqlite3.connect(home / name))).execute("BEGIN EXCLUSIVE")
        assert STAMP.findall(bogofilter("-p", data=SPAM).stdout) == [b"Spam"]


def test_it_imports_no_qt(taught):
    code = "import sys; from nbmail.integrations.bogofilter.main import run; run(['-T']); print(sorted(sys.modules))"
    printed = subprocess.run([sys.executable, "-c", code], input=SPAM, capture_output=True, check=True).stdout
    assert printed.startswith(b"S ")
    assert b"PySide6" not in printed


def test_real_procmail_with_the_recipe_that_connect_shows(taught, tmp_path):
    procmail = require_program("procmail")
    recipe = "\n".join(line.strip() for line in nbmail("connect", "procmail").out.splitlines()[1:])
    settings = write(
        tmp_path / "rc", f"MAILDIR={tmp_path}\nDEFAULT={tmp_path}/inbox\nSHELL=/bin/sh\n{recipe}\n".encode()
    )
    for raw in (SPAM, HAM, *many("spam", 1, 2)):
        subprocess.run([procmail, "-m", settings], input=mbox_bytes([raw]), check=True, timeout=120)
    assert STAMP.findall((tmp_path / "spam").read_bytes()) == [b"Spam"] * 2
    assert STAMP.sub(b"", (tmp_path / "inbox").read_bytes()) == mbox_bytes([HAM])


@pytest.mark.parametrize("flags", ["-p -Z -I", "-pZI", "--robx=1 --passthrough --input-file", "-p -B absent", "-pB"])
def test_mail_in_a_named_file_comes_out_whole_too(taught, home, tmp_path, flags):
    write(home / "labels.sqlite", b"x" * 9000)
    done = bogofilter(*flags.split(), write(tmp_path / "mail", SPAM), data=HAM)
    assert (done.returncode, STAMP.sub(b"", done.stdout)) == (3, SPAM)


@pytest.mark.parametrize(
    ("argument", "mistake"),
    [
        ("-x", "The option -x is not supported."),
        ("--x", "The option --x is not supported."),
        ("-I", "The option -I requires an argument."),
        ("--input-file", "The option --input-file requires an argument."),
        ("--terse=1", "The option --terse must not have an argument."),
        ("--register", "The option --register is not a unique prefix."),
    ],
)
def test_a_refused_option_is_named_with_the_reason(argument, mistake):
    assert Options([argument]).mistake == mistake


def test_a_folder_gets_an_answer_for_each_file_under_that_files_path(taught, tmp_path):
    for name, raw in {"cur/1": SPAM, "new/2": HAM}.items():
        write(tmp_path / "mail" / name, raw)
    done = bogofilter("-T", "-B", "mail", cwd=tmp_path)
    assert [line.split()[:2] for line in done.stdout.decode().splitlines()] == [
        [os.path.join("mail", "cur", "1"), "S"],
        [os.path.join("mail", "new", "2"), "H"],
    ]


def test_real_mutt_labels_each_tagged_message_with_the_macro_that_connect_shows(library, tmp_path):
    mutt, script = require_program("mutt"), require_program("script")
    for number, raw in enumerate(many("spam", 3)):
        write(tmp_path / f"mail/cur/{number}:2,S", raw)
    for name in ("new", "tmp"):
        (tmp_path / "mail" / name).mkdir()
    recipe = nbmail("connect", "mutt").out.partition("\n")[2]
    keys = 'push "<tag-pattern>~A<enter><tag-prefix>\\es<exit>"'
    settings = write(
        tmp_path / "muttrc", f"set pipe_decode folder={tmp_path} wait_key=no quit=yes\n{recipe}\n{keys}\n".encode()
    )
    command = [script, "-qec", f"{mutt} -n -F {settings} -f {tmp_path / 'mail'}", os.devnull]
    subprocess.run(command, input=b"", capture_output=True, timeout=120, env=os.environ | {"TERM": "xterm"})
    nbmail("add", tmp_path / "mail")
    assert (column("label"), library.labels.count()) == (["spam"] * 3, 3)
