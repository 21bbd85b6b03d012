"""What nbmail reads from a real Thunderbird's index, against what that Thunderbird lists."""

import email
import re
import shutil
from pathlib import Path

import pytest

from nbmail.library.browse import listing
from nbmail.library.task import Task
from nbmail.sources.mbox.thunderbird_index import ThunderbirdIndex
from tests.integrations.thunderbird.store_mail import EXPORTED, INBOX
from tests.support import column, nbmail, write


def messages_in(store):
    """Offset → message. Thunderbird quotes every other line that begins with "From "."""
    entries = re.finditer(rb"(?ms)^From [^\n]*\n(.*?)\r?\n(?=^From |\Z)", store.read_bytes())
    return {entry.start(): entry[1].replace(b"\n>From ", b"\nFrom ") for entry in entries}


def read(stage, index_of=None):
    """Subject → flag names of what is kept, and the view. `index_of` is the stage whose index is put beside it."""
    store = Path(stage["store"])
    index = ThunderbirdIndex(Path(f"{(index_of or stage)['store']}.msf").read_bytes())
    messages = messages_in(store)
    view = index.view_of_mbox({offset: index.summary(raw) for offset, raw in messages.items()})
    subjects = {place: email.message_from_bytes(raw)["Subject"] for place, raw in messages.items()}
    return {subjects[place]: sorted(flag.name for flag in flags) for place, flags in view.flags.items()}, view


@pytest.mark.parametrize(
    ("name", "deleted"),
    [
        ("triaged", 3),
        ("grown", 3),
        ("emptied", 2),
        ("local", 1),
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


@pytest.mark.parametrize("pack", [None, "zip", "gztar"])
@pytest.mark.parametrize("name", ["triaged", "grown", "local", "maildir", "compacted", "headers only"])
def test_nbmail_lists_what_thunderbird_lists_with_its_flags(stored, library, tmp_path, name, pack):
    folder, shown = Path(stored(name)["store"]).parent, dict(stored(name)["listing"])
    told = nbmail("add", shutil.make_archive(tmp_path / "packed", pack, folder) if pack else folder).out
    if name == "headers only":
        del shown["newer"]
        assert "lists 1 more that it has not downloaded" in told
    copies = listing.listed_copies(library, *listing.choose(library, listing.Filter(), Task()))
    assert sorted(
        (copy.brief.subject, sorted(flag.name for flag in copy.situation.flags)) for copy in copies
    ) == sorted(shown.items())


def test_a_change_to_the_index_alone_is_picked_up(stored, tmp_path):
    shutil.copytree(Path(stored("triaged")["store"]).parent, tmp_path / "mail")
    for stage, count in (("unsaved", len(INBOX)), ("triaged", len(INBOX) - 3)):
        shutil.copy(f"{stored(stage)['store']}.msf", tmp_path / "mail")
        nbmail("add", tmp_path / "mail")
        assert len(column("id")) == count


def test_an_imap_folder_that_was_never_downloaded_is_counted(stored, tmp_path):
    write(tmp_path / "ImapMail/host/INBOX.msf", Path(f"{stored('headers only')['store']}.msf").read_bytes())
    assert "Thunderbird lists 8 more" in nbmail("add", tmp_path).out


def test_thunderbird_shows_every_folder_of_an_export(stored):
    others = {"Only above": [], "Odd": ["first", "one header", "wide"]}
    assert stored("export") == {name: ["exported"] for name in EXPORTED.values()} | others
