"""Open compressed data. Each decompressor is imported when it is needed, since most runs meet none."""

import contextlib
import importlib
import io
import os
import re
import struct
import sys
from collections.abc import Iterator
from functools import partial
from typing import IO, cast

from nbmail.errors import NbmailError, cause_of
from nbmail.patterns import regex
from nbmail.sources.files.streams import JoinedStreams
from nbmail.sources.ledger import Cause, Omission

SUFFIXES = (".gz", ".bz2", ".xz", ".zst", ".lz4", ".lzma")

DOVECOT_LZ4 = b"Dovecot-LZ4\x0d\x2a\x9b\xc5"
_LARGEST_DOVECOT_CHUNK = 1 << 20  # Dovecot's own limit
_XZ_PADDING = 4
MODULES = {
    rb"\x1f\x8b\x08": "gzip",
    rb"BZh[1-9](?:1AY&SY|\x17rE8P\x90)": "bz2",
    rb"\xfd7zXZ\x00|\]\x00\x00[\x00-\xff]{2}\xff{8}": "lzma",
    # pzstd puts a frame with the size before each frame of content.
    rb"\x28\xb5\x2f\xfd|P\*M\x18\x04\x00\x00\x00": "compression.zstd"
    if sys.version_info >= (3, 14)
    else "backports.zstd",
    rb"\x04\x22\x4d\x18": "lz4.frame",
}
_SIGNATURE = regex(b"|".join([*MODULES, re.escape(DOVECOT_LZ4)]))


def is_compressed(opening: bytes) -> bool:
    """Tell from a file's first bytes whether `decompressed` can open it."""
    return _SIGNATURE.match(opening) is not None


def decompressed(file: IO[bytes]) -> IO[bytes]:
    """Open the content of a compressed file. Anything else is returned as it is."""
    file.seek(0)
    opening = file.read(len(DOVECOT_LZ4))
    if opening == DOVECOT_LZ4:
        return io.BytesIO(b"".join(_dovecot_chunks(file)))
    file.seek(0)
    name = next((name for signature, name in MODULES.items() if re.match(signature, opening)), None)
    if not name:
        return file
    module = importlib.import_module(name)
    if name == "bz2":
        return io.BufferedReader(JoinedStreams(file, module.BZ2Decompressor))
    if name == "lzma":
        form, padding = (module.FORMAT_ALONE, 0) if opening.startswith(b"]") else (module.FORMAT_XZ, _XZ_PADDING)
        return io.BufferedReader(JoinedStreams(file, partial(module.LZMADecompressor, form), padding))
    return cast(IO[bytes], module.open(file, "rb"))


def _dovecot_chunks(file: IO[bytes]) -> Iterator[bytes]:
    """Undo Dovecot's own framing of LZ4: the largest size of a chunk, then each chunk after its size."""
    import lz4.block

    (largest,) = struct.unpack(">I", file.read(4))
    prefix = file.read(4)
    while True:
        (size,) = struct.unpack(">I", prefix)
        chunk = file.read(min(size, 2 * _LARGEST_DOVECOT_CHUNK))  # what does not compress grows a little
        if len(chunk) < size:
            raise EOFError("it ends in the middle")
        yield lz4.block.decompress(chunk, min(largest, _LARGEST_DOVECOT_CHUNK))
        if not (prefix := file.read(4)):
            return


@contextlib.contextmanager
def naming_damage(path: str | os.PathLike[str]) -> Iterator[None]:
    """Turn a decompressor's or an archive's failure inside the block into an Omission."""
    try:
        yield
    except (NbmailError, MemoryError):
        raise
    except Exception as error:  # on damaged data, these libraries raise errors of every type
        if isinstance(error, OSError) and error.errno:
            raise Omission(path, Cause.UNREADABLE, cause_of(error)) from error
        raise Omission(path, Cause.DAMAGED, error) from error
