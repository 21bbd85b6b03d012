import json
import math
import os
import re
import subprocess

import pytest

from nbmail import __version__, system_check
from nbmail.cli.main import nbmail as group
from nbmail.cli.main import run
from nbmail.integrations.setup import TITLES, is_thunderbird_connected, program
from tests.support import (
    call,
    column,
    in_japanese,
    invented,
    listed,
    many,
    many_in_japanese,
    message,
    nbmail,
    posix_only,
    teach,
    write,
    write_mbox,
)


def test_version_and_help():
    assert nbmail("--version").out == f"nbmail {__version__}\n"
    names = group.list_commands(None)
    assert all(group.get_command(None, name) for name in names)
    assert sorted(group.commands) == names
    for name in names:
        assert name in nbmail("--help").out
        assert "Usage:" in nbmail(name, "--help").out


def test_paths_and_demo_open_the_window(tmp_path):
    opened = []
    for arguments in ([], [str(tmp_path)], ["--demo", "--model", "set-of-words"]):
        run(arguments, lambda *given: opened.append(given))
    assert opened == [((), False, None), ((tmp_path,), False, None), ((), True, "set-of-words")]


def test_a_tilde_before_no_user_is_part_of_the_name():
    assert "~missing.mbox: no such file" in nbmail("open", "~missing.mbox", code=1).err


def test_mistakes_are_one_sentence():
    assert "lsit is no command, file or directory; did you mean `nbmail list`?" in nbmail("lsit", code=2).err
    for arguments in (["list", "--verdict", "maybe"], ["train"], ["--nonsense"]):
        assert nbmail(*arguments, code=2).err.count("\n") == 1
    assert "not an added source" in nbmail("list", "--source", "x", code=1).err
    assert "threshold" in nbmail("settings", "--spam-above", "95", code=1).err


def test_a_row(tmp_path):
    nbmail(
        "add", write(tmp_path / "Saved/a.eml", message("=?utf-8?Q?Gr=C3=BC=C3=9Fe?=", sender="Ada <ADA@example.org>"))
    )
    (row,) = listed("--body")
    assert len(row.pop("id")) == 32
    assert row == {
        "subject": "Grüße",
        "from": "ada@example.org",
        "date": "2024-03-04T08:00:00Z",
        "size": (tmp_path / "Saved/a.eml").stat().st_size,
        "folder": "Saved",
        "source_label": None,
        "label": None,
        "hint": None,
        "score": None,
        "verdict": "unsure",
        "reason": "no_score",
        "problem": None,
        "rule": None,
        "category": None,
        "category_guess": None,
        "message_id": row["message_id"],
        "recipients": row["recipients"],
        "source_file": str(tmp_path / "Saved/a.eml"),
        "attachments": [],
        "body": "Some text.\n",
    }


def test_mail_cannot_drive_the_terminal(tmp_path):
    body = "\x1b]0;title\x07 \x9b2J \u2028 \u202e\n"
    nbmail("add", write(tmp_path / "a.eml", message("\x1b[2Jhello", body)))
    for printed in (
        nbmail("list", "--body").out,
        nbmail("list", "--json", "--body").out,
        nbmail("explain", tmp_path / "a.eml").out,
    ):
        assert not set(printed) & set("\x1b\x07\x9b\u202e")
    assert column("body", "--body") == [body]


def test_output_is_utf_8_whatever_the_locale(tmp_path):
    nbmail("add", write(tmp_path / "a.eml", message("发票")))
    done = call("nbmail", "list", "--json", env=os.environ | {"PYTHONIOENCODING": "ascii"})
    assert "发票".encode() in done.stdout


@posix_only
def test_a_terminal_gets_a_progress_bar(tmp_path):
    import fcntl
    import pty
    import struct
    import termios

    box = write_mbox(tmp_path / "box", [message(str(n), "word " * 400) for n in range(8000)])
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, 80, 0, 0))
    with open(ours, "rb", 0) as terminal, open(theirs, "wb", 0) as far_end:
        subprocess.run([program("nbmail"), "add", box], stderr=far_end, stdout=far_end, check=True, timeout=120)
        assert b"%|" in terminal.read(4000)


def test_thresholds_change_verdicts(tmp_path):
    teach(tmp_path)
    nbmail("add", write_mbox(tmp_path / "box", [invented("ham", 1), invented("spam", 1)]))
    assert column("verdict") == ["ham", "spam"]
    assert "ham below       1e-12" in nbmail("settings", "--ham-below", "1e-12").out
    assert column("verdict") == ["unsure", "spam"]
    nbmail("settings", "--spam-above", "0.999999999999")
    assert column("verdict") == ["unsure", "unsure"]
    assert "threshold" in nbmail("settings", "--spam-above", "1", code=1).err


