"""Find the mail that clients keep on this computer, to offer it on the first run."""

import os
from pathlib import Path
from typing import NamedTuple

from nbmail.wording import tr

_PLACES = {
    "Thunderbird": [
        ".thunderbird/*/prefs.js",
        ".config/thunderbird/*/prefs.js",
        "snap/thunderbird/common/.thunderbird/*/prefs.js",
        ".var/app/org.mozilla.Thunderbird/.thunderbird/*/prefs.js",
        "Library/Thunderbird/Profiles/*/prefs.js",
        "AppData/Roaming/Thunderbird/Profiles/*/prefs.js",
    ],
    "Apple Mail": ["Library/Mail/V*"],
    "Outlook": ["Documents/*/*.pst", "AppData/Local/Microsoft/Outlook/*.[po]st"],
    "Evolution": [".local/share/evolution/mail/local"],
    "KMail": [".local/share/local-mail"],
    "": ["Maildir", ".maildir", "Mail", ".mail", "mbox"],
    "Gmail Takeout": ["Downloads/takeout-*-001.zip", "Downloads/takeout-*-001.tgz", "Downloads/Takeout/Mail"],
}


class InstalledMail(NamedTuple):
    kind: str
    path: Path


def find_installed_mail() -> list[InstalledMail]:
    """Look for mail in the clients' usual places, by name alone. Nothing is read until the user asks."""
    found = [
        InstalledMail(kind or tr("Mail folder"), path.parent if path.name == "prefs.js" else path)
        for kind, patterns in _PLACES.items()
        for pattern in patterns
        for path in sorted(Path.home().glob(pattern))
    ]
    apple_mail = Path.home() / "Library/Mail"
    try:
        os.listdir(apple_mail)
    except PermissionError:  # it is offered all the same, since adding it says what macOS needs
        return [InstalledMail("Apple Mail", apple_mail), *found]
    except OSError:  # Apple Mail is not installed
        pass
    return [place for place in found if os.access(place.path, os.R_OK)]
