"""Start a real Thunderbird and work it through Marionette."""

import contextlib
import fcntl
import json
import socket
import struct
import subprocess
import time
from pathlib import Path

from marionette_driver.addons import Addons
from marionette_driver.marionette import Marionette

PATIENCE = 60
CHROME = Path(__file__).with_name("chrome.js").read_text("utf-8")
PREFERENCES = {
    "mail.provider.suppress_dialog_on_startup": True,
    "mail.accounthub.enabled": False,
    "mail.shell.checkDefaultClient": False,
    "mail.spotlight.firstRunDone": True,
    "mail.biff.show_alert": False,
    "mail.biff.play_sound": False,
    "mail.inappnotifications.enabled": False,
    "mailnews.start_page.enabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "ui.popup.disable_autohide": True,
    # Thunderbird is told to delete what is marked as junk, to show that the add-on's flag does not set that off.
    "mail.spam.manualMark": True,
    "mail.spam.manualMarkMode": 1,
    "mail.server.default.moveOnSpam": True,
    # The tests say when mail is fetched and folders are compacted.
    "mail.server.default.autosync_offline_stores": False,
    "mail.server.default.use_idle": False,
    "mail.server.default.using_subscription": False,
    "mail.server.default.login_at_startup": False,
    "mail.prompt_purge_threshold": False,
    "offline.autoDetect": False,
    "network.manage-offline-status": False,
    # Small pages, so that a few messages need several.
    "extensions.webextensions.messagesPerPage": 2,
}


def wait_for(what, look, is_right=bool):
    deadline = time.monotonic() + PATIENCE
    while not is_right(seen := look()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"Waited in vain for {what}; last saw {seen!r}")
        time.sleep(0.1)
    return seen


def raise_loopback():
    """As `ip link set lo up` does, which may not be installed."""
    set_flags, up = 0x8914, 1
    with socket.socket() as handle:
        fcntl.ioctl(handle, set_flags, struct.pack("16sH22x", b"lo", up))


class Thunderbird:
    """`thunderbird.do("deliver", ...)` runs that step of chrome.js."""

    def __init__(self, marionette, process):
        self.marionette, self.process = marionette, process

    def do(self, step, *values):
        reply = self.marionette.execute_async_script(CHROME, [step, values], sandbox="system")
        if "error" in reply:
            raise RuntimeError(f"{step}: {reply['error']}")
        return reply["value"]

    def until(self, step, *values, is_right=bool):
        return wait_for(f"{step}{values}", lambda: self.do(step, *values), is_right)

    def install(self, add_on):
        Addons(self.marionette).install(str(add_on))
        self.until("backgroundState", is_right=lambda state: state == "running")

    def quit(self):
        self.do("quit")
        self.process.wait(PATIENCE)
        self.marionette.delete_session(send_request=False)

    def add_imap_account(self, user, port, folders, store="berkeleystore"):
        self.do("addImapAccount", user, port, store)
        self.until("hasFolder", f"{user}/INBOX")
        self.until("fetchHeaders", f"{user}/INBOX")  # the first connection finds the other folders
        for folder in folders:
            self.until("hasFolder", f"{user}/{folder}")

    def sync(self, folder):
        self.until("fetchHeaders", folder)
        self.do("download", folder)

    def select(self, folder, ids):
        self.do("showFolder", folder)
        self.until("select", ids)

    def read_page(self, name, once_it_says):
        script = "return document.body?.innerText ?? ''"
        return self.until("inPage", name, script, is_right=lambda text: once_it_says in (text or ""))

    def click(self, page, element_id):
        # Deferred, because the click may close the page before it has answered.
        self.do("inPage", page, f"setTimeout(() => document.getElementById('{element_id}').click())")


@contextlib.contextmanager
def running(profile, headless=True, language="en-US"):
    """Thunderbird on a new or a used profile. It is killed at the end, unless it has quit."""
    is_new = not profile.exists()
    profile.mkdir(exist_ok=True)
    preferences = {**PREFERENCES, "intl.locale.requested": language}
    lines = (f"user_pref({json.dumps(name)}, {json.dumps(value)});\n" for name, value in preferences.items())
    (profile / "user.js").write_text("".join(lines), "utf-8")
    command = ["thunderbird", "--profile", profile, "--no-remote", "--marionette", "-remote-allow-system-access"]
    with subprocess.Popen(command + ["--headless"] * headless) as process:
        try:
            marionette = Marionette("127.0.0.1", port=2828)
            marionette.raise_for_port(timeout=PATIENCE)
            marionette.start_session()
            marionette.set_context("chrome")
            thunderbird = Thunderbird(marionette, process)
            thunderbird.until("isReady")
            thunderbird.do("recordNotifications")
            if is_new:
                thunderbird.do("setUp")
            yield thunderbird
        finally:
            process.kill()
