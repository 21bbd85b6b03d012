"""Start nbmail again, as a process of its own."""

from PySide6.QtCore import QProcess, QProcessEnvironment

from nbmail.errors import NbmailError
from nbmail.integrations.programs import WINDOW, program
from nbmail.wording import tr


def start_another(*arguments: str, **variables: str) -> None:
    """Start `nbmail-window` so that it outlives this process and its terminal. It shows its own failures."""
    process = process_of(WINDOW, **variables)
    process.setArguments(arguments)
    for redirect in (process.setStandardInputFile, process.setStandardOutputFile, process.setStandardErrorFile):
        redirect(QProcess.nullDevice())
    if not process.startDetached():
        raise NbmailError(cannot_start(process))


def process_of(command: str, **variables: str) -> QProcess:
    """Prepare to run one of nbmail's commands, with these variables added to the environment."""
    process, environment = QProcess(), QProcessEnvironment.systemEnvironment()
    for name, value in variables.items():
        environment.insert(name, value)
    process.setProcessEnvironment(environment)
    process.setProgram(str(program(command)))
    return process


def cannot_start(process: QProcess) -> str:
    return tr("{path} does not start; install nbmail again.", path=process.program())
