"""Work on mail in Thunderbird, and keep its folders' files at each stage for test_index.py.

A stage is a folder with `Box` and `Box.msf`, and Thunderbird's own listing of it at that moment.
"""

import json
import shutil
import sys
from pathlib import Path

from tests.dovecot import dovecot
from tests.support import message, nbmail, write_mbox

from .driver import raise_loopback, running, wait_for
from .store_mail import EXPORTED, FOLDERS, INBOX, MARKS


def mail(subject):
    headers = "" if subject == "no id" else f"Message-ID: <{subject.replace(' ', '.')}@example.org>\n"
    return message(subject, f"About {subject}.\nFrom here on, nothing.\n", headers=headers)


class Stages:
    def __init__(self, folder, thunderbird, server):
        self.folder, self.thunderbird, self.server = folder, thunderbird, server
        self.seen = {}

    def upload(self, folder, *subjects):
        for subject in subjects:
            self.server.append(folder, None, None, mail(subject))

    def keep(self, stage, folder, save=True):
        destination = self.folder / "stages" / stage
        destination.mkdir(parents=True)
        listing = self.thunderbird.do("snapshot", folder, str(destination), save)
        self.seen[stage] = {"store": str(destination / "Box"), "listing": listing}

    def on_server(self, folder, *criteria):
        self.server.select(folder)
        return len(self.server.search(None, *criteria)[1][0].split())

    def triage(self):
        do, inbox = self.thunderbird.do, "lin/INBOX"
        self.thunderbird.sync(inbox)
        self.keep("unsaved", inbox, save=False)
        self.thunderbird.sync("max/INBOX")
        for how in MARKS:
            do("mark", inbox, how, how)
        do("remove", inbox, ["deleted", "deleted last"])
        do("move", inbox, ["moved"], "lin/Archive")
        wait_for("the deletions", lambda: self.on_server("INBOX", "UNDELETED") == len(INBOX) - 3)
        for folder in (inbox, "lin/Archive", "max/INBOX"):
            self.thunderbird.sync(folder)
        self.keep("triaged", inbox)
        self.keep("maildir", "max/INBOX")

        self.upload("INBOX", "newer")
        self.thunderbird.until("fetchHeaders", inbox)
        self.keep("headers only", inbox)
        do("download", inbox)
        self.keep("grown", inbox)

    def compact_and_repair(self):
        do, folder = self.thunderbird.do, "lin/Tidied"
        self.upload("Tidied", "at the top", "before compacting", "further down")
        self.thunderbird.sync(folder)
        do("showDeletedMail", "lin")
        do("remove", folder, ["before compacting"])
        self.thunderbird.until("listing", folder, is_right=lambda listing: "DELETED" in listing["before compacting"])
        self.keep("struck through", folder)
        do("compact", folder)
        self.thunderbird.until("listing", folder, is_right=lambda listing: "before compacting" not in listing)
        self.keep("compacted", folder)
        do("repair", folder)
        self.thunderbird.until("listing", folder, is_right=lambda listing: listing == self.seen["compacted"]["listing"])
        self.keep("repaired", folder)

    def empty_a_folder(self):
        self.upload("Emptied", "first", "second one")
        self.thunderbird.sync("lin/Emptied")
        self.server.select("Emptied")
        self.server.store("1:*", "+FLAGS", r"(\Deleted)")
        self.server.expunge()
        self.thunderbird.sync("lin/Emptied")
        self.keep("emptied", "lin/Emptied")

    def change_uidvalidity(self):
        self.upload("Renumbered", "lost by the server", "twice")
        self.thunderbird.sync("lin/Renumbered")
        self.server.select("INBOX")
        self.server.delete("Renumbered")
        self.server.create("Renumbered")
        self.upload("Renumbered", "twice")

        def listing():
            self.thunderbird.until("fetchHeaders", "lin/Renumbered")
            return list(self.thunderbird.do("listing", "lin/Renumbered"))

        wait_for("the new numbers", listing, lambda subjects: subjects == ["twice"])
        self.thunderbird.do("download", "lin/Renumbered")
        self.keep("renumbered", "lin/Renumbered")

    def use_local_folders(self):
        self.thunderbird.do("deliver", "Inbox", [mail(subject).decode() for subject in ("junk", "deleted", "plain")])
        self.thunderbird.do("mark", "Inbox", "junk", "junk")
        self.thunderbird.do("remove", "Inbox", ["deleted"])
        self.keep("local", "Inbox")

    def open_an_export(self):
        """Follow the guide: with Thunderbird closed, copy the export into its Local Folders."""
        labelled = [message("exported", headers=f"X-GM-THRID: 1\nX-Gmail-Labels: {name}\n") for name in EXPORTED]
        nbmail("add", write_mbox(self.folder / "takeout", labelled))
        odd = [message("first"), b"Subject: one header\n\nHello.\n", b"To  : <lin@example.org>\n" + message("wide")]
        nbmail("add", write_mbox(self.folder / "Odd", odd))
        nbmail("export", self.folder / "export", "--format", "mbox-folders")
        profile = shutil.copytree(self.folder / "profile", self.folder / "second profile", symlinks=True)
        known = [path.stem for path in (profile / "Mail/Local Folders").iterdir()]
        shutil.copytree(self.folder / "export", profile / "Mail/Local Folders", dirs_exist_ok=True)
        with running(profile) as thunderbird:
            self.seen["export"] = thunderbird.do("readNewFolders", known)

    def quit(self):
        """Note an account's folders where they lie, with the files as Thunderbird leaves them."""
        folders = {}
        for name in ("INBOX", "Archive", "Emptied"):
            store, listing = (self.thunderbird.do(step, f"lin/{name}") for step in ("pathOf", "listing"))
            folders[name] = {"store": store, "listing": listing}
        self.thunderbird.quit()
        self.seen["quit"] = {"account": str(Path(store).parent), "folders": folders}


def main(folder):
    raise_loopback()
    with dovecot("maildir:~/store") as (server, port), running(folder / "profile") as thunderbird:
        stages = Stages(folder, thunderbird, server)
        for name in FOLDERS:
            server.create(name)
        stages.upload("INBOX", *INBOX)
        # Every user name opens the same mail.
        thunderbird.add_imap_account("lin", port, FOLDERS)
        thunderbird.add_imap_account("max", port, FOLDERS, "maildirstore")
        try:
            stages.triage()
            stages.empty_a_folder()
            stages.change_uidvalidity()
            stages.use_local_folders()
            stages.compact_and_repair()
            stages.quit()
            stages.open_an_export()
        finally:
            (folder / "seen.json").write_text(json.dumps(stages.seen), "utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
