"""The servers of the large providers, and how to log in to each."""

import re
from collections.abc import Callable
from typing import NamedTuple

from nbmail.imap.client_ids import ClientId, client_id_at
from nbmail.wording import sentences, tr


class OAuthPreset(NamedTuple):
    """What a provider's issuer needs, beyond what its own configuration says."""

    issuer: str
    scope: str
    company: str = ""
    """The name under which `client_ids` knows it."""
    parameters: tuple[tuple[str, str], ...] = ()
    has_device_flow: bool = True
    loopback_host: str = "127.0.0.1"

    @property
    def client(self) -> ClientId:
        return client_id_at(self.company)

    @property
    def usual_issuer(self) -> str:
        return self.client.issuer or self.issuer


_GOOGLE = OAuthPreset(
    "https://accounts.google.com",
    "https://mail.google.com/",
    "GOOGLE",
    (("access_type", "offline"), ("prompt", "consent")),  # without both, it may give no refresh token
    has_device_flow=False,  # it has one, but not for mail
)
_MICROSOFT = OAuthPreset(
    "https://login.microsoftonline.com/common/v2.0",
    "https://outlook.office.com/IMAP.AccessAsUser.All offline_access",
    "MICROSOFT",
    loopback_host="localhost",  # its form for registering a client takes no other
)


class Provider(NamedTuple):
    title: str
    host: str
    domains: str
    """A regular expression that matches the domains of its addresses."""
    advice: Callable[[], str]
    exchangers: str = "(?!)"
    """A regular expression that matches the domains of its MX hosts, where it also hosts other people's domains."""
    oauth: OAuthPreset | None = None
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
        r"google\.com|googlemail\.com",
        _GOOGLE,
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
        r"icloud\.com",
    ),
    Provider(
        "Fastmail",
        "imap.fastmail.com",
        r"fastmail\.(?:com|fm)",
        lambda: tr("Make an app password with IMAP access, under Settings > Privacy & Security."),
        r"messagingengine\.com",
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
        lambda: tr("Microsoft takes no password. You sign in through your browser."),
        r"outlook\.com|mx\.microsoft",
        _MICROSOFT,
        needs_token=True,
    ),
)


def provider_of(address: str) -> Provider | None:
    _, at, domain = address.strip().lower().rpartition("@")
    return next((one for one in PROVIDERS if at and re.fullmatch(one.domains, domain)), None)


def provider_behind(exchanger: str) -> Provider | None:
    """Find the provider that an MX record names."""
    return next((one for one in PROVIDERS if re.fullmatch(rf"(?:.+\.)?(?:{one.exchangers})", exchanger)), None)


def preset_for(issuer: str) -> OAuthPreset | None:
    """Find the preset for an issuer by its host, since each company that Microsoft hosts has an address of its own."""
    return next((one for one in (_GOOGLE, _MICROSOFT) if one.issuer.split("/")[:3] == issuer.split("/")[:3]), None)


def lacking_client_id(provider: Provider) -> str:
    """Say that signing in needs a client id, and what the user can do."""
    lead = tr(
        "Signing in to {provider} needs a client id, and nbmail has none of its own yet. Enter one from your "
        "administrator, or register your own; the guide has the steps, under IMAP accounts.",
        provider=provider.title,
    )
    if provider.needs_token:
        return sentences(lead, tr("Or add the mail from Thunderbird or an Outlook export, or give a token command."))
    return sentences(lead, tr("An app password works without one."))


def provider_at(host: str) -> Provider | None:
    return next((one for one in PROVIDERS if one.host == host.lower()), None)
