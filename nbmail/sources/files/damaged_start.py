"""Recognise an archive or a compressed file whose first bytes are cut or wrong, so that it passes for nothing else."""

import operator

from nbmail.sources.files import compression
from nbmail.sources.files.sniff import has_other_signature, may_be_mail

_SUFFIXES = (*compression.SUFFIXES, ".zip", ".tar", ".tgz", ".tbz", ".tbz2", ".txz", ".tzst")
_SHORTEST_ARCHIVE = 14  # bytes; bzip2 takes that many for no content
_SIGNATURES = (
    b"PK\x03\x04",
    # Two of gzip's three bytes would say too little, so these include its usual flags.
    b"\x1f\x8b\x08\x00",
    b"\x1f\x8b\x08\x08",
    *(b"BZh%d1AY&SY" % level for level in range(1, 10)),
    b"\xfd7zXZ\x00",
    b"]\x00\x00\x80\x00\xff\xff\xff\xff\xff\xff\xff\xff\x00",
    b"\x28\xb5\x2f\xfd",
    b"P*M\x18\x04\x00\x00\x00",
    b"\x04\x22\x4d\x18",
    compression.DOVECOT_LZ4,
)


def nearly_starts_with(opening: bytes, *signatures: bytes) -> bool:
    """Tell whether a file starts with one of these signatures, but for one wrong byte or a cut."""
    if len(opening) < 2:
        return False
    first, second = opening[:2]
    return any(
        sum(map(operator.ne, signature, opening)) == (0 if len(opening) < len(signature) else 1)
        for signature in signatures
        if signature[0] == first or signature[1] == second
    )


def is_damaged_archive(name: str, opening: bytes) -> bool:
    """Tell whether a file that cannot be opened as an archive was one. A browser may leave text under such a name."""
    has_the_name = name.endswith(_SUFFIXES) and (len(opening) < _SHORTEST_ARCHIVE or b"\0" in opening)
    return (
        (has_the_name or nearly_starts_with(opening, *_SIGNATURES))
        and may_be_mail(name)
        and not has_other_signature(opening)
    )
