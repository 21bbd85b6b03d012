"""A copy that installers/build.py has made, in the folder that NBMAIL_TEST_BUILT names. It is given no Python."""

import base64
import contextlib
import importlib
import json
import os
import re
import sqlite3
import struct
import subprocess
import sys
import time
import tomllib
import zipfile
from pathlib import Path

import pytest

from nbmail.integrations.bogofilter.asking import running_answer
from nbmail.library.model import training
from nbmail.sources.files.compression import MODULES
from tests.documents import docx, pdf, with_files
from tests.imap_server import FILED, PASSWORD, served
from tests.outlook.builders import item, msg
from tests.outlook.pst_builder import pst
from tests.support import invented, many, mbox_bytes, read_mbox, write, write_mbox

FOLDER = Path(os.environ.get("NBMAIL_TEST_BUILT", ""))
SUFFIX = ".exe" if os.name == "nt" else ""
pytestmark = pytest.mark.skipif("NBMAIL_TEST_BUILT" not in os.environ, reason="NBMAIL_TEST_BUILT names no built copy")


def bare(**more):
    """The environment, with nothing in it that leads to a Python."""
    system = rf"{os.environ['SYSTEMROOT']}\system32" if os.name == "nt" else "/nonexistent"
    return {name: value for name, value in os.environ.items() if "PYTHON" not in name} | {"PATH": system, **more}


def run(name, *arguments, data=b"", code=0, **environment):
    command = [name if isinstance(name, Path) else FOLDER / f"{name}{SUFFIX}", *map(str, arguments)]
    done = subprocess.run(command, input=data, capture_output=True, env=bare(**environment), timeout=300)
    assert done.returncode == code, done.stderr
    return done


def listed():
    return [json.loads(line) for line in run("nbmail", "list", "--json").stdout.splitlines()]


@pytest.fixture
def taught(tmp_path):
    for label in ("spam", "ham"):
        run("nbmail", "train", label, write_mbox(tmp_path / f"{label}.mbox", many(label, 30, 5000)))


def test_mail_is_added_in_workers_taught_and_exported(tmp_path, taught):
    good, spam = many("ham", 1500), many("spam", 1500)
    box = write_mbox(tmp_path / "邮件/Inbox", good + spam)
    assert box.stat().st_size > 1 << 20
    run("nbmail", "add", box)
    run("nbmail", "export", tmp_path / "clean.mbox", "--verdict", "ham", "--verdict", "unsure")
    clean = read_mbox(tmp_path / "clean.mbox")
    assert clean[:1500] == good
    assert len(clean) < 1600
    assert len(run("nbmail", "list", "--search", "from:h7@").stdout.splitlines()) > 0


def test_pdfs_are_made_in_workers_and_printing_has_its_plugin(tmp_path):
    run("nbmail", "add", write_mbox(tmp_path / "Inbox", many("ham", 1)))
    run("nbmail", "export", tmp_path / "out", "--format", "pdf")
    assert [path.suffix for path in (tmp_path / "out").rglob("*.*")] == [".pdf"]
    assert any(FOLDER.rglob("QtPrintSupport.*"))
    assert os.name == "nt" or any(FOLDER.rglob("libcupsprintersupport.so"))


def test_the_libraries_that_load_late_are_there(tmp_path):
    html = invented("ham", 1, headers="Content-Type: text/html\n", body='<p style="color: red">Red.</p>')
    for module in MODULES.values():
        write(tmp_path / f"mail/0-{module}", importlib.import_module(module).compress(mbox_bytes([html])))
    write(tmp_path / "mail/a.msg", msg(item()))
    write(tmp_path / "mail/b.pst", pst({"Inbox": [item()]}))
    run("nbmail", "add", tmp_path / "mail")
    rows = listed()
    assert [row["problem"] for row in rows] == [None] * (len(MODULES) + 2)
    table = f"id,category,note\n{rows[0]['id']},工作邮件,{'这是一段用来说明编码的中文。' * 5}\n"
    run("nbmail", "import", write(tmp_path / "labels.csv", table.encode("gbk")))
    assert listed()[0]["category"] == "工作邮件"


