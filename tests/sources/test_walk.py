"""A folder and each archive of it give the same mail, and new sources need no change to the walk."""

import bz2
import gzip
import importlib
import lzma
import os
import random
import shutil
import struct
import sys
import tarfile
import zipfile
from pathlib import Path

import lz4.frame
import pytest

from nbmail.mail.flags import Flag
from nbmail.sources import discover
from nbmail.sources.kinds.message import MessageKind
from nbmail.sources.walking import registry
from nbmail.sources.walking.walk import Walk
from tests.sources.test_containers import TAKEOUT, box, emlx, tarred, tree, zipped
from tests.support import mbox_bytes, message, write

zstd = importlib.import_module("compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd")

PHOTO = b"\xff\xd8\xff payload"
UUID = "0A1B2C3D-0000-4000-8000-00000000000A"
NAMES = ["Inbox", "Junk", "Work.2024", "Maildir", "Mail", "Entwürfe", "a b", ".thunderbird", ".hidden", ".x.directory"]
NAMES += ["Re: why?", "收件箱", "inbox"] if sys.platform == "linux" else []


def run_here(function, batches):
    return ((batch, function(batch)) for batch in batches)


def new_walk(home):
    return Walk(home / "unpacked", lambda: None, is_own=lambda _: False, run_batches=run_here)


def read(source, home):
    """The mail and what was left out of it. Each file that the source has on disk must be accounted for."""
    walk = new_walk(home)
    files = [(file.path, list(file.messages())) for file in discover.mail_files(source, walk)]
    assert not walk.findings.omissions
    named = [path for path, _ in files] + [entry.path for entry in walk.findings.not_mail]
    assert len(named) == len(set(named))
    places = {Path(path).relative_to(source) for path in named}
    mail = [(found.raw, found.folders, found.flags.value) for _, messages in files for found in messages]
    return sorted(mail), walk.findings.left_out, places


def cached_files(home):
    return list(home.glob("unpacked/*/0/*"))


def grow(folder, chance, depth=0):
    """Fill a folder in the way of some mail program, with damaged messages and other files among the mail."""

    def mail(**options):
        return message(str(chance.random()), **options) if chance.random() < 0.8 else b"\0 damaged %f" % chance.random()

    def mozilla():
        return f"X-Mozilla-Status: 000{chance.choice('0139')}\n"

    files, count = {}, range(1, chance.randint(2, 4))
    layout = chance.choice(["maildir", "unread", "mh", "thunderbird", "apple", "loose"])
    if layout in ("maildir", "unread"):
        for name in ("cur", "new", "tmp"):
            (folder / name).mkdir(parents=True)
        files = {f"new/170000000{n}.M1.host": mail() for n in count} | {"tmp/1": mail()}
        if layout == "maildir":
            files |= {f"cur/{n};2,{chance.choice(['', 'S', 'RS', 'T', 'a'])}": mail(headers=mozilla()) for n in count}
            files["cur/9,S=99;2,S"] = chance.choice(list(COMPRESSORS.values()))(mail())
            files["dovecot-keywords"] = b"0 $Junk\n"
            if depth and chance.random() < 0.3:
                files[f"../{folder.name}.msf"] = b"// mork"
    elif layout == "mh":
        files = {str(n): mail() for n in count} | {",9": mail(), ".claws_mark": struct.pack("<3I", 2, 1, 0x10)}
    elif layout == "thunderbird":
        for name in ("Sent", "Sent.sbd/Old.mbox", "Trash"):
            content = chance.choice([b"", mail(), box(str(chance.random()), headers=mozilla())])
            files |= {name: content, f"{name}.msf": b"// mork"}
        files |= {"prefs.js": b"//", "Sent.mozmsgs/1.eml": mail()}
    elif layout == "apple":
        files = {f"W.mbox/{UUID}/Data/Messages/{n}.emlx": emlx(str(n), chance.randrange(8)) for n in count}
        files |= {f"W.mbox/{UUID}/Data/Attachments/1/a.eml": mail(), "Trips.mbox/mbox": box("trip")}
    else:
        files = {"a.eml": mail(), "list.mbox": box("x", "y"), "saved": mail(), ".draft": mail()}
        suffix, compress = chance.choice(list(COMPRESSORS.items()))
        files |= {f"old.mbox{suffix}": compress(box("z")), f"b.eml{suffix}": compress(mail())}
        files |= {"more.zip": zipped({"Work/c.eml": mail()}), "cut": b"no line end " * 999 + b"\n\n" + box("w")}
    tree(folder, files)
    write(folder / "photo.jpg", PHOTO)
    if chance.random() < 0.5:
        os.link(folder / chance.choice(sorted(files)), folder / chance.choice(["linked.eml", "linked", "7"]))
    for name in chance.sample(NAMES, chance.randint(0, 3) if depth < 2 else 0):
        grow(folder / name, chance, depth + 1)


