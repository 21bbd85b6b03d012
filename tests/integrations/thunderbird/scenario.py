"""One sitting with the add-on. It runs without a network, and writes what it saw for test_add_on.py to judge."""

import json
import sys
from pathlib import Path

from .demo_mail import nbmail, teach_and_sort
from .driver import raise_loopback, running

OWN_FOLDER = "nbmail spam"
JUNK, NOT_JUNK = "100", "0"


class Sitting:
    def __init__(self, thunderbird, mail):
        self.thunderbird, self.mail = thunderbird, mail
        self.first = {verdict: self.take(verdict) for verdict in ("ham", "unsure", "spam")}
        self.moved = self.take("spam")

    def take(self, verdict):
        return self.mail[verdict].pop(0)

    def deliver(self, folder, *mails):
        self.thunderbird.do("deliver", folder, [mail.text for mail in mails])

    def state_of(self, mail):
        return self.thunderbird.do("mail").get(mail.id)

    def wait_until(self, mail, folder, flag):
        self.thunderbird.until("mail", is_right=lambda seen: seen.get(mail.id) == [folder, flag])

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

    def popup(self):
        button, text = self.open_popup(OWN_FOLDER, self.moved, "%", "Not spam")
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

        nbmail("connect", "thunderbird")
        later = self.take("spam")
        self.deliver("Inbox", later)
        self.wait_until(later, OWN_FOLDER, JUNK)  # deliveries are filtered in turn, so the others are done
        return {
            "states": [self.state_of(mail) for mail in mails],
            "notifications": self.thunderbird.do("notifications")[earlier:],
            "pages": [popup, options],
            "mended": self.state_of(later),
        }


def main(folder):
    raise_loopback()
    mail = teach_and_sort(folder / "mail")
    nbmail("connect", "thunderbird", "--xpi", folder / "nbmail.xpi")
    seen = {}
    with running(folder / "profile") as thunderbird:
        thunderbird.install(folder / "nbmail.xpi")
        sitting = Sitting(thunderbird, mail)
        # Training changes the scores, so what depends on them most comes first.
        for part in (sitting.new_mail, sitting.moving, sitting.popup, sitting.menu, sitting.no_host):
            seen[part.__name__] = part()
            (folder / "seen.json").write_text(json.dumps(seen), "utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