def test_attached_files_are_searched(tmp_path):
    run("nbmail", "add", write(tmp_path / "a.eml", with_files("Files", {"a": pdf("trowel"), "b": docx("tenancy")})))
    assert b"Files" in run("nbmail", "list", "--search", "trowel tenancy -has:unreadable").stdout


def test_the_filter_judges_and_passes_mail_through(taught):
    spam = many("spam", 1)[0].replace(b"\n", b"\r\n") + b"\x1a\xff\r\n"
    assert re.sub(rb"X-Bogosity: Spam.*\n", b"", run("nbmail-filter", "-p", data=spam).stdout) == spam
    run("nbmail-filter", data=many("ham", 1)[0], code=1)
    in_workers = run("nbmail-filter", "-M", "-T", "-e", data=mbox_bytes(many("ham", 600))).stdout
    assert len(in_workers.splitlines()) == 600


@pytest.mark.skipif(sys.platform != "linux", reason="only its loader lists what it loads")
def test_the_filter_and_the_trays_worker_load_no_qt():
    for command in (["nbmail-filter", "-V"], ["nbmail", "tray-worker"]):
        loaded = run(*command, LD_DEBUG="files").stderr
        assert (b"libpython" in loaded, b"libQt6" in loaded) == (True, False)


def test_thunderbird_is_led_to_the_host_which_answers_in_its_language(home, taught):
    run("nbmail", "connect", "thunderbird")
    (manifest,) = home.parent.rglob("*.json")
    with zipfile.ZipFile(home / "nbmail.xpi") as add_on:
        assert "_locales/zh_CN/messages.json" in add_on.namelist()
    if os.name == "nt":
        import winreg

        key = r"Software\Mozilla\NativeMessagingHosts\nbmail"
        assert Path(winreg.QueryValue(winreg.HKEY_CURRENT_USER, key)) == manifest
    launcher = Path(json.loads(manifest.read_bytes())["path"])
    assert str(FOLDER / "nbmail-host") in launcher.read_text("utf-8")
    requests = [
        {"command": "score", "message": base64.b64encode(many("spam", 1)[0]).decode()},
        {"command": "score", "message": "!", "language": "zh-CN"},
    ]
    frames = b"".join(struct.pack("=I", len(text)) + text.encode() for text in map(json.dumps, requests))
    answer = run(launcher, data=frames, NBMAIL_HOME="").stdout
    end = 4 + struct.unpack_from("=I", answer)[0]
    assert json.loads(answer[4:end])["verdict"] == "spam"
    assert json.loads(answer[end + 4 :])["error"] == "请求中的邮件不是 base64 编码。"


def test_an_account_is_mirrored(tmp_path):
    with served(tmp_path) as server:
        server.deliver(*many("ham", 3))
        where = "--host", "127.0.0.1", "--port", server.proxy.port, "--ca-file", server.certificate
        # A program that nbmail starts must not be given its libraries.
        command = f"echo {PASSWORD}" + "$LD_LIBRARY_PATH$QT_PLUGIN_PATH" * (os.name != "nt")
        run("nbmail", "account", "add", "home", "--user", "lin", *where, "--password-command", command)
        run("nbmail", "sync")
    assert len(listed()) == 3


def detached(name, *arguments, **environment):
    """Start a program with no console and no streams, as a menu entry does."""
    flags = getattr(subprocess, "DETACHED_PROCESS", 0)
    return subprocess.Popen([FOLDER / f"{name}{SUFFIX}", *arguments], env=bare(**environment), creationflags=flags)


@contextlib.contextmanager
def window(name, *arguments, **environment):
    with detached(name, *arguments, **environment) as shown:
        try:
            yield shown
            assert shown.poll() is None
        finally:
            shown.terminate()
    assert os.name == "nt" or shown.returncode == 0


