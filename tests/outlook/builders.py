"""Build Outlook's items, and its formats for single messages, from invented mail."""

import io
import struct
import zipfile
import zlib
from dataclasses import dataclass, field
from xml.sax.saxutils import escape, quoteattr

from nbmail.mail.outlook.items import MapiTag

MARCH_2024 = 133540128000000000  # 2024-03-04 08:00 UTC, in Windows's ticks
INTEGER, OBJECT, STRING, UNICODE, TIME, BINARY = 0x03, 0x0D, 0x1E, 0x1F, 0x40, 0x102


def properties(**values):
    """Map tags to (type, bytes). The names are those of `MapiTag`, and a pair is taken as it is."""
    return {MapiTag[name.upper()]: _typed(value) for name, value in values.items() if value is not None}


def _typed(value):
    if isinstance(value, str):
        return UNICODE, value.encode("utf-16-le")
    if isinstance(value, int):
        return (TIME, struct.pack("<Q", value)) if value >> 32 else (INTEGER, struct.pack("<I", value))
    return value if isinstance(value, tuple) else (BINARY, value)


@dataclass
class Item:
    values: dict
    recipients: list = field(default_factory=list)
    attachments: list = field(default_factory=list)
    """Each is (properties, an attached Item or None)."""


def item(subject="Hello", attachments=(), recipients=None, **values):
    usual = {"message_class": "IPM.Note", "author_name": "Ada", "author_address": "ada@example.org"}
    usual |= {"submit_time": MARCH_2024, "body": "Some text.\r\n", "subject": subject}
    to_lin = [properties(recipient_type=1, display_name="Lin", address="lin@example.org")]
    return Item(properties(**usual | values), to_lin if recipients is None else recipients, list(attachments))


def attached(name, content, **values):
    if isinstance(content, Item):
        return properties(attachment_method=5, display_name=name), content
    return properties(**{"attachment_method": 1, "file_name": name, "attachment_data": content} | values), None


def crc(data):
    return zlib.crc32(data, 0xFFFFFFFF) ^ 0xFFFFFFFF


def compressed_rtf(rtf):
    """Compress RTF. The first reference is to the window that every reader starts with."""
    assert rtf.startswith(b"{\\rtf1")
    tokens, position = [struct.pack(">H", 6 - 2)], 6
    while position < len(rtf):
        earlier = rtf.rfind(rtf[position : position + 8], max(position - 4000, 0), position + 7)
        is_repeat = earlier >= 0 and position + 8 <= len(rtf)
        tokens.append(struct.pack(">H", (207 + earlier) % 4096 << 4 | 8 - 2) if is_repeat else rtf[position:][:1])
        position += 8 if is_repeat else 1
    tokens.append(struct.pack(">H", (207 + len(rtf)) % 4096 << 4))
    runs = [tokens[start : start + 8] for start in range(0, len(tokens), 8)]
    packed = b"".join(bytes([sum(len(one) - 1 << n for n, one in enumerate(run))]) + b"".join(run) for run in runs)
    return struct.pack("<II4sI", len(packed) + 12, len(rtf), b"LZFu", crc(packed)) + packed


def padded(data, unit):
    return data + bytes(-len(data) % unit)


def tnef_attribute(level, code, data):
    return struct.pack("<BII", level, code, len(data)) + data + struct.pack("<H", sum(data) & 0xFFFF)


def tnef(message):
    def listed(values):
        named = struct.pack("<HH16sII4sI", INTEGER, 0x8000, bytes(16), 1, 2, b"x", 7)
        pieces = [struct.pack("<I", len(values) + 1), named]
        for tag, (kind, data) in values.items():
            sizes = b"" if kind in (INTEGER, TIME) else struct.pack("<II", 1, len(data))
            pieces.append(struct.pack("<HH", kind, tag) + sizes + padded(data, 4))
        return b"".join(pieces)

    rows = struct.pack("<I", len(message.recipients)) + b"".join(map(listed, message.recipients))
    pieces = [tnef_attribute(1, 0x69003, listed(message.values)), tnef_attribute(1, 0x69004, rows)]
    for values, inner in message.attachments:
        values = values | (properties(attachment_data=(OBJECT, bytes(16) + tnef(inner))) if inner else {})
        pieces += [tnef_attribute(2, 0x69002, bytes(14)), tnef_attribute(2, 0x69005, listed(values))]
    return b"\x78\x9f\x3e\x22\x01\x00" + b"".join(pieces)


