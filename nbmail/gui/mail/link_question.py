"""Ask before opening an address that comes from a message."""

from PySide6.QtCore import QUrl, QUrlQuery
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QWidget

from nbmail.gui.parts.confirmation import confirm
from nbmail.mail.safe_html import LINK_SCHEMES
from nbmail.wording import tr


def ask_to_open(parent: QWidget, url: QUrl, remark: str = "") -> None:
    """Show where a link really leads, and hand it to the browser or the mail program if the user agrees."""
    if url.scheme() not in LINK_SCHEMES or not url.isValid():
        return
    if url.scheme() == "mailto":
        # Some mail programs attach any local file that the link names.
        url = QUrl(url)
        query = QUrlQuery(url)
        query.setQueryItems([item for item in query.queryItems() if item[0].lower() in ("subject", "body", "cc")])
        url.setQuery(query)
        question = tr("Write to this address?")
    else:
        host = url.host(QUrl.ComponentFormattingOption.FullyEncoded)
        question = tr("Open a page at {host} in your browser?", host=host)
    detail = f"{real_target(url)}\n\n{remark}".rstrip()
    confirm(parent, question, detail, tr("Open"), lambda: QDesktopServices.openUrl(url), is_final=True)


def real_target(url: QUrl) -> str:
    """Write a link's target in ASCII, so that a look-alike letter in the host shows."""
    return bytes(url.toEncoded().data()).decode("ascii", "replace")[:400]
