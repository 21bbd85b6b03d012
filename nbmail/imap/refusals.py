"""Work out from a server's words what kind of failure it has reported."""

import datetime
import re

from nbmail.imap.account import Account
from nbmail.imap.failures import (
    AccountFailure,
    CutOff,
    LoginProblem,
    OutOfService,
    Refused,
    SignInNeeded,
    Throttled,
    Unreachable,
)
from nbmail.imap.providers import provider_at
from nbmail.mail.text import one_line
from nbmail.patterns import regex
from nbmail.wording import sentences, tr

_THROTTLING = regex(r"(?i)throttl|back-?off|rate.?limit|bandwidth limit|too many (?:requests|commands)")
_NAMED_WAIT = regex(r"(?i)(\d{1,9}) ?(ms|milli|s\b|sec|min|hour)")
_SECONDS_OF_UNITS = {"ms": 0.001, "milli": 0.001, "s": 1, "sec": 1, "min": 60, "hour": 3600}
_LONGEST_WORDS = 300
_USUAL_WAIT, _BANDWIDTH_WAIT, _LONGEST_WAIT = 120, 3600, 86400
_TEMPORARY_CODE = regex(r"(?i)\[(?:UNAVAILABLE|INUSE|SERVERBUG|LIMIT|SYS/TEMP)\]")
_TEMPORARY_WORDS = regex(
    r"(?i)temporar|unavailable|try (?:again )?later|busy|internal error"
    r"|too many (?:\w+ ){0,2}(?:connections|sessions)|maximum number of connections"
)
_ABOUT_THE_PASSWORD = regex(r"(?i)\[AUTHENTICATIONFAILED\]|password(?! (?:database|server))|credentials")
_LOCKED_OUT = regex(
    r"(?i)\b(?:b?locked|lockout|suspended|disabled)|failed (?:login|attempt)|(?:login|auth\w*) failures"
)
_NO_MAILBOX = "authenticated but not connected"
"""Exchange says this when the token is another user's, or IMAP is switched off."""
_NOT_THE_PASSWORD = regex(r"(?i)\[(?:ALERT|WEBALERT|AUTHORIZATIONFAILED|CONTACTADMIN|EXPIRED|PRIVACYREQUIRED)\b")


def failure_of_command(host: str, words: str, is_connected: bool) -> AccountFailure:
    """Name the failure of a command. `words` are empty if the server has hung up without any."""
    if _THROTTLING.search(words):
        return _throttled(host, words, is_connected)
    if _NO_MAILBOX in words.lower():  # it is also said at times for no lasting reason
        lead = tr("Check that you have signed in as this user, and that IMAP is switched on for the mailbox.")
        return OutOfService(sentences(tr("{host} has refused: {answer}", host=host, answer=words), lead))
    if not is_connected:
        return CutOff(sentences(tr("The connection to {host} was cut.", host=host), quoted(words)))
    if "OVERQUOTA" in words.upper():
        return Refused(tr("The mailbox at {host} is over its quota.", host=host))
    return Refused(tr("{host} has refused: {answer}", host=host, answer=words))


def failure_of_login(account: Account, words: str, alerts: list[str]) -> AccountFailure:
    """Name the failure of a login, by the codes of RFC 5530 and the usual words of servers that lack them."""
    host, user = account.host, account.user
    said = " ".join([*(alert for alert in alerts if alert not in words), words])
    # A wrong password must not be tried again soon, even if the server suggests that, as QQ's does.
    has_code = _TEMPORARY_CODE.search(said)
    may_pass = has_code or not (_ABOUT_THE_PASSWORD.search(said) or _LOCKED_OUT.search(said))
    if may_pass and (_THROTTLING.search(said) or _NO_MAILBOX in said.lower()):
        return failure_of_command(host, said, is_connected=False)
    if may_pass and (has_code or _TEMPORARY_WORDS.search(said)):
        text = sentences(tr("{host} is out of service for now.", host=host), quoted(said))
        return Unreachable(text) if has_code else OutOfService(text)
    if alerts or (account.uses_token and account.command) or _NOT_THE_PASSWORD.search(said) or _LOCKED_OUT.search(said):
        return LoginProblem(sentences(tr("{host} does not let {user} log in.", host=host, user=user), quoted(said)))
    if account.oauth_issuer:
        lead = tr("{host} does not accept the sign-in of {user}; sign in again.", host=host, user=user)
        return SignInNeeded(sentences(lead, quoted(said)))
    lead = tr("{host} does not accept the name {user} with this password.", host=host, user=user)
    provider = provider_at(host)
    return LoginProblem(sentences(lead, quoted(said), provider.advice() if provider else ""))


def quoted(words: str) -> str:
    return tr("It says: “{words}”", words=words) if words else ""


def without_secrets(words: str, *secrets: str) -> str:
    """Shorten a server's words to one line, without the secrets that some repeat in their complaints."""
    forms = {form for secret in secrets if secret for form in (secret, re.sub(r'["\\]', r"\\\g<0>", secret))}
    for form in sorted(forms, key=len, reverse=True):
        words = re.sub(rf"(?<![^\W_]){re.escape(form)}(?![^\W_])", "…", words)
    return one_line(words)[:_LONGEST_WORDS]


def clock_time(moment: float) -> str:
    return f"{datetime.datetime.fromtimestamp(moment):%Y-%m-%d %H:%M}"


def _throttled(host: str, words: str, is_connected: bool) -> Throttled:
    seconds: float = _BANDWIDTH_WAIT if "bandwidth" in words.lower() else _USUAL_WAIT
    if named := _NAMED_WAIT.search(words):
        seconds = min(max(int(named[1]) * _SECONDS_OF_UNITS[named[2].lower()], 1), _LONGEST_WAIT)
    until = clock_time(datetime.datetime.now().timestamp() + seconds + 59)  # rounded up to a whole minute
    lead = tr("{host} asks for a pause, so syncing can go on at {time}.", host=host, time=until)
    return Throttled(sentences(lead, quoted(words)), seconds, is_connected)
