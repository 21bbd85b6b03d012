"""What nbmail reads from a real Thunderbird's index, against what that Thunderbird lists."""

import email
import re
from pathlib import Path

import pytest

from nbmail.sources.thunderbird_index import ThunderbirdIndex


def messages_in(store):
    """Offset or file name → message. Thunderbird quotes every other line that begins with "From "."""
    if store.is_dir():
        return {path.name: path.read_bytes() for path in (store / "cur").iterdir()}
    entries = re.finditer(rb"(?ms)^From [^\n]*\n(.*?)\r?\n(?=^From |\Z)", store.read_bytes())
    return {entry.start(): entry[1].replace(b"\n>From ", b"\nFrom ") for entry in entries}


def read(stage, index_of=None):
    """Subject → flag names of what is kept, and the view. `index_of` is the stage whose index is put beside it."""
    store = Path(stage["store"])
    index = ThunderbirdIndex(Path(f"{(index_of or stage)['store']}.msf").read_bytes())
    messages = messages_in(store)
    view = (index.view_of_maildir if store.is_dir() else index.view_of_mbox)(messages.items())
    subjects = {place: email.message_from_bytes(raw)["Subject"] for place, raw in messages.items()}
    return {subjects[place]: sorted(flag.name for flag in flags) for place, flags in view.flags.items()}, view


@pytest.mark.parametrize(
    ("name", "deleted"),
    [
        ("triaged", 3),
        ("grown", 3),
        ("emptied", 2),
        ("local", 1),
        ("maildir", 0),
        ("struck through", 0),
        ("compacted", 0),
    ],
)
def test_what_is_kept_is_what_thunderbird_lists(stored, name, deleted):
    kept, view = read(stored(name))
    assert kept == stored(name)["listing"]
    assert (len(view.deleted), view.in_doubt, view.not_downloaded) == (deleted, 0, 0)


def test_after_quitting_each_folder_is_as_thunderbird_listed_it(stored):
    folders = stored("quit")["folders"]
    assert {name: read(folder)[0] for name, folder in folders.items()} == {
        name: folder["listing"] for name, folder in folders.items()
    }
    assert list(folders["Archive"]["listing"]) == ["moved"]


def test_each_mark_becomes_its_flag(stored):
    kept, _ = read(stored("triaged"))
    for mark in ("seen", "junk", "starred", "answered", "forwarded"):
        assert mark.upper() in kept[mark]
    assert kept["plain"] == []
    assert "DELETED" in read(stored("struck through"))[0]["before compacting"]
    assert read(stored("local"))[0]["junk"] == ["JUNK"]


def test_mail_that_was_never_downloaded_is_counted(stored):
    kept, view = read(stored("headers only"))
    assert (set(stored("headers only")["listing"]) - set(kept), view.not_downloaded) == ({"newer"}, 1)


def test_a_new_uidvalidity_keeps_what_the_server_lost_and_repeats_nothing(stored):
    kept, view = read(stored("renumbered"))
    assert (set(kept), len(view.flags), len(view.repeated), view.in_doubt) == ({"lost by the server", "twice"}, 2, 1, 1)


def test_no_index_from_another_time_or_folder_loses_a_listed_message(stored):
    inbox = ["unsaved", "triaged", "headers only", "grown"]
    names = [*inbox, "struck through", "compacted", "emptied", "renumbered", "local"]
    for name in names:
        everything = {
            email.message_from_bytes(raw)["Subject"] for raw in messages_in(Path(stored(name)["store"])).values()
        }
        for other in (*names, "repaired", "maildir"):
            # A later index of the very same file rightly knows of later deletions.
            if name != "unsaved" or other not in inbox[1:]:
                assert set(read(stored(name), stored(other))[0]) >= everything & set(stored(name)["listing"]), other
