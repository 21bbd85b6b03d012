"""Rate a message's sender by its authentication and links, which phishing cannot copy as it can the wording."""

from __future__ import annotations

import enum
from typing import TYPE_CHECKING

from nbmail.mail.addresses import parse_sender
from nbmail.mail.headers import unfolded
from nbmail.mail.sites import is_within, site_of
from nbmail.patterns import regex

if TYPE_CHECKING:
    from nbmail.mail.message import Message

_OPENING_CHARACTERS = 3000
"""A company names itself within this many characters of its text."""
_REPLY_PREFIX = regex(r"(?i)(?:\[[^\]]{0,60}\]\s*)?(?:re|aw|sv|vs|antw|res|odp|ynt|回复|回覆|答复|答覆)\s*[:：]")
_NAME_WORD = regex(r"[a-z0-9]{3,}")
_NOT_ALPHANUMERIC = bytes(code for code in range(128) if not chr(code).isalnum())


class Standing(enum.IntEnum):
    """How far a message's sender deserves the benefit of the doubt, from least to most."""

    UNPROVEN = 0
    """The receiving server checked the sender and found no proof, and no link leads to the sender's site."""
    MAILSHOT = 1
    """It is not evidently from a company, and either is HTML with links or directs replies to a third party."""
    LETTER = 2
    """Nothing speaks for or against the sender."""
    APPARENT_COMPANY = 3
    """Its name and its links belong to its domain, but nothing proves that it came from there."""
    COMPANY = 4
    """Its domain is proven, and its name or its links belong to that domain."""
    PROVEN_COMPANY = 5
    """Its domain is proven, and its name, its links and its reply address all belong to that domain."""
    REPLY = 6
    """It answers another message."""

    @property
    def is_company(self) -> bool:
        return Standing.APPARENT_COMPANY <= self <= Standing.PROVEN_COMPANY


def standing_of(message: Message, text: str) -> Standing:
    """Return the standing of a message's sender. `text` is the message's visible text."""
    if message.envelope.thread_keys[1] and (_REPLY_PREFIX.match(message.subject) or "\n>" in text):
        return Standing.REPLY
    site, checks = (
        sender_site(message),
        [check for check in message.authentication.checks if check.domain and check.is_in_results],
    )
    is_proven = bool(site) and any(check.result == b"pass" and is_within(check.domain, site) for check in checks)
    links_home = bool(site) and any(is_within(host, site) for host in message.link_hosts)
    if is_proven or links_home:
        brand = _letters_and_digits(site.partition(".")[0])
        is_named = _is_name_of(brand, message.sender_name) or _mentions(brand, message.subject, text)
        if is_proven and links_home and is_named and _replies_go_to(site, message):
            return Standing.PROVEN_COMPANY
        if is_proven + links_home + is_named >= 2:
            return Standing.COMPANY if is_proven else Standing.APPARENT_COMPANY
    elif (checks or message.envelope.failed_authentication) and not message.discussion_list:  # lists break DKIM
        return Standing.UNPROVEN
    leads_away = message.link_hosts and message.is_html and (message.discussion_list or not links_home)
    is_mailshot = leads_away or not _replies_go_to(site, message)
    return Standing.MAILSHOT if is_mailshot else Standing.LETTER


def sender_site(message: Message) -> str:
    return site_of(message.sender.partition("@")[2])


def _is_name_of(brand: bytes, name: str) -> bool:
    """Tell whether a sender's name fits its domain, as "Lyft Receipts" does lyftmail.com."""
    if len(brand) >= 2 and brand in _letters_and_digits(name):
        return True
    return any(word.encode() in brand for word in _NAME_WORD.findall(name.lower()))


def _mentions(brand: bytes, subject: str, text: str) -> bool:
    """Tell whether the subject or the start of the text names the brand, other than in an address or a link."""
    opening = f"{subject} {text[:_OPENING_CHARACTERS]}"
    if len(brand) < 3 or brand not in _letters_and_digits(opening):
        return False
    words = opening.split()
    prose = "".join([word for word in words if not ("@" in word or "://" in word or "www." in word)])
    return brand in _letters_and_digits(prose)


def _replies_go_to(site: str, message: Message) -> bool:
    """Tell whether replies go to the sender's site, or to where the message was sent, as on a list."""
    header = message.first_value(b"reply-to")
    address = parse_sender(unfolded(header))[1] if header else ""
    if not address or is_within(address.rpartition("@")[2], site):
        return True
    recipients = message.envelope.recipients.split()
    return address in recipients or (bool(message.discussion_list) and message.sender in recipients)


def _letters_and_digits(text: str) -> bytes:
    """Keep only the ASCII letters and digits, in lower case."""
    return text.encode("ascii", "ignore").lower().translate(None, _NOT_ALPHANUMERIC)
