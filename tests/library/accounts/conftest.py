import contextlib

import pytest

from tests.imap_server import served


@pytest.fixture
def serve(tmp_path):
    with contextlib.ExitStack() as stack:
        yield lambda settings="": stack.enter_context(served(tmp_path, settings))


@pytest.fixture
def server(serve):
    return serve()
