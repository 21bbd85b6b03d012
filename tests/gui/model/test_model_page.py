from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QFileDialog

from nbmail.engine.verdicts import Thresholds
from nbmail.gui.titles import Page
from nbmail.library.changes import marks
from tests.support import WORDS, column, nbmail, teach


def test_it_says_what_the_model_knows(taught):
    taught.go_to(Page.MODEL)
    page = taught.window.model_page
    assert page.counts.text() == "Taught by 60 labels: 30 spam and 30 good"
    assert "called none of 30 good messages spam" in page.accuracy.text()
    assert page.spam_words.text().split()[0] in WORDS["spam"]
    assert page.ham_words.text().split()[0] in WORDS["ham"]


def test_with_few_labels_it_says_how_many_it_needs(user):
    user.press("S", "Ctrl+9")
    assert "needs 10 labels of each kind. So far: 0 good and 1 spam." in user.window.model_page.accuracy.text()


def test_a_handle_shows_what_it_would_do_before_it_is_applied(start, box, tmp_path, qtbot):
    teach(tmp_path, spam=12, ham=20)  # so few that the scores stay within the handle's reach
    taught = start(box)
    taught.go_to(Page.MODEL)
    taught.click_button("Show the thresholds")
    editor = taught.window.model_page.editor
    histogram, before = editor.histogram, column("verdict")
    start, end = (QPoint(round(histogram.x_of(score)), 8) for score in (Thresholds().spam, 0.9999))
    qtbot.mousePress(histogram, Qt.MouseButton.LeftButton, pos=start)
    qtbot.mouseMove(histogram, end)
    qtbot.mouseRelease(histogram, Qt.MouseButton.LeftButton, pos=end)
    promised = editor.effect.text()
    assert column("verdict") == before
    taught.click_button("Apply")
    spam = column("verdict").count("spam")
    assert f"{spam} spam ({spam - 30})" in promised
    assert taught.verdicts.count("Spam") == spam < 30


def test_switching_the_model_scores_again_and_keeps_the_labels(taught):
    taught.press("S", "Ctrl+9")
    taught.window.model_page.choice.setFocus()
    taught.press("Down")
    taught.until(lambda: taught.session.snapshot.scored.all())
    assert "set-of-words" in nbmail("settings").out
    assert taught.session.snapshot.probabilities.tolist() == column("score")
    assert taught.verdicts[0] == "✓ Spam"


def test_back_up_reset_and_restore(user, tmp_path, monkeypatch):
    for name in ("getSaveFileName", "getOpenFileName"):
        monkeypatch.setattr(QFileDialog, name, lambda *_: (str(tmp_path / "labels.sqlite"), ""))
    user.press("S", "H", "Ctrl+9")
    user.click_button("Back up")
    user.click_button("Reset")
    user.click_button("Remove all")
    assert (marks.count(user.session.library), set(user.verdicts)) == (0, {"Unsure"})
    user.click_button("Restore")
    user.click_button("Restore")
    assert user.verdicts[:3] == ["✓ Spam", "✓ Good", "Unsure"]
