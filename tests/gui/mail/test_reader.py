import base64
import socket

import pytest
from PySide6.QtCore import QEvent, QUrl
from PySide6.QtGui import QColor, QDesktopServices, QHelpEvent, QImage
from PySide6.QtWidgets import QApplication, QFileDialog, QLabel, QToolTip

from nbmail.mail.page.grids import MOST_LEVELS
from tests.support import WORDS, message, write_mbox

HTML = "Content-Type: text/html\n"
TELLTALE = QColor("#ff00ff")


@pytest.fixture
def picture(tmp_path):
    image = QImage(60, 60, QImage.Format.Format_RGB32)
    image.fill(TELLTALE)
    image.save(str(tmp_path / "private.png"))
    return tmp_path / "private.png"


def shows_picture(widget):
    image = widget.grab().toImage().convertToFormat(QImage.Format.Format_RGB32)
    return b"\xff\x00\xff\xff" * 8 in bytes(image.constBits())


def with_parts(*parts):
    body = "".join(f"--b\n{part}\n" for part in parts) + "--b--\n"
    return message(headers="Content-Type: multipart/related; boundary=b\n", body=body)


def attached(header, data):
    return f"Content-Type: {header}\nContent-Transfer-Encoding: base64\n\n{base64.b64encode(data).decode()}"


def test_qt_by_itself_would_show_the_local_file(qtbot, picture):
    label = QLabel(f'<img src="{picture}">')
    qtbot.addWidget(label)
    assert shows_picture(label)


def test_mail_reaches_no_local_file_and_no_server(start, tmp_path, picture):
    with socket.create_server(("127.0.0.1", 0)) as server:
        places = (picture, picture.as_uri(), f"http://127.0.0.1:{server.getsockname()[1]}/a.png")
        markup = "".join(f"<img src='{place}'>" for place in places)
        styled = "".join(
            f"<link rel=stylesheet href='{place}'><p style='background-image:url({place})'>text</p>"
            f"<table background='{place}'><tr><td>a<td>b<tr><td>c<td>d</table>"
            for place in places
        )
        mail = [message(markup, markup + styled, f'"{markup}" <a@example.org>', kind) for kind in (HTML, "")]
        user = start(write_mbox(tmp_path / "box", mail))
        for key in ("V", "V", "V", "V", "J", "Ctrl+8", "Return"):
            user.press(key)
            assert not shows_picture(user.window)

        table = user.mail.list
        for section in range(5):
            point = table.visualRect(table.model().index(0, section)).center()
            QApplication.sendEvent(table.viewport(), QHelpEvent(QEvent.Type.ToolTip, point, table.mapToGlobal(point)))
            assert not any(shows_picture(widget) for widget in QApplication.topLevelWidgets() if widget.isVisible())
        QToolTip.hideText()

        user.mail.reader.view.show_html(markup, {})  # even if the cleaning let something through
        assert not shows_picture(user.window)
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


def test_a_picture_in_the_message_is_shown(start, tmp_path, picture):
    raw = with_parts(f"{HTML}\n<img src='cid:a'>", attached("image/png\nContent-ID: <a>", picture.read_bytes()))
    assert shows_picture(start(write_mbox(tmp_path / "box", [raw])).mail.reader.view)


def test_a_link_shows_its_real_target_and_opens_only_after_a_yes(start, tmp_path, monkeypatch):
    opened = []
    monkeypatch.setattr(QDesktopServices, "openUrl", lambda url: opened.append(url.toString()))
    body = '<a href="https://other.example/x">https://bank.example</a>'
    user = start(write_mbox(tmp_path / "box", [message(headers=HTML, body=body)]))
    view = user.mail.reader.view
    for answer in ("Cancel", "Open"):
        assert opened == []
        user.click_in(view, view.cursorRect(view.document().find("bank")).center())
        assert "https://other.example/x" in user.question
        user.click_button(answer)
    view.anchorClicked.emit(QUrl("file:///etc/hostname"))
    view.anchorClicked.emit(QUrl("mailto:a@example.org?subject=b&attach=/etc/hostname"))
    user.click_button("Open")
    assert opened == ["https://other.example/x", "mailto:a@example.org?subject=b"]


@pytest.mark.parametrize(
    ("headers", "body"),
    [(HTML, "<table><tr><td>a<td>" * 40 + "deep"), (HTML, "<p>deep " * 2_500_000), ("", "deep" * 5_000_000)],
    ids=["tables", "huge page", "huge line"],
)
def test_qt_is_given_only_what_it_can_lay_out(start, tmp_path, headers, body):
    user = start(write_mbox(tmp_path / "box", [message(headers=headers, body=body + "\n")]))
    view = user.mail.reader.view
    assert "deep" in view.toPlainText()
    assert view.toHtml().count("<table") <= MOST_LEVELS
    for _ in range(3):
        assert len(view.toPlainText()) < 250_000
        user.press("V")


def test_text_source_and_route(start, tmp_path):
    hop = "Received: from relay.example by mx.example; 4 Mar 2024 08:00:00 +0000\n"
    user = start(write_mbox(tmp_path / "box", [message(headers=hop + HTML, body="<b>Bold</b>\n")]))
    shown = []
    for form in ("Plain text", "Source", "Route"):
        user.mail.reader.forms.setCurrentText(form)
        user.settle()
        shown.append(user.mail.reader.view.toPlainText())
    assert shown[0] == "Bold"
    assert "<b>Bold</b>" in shown[1]
    assert "from relay.example" in shown[2]


def test_an_attachment_is_saved_under_a_safe_name(start, tmp_path, home, monkeypatch):
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda _parent, _title, suggested: (suggested, ""))
    raw = with_parts("\nText.", attached('application/pdf; name="../../.profile.pdf"', b"\0\1"))
    user = start(write_mbox(tmp_path / "box", [raw]))
    user.mail.reader.attachments.menu().actions()[0].trigger()
    user.settle()
    assert [path.read_bytes() for path in home.parent.glob("_*.pdf")] == [b"\0\1"]


def test_the_evidence_is_shown_as_bars_and_tinted_in_the_text(taught):
    why = taught.mail.why
    assert (why.isVisible(), taught.mail.reader.view.extraSelections()) == (False, [])
    taught.click_button("Why?")
    assert why.isVisible()
    assert why.headline.text().startswith("Why it looks like spam")
    words = {clue.text for bars in why.bars.values() for clue in bars.clues if not clue.where}
    tinted = {selection.cursor.selectedText() for selection in taught.mail.reader.view.extraSelections()}
    assert tinted == words
    assert set(" ".join(words).split()) & set(WORDS["spam"])


def test_a_plain_message_has_the_reader_down_to_its_edge(user):
    reader = user.mail.reader
    assert (reader.view.geometry().bottom(), reader.forms.isVisible()) == (reader.rect().bottom(), True)
