"""A container that is cut or has a wrong byte gives all of its mail, or is named as an omission."""

import bz2
import gzip
import io
import lzma
import random
import re
import struct
import tarfile
import zipfile
from collections.abc import Container
from functools import partial
from typing import NamedTuple

import lz4.block
import lz4.frame
import pytest

from nbmail.sources import discover
from nbmail.sources.files import compression
from nbmail.sources.ledger import Omission
from tests.outlook.builders import item, msg, olm, olm_message, tnef
from tests.outlook.pst_builder import pst
from tests.sources.test_containers import box, emlx
from tests.sources.test_walk import UUID, new_walk, zstd
from tests.support import message, write

FILES = {"Inbox": box("a", "b"), "c.eml": message("c"), "Old/d.mbox": box("d")}


class Sample(NamedTuple):
    name: str
    data: bytes
    count: int
    unseen_cuts: Container[int] = ()
    """The lengths at which what is left is a sound file."""
    unseen_flips: Container[int] = ()
    """The places that no checksum covers."""


class Pipe(io.BytesIO):
    def seek(self, *_):
        raise OSError


def zip_of(files, method=zipfile.ZIP_STORED, output=io.BytesIO, **options):
    data = output()
    with zipfile.ZipFile(data, "w") as archive:
        for name, content in files.items():
            entry = zipfile.ZipInfo(name)
            entry.compress_type, entry.create_system, entry.external_attr = method, 3, 0o100644 << 16
            with archive.open(entry, "w", **options) as member:
                member.write(content)
    return data.getvalue()


def tar_of(files, form=tarfile.GNU_FORMAT):
    """A tar without the padding after its end."""
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w", format=form) as archive:
        for name, content in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
        size = data.tell()
    return data.getvalue()[: size + 1024]


def dovecot_lz4(raw):
    chunk = lz4.block.compress(raw, store_size=False)
    return compression.DOVECOT_LZ4 + struct.pack(">II", 1 << 16, len(chunk)) + chunk


def zstandard(data):
    return zstd.compress(data, options={zstd.CompressionParameter.checksum_flag: 1})


def parallel_zstandard(data):
    return struct.pack("<III", 0x184D2A50, 4, len(zstandard(data))) + zstandard(data)


COMPRESSIONS = {
    "gz": partial(gzip.compress, mtime=0),
    "bz2": partial(bz2.compress, compresslevel=1),
    "xz": partial(lzma.compress, preset=0),
    "zst": zstandard,
    "lz4": partial(lz4.frame.compress, content_checksum=True),
}


def samples():
    for suffix, compress in COMPRESSIONS.items():
        first, second, tar = compress(box("a", "b")), compress(box("c")), tar_of(FILES)
        yield Sample(f"two-streams.mbox.{suffix}", first + second, 3, [len(first)])
        yield Sample(f"no-suffix-{suffix}", first, 2, [0, 1])
        yield Sample(f"one.eml.{suffix}", compress(message()), 1)
        yield Sample(f"cur/{suffix}", compress(message()), 1, [0, 1])
        yield Sample(f"two-streams.tar.{suffix}", compress(tar[:1024]) + compress(tar[1024:]), 4)
    first, second = COMPRESSIONS["xz"](box("a")), COMPRESSIONS["xz"](box("b"))
    yield Sample("padded.xz", first + bytes(8) + second + bytes(4), 2, range(len(first), len(first) + 9, 4))
    yield Sample("padded.bz2", bz2.compress(box("a")) + bytes(9), 1)
    yield Sample("parallel.tzst", parallel_zstandard(tar_of(FILES)), 4)
    data = lzma.compress(box("a", "b"), lzma.FORMAT_ALONE, preset=0)
    yield Sample("old.mbox.lzma", data, 2)
    data = dovecot_lz4(message())
    yield Sample("cur/dovecot-lz4", data, 1, [0, 1], range(23, len(data)))
    contents = {place for start in (512, 1536, 2560) for place in range(start, start + 512)}
    yield Sample("plain.tar", tar_of(FILES), 4, unseen_flips=contents)
    yield Sample("no-suffix-tar", tar_of(FILES, tarfile.USTAR_FORMAT), 4, range(124), contents)
    for method in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA):
        yield Sample(f"method-{method}.zip", zip_of(FILES, method), 4)
    yield Sample("no-suffix-zip", zip_of(FILES), 4, [0, 1])
    yield Sample("streamed.zip", zip_of(FILES, zipfile.ZIP_DEFLATED, Pipe, force_zip64=True), 4)
    inner = {"a.docx": zip_of({"a.xml": b"<a/>"}), "empty.zip": zip_of({}), "b.zip": zip_of({"e.eml": message("e")})}
    yield Sample("nested.zip", zip_of(inner | FILES), 5)
    yield Sample("nested.tgz", gzip.compress(tar_of({"a.zip": zip_of({"b.bz2": bz2.compress(box("a"))})}), mtime=0), 1)
    yield Sample("mac.olm", olm({f"Local/Entwürfe/message_{n}.xml": olm_message(str(n)) for n in range(2)}), 2)
    yield Sample("store.pst", pst({"Inbox": [item("a"), item("b")]}), 2)
    for name, data in (("one.msg", msg(item("a"))), ("winmail.dat", tnef(item("a")))):
        yield Sample(name, data, 1, unseen_flips=range(4, len(data)))


