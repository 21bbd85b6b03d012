"""A sitting with the add-on, and a restart. It has no network, and writes what it saw for test_add_on.py."""

import itertools
import json
import sys
from pathlib import Path

from tests.dovecot import dovecot

from .demo_mail import Mail, nbmail, teach_and_sort
from .driver import raise_loopback, running

OWN_FOLDER = "nbmail spam"
JUNK, NOT_JUNK = "100", "0"


class Sitting:
    def __init__(self, thunderbird, mail, phone, port):
        """`phone` is another client of the IMAP server at `port`."""
        self.thunderbird, self.mail, self.phone, self.port = thunderbird, mail, phone, port
        self.first = {verdict: self.take(verdict) for verdict in ("ham", "unsure", "spam")}
        self.moved = self.take("spam")
        self.numbers = itertools.count()

    def take(self, verdict):
        return self.mail[verdict].pop(0)

    def more_spam(self):
        """The clearest spam under a new Message-ID, since the demo has only so much."""
        original, new_id = self.first["spam"], f"copy{next(self.numbers)}@example.org"
        copy = Mail(new_id, original.path.parents[1] / f"{new_id}.eml")
        copy.path.write_text(original.text.replace(original.id, new_id), "ascii")
        return copy

    def deliver(self, folder, *mails):
        self.thunderbird.do("deliver", folder, [mail.text for mail in mails])

    def state_of(self, mail, user=None):
        return self.thunderbird.do("mail", user).get(mail.id)

    def upload(self, folder, mail, keywords=None):
        self.phone.append(folder, keywords, None, mail.text.encode())

    def move_on_phone(self, mail, folder):
        """Move a message to the inbox as a client does that knows nothing of junk keywords."""
        self.phone.select(f'"{folder}"')
        self.phone.store(self.number_on_server(mail), "+FLAGS", r"(\Deleted)")
        self.phone.expunge()
        self.upload("INBOX", mail)

    def number_on_server(self, mail):
        self.phone.noop()
        return self.phone.search(None, "HEADER", "Message-ID", f'"{mail.id}"')[1][0].decode()

    def fetch_and_filter(self, *folders):
        """Fetch new mail, and wait until a spam that came last has been moved."""
        last = self.more_spam()
        self.upload("INBOX", last)
        for folder in (*folders, "INBOX"):
            self.thunderbird.until("fetchHeaders", f"lin/{folder}")
        self.wait_until(last, OWN_FOLDER, JUNK, "lin")

    def wait_until(self, mail, folder, flag, user=None):
        self.thunderbird.until("mail", user, is_right=lambda seen: seen.get(mail.id) == [folder, flag])

    def open_popup(self, folder, mail, button_says, once_it_says):
        self.thunderbird.select(folder, [mail.id])
        label = self.thunderbird.until("buttonLabel", is_right=lambda label: button_says in (label or ""))
        self.thunderbird.do("openPopup")
        return label, self.thunderbird.read_page("popup", once_it_says)

    def close_popup(self):
        self.thunderbird.do("closePopup")
        self.thunderbird.until("hasPage", "popup", is_right=lambda has: not has)

    def open_options(self, once_it_says):
        self.thunderbird.do("openOptions")
        self.thunderbird.read_page("options", "Local Folders")
        return self.thunderbird.read_page("options", once_it_says)

    def change_option(self, script, stored):
        self.thunderbird.do("inPage", "options", script)
        read = "return window.wrappedJSObject.messenger.storage.local.get().then(JSON.stringify)"
        self.thunderbird.until("inPage", "options", read, is_right=lambda settings: stored in settings)

    def new_mail(self):
        mails, outgoing, sorted_away = self.first, self.take("spam"), self.take("spam")
        self.thunderbird.do("unloadBackground")  # as Thunderbird does when it is idle
        self.deliver("Sent", outgoing)
        self.deliver("Inbox", *mails.values())  # the spam is last, and on a second page
        self.deliver("Lists", sorted_away)
        self.wait_until(mails["spam"], "Inbox", JUNK)
        self.wait_until(sorted_away, "Lists", JUNK)
        seen = {name: self.state_of(mail) for name, mail in {**mails, "sent": outgoing}.items()}
        return {**seen, "label": mails["spam"].label(), "notifications": self.thunderbird.do("notifications")}

    def moving(self):
        held = self.take("spam")
        options = self.open_options("Connected")
        self.change_option("document.getElementById('move').click()", '"moveSpam":true')
        self.deliver("Inbox", self.moved)
        self.wait_until(self.moved, OWN_FOLDER, JUNK)
        choose = """const select = document.querySelector('select');
            select.value = [...select.options].find(({ text }) => text.startsWith('%s')).value;
            select.dispatchEvent(new Event('change'))"""
        self.change_option(choose % "Held", "Held")
        self.deliver("Inbox", held)
        self.wait_until(held, "Held", JUNK)
        self.change_option(choose % OWN_FOLDER, ':""')
        self.thunderbird.do("closeOptions")
        return {"options": options, "default": self.state_of(self.moved), "chosen": self.state_of(held)}

    def not_junk(self):
        mails = {name: self.more_spam() for name in ("filter", "$NotJunk", "NonJunk", r"\Flagged")}
        self.filed, self.rescued = self.more_spam(), self.more_spam()
        tags = self.thunderbird.do("tags")
        self.phone.create("Junk")
        self.thunderbird.add_imap_account("lin", self.port, ["Junk"])
        self.thunderbird.do("addNotJunkFilter", "lin/INBOX", mails["filter"].id)
        for name, mail in mails.items():
            self.upload("INBOX", mail, None if name == "filter" else f"({name})")
        self.upload("INBOX", self.filed)
        self.upload("Junk", self.rescued)
        self.fetch_and_filter("Junk")
        return {
            "states": {name: self.state_of(mail, "lin") for name, mail in mails.items()},
            "filed": self.state_of(self.filed, "lin"),
            "tags": [tags, self.thunderbird.do("tags")],
        }

    def tagging(self):
        plain, sorted_mail = self.take("ham"), self.take("ham")
        nbmail("categorize", "园艺 & more", sorted_mail.path)
        self.open_options("Connected")
        self.change_option("document.getElementById('tag').click()", '"tagCategories":true')
        self.upload("INBOX", plain, "(NonJunk)")
        self.upload("INBOX", sorted_mail, "($label1)")
        self.fetch_and_filter()
        self.change_option("document.getElementById('tag').click()", '"tagCategories":false')
        self.thunderbird.do("closeOptions")
        names = self.thunderbird.do("tagNames", "lin/INBOX")
        return {"plain": names[plain.id], "sorted": sorted(names[sorted_mail.id])}

    def popup(self):
        button, text = self.open_popup(OWN_FOLDER, self.moved, "%", "Good")
        clues = self.thunderbird.do("inPage", "popup", "return document.querySelectorAll('#spam-clues .name').length")
        self.thunderbird.click("popup", "ham")
        self.wait_until(self.moved, "Inbox", NOT_JUNK)
        state = self.state_of(self.moved)
        return {"button": button, "text": text, "clues": clues, "state": state, "label": self.moved.label()}

    def menu(self):
        mails = [self.first["unsure"], self.first["spam"], self.moved]
        self.thunderbird.select("Inbox", [mail.id for mail in mails])
        self.thunderbird.until("chooseFromMenu", "Learn as Spam")
        notifications = self.thunderbird.until("notifications")
        return {
            "notifications": notifications,
            "states": [self.state_of(mail) for mail in mails],
            "labels": [mail.label() for mail in mails],
            "unselected": [self.state_of(self.first["ham"]), self.first["ham"].label()],
        }

    def no_host(self):
        mails = [self.take("spam") for _ in range(3)]
        earlier = len(self.thunderbird.do("notifications"))
        nbmail("connect", "thunderbird", "--undo")
        self.thunderbird.do("unloadBackground")  # which ends the host that is still running
        self.deliver("Inbox", *mails[:2])
        self.deliver("Lists", mails[2])
        self.thunderbird.until("notifications", is_right=lambda seen: len(seen) > earlier)
        _, popup = self.open_popup("Inbox", mails[0], "No score", "cannot reach")
        self.close_popup()
        options = self.open_options("cannot reach")
        self.thunderbird.do("closeOptions")
        states = [self.state_of(mail) for mail in mails]

        nbmail("connect", "thunderbird")
        later = self.take("spam")
        self.deliver("Inbox", later)
        for mail in (later, *mails[1:]):
            self.wait_until(mail, OWN_FOLDER, JUNK)
        return {
            "states": states,
            "afterwards": [self.state_of(mail) for mail in mails],
            "notifications": self.thunderbird.do("notifications")[earlier:],
            "pages": [popup, options],
            "mended": self.state_of(later),
        }

    def leave_a_backlog(self):
        self.backlog = {name: self.more_spam() for name in ("moved", "moved back", "not junk", "untouched")}
        moved, moved_back, not_junk, _ = self.backlog.values()
        earlier = len(self.thunderbird.do("notifications"))
        nbmail("connect", "thunderbird", "--undo")
        self.thunderbird.do("unloadBackground")
        for mail in self.backlog.values():
            self.upload("INBOX", mail)
        self.thunderbird.until("fetchHeaders", "lin/INBOX")
        self.thunderbird.until("notifications", is_right=lambda seen: len(seen) > earlier)
        self.thunderbird.do("move", "lin/INBOX", [moved.id, moved_back.id], "Lists")
        self.thunderbird.do("move", "Lists", [moved_back.id], "lin/INBOX")
        self.phone.select("INBOX")
        self.phone.store(self.number_on_server(not_junk), "+FLAGS", "($NotJunk)")
        self.thunderbird.until("fetchHeaders", "lin/INBOX")
        self.wait_until(not_junk, "INBOX", NOT_JUNK, "lin")
        self.thunderbird.quit()
        nbmail("connect", "thunderbird")

    def restarted(self):
        self.wait_until(self.backlog["untouched"], OWN_FOLDER, JUNK, "lin")
        self.move_on_phone(self.filed, OWN_FOLDER)
        self.move_on_phone(self.rescued, "Junk")
        self.fetch_and_filter("Junk", OWN_FOLDER)
        mails = {**self.backlog, "filed": self.filed, "rescued": self.rescued}
        return {name: self.state_of(mail) or self.state_of(mail, "lin") for name, mail in mails.items()}

    def in_chinese(self):
        spam = self.more_spam()
        self.deliver("Sent", spam)
        button, popup = self.open_popup("Sent", spam, "%", "垃圾邮件特征")
        self.close_popup()
        self.thunderbird.do("openOptions")
        return {"button": button, "popup": popup, "options": self.thunderbird.read_page("options", "显示评分和依据")}


def main(folder):
    raise_loopback()
    mail = teach_and_sort(folder / "mail")
    nbmail("connect", "thunderbird", "--xpi", folder / "nbmail.xpi")
    seen = {}

    def play(*parts):
        for part in parts:
            seen[part.__name__] = part()
            (folder / "seen.json").write_text(json.dumps(seen), "utf-8")

    with dovecot("maildir:~/store") as (phone, port):
        with running(folder / "profile") as thunderbird:
            thunderbird.install(folder / "nbmail.xpi")
            sitting = Sitting(thunderbird, mail, phone, port)
            # Training changes the scores, so what depends on them most comes first.
            play(sitting.new_mail, sitting.moving, sitting.not_junk, sitting.tagging)
            play(sitting.popup, sitting.menu, sitting.no_host)
            sitting.leave_a_backlog()
        with running(folder / "profile") as sitting.thunderbird:
            play(sitting.restarted)
        with running(folder / "chinese", language="zh-CN") as sitting.thunderbird:
            sitting.thunderbird.install(folder / "nbmail.xpi")
            play(sitting.in_chinese)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
