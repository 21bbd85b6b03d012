"""Check for the system libraries that Qt needs. Without them, Qt aborts or blames the wrong library."""

import ctypes
import os
import sys

from nbmail.errors import NbmailError
from nbmail.wording import tr

# library: (Debian and Ubuntu package, Fedora package)
_ALWAYS = {
    "libEGL.so.1": ("libegl1", "libglvnd-egl"),
    "libGL.so.1": ("libgl1", "libglvnd-glx"),
    "libfontconfig.so.1": ("libfontconfig1", "fontconfig"),
    "libglib-2.0.so.0": ("libglib2.0-0", "glib2"),
    "libdbus-1.so.3": ("libdbus-1-3", "dbus-libs"),
    "libxkbcommon.so.0": ("libxkbcommon0", "libxkbcommon"),
}
_FOR_X11 = {
    "libxcb-cursor.so.0": ("libxcb-cursor0", "xcb-util-cursor"),
    "libxcb-icccm.so.4": ("libxcb-icccm4", "xcb-util-wm"),
    "libxcb-image.so.0": ("libxcb-image0", "xcb-util-image"),
    "libxcb-keysyms.so.1": ("libxcb-keysyms1", "xcb-util-keysyms"),
    "libxcb-render-util.so.0": ("libxcb-render-util0", "xcb-util-renderutil"),
    "libxcb-shape.so.0": ("libxcb-shape0", "libxcb"),
    "libxkbcommon-x11.so.0": ("libxkbcommon-x11-0", "libxkbcommon-x11"),
}


def check_qt_can_start() -> None:
    """On Linux, raise an NbmailError if there is no display or a library is missing."""
    if sys.platform != "linux":
        return
    platform = os.environ.get("QT_QPA_PLATFORM") or (
        "wayland" if os.environ.get("WAYLAND_DISPLAY") else "xcb" if os.environ.get("DISPLAY") else ""
    )
    if not platform:
        raise NbmailError(tr("There is no display to open the window on; `nbmail --help` lists the commands."))
    check_libraries(platform)


def check_libraries(platform: str) -> None:
    """Raise an NbmailError if this Qt platform lacks libraries. It gives the command that installs them."""
    needed = _ALWAYS | (_FOR_X11 if platform == "xcb" else {})
    if missing := [packages for library, packages in needed.items() if not _loads(library)]:
        debian, fedora = (" ".join(names) for names in zip(*missing, strict=True))
        raise NbmailError(
            tr(
                "Qt lacks system libraries: run `sudo apt install {debian}`, or on Fedora `sudo dnf install {fedora}`.",
                debian=debian,
                fedora=fedora,
            )
        )


def _loads(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True


if __name__ == "__main__" and sys.platform == "linux":  # run.py asks before the tests
    try:
        check_libraries("offscreen")
    except NbmailError as error:
        sys.exit(str(error))
