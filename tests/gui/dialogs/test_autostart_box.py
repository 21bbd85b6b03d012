from unittest.mock import Mock

from nbmail.errors import NbmailError
from nbmail.gui.parts.autostart_box import AutostartBox
from nbmail.integrations import autostart


def test_the_tick_switches_the_start_at_login_and_tells_of_a_failure(qtbot, library, monkeypatch):
    qtbot.addWidget(box := AutostartBox(library.home))
    for is_on in (True, False):
        box.tick.click()
        assert autostart.is_on() == is_on
    monkeypatch.setattr(autostart, "switch_on", Mock(side_effect=NbmailError("The disk is full.")))
    box.tick.click()
    assert (box.tick.isChecked(), box.problem.text()) == (False, "The disk is full.")


def test_the_demos_directory_cannot_be_started_at_login(qtbot, tmp_path):
    qtbot.addWidget(box := AutostartBox(tmp_path))
    assert not box.tick.isEnabled()