def msg(message):
    def storage(values, header):
        streams, table = {}, header
        for tag, (kind, data) in values.items():
            if kind not in (INTEGER, TIME):
                streams[f"__substg1.0_{tag:04X}{kind:04X}"], data = data, struct.pack("<I", len(data))
            table += struct.pack("<HHI8s", kind, tag, 6, data)
        return streams | {"__properties_version1.0": table}

    def tree(message, padding):
        counts = len(message.recipients), len(message.attachments)
        entries = storage(message.values, struct.pack("<8x4I", *counts, *counts) + padding)
        for number, values in enumerate(message.recipients):
            entries[f"__recip_version1.0_#{number:08X}"] = storage(values, bytes(8))
        for number, (values, inner) in enumerate(message.attachments):
            own = {"__substg1.0_3701000D": tree(inner, b"")} if inner else {}
            entries[f"__attach_version1.0_#{number:08X}"] = storage(values, bytes(8)) | own
        return entries

    return compound_file(tree(message, bytes(8)))


def compound_file(root):
    """Write nested dicts of streams as a compound file of up to 6 MB (MS-CFB). Large streams come last."""
    end, free = 0xFFFFFFFE, 0xFFFFFFFF
    entries, large, mini, mini_table = [], [], bytearray(), []

    def chain(table, size, unit):
        start, count = len(table), -(-size // unit)
        table += [*range(start + 1, start + count), end][:count]
        return start if count else end

    def add(name, content):
        entry = {"name": name, "kind": 1, "right": free, "child": free, "start": 0, "size": 0}
        number = len(entries)
        entries.append(entry)
        if isinstance(content, dict):
            for child in sorted(content, key=lambda name: (len(name), name.upper()), reverse=True):
                sibling, entry["child"] = entry["child"], add(child, content[child])
                entries[entry["child"]]["right"] = sibling
        elif len(content) < 4096:
            entry.update(kind=2, size=len(content), start=chain(mini_table, len(content), 64))
            mini.extend(padded(content, 64))
        else:
            entry.update(kind=2, size=len(content))
            large.append((entry, content))
        return number

    add("Root Entry", root)
    packed_mini_table = struct.pack(f"<{len(mini_table)}I", *mini_table)
    sizes = [128 * len(entries), len(packed_mini_table), len(mini), *(len(content) for _, content in large)]
    table_sectors = sum(-(-size // 512) for size in sizes) // 127 + 1
    table = [0xFFFFFFFD] * table_sectors
    directory_at, mini_table_at, mini_at, *starts = (chain(table, size, 512) for size in sizes)
    entries[0].update(kind=5, start=mini_at, size=len(mini))
    for (entry, _), start in zip(large, starts, strict=True):
        entry["start"] = start
    directory = b"".join(
        struct.pack("<64sHBBI", one["name"].encode("utf-16-le"), 2 * len(one["name"]) + 2, one["kind"], 1, free)
        + struct.pack("<II36xIQ", one["right"], one["child"], one["start"], one["size"])
        for one in entries
    )
    header = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + struct.pack("<16x5H10x", 0x3E, 3, 0xFFFE, 9, 6)
    header += struct.pack("<8I", table_sectors, directory_at, 0, 4096, mini_table_at, -(-sizes[1] // 512), end, 0)
    header += struct.pack(f"<{table_sectors}I", *range(table_sectors)).ljust(436, b"\xff")
    packed_table = struct.pack(f"<{len(table)}I", *table).ljust(512 * table_sectors, b"\xff")
    parts = [header, packed_table, directory, packed_mini_table, bytes(mini), *(content for _, content in large)]
    return b"".join(padded(part, 512) for part in parts)


def olm_message(subject, body="Some text.", more="", files=None):
    """Write a message's XML. `files` maps the name of each attachment to its member."""
    listed = "".join(
        f"<messageAttachment OPFAttachmentName={quoteattr(name)} OPFAttachmentURL={quoteattr(member)}/>"
        for name, member in (files or {}).items()
    )
    fields = {"Subject": escape(subject), "Body": escape(body), "HTMLBody": escape(body), "AttachmentList": listed}
    fields |= {"SentTime": "2024-03-04T08:00:00", "MessageID": "1@example.org"}
    fields["FromAddresses"] = '<emailAddress OPFContactEmailAddressAddress="ada@example.org"/>'
    elements = "".join(f"<OPFMessageCopy{name}>{value}</OPFMessageCopy{name}>" for name, value in fields.items())
    return f'<emails elementCount="1"><email>{elements}{more}</email></emails>'


def olm(members):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as zipped:
        for name, content in members.items():
            with zipped.open(name, "w", force_zip64=True) as member:
                member.write(content.encode() if isinstance(content, str) else content)
    return data.getvalue()
