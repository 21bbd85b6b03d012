import contextlib

import pytest

from nbmail.gui.frame.window import Window
from nbmail.library.library import Library
from tests.gui.user import User
from tests.support import many, teach, write_mbox


@pytest.fixture
def start(qtbot):
    """Opens a window on these paths. With `wait`, until it has read and scored them."""
    with contextlib.ExitStack() as stack:

        def opened(*paths, wait=True, **options):
            window = Window(stack.enter_context(Library(**options)), paths)
            user = User(window, qtbot)
            stack.callback(user.leave)
            window.resize(1280, 720)
            window.show()
            user.activate()
            if wait:
                user.settle()
            return user

        yield opened


@pytest.fixture
def box(tmp_path):
    """Spam and ham by turns, starting with spam."""
    mail = [raw for pair in zip(many("spam", 30), many("ham", 30), strict=True) for raw in pair]
    return write_mbox(tmp_path / "mail/Inbox.mbox", mail)


@pytest.fixture
def user(start, box):
    return start(box)


@pytest.fixture
def taught(start, box, tmp_path):
    teach(tmp_path)
    return start(box)
