import contextlib

import pytest

from nbmail.gui.frame.window import Window
from nbmail.gui.language import apply_language
from nbmail.library.library import Library
from tests.gui.user import User
from tests.support import many, nbmail, teach, write_mbox


@pytest.fixture
def start(qtbot):
    """Opens a window on these paths. With `wait`, until it has read and scored them."""
    with contextlib.ExitStack() as stack:

        def opened(*paths, wait=True, **options):
            library = stack.enter_context(Library(**options))
            apply_language(library)
            window = Window(library, paths)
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


@pytest.fixture
def categorized_box(tmp_path):
    """Labels, two categories, and folders to learn from: enough for every page and dialog to have something on it."""
    teach(tmp_path)
    folders = {"Inbox": many("spam", 20) + many("ham", 20), "Junk": many("spam", 12, 50), "Sent": many("ham", 12, 50)}
    for name, mail in {**folders, "Trips": many("ham", 6, 100)}.items():
        write_mbox(tmp_path / f"mail/{name}.mbox", mail)
    for start, name in ((0, "Work"), (8, "Home")):
        nbmail("categorize", name, write_mbox(tmp_path / name, many("ham", 8, start)))
    nbmail("rules", "add", "--domain", "example.com", "--verdict", "spam")
    return tmp_path / "mail"
