"""The stores of other mail programs are named as omissions, with the way to get their mail out."""

import contextlib
import sqlite3

import pytest

from tests.sources.test_containers import tree, zipped
from tests.support import column, message, nbmail, write

OUTLOOKS = b"\xd0\r\0\0" + bytes(28) + b"crSM" + bytes(4) + message().replace(b"\n", b"\r")


def database(*tables):
    with contextlib.closing(sqlite3.connect(":memory:")) as connection:
        for table in tables:
            connection.execute(f"CREATE TABLE {table} (id)")
        return connection.serialize()


STORES = {
    "a.olk15MsgSource": (OUTLOOKS, "Outlook for Mac; export it from Outlook as an .olm"),
    "x00_1.olk14Message": (b"\0\1", "Outlook for Mac"),
    "renamed": (OUTLOOKS, "Outlook for Mac"),
    "mail_data.dat": (database("LocalMailContents"), "eM Client; export its folders from there as .eml"),
    "Store.db": (database(*(f"Table{number}" for number in range(200)), "Messages"), "Mailbird; export"),
    "Store - Copy.db": (database("Folders_Messages", "FTS_Messages"), "Mailbird"),
    "HxStore.hxd": (b"Nostromo" + bytes(99), "Windows Mail or the new Outlook for Mac; add the account"),
    "store.vol": (b"1234\xef\xcd\xab\x89" + bytes(99), "Windows Mail"),
}


@pytest.mark.parametrize("is_zipped", [False, True])
def test_each_store_is_named_beside_mail_that_is_read(tmp_path, is_zipped):
    files = {name: content for name, (content, _) in STORES.items()} | {"a.eml": message("read")}
    source = write(tmp_path / "a.zip", zipped(files)) if is_zipped else tree(tmp_path, files)
    nbmail("add", source, code=1)
    ledger = nbmail("sources", "--files").out
    for name, (_, advice) in STORES.items():
        assert f"{name} holds mail in the format of {advice}" in ledger
    assert column("subject") == ["read"]


def test_a_profile_of_outlook_for_mac_is_one_omission(tmp_path):
    tree(tmp_path, {f"Data/Message Sources/{number}/a.olk15MsgSource": OUTLOOKS for number in range(3)})
    error = nbmail("add", tmp_path, code=1).err
    assert "Message Sources holds mail" in error
    assert error.count("Outlook for Mac") == 1


def test_other_files_with_such_names_are_not_mail(tmp_path):
    files = {"store.db": database("Products"), "Nostromo": b"Nostromo, a novel\n", "mail_data.dat": b"1 2 3\n"}
    nbmail("add", tree(tmp_path, files | {"a.eml": message()}))
