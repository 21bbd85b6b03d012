"""The servers of the large providers, and how to get a password for each."""

import re
from collections.abc import Callable
from typing import NamedTuple

from nbmail.wording import tr


class Provider(NamedTuple):
    title: str
    host: str
    domains: str
    """A regular expression that matches the domains of its addresses."""
    advice: Callable[[], str]
    needs_token: bool = False


def _netease_advice() -> str:
    return tr(
        "In the web mail, open Settings > POP3/SMTP/IMAP and switch IMAP on. Use the authorization code that it gives."
    )


PROVIDERS = (
    Provider(
        "Gmail",
        "imap.gmail.com",
        r"gmail\.com|googlemail\.com",
        lambda: tr("Switch on 2-Step Verification, and make an app password at myaccount.google.com/apppasswords."),
    ),
    Provider(
        "Yahoo",
        "imap.mail.yahoo.com",
        r"yahoo\.(?!co\.jp)(?:com?\.)?[a-z]{2,3}|ymail\.com|rocketmail\.com",
        lambda: tr("Make an app password under Account Security, at login.yahoo.com."),
    ),
    Provider(
        "iCloud",
        "imap.mail.me.com",
        r"icloud\.com|me\.com|mac\.com",
        lambda: tr("Make an app-specific password under Sign-In and Security, at account.apple.com."),
    ),
    Provider(
        "Fastmail",
        "imap.fastmail.com",
        r"fastmail\.(?:com|fm)",
        lambda: tr("Make an app password with IMAP access, under Settings > Privacy & Security."),
    ),
    Provider(
        "QQ",
        "imap.qq.com",
        r"(?:vip\.)?qq\.com|foxmail\.com",
        lambda: tr(
            "In the web mail, open Settings > Account and switch IMAP on. Use the authorization code that it gives."
        ),
    ),
    Provider("163", "imap.163.com", r"163\.com", _netease_advice),
    Provider("126", "imap.126.com", r"126\.com", _netease_advice),
    Provider(
        "Microsoft",
        "outlook.office365.com",
        r"(?:outlook|hotmail|live)\.(?:com?\.)?[a-z]{2,3}|msn\.com",
        lambda: tr(
            "Microsoft takes no password, only an OAuth token from a registered client, which nbmail is not. "
            "Give a command that prints such a token."
        ),
        needs_token=True,
    ),
)


def provider_of(address: str) -> Provider | None:
    _, at, domain = address.strip().lower().rpartition("@")
    return next((one for one in PROVIDERS if at and re.fullmatch(one.domains, domain)), None)


def provider_at(host: str) -> Provider | None:
    return next((one for one in PROVIDERS if one.host == host.lower()), None)
