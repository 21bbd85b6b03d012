"""Ask the process that listens under a name. The filter waits for this module to load, so it imports little."""

import os
import sys
import time

from nbmail.channel import frames

if sys.platform == "win32":
    from nbmail.channel.named_pipes import connect
else:
    from nbmail.channel.unix_sockets import connect


def ask(home: str | os.PathLike[str], name: str, request: bytes, patience: float = 3.0) -> bytes | None:
    """Return the answer of this user's process for this data directory, or None if none comes whole and in time."""
    if len(request) > frames.MOST_BYTES:
        return None
    deadline = time.monotonic() + patience
    try:
        link = connect(os.fspath(home), name, deadline)
        try:
            frames.send(link, os.fsencode(os.path.abspath(home)), deadline)
            frames.send(link, request, deadline)
            return frames.receive(link, deadline)
        finally:
            link.close()
    except OSError:
        return None
