import os

import pytest
from hypothesis import HealthCheck, settings

from nbmail.library.library import Library
from nbmail.wording import ENGLISH, use_language

os.environ.update(QT_QPA_PLATFORM="offscreen", LANGUAGE="en", LC_ALL="C.UTF-8")
settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """No test may touch the real data directory, or find the real user's mail."""
    user = tmp_path_factory.mktemp("user")
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(user))
    use_language(ENGLISH)
    for name in ("XDG_DATA_HOME", "XDG_CONFIG_HOME"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr("nbmail.integrations.autostart._WINDOWS_KEY", rf"Software\nbmail-test-login\{os.getpid()}")
    monkeypatch.setenv("NBMAIL_HOME", str(user / "data"))
    return user / "data"


@pytest.fixture
def library(home):
    with Library() as opened:
        yield opened
