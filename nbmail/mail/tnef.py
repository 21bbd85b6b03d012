"""Open winmail.dat."""


def unpack_tnef(data: bytes) -> bytes | None:
    return None
