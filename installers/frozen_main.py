"""The entry of all of a built copy's programs. Each is told by its name."""

import importlib
import multiprocessing
import os
import sys
from pathlib import Path

from nbmail import launch

PROGRAMS = {
    "nbmail": launch.nbmail,
    "nbmail-window": launch.window,
    "nbmail-filter": launch.bogofilter,
    "nbmail-host": launch.thunderbird_host,
}
CERTIFICATE_BUNDLES = (
    "/etc/ssl/certs/ca-certificates.crt",
    "/etc/pki/tls/certs/ca-bundle.crt",
    "/etc/ssl/ca-bundle.pem",
    "/etc/ssl/cert.pem",
)
"""Where each kind of Linux has them. The bundled OpenSSL knows only the place of the system that built it."""
QT_HOOK = "pyi_rth_pyside6"
"""PyInstaller's module that tells Qt where its files are. It loads Qt, so the spec leaves it to be imported here."""


def may_need_qt(name: str) -> bool:
    """Tell whether this program may show a window. The others must start quickly or stay small."""
    is_watching = name == "nbmail" and sys.argv[1:2] in (["watch"], ["tray-worker"])
    return not (is_watching or name in ("nbmail-filter", "nbmail-host"))


def restore_environment() -> None:
    """Keep the bundled libraries from the programs that nbmail starts, such as a browser or a password manager."""
    for name in ("QT_PLUGIN_PATH", "QML2_IMPORT_PATH"):
        os.environ.pop(name, None)
    if sys.platform == "linux":
        os.environ.pop("LD_LIBRARY_PATH", None)
        if original := os.environ.pop("LD_LIBRARY_PATH_ORIG", None):
            os.environ["LD_LIBRARY_PATH"] = original
        if bundle := next(filter(os.path.exists, CERTIFICATE_BUNDLES), None):
            os.environ.setdefault("SSL_CERT_FILE", bundle)
    os.environ["PYINSTALLER_RESET_ENVIRONMENT"] = "1"  # so that a worker finds the bundled libraries for itself


if __name__ == "__main__":
    program_name = Path(sys.executable).stem.lower()
    if may_need_qt(program_name):
        try:
            importlib.import_module(QT_HOOK)
        except KeyboardInterrupt:
            sys.exit(launch.INTERRUPTED)
    multiprocessing.freeze_support()
    restore_environment()
    PROGRAMS.get(program_name, launch.nbmail)()
