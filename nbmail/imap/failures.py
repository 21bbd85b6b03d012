"""The ways in which work on an account fails. Each says how soon it is worth another try."""

from nbmail.errors import NbmailError


class AccountFailure(NbmailError):
    least_pause: float = 0
    """Seconds to wait before the next try. With 0 the failure is an everyday one, and often gone at once."""


class Unreachable(AccountFailure):
    """The server cannot be reached, or is out of service. It may work later."""


class OutOfService(Unreachable):
    """The server's words suggest that it will work soon. It may still count each try as a failed login."""

    least_pause = 30


class CutOff(Unreachable):
    """The connection has ended in the middle of a command."""


class Refused(AccountFailure):
    """The server has said no to one command. The connection is still good."""


class Throttled(AccountFailure):
    """The server wants no more commands for a while."""

    def __init__(self, text: str, seconds: float, is_connected: bool) -> None:
        super().__init__(text)
        self.least_pause, self.is_connected = seconds, is_connected


class LoginProblem(AccountFailure):
    """A login failure that only the user can fix. Trying again soon might lock the account."""

    least_pause = 3600


class SignInNeeded(LoginProblem):
    """The user must sign in through the browser again."""


class SecretUnavailable(AccountFailure):
    """The keyring or the user's command gives no password for now. No server has been asked, so a new try is safe."""

    least_pause = 10
