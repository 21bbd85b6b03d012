"""An installed nbmail has all its resources and its guide, opens the demo with its icons, and writes the add-on."""

import os
import subprocess
import sys
import tempfile
import time
import zipfile
from pathlib import Path


def files_in(folder):
    return {path.relative_to(folder) for path in folder.rglob("*") if path.is_file() and path.suffix != ".pyc"}


def check(checkout_resources, home):
    os.environ.update(QT_QPA_PLATFORM="offscreen", HOME=home, NBMAIL_HOME=f"{home}/data")
    from PySide6.QtWidgets import QApplication

    from nbmail.gui import app
    from nbmail.gui.guide import pages
    from nbmail.integrations.programs import program
    from nbmail.library.languages import available_languages
    from nbmail.library.resources import resource

    assert resource().is_relative_to(sys.prefix), resource()
    assert "zh_CN" in available_languages()
    assert files_in(resource()) == files_in(checkout_resources)
    assert pages.folder().is_relative_to(sys.prefix), pages.folder()
    assert files_in(pages.folder()) == files_in(checkout_resources.parent / "docs")
    assert pages.guide_pages()["user-guide.md"].sections

    with app.opened([], demo=True, model=None) as window:
        deadline = time.monotonic() + 120
        while not (window.session.scheduler.is_current and window.mail.messages.rowCount() == 200):
            assert time.monotonic() < deadline, "the demo did not fill the list"
            QApplication.processEvents()
            time.sleep(0.01)
        for icon in (window.windowIcon(), window.commands.spam.icon()):
            assert icon.pixmap(32).toImage().pixelColor(16, 16).alpha(), "an icon is blank"
        window.close()

    subprocess.run([program("nbmail"), "connect", "thunderbird", "--xpi", f"{home}/a.xpi"], check=True)
    with zipfile.ZipFile(f"{home}/a.xpi") as add_on:
        packed = {Path(name) for name in add_on.namelist() if not name.endswith("/")}
    assert packed == files_in(checkout_resources / "thunderbird")
    print("The installed nbmail opens its demo and writes its add-on.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        check(Path(sys.argv[1]), folder)
