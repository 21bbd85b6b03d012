"""Read the text of Word's .doc (MS-DOC) and of Outlook's .msg (MS-OXMSG), which are compound files."""

import io
import struct
from collections.abc import Iterator

from nbmail.patterns import regex

_FIRST_WORD_97 = 0xC0
_IS_ENCRYPTED, _USES_SECOND_TABLE = 0x100, 0x200
_TEXT_BOUNDS_AT, _PIECE_TABLE_AT = 0x18, 0x1A2
_FORMATTING, _ONE_BYTE_EACH = 1, 1 << 30
_FIELD_CODE_OR_SOFT_HYPHEN = regex("\x13[^\x13-\x15]*+|\x1f")
_MSG_TEXT = regex(r"__substg1\.0_(?:0037|0C1A|0E04|1000)001([EF])")  # subject, sender, recipients and body


def compound_file_text(data: bytes) -> Iterator[str]:
    """Yield the text of a document or a message. Any other compound file has none."""
    import olefile  # slow to import, and only a worker needs it

    with olefile.OleFileIO(io.BytesIO(data)) as file:
        if file.exists("EncryptedPackage"):
            raise ValueError("encrypted")
        if file.exists("WordDocument"):
            stream = file.openstream("WordDocument").read()
            version, flags = struct.unpack_from("<2xH6xH", stream)
            if flags & _IS_ENCRYPTED:
                raise ValueError("encrypted")
            if version < _FIRST_WORD_97:
                start, end = struct.unpack_from("<II", stream, _TEXT_BOUNDS_AT)
                yield stream[start:end].decode("cp1252", "replace")
            else:
                table = file.openstream("1Table" if flags & _USES_SECOND_TABLE else "0Table").read()
                yield _FIELD_CODE_OR_SOFT_HYPHEN.sub("", "".join(_word_pieces(stream, table)))
        for path in file.listdir():
            if found := _MSG_TEXT.fullmatch(path[-1]):
                yield (
                    file.openstream(path).read().decode("utf-16-le" if found[1] == "F" else "cp1252", "replace") + "\n"
                )


def _word_pieces(stream: bytes, table: bytes) -> Iterator[str]:
    """Yield the pieces of a document's text in the order of its piece table (MS-DOC, section 2.4.1)."""
    (at,) = struct.unpack_from("<I", stream, _PIECE_TABLE_AT)
    while table[at] == _FORMATTING:
        at += 3 + struct.unpack_from("<H", table, at + 1)[0]
    count = (struct.unpack_from("<I", table, at + 1)[0] - 4) // 12
    positions = struct.unpack_from(f"<{count + 1}I", table, at + 5)
    for number in range(count):
        (offset,) = struct.unpack_from("<2xI", table, at + 5 + 4 * len(positions) + 8 * number)
        length = positions[number + 1] - positions[number]
        if offset & _ONE_BYTE_EACH:
            start = (offset ^ _ONE_BYTE_EACH) // 2
            yield stream[start : start + length].decode("cp1252", "replace")
        else:
            yield stream[offset : offset + 2 * length].decode("utf-16-le", "replace")