def wait_for_messages(shown, folder, count):
    deadline = time.monotonic() + 180
    while True:
        assert shown.poll() is None
        assert time.monotonic() < deadline
        time.sleep(0.5)
        for index in folder.rglob("index.sqlite"):
            with contextlib.suppress(sqlite3.Error), contextlib.closing(sqlite3.connect(index)) as connection:
                if connection.execute("SELECT count(*) FROM messages").fetchone() == (count,):
                    time.sleep(2)  # for the first message to be shown
                    assert [log.read_text("utf-8") for log in folder.rglob("nbmail.log")] == []
                    return


@pytest.mark.parametrize("name", ["nbmail", "nbmail-window"])
def test_the_demo_opens(tmp_path, name):
    with window(name, "--demo", TMPDIR=str(tmp_path), LANGUAGE="zh_CN") as shown:
        wait_for_messages(shown, tmp_path, 200)


def test_the_window_reads_mail_in_workers(home, tmp_path):
    with window("nbmail-window", write_mbox(tmp_path / "Inbox", many("ham", 3000))) as shown:
        wait_for_messages(shown, home, 3000)


def until(holds):
    deadline = time.monotonic() + 180
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.2)


def test_the_tray_files_trains_answers_the_filter_and_leaves_for_a_window(home, library, taught, tmp_path):
    (spam,) = many("spam", 1)
    with served(tmp_path) as server:
        server.add_account("--file-spam")
        with detached("nbmail-window", "--background") as tray:
            try:
                server.deliver(spam)
                until(lambda: server.mail(FILED))
                before = library.labels.stamp()
                server.move(spam, FILED, "INBOX")
                until(lambda: library.labels.stamp() != before and training.is_current(library))
                until(lambda: running_answer(str(home), spam))
                run("nbmail-filter", data=spam, code=1)
                with window("nbmail-window"):
                    assert tray.wait(180) == 0
                    run("nbmail-window")
            finally:
                tray.kill()
    assert not re.search("WARNING|ERROR", (home / "nbmail.log").read_text("utf-8"))


@pytest.mark.skipif(sys.platform != "linux", reason="on Windows it would change the real user's login")
def test_a_login_starts_this_copy(home):
    run("nbmail", "connect", "autostart")
    entry = (home.parent / ".config/autostart/nbmail.desktop").read_text("utf-8")
    assert f'Exec="{FOLDER / "nbmail-window"}" --home "{home}" --background' in entry
    assert Path(re.findall("(?m)^Icon=(.*)", entry)[0]).is_file()


@pytest.mark.skipif(os.name != "nt", reason="only Windows has programs without a console")
def test_only_the_window_has_no_console():
    def has_console(path):
        data = path.read_bytes()
        return struct.unpack_from("<H", data, struct.unpack_from("<I", data, 0x3C)[0] + 0x5C) == (3,)

    assert [path.stem for path in FOLDER.glob("nbmail*.exe") if not has_console(path)] == ["nbmail-window"]


def test_the_guide_is_there():
    assert {"user-guide.md", "window.png"} <= {path.name for path in (FOLDER / "_internal/nbmail/docs").rglob("*")}
    modules = (FOLDER / f"nbmail-window{SUFFIX}").read_bytes()
    assert all(name in modules for name in (b"nbmail.gui.guide.guide_window", b"markdown_it.main", b"mdurl._parse"))


def test_each_dependency_has_its_notice():
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text("utf-8"))["project"]
    notices = (FOLDER / "THIRD-PARTY-NOTICES.txt").read_text("utf-8")
    titles = {re.sub(r"[\W_]", "", title).lower() for title in re.findall(r"(?m)^={100}\n(\S+)", notices)}
    names = [re.sub(r"[\W_]", "", line.partition(">")[0]).lower() for line in project["dependencies"]]
    assert {*names, "python"} - titles <= ({"backportszstd"} if sys.version_info >= (3, 14) else set())
    assert "GNU LESSER GENERAL PUBLIC LICENSE" in notices
