"""Open the demo beside the window."""

from PySide6.QtCore import QProcess, QProcessEnvironment

from nbmail.integrations.programs import window_command
from nbmail.wording import language


def start_demo() -> None:
    """Start it as a program of its own. It has none of the user's settings, so it is told the language."""
    (program, *arguments), process = window_command(), QProcess()
    environment = QProcessEnvironment.systemEnvironment()
    environment.insert("LANGUAGE", language())
    process.setProcessEnvironment(environment)
    process.setProgram(program)
    process.setArguments([*arguments, "--demo"])
    process.startDetached()
