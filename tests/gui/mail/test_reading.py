import pytest
from PySide6.QtCore import QBuffer, Qt
from PySide6.QtGui import QColor, QImage, QPainter

from nbmail.gui import theme
from tests.gui.mail.test_reader import HTML, TELLTALE, attached, shows_picture, with_parts
from tests.support import message, write_mbox

HEBREW = "שלום לכולם ותודה"
UTF8 = "Content-Type: text/{}; charset=utf-8\n"


@pytest.fixture
def reading(start, tmp_path):
    return lambda *mail: start(write_mbox(tmp_path / "Trips.mbox", mail))


def png(height=60):
    image, buffer = QImage(60, height, QImage.Format.Format_RGB32), QBuffer()
    image.fill(TELLTALE)
    image.save(buffer, "png")
    return bytes(buffer.data().data())


def said(notice):
    return notice.message.text() if notice.isVisible() else ""


def test_no_message_is_blank_without_a_reason(reading):
    reasons = {
        message(body="\n"): "This message has no text.",
        message(headers=HTML, body="<p hidden>Psst"): "All the text of this message is hidden.",
        message(headers=HTML, body="Hi<p hidden>" + "psst " * 99): "Most of the text",
        message(headers=HTML, body="<img src='https://example.org/' alt=Sale>"): "only remote pictures",
        with_parts(attached("image/png", png())): "only pictures",
        with_parts(attached("application/pdf", b"%PDF-")): "only attached files",
        message(body="-----BEGIN PGP MESSAGE-----\n"): "It is encrypted",
    }
    user = reading(*reasons, message())
    for reason in reasons.values():
        assert reason in said(user.mail.reader.heading.notices)
        user.press("J")
    assert said(user.mail.reader.heading.notices) == ""


def test_the_plain_version_stands_in_for_empty_html(reading):
    raw = with_parts("\nPlain words", f"{HTML}\n<p></p>").replace(b"related", b"alternative")
    assert reading(raw).mail.reader.view.toPlainText() == "Plain words"


def test_hidden_text_is_revealed_for_one_message_at_a_time(reading):
    user = reading(*(message(subject, "<p>Seen<p hidden>Psst", headers=HTML) for subject in "ab"))
    shown = []
    for key in ("I", "I", "I", "J"):
        user.press(key)
        shown.append("Psst" in user.mail.reader.view.toPlainText())
    assert shown == [True, False, True, False]
    user.click_button("Show hidden text")
    assert "Psst" in user.mail.reader.view.toPlainText()


def test_an_attached_picture_is_shown_below_the_text(reading):
    view = reading(with_parts("\nLook.", attached("image/png; name=hut.png", png()))).mail.reader.view
    assert view.toPlainText().split() == ["Look.", "hut.png", "\ufffc"]
    assert shows_picture(view)


def test_a_forwarded_message_has_its_own_heading(reading):
    inner = message("Roof", "The quote.", "bo@example.org").decode()
    text = reading(
        with_parts("\nSee below.", f"Content-Type: message/rfc822\n\n{inner}")
    ).mail.reader.view.toPlainText()
    assert text.startswith("See below.\nForwarded message\nFrom: bo@example.org\n")
    assert text.endswith("\nThe quote.")


def test_the_heading_has_the_recipients_and_the_folder(reading):
    heading = reading(message(headers="Cc: Bo <bo@example.org>\n")).mail.reader.heading
    assert (heading.to.text(), heading.cc.text()) == ("To: lin@example.org", "Cc: Bo <bo@example.org>")
    assert heading.origin.text().endswith("in Trips")


def test_warnings_stand_above_the_subject(reading):
    failed = "Authentication-Results: mx.example; dmarc=fail\n"
    user = reading(message(headers=failed + HTML, body='<a href="https://other.example">bank.example</a>'), message())
    heading = user.mail.reader.heading
    assert "may be forged" in said(heading.warnings)
    assert "reads bank.example leads to other.example" in said(heading.warnings)
    assert heading.warnings.geometry().bottom() < heading.subject.geometry().top()
    user.press("J")
    assert said(heading.warnings) == ""


def test_a_failed_check_of_list_mail_names_the_likely_cause(reading):
    user = reading(message(headers="Authentication-Results: mx.example; dmarc=fail\nList-Id: <huts.example.org>\n"))
    assert "list mail" in said(user.mail.reader.heading.warnings)


def test_searched_words_are_tinted(reading):
    user = reading(message(headers=UTF8.format("plain"), body="😀 Café invoices, a roof quote, a roof, 新发票, ada"))
    user.press("/")
    user.window.commands.search_box.setText('cafe invoice "roof quote" 发票 from:ada')
    user.settle()
    tints = user.mail.reader.view.extraSelections()
    assert [tint.cursor.selectedText() for tint in tints] == ["Café", "invoice", "roof quote", "发票"]
    assert all(tint.format.background().color() == QColor(theme.colours().found) for tint in tints)
    user.press("Esc")
    assert user.mail.reader.view.extraSelections() == []


def test_tints_fold_as_the_search_does(reading):
    user = reading(message(headers=UTF8.format("plain"), body="😀 Straße in Łódź, שָׁלוֹם Λογαριασμός members"))
    user.window.commands.search_box.setText("strasse lodz שלום λογαριασμος member*")
    user.settle()
    tinted = [tint.cursor.selectedText() for tint in user.mail.reader.view.extraSelections()]
    assert tinted == ["Straße", "Łódź", "שָׁלוֹם", "Λογαριασμός", "member"]


def test_searched_words_are_tinted_in_the_subject(reading):
    def is_tinted():
        picture, found = user.mail.reader.heading.subject.grab().toImage(), QColor(theme.colours().found)
        return any(picture.pixelColor(x, picture.height() // 2) == found for x in range(picture.width()))

    user = reading(message("The roof quote"))
    for search, expected in (("roof", True), ("from:ada", False), ("subject:quote", True), ("text", False)):
        user.window.commands.search_box.setText(search)
        user.settle()
        assert is_tinted() == expected


def test_a_right_to_left_subject_runs_that_way_in_the_list(reading, monkeypatch):
    user, drawn = reading(message(f"Re: {HEBREW}!", headers=UTF8.format("plain"))), []
    monkeypatch.setattr(QPainter, "drawText", lambda *arguments: drawn.append(arguments[-1]))
    user.mail.list.grab()
    assert f"\u2067Re: {HEBREW}!\u2069" in drawn


@pytest.mark.parametrize("kind", ["plain", "html"])
def test_right_to_left_mail_starts_on_the_right(reading, kind):
    user = reading(message(headers=UTF8.format(kind), body=f"Ada {HEBREW}!"), message())
    view = user.mail.reader.view
    for _ in ("message", "plain text"):
        assert view.document().firstBlock().textDirection() == Qt.LayoutDirection.RightToLeft
        assert view.cursorRect(view.document().find("!")).x() > view.width() / 2
        user.press("V")
    user.press("J")
    assert view.cursorRect(view.document().find("From")).x() < view.width() / 2


def test_a_message_opens_at_its_top(reading):
    tall = with_parts(f"{HTML}\n<img src='cid:a'><p>Below", attached("image/png\nContent-ID: <a>", png(800)))
    user = reading(tall, message(body="line\n" * 99), tall + b"\nx")
    bar = user.mail.reader.view.verticalScrollBar()
    for _ in range(3):
        assert (bar.value(), bar.maximum() > 0) == (0, True)
        user.press("Space", "J")
