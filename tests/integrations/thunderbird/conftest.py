import contextlib
import importlib.util
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import require_program, unavailable

MOST_SECONDS = 300


def without_network():
    """The start of a command that runs with no network."""
    for program in ("thunderbird", "unshare"):
        require_program(program)
    if not importlib.util.find_spec("marionette_driver"):
        unavailable("marionette_driver is not installed")
    # The user keeps their own id, because Dovecot will not serve mail as root.
    unshare = ["unshare", "-n"] if os.geteuid() == 0 else ["unshare", "-cn", "--keep-caps"]
    trial = subprocess.run([*unshare, "true"], capture_output=True, text=True)
    if trial.returncode:
        unavailable(f"there is no network namespace: {trial.stderr.strip()}")
    return unshare


@pytest.fixture(scope="session")
def seen(tmp_path_factory):
    return play("scenario", tmp_path_factory.mktemp("thunderbird"))


@pytest.fixture(scope="session")
def stored(tmp_path_factory):
    return play("store_scenario", tmp_path_factory.mktemp("thunderbird-store"))


def play(scenario, folder):
    """What each part of a scenario saw. It has a process of its own, for the namespace and Marionette's warnings."""
    require_program("dovecot")
    command = [*without_network(), sys.executable, "-m", f"tests.integrations.thunderbird.{scenario}"]
    log, results = folder / "log.txt", folder / "seen.json"
    # Nothing else is inherited, so that Thunderbird cannot find the user's desktop or files.
    kept = {name: os.environ[name] for name in ("PATH", "PYTHONPATH") if name in os.environ}
    environment = {**kept, "LANG": "C.UTF-8", "HOME": str(folder), "NBMAIL_HOME": str(folder / "nbmail")}
    with (
        log.open("wb") as output,
        subprocess.Popen(
            [*command, folder],
            cwd=Path(__file__).parents[3],
            env=environment,
            stdout=output,
            stderr=output,
            start_new_session=True,
        ) as process,
    ):
        try:
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(MOST_SECONDS)
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
    parts = json.loads(results.read_text("utf-8")) if results.exists() else {}

    def part(name):
        if name not in parts:
            pytest.fail(f"The scenario did not finish {name}:\n{log.read_text('utf-8', 'replace')[-4000:]}", False)
        return parts[name]

    return part