SAMPLES = list(samples())


def outcome(folder, name, data):
    """Read a file that lies beside sound mail. Return its messages, and whether an omission names it."""
    path, walk = write(folder / "mail" / name, data), new_walk(folder)
    (folder / "mail/new").mkdir(exist_ok=True)
    write(folder / "mail/sound.eml", message("sound"))
    messages = []
    for file in discover.mail_files(folder / "mail", walk):
        try:
            messages += [found.raw for found in file.messages() if found.raw != message("sound")]
        except Omission as omission:
            walk.findings.omit(omission.entry)
    return sorted(messages), any(omitted.startswith(str(path)) for omitted in walk.findings.omissions)


def flipped(data, place, bits=0x55):
    return data[:place] + bytes([data[place] ^ bits]) + data[place + 1 :]


def test_each_compression_has_a_sample():
    for signature in compression.MODULES:
        assert any(re.match(signature, sample.data) for sample in SAMPLES)


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda sample: sample.name)
def test_a_cut_or_a_flipped_byte_gives_all_the_mail_or_an_omission(tmp_path, sample):
    name, data, chance = sample.name, sample.data, random.Random(sample.name)
    whole, is_named = outcome(tmp_path / "sound", name, data)
    assert (len(whole), is_named) == (sample.count, False)
    places = [chance.randrange(4), len(data) - chance.randint(1, 22), *chance.sample(range(len(data)), 6)]
    harmed = {f"cut at {place}": data[:place] for place in places if place not in sample.unseen_cuts}
    for place in places:
        if place not in sample.unseen_flips:
            harmed[f"flip at {place}"] = flipped(data, place, chance.randrange(1, 256))
    for harm, damaged in harmed.items():
        messages, is_named = outcome(tmp_path / harm, name, damaged)
        assert is_named or messages == whole, harm


def named_faults():
    nested = zip_of({"a.mbox": box("a"), "a.docx": zip_of({"a.xml": b"<a/>"}), "b.mbox": box("b")})
    yield "holds-a-zip.zip", nested[: nested.index(b"b.mbox")]
    for name, data in (("a.zip", zip_of(FILES)), ("a.olm", olm({f"message_{n}.xml": olm_message("a") for n in "12"}))):
        yield f"long-comment-{name}", flipped(data, data.index(b"PK\x01\x02") + 33)
        yield (
            f"renamed-{name}",
            b".xml".join(data.rsplit(b".eml", 1)) if "zip" in name else b".xmm".join(data.rsplit(b".xml", 1)),
        )
    for suffix, compress in COMPRESSIONS.items():
        yield f"second-stream.{suffix}", compress(box("a")) + flipped(compress(box("b")), 1)
    yield "empty.zip", b""
    store = pst({"Inbox": [item("a")]})
    yield "item-class.pst", flipped(store, store.index("IPM.Note".encode("utf-16-le")))
    tar = tar_of(FILES)
    yield "hole.tar", tar[:1024] + bytes(1024) + bytes(512) + tar[2048:]
    yield "unfinished.tar", tar[:1024] + bytes(3 << 20)
    yield "zeroed-start.tar", bytes(512) + tar[512:]
    inner = f"W.mbox/{UUID}/Data"
    apple = zip_of({f"{inner}/Messages/1.partial.emlx": emlx("a", 0), f"{inner}/Attachments/1/2/a.pdf": b"%PDF-1"})
    yield "attachment.zip", apple.replace(b"%PDF-1", b"%PDF-2")
    yield "flags.zip", zip_of({"Inbox": box("a"), "Inbox.msf": b"// mork"}).replace(b"mork", b"murk")


@pytest.mark.parametrize(("name", "data"), [pytest.param(*fault, id=fault[0]) for fault in named_faults()])
def test_damage_that_the_libraries_pass_over_is_named_on_every_pass(tmp_path, name, data):
    assert outcome(tmp_path, name, data)[1]
    walk = new_walk(tmp_path)
    for file in discover.mail_files(tmp_path / "mail", walk):
        list(file.messages())
    assert walk.findings.omissions


def test_a_member_whose_type_has_become_a_link_is_still_read(tmp_path):
    data = zip_of({"a.eml": message()})
    assert outcome(tmp_path, "a.zip", flipped(data, data.index(b"PK\x01\x02") + 41, 0x20)) == ([message()], False)


def test_mail_that_only_resembles_an_archive_is_read(tmp_path):
    assert outcome(tmp_path / "a", "unpacked-by-a-browser.mbox.gz", box("a")) == ([message("a")], False)
    raw = message(body="x" * (256 - len(message(body=""))) + "mustard\n")
    assert outcome(tmp_path / "b", "saved", raw) == ([raw], False)