COMPRESSORS = {
    "": bytes,
    ".gz": gzip.compress,
    ".bz2": bz2.compress,
    ".xz": lzma.compress,
    ".zst": zstd.compress,
    ".lz4": lz4.frame.compress,
}


@pytest.mark.parametrize("seed", range(30))
def test_a_folder_and_its_archives_give_the_same_mail_and_account_for_each_file(tmp_path, seed):
    chance, root, home = random.Random(seed), tmp_path / "mail", tmp_path / "home"
    grow(root, chance)
    write(root / "always.eml", message())
    paths = sorted(root.rglob("*"))
    chance.shuffle(paths)
    with zipfile.ZipFile(tmp_path / "mail.zip", "w") as as_zip, tarfile.open(tmp_path / "plain", "w") as as_tar:
        for path in paths:
            if path.is_file() or seed % 2:  # some programs store no folders
                as_zip.write(path, path.relative_to(root))
            as_tar.add(path, path.relative_to(root), recursive=False)
    archives = [tmp_path / "mail.zip"]
    for suffix, compress in COMPRESSORS.items():
        archives.append(write(tmp_path / f"mail.tar{suffix}", compress((tmp_path / "plain").read_bytes())))
    inner = chance.choice(archives)
    archives.append(write(tmp_path / "outer", chance.choice([zipped, tarred])({inner.name: inner.read_bytes()})))

    *expected, named = read(root, home)
    for path in (path.relative_to(root) for path in paths if path.is_file()):
        assert any(place.is_relative_to(path) or path.is_relative_to(place) for place in named), path
    for archive in archives:
        for turn in ("adding", "refreshing"):
            assert list(read(archive, home)[:2]) == expected, f"{turn} {archive.name}"
    assert PHOTO not in map(Path.read_bytes, cached_files(home))


@pytest.mark.parametrize("pack", [zipped, tarred])
def test_a_takeout_is_read_before_it_is_all_unpacked(tmp_path, pack):
    mail = mbox_bytes([message(str(n), "text\n" * 20_000) for n in range(60)], TAKEOUT)
    source = write(tmp_path / "takeout", pack({"Takeout/Mail/All.mbox": mail}))
    files = discover.mail_files(source, new_walk(tmp_path))
    first = next(next(files).messages())
    assert Path(first.location.path).stat().st_size < len(mail) / 2
    files.close()


@pytest.mark.parametrize(
    "harm",
    [
        Path.unlink,
        lambda path: os.truncate(path, 10),
        lambda p: shutil.rmtree(p.parent),
        lambda path: path.write_bytes(bytes(path.stat().st_size)) and os.utime(path, (9, 9)),
    ],
)
def test_a_file_that_the_cache_has_lost_is_unpacked_again(tmp_path, harm):
    source = write(tmp_path / "a.tgz", tarred({"Inbox.mbox": box("a", "b")}))
    before = read(source, tmp_path / "home")
    harm(*cached_files(tmp_path / "home"))
    assert read(source, tmp_path / "home") == before


def test_an_archive_may_use_one_name_for_a_file_and_a_folder(tmp_path):
    source = write(tmp_path / "a.zip", zipped({"x": box("a"), "x/y": box("b"), "z/y": box("c"), "z": box("d")}))
    assert len(read(source, tmp_path / "home")[0]) == 4


def test_a_new_kind_only_has_to_register(tmp_path):
    class WrappedKind(MessageKind):
        code, suffixes = "wrapped", ()

        def fit(self, name, opening):
            return registry.Fit.CERTAIN if opening.startswith(b"WRAP") else registry.Fit.NO

        def span(self, read_at, size):
            return 4, size, Flag.SEEN

    files = {"Old/1": b"WRAP" + message()}
    registry.register_kind(WrappedKind)
    try:
        for source in (tree(tmp_path / "a", files), write(tmp_path / "a.zip", zipped(files))):
            assert read(source, tmp_path / "home")[0] == [(message(), ("Old",), Flag.SEEN.value)]
    finally:
        del registry.KINDS["wrapped"]


@pytest.mark.parametrize(
    ("files", "damaged"),
    [
        ({"Inbox": mbox_bytes([message()]), "Inbox.msf": b"secret"}, "Inbox.msf"),
        ({"a.eml": message(), "a.metadata.json": b"secret"}, "a.metadata.json"),
    ],
)
def test_mail_is_read_without_a_damaged_side_file_and_the_log_names_it(tmp_path, caplog, files, damaged):
    mail = read(tree(tmp_path / "source", files), tmp_path / "home")[0]
    assert [raw for raw, _, _ in mail] == [message()]
    assert damaged in caplog.text
    assert "secret" not in caplog.text