def test_list_and_explain_give_one_verdict_and_reason(tmp_path):
    mail = [invented("spam", 1000), invented("ham", 1), in_japanese("spam", 900, delivered=False)]
    nbmail("add", write_mbox(tmp_path / "box", mail))
    assert set(column("reason")) == {"no_score"}
    teach(tmp_path)
    nbmail("train", "spam", write_mbox(tmp_path / "foreign", many_in_japanese("spam", 20, delivered=False)))
    expected = [("spam", "label"), ("ham", "score"), ("unsure", "held_back")]
    explained = [json.loads(nbmail("explain", key, "--json").out) for key in column("id")]
    for rows in (listed(), explained):
        assert [(row["verdict"], row["reason"]) for row in rows] == expected


def test_explain_agrees_with_list(tmp_path):
    teach(tmp_path)
    nbmail("add", write(tmp_path / "a.eml", invented("ham", 1, body="casino garden\n")))
    (row,) = listed()
    found = json.loads(nbmail("explain", row["id"][:8], "--json").out)
    total = found["baseline"] + sum(clue["share"] for clue in found["clues"])
    assert total == pytest.approx(math.log(row["score"] / (1 - row["score"])), abs=1e-3)
    assert "  casino\n" in nbmail("explain", tmp_path / "a.eml").out


def test_evaluate_says_how_many_labels_it_needs_and_then_compares_the_models(tmp_path):
    teach(tmp_path, spam=4, ham=9)
    assert "So far: 9 good and 4 spam." in nbmail("evaluate", code=1).err
    teach(tmp_path)
    table = {line[:20].strip(): line[20:].split() for line in nbmail("evaluate").out.splitlines()[1:]}
    assert table[""] == ["default", "set-of-words", "bag-of-words"]
    assert table["ham lost"] == ["0.00%"] * 3
    assert sum(int(table[f"spam called {verdict}"][0]) for verdict in ("ham", "unsure", "spam")) == 30


def test_evaluate_online_leaves_the_users_data_alone(tmp_path, home):
    stream = [(label, number) for number in range(30) for label in ("ham", "spam")]
    for label, number in stream:
        write(tmp_path / f"data/{label} {number}", invented(label, number))
    index = write(
        tmp_path / "full/index", "".join(f"{label} ../data/{label} {n}\r\n" for label, n in stream).encode("utf-8-sig")
    )
    nbmail("evaluate", "--online", index, "--scores", tmp_path / "scores")
    lines = (tmp_path / "scores").read_text().splitlines()
    assert lines[:2] == ["unsure 0.5"] * 2
    assert [line.split()[0] for line in lines[-2:]] == ["ham", "spam"]
    assert not home.exists()
    assert "Line 1 " in nbmail("evaluate", "--online", write(index, b"junk x\n"), code=1).err


def test_untrain(tmp_path):
    nbmail("add", write_mbox(tmp_path / "box", many("spam", 2)))
    nbmail("train", "spam", tmp_path / "box")
    assert "Removed 2 labels" in nbmail("untrain", tmp_path / "box").out
    assert column("label") == [None, None]


@pytest.mark.parametrize("client", [name for name in TITLES if name != "thunderbird"])
def test_connect_shows_the_real_path(client, home):
    shown = nbmail("connect", client).out
    (launcher,) = home.glob("nbmail-filter*")
    assert launcher.name in shown
    assert str(program("nbmail-filter")) in launcher.read_text("utf-8")


def test_the_launcher_passes_the_message_on_and_names_the_data_directory(tmp_path, monkeypatch):
    monkeypatch.setenv("NBMAIL_HOME", str(tmp_path / "邮件 and more"))
    teach(tmp_path)
    nbmail("connect", "claws")
    (launcher,) = tmp_path.glob("*/nbmail-filter*")
    monkeypatch.delenv("NBMAIL_HOME")
    spam = many("spam", 1)[0]
    passed = subprocess.run([launcher, "-p"], input=spam, capture_output=True, timeout=120)
    assert (passed.returncode, re.sub(rb"X-Bogosity: Spam.*\n", b"", passed.stdout)) == (0, spam)


def test_connecting_thunderbird_can_be_undone(home, library, monkeypatch):
    monkeypatch.setattr("nbmail.integrations.setup._REGISTRY_KEY", r"Software\nbmail-test")
    assert str(home / "nbmail.xpi") in nbmail("connect", "thunderbird").out
    (manifest,) = home.parent.rglob("*.json")
    assert is_thunderbird_connected(library)
    assert os.access(json.loads(manifest.read_text())["path"], os.X_OK)
    nbmail("connect", "thunderbird", "--undo")
    assert not manifest.exists()
    assert not is_thunderbird_connected(library)


@posix_only
def test_the_desktop_entry_names_the_real_program(home):
    nbmail("connect", "desktop")
    (entry,) = home.parent.rglob("nbmail.desktop")
    assert f'Exec="{program("nbmail-window")}" %F' in entry.read_text("utf-8")


def test_a_missing_system_library_is_named_by_its_package(monkeypatch):
    monkeypatch.setattr(system_check, "_loads", lambda name: "icccm" not in name)
    with pytest.raises(system_check.NbmailError, match="sudo apt install libxcb-icccm4`"):
        system_check.check_libraries("xcb")
