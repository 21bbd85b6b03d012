from pathlib import Path
from types import SimpleNamespace

import pytest
from PySide6.QtGui import QAction

from nbmail.gui.frame import sidebar as sidebar_module
from nbmail.gui.frame.sidebar import Sidebar
from nbmail.gui.frame.sidebar_delegate import COUNT
from nbmail.library.browse.views import View
from nbmail.library.catalog import Place
from nbmail.library.ingest.ledger import SourceState

SOURCE = Path("mail")


@pytest.fixture
def sidebar(qtbot):
    widget = Sidebar(QAction(checkable=True))
    qtbot.addWidget(widget)
    widget.resize(200, 500)
    widget.show()
    return widget


def show(sidebar, folders, count=1):
    counts = {Place(SOURCE, folder): count for folder in (None, *folders)}
    sidebar._show_places(SimpleNamespace(folder_counts=counts, sources={SOURCE: SourceState()}))


def names_under(sidebar, folder=None):
    item = sidebar.items[Place(SOURCE, folder)]
    return [item.child(at).text(0) for at in range(item.childCount()) if not item.child(at).isHidden()]


def test_folders_stand_in_order_with_the_inbox_first(sidebar):
    show(sidebar, ["work/b", "Zoo", "work", "INBOX", "old"])
    show(sidebar, ["work/b", "Zoo", "work", "INBOX", "work/A", "archive"], count=2)
    assert names_under(sidebar) == ["INBOX", "archive", "work", "Zoo"]
    assert names_under(sidebar, "work") == ["A", "b"]
    assert sidebar.items[Place(SOURCE, "Zoo")].data(0, COUNT) == "2"


def test_a_lone_folder_shows_once_it_has_a_sibling(sidebar):
    show(sidebar, ["a"])
    assert names_under(sidebar) == []
    show(sidebar, ["a", "b"])
    assert names_under(sidebar) == ["a", "b"]


def test_a_new_folder_keeps_what_is_current_collapsed_and_scrolled_to(sidebar):
    folders, chosen = ["a", "a/x", "b", "b/x", *(f"f{number}" for number in range(200))], []
    show(sidebar, folders)
    sidebar.point_at(Place(SOURCE, "b/x"))
    sidebar.items[Place(SOURCE, "a")].setExpanded(False)
    sidebar.verticalScrollBar().setValue(100)
    sidebar.chosen.connect(chosen.append)
    show(sidebar, [*folders, "new"])
    assert (sidebar.destination, chosen, sidebar.verticalScrollBar().value()) == (Place(SOURCE, "b/x"), [], 100)
    assert [sidebar.items[Place(SOURCE, name)].isExpanded() for name in "ab"] == [False, True]
    show(sidebar, ["a"])
    assert (sidebar.destination, chosen) == (View.ALL, [View.ALL])


def test_the_work_grows_in_step_with_the_folders(sidebar, monkeypatch):
    keys, insertions, name_order = [], [], sidebar_module._name_order
    monkeypatch.setattr(sidebar_module, "_name_order", lambda name: keys.append(name) or name_order(name))
    sidebar.model().rowsInserted.connect(lambda *_: insertions.append(1))
    folders = [f"f{number}" for number in range(500)]
    show(sidebar, folders)
    show(sidebar, folders, count=2)
    assert (len(keys), len(insertions)) == (501, 1)
