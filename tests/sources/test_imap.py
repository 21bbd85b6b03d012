"""Real Dovecot and real mbsync, on loopback."""

import imaplib
import re
import shutil
import subprocess
import time
from pathlib import Path

import pytest

from tests.dovecot import dovecot
from tests.support import listed, message, nbmail, read_mbox, require_program, write, write_mbox

MBSYNC = """
IMAPStore far
Host 127.0.0.1
Port {port}
User lin
Pass secret
SSLType None
AuthMechs LOGIN

MaildirStore near
Path {path}/
Inbox {path}/INBOX
SubFolders Verbatim

Channel all
Far :far:
Near :near:
Patterns *
Create Near
SyncState *
"""


def test_mail_synced_from_imap_is_followed(tmp_path):
    mbsync, account = require_program("mbsync"), tmp_path / "account"
    account.mkdir()
    with dovecot("maildir:~/store") as (client, port):

        def sync():
            settings = write(tmp_path / "mbsyncrc", MBSYNC.format(port=port, path=account).encode())
            subprocess.run([mbsync, "-q", "-c", settings, "all"], check=True, timeout=60)
            nbmail("add", account)
            return {row["subject"]: (row["folder"], row["source_label"], row["label"]) for row in listed()}

        for folder in ("Junk", "Entw&APw-rfe"):
            client.create(folder)
        for folder, subject in (("INBOX", "kept"), ("INBOX", "deleted"), ("Junk", "junk"), ("Entw&APw-rfe", "draft")):
            client.append(folder, None, None, message(subject))
        unchanged = {"junk": ("Junk", "spam", None), "draft": ("Entwürfe", None, None)}
        assert sync() == {"kept": ("INBOX", None, None), "deleted": ("INBOX", None, None), **unchanged}

        nbmail("train", "ham", write(tmp_path / "kept.eml", message("kept")))
        client.select("INBOX")
        client.store("1", "+FLAGS", r"(\Answered \Seen)")
        client.store("2", "+FLAGS", r"(\Deleted)")
        client.expunge()
        client.append("INBOX", None, None, message("new"))
        assert sync() == {"kept": ("INBOX", "ham", "ham"), "new": ("INBOX", None, None), **unchanged}


AWKWARD = [
    message("quoted", "From here\n>From there\n\nFrom a@example.org Mon Mar  4 08:00:00 2024\nSubject: x\n"),
    message("crlf").replace(b"\n", b"\r\n"),
    message("stale length", headers="Content-Length: 2\n", sender="not an address"),
    message("no last line end", "Text", date=""),
]


def test_dovecot_reads_an_exported_mbox(tmp_path):
    nbmail("add", write_mbox(tmp_path / "in.mbox", AWKWARD))
    nbmail("export", tmp_path / "out.mbox")
    with dovecot("mbox:~/other:INBOX=~/store", tmp_path / "out.mbox") as (client, _):
        assert client.select("INBOX") == ("OK", [b"4"])


def test_dovecot_reads_an_exported_maildir_with_its_folders_and_flags(tmp_path):
    write_mbox(tmp_path / "in/Inbox", AWKWARD)
    write_mbox(tmp_path / "in/Büro.sbd/R&D", [message(headers="Status: R\nX-Status: AF\nX-Keywords: Junk\n")])
    nbmail("add", tmp_path / "in")
    nbmail("export", tmp_path / "out", "--format", "maildir")
    with dovecot("maildir:~/store", tmp_path / "out") as (client, _):
        assert client.select("INBOX") == ("OK", [b"4"])
        assert client.select("B&APw-ro.R&-D") == ("OK", [b"1"])
        assert set(imaplib.ParseFlags(client.fetch("1", "FLAGS")[1][0])) >= {
            rb"\Answered",
            rb"\Flagged",
            rb"\Seen",
            b"$Junk",
        }


@pytest.mark.parametrize("method", ["gz", "bz2", "zstd", "lz4"])
def test_dovecots_compressed_messages_are_read_and_exported_plain(tmp_path, method):
    require_program("dovecot")  # on this system, since its files are read
    mail = [message("short"), message("long", "".join(f"Line {number}\n" for number in range(30_000)))]
    with dovecot("maildir:~/store", more_settings=f"mail_plugins = zlib\nplugin {{\nzlib_save = {method}\n}}\n") as (
        client,
        _,
    ):
        for raw in mail:
            client.append("INBOX", r"(\Answered)", None, raw)
        shutil.copytree(client.store_path, tmp_path / "store")
    assert not [path for path in (tmp_path / "store/cur").iterdir() if path.read_bytes().startswith(b"From")]
    nbmail("add", tmp_path / "store")
    assert {(row["subject"], row["source_label"]) for row in listed()} == {("short", "ham"), ("long", "ham")}
    nbmail("export", tmp_path / "out")
    assert sorted(read_mbox(tmp_path / "out")) == sorted(mail)


def test_the_guides_mbsync_recipe_uploads_every_folder_with_its_dates(tmp_path):
    folders = ["Inbox", "Inbox.sbd/Bills", "Büro.sbd/v1.2"]
    for name in folders:
        write_mbox(tmp_path / "in" / name, [message(name)])
    nbmail("add", tmp_path / "in")
    nbmail("export", tmp_path / "out", "--format", "maildir")
    guide = (Path(__file__).parents[2] / "docs/mail-sources.md").read_text("utf-8")
    recipe = re.search(r"(?s)MaildirStore .*?(?=```)", guide)[0].replace("~/clean-mail", str(tmp_path / "out"))
    with dovecot("maildir:~/store") as (client, port):
        far = MBSYNC.partition("MaildirStore")[0].format(port=port).replace("far", "server")
        settings = write(tmp_path / "mbsyncrc", (far + recipe).encode())
        subprocess.run([require_program("mbsync"), "-q", "-c", settings, "upload"], check=True, timeout=60)
        for name in ("INBOX", '"Inbox folders.Bills"', "B&APw-ro.v1_2"):
            assert client.select(name) == ("OK", [b"1"])
            assert time.mktime(imaplib.Internaldate2tuple(client.fetch("1", "INTERNALDATE")[1][0])) == 1709539200
