import shutil

from nbmail.gui.frame.window import Window
from nbmail.library import settings
from nbmail.library.browse.views import View
from nbmail.library.demo import demo_library
from tests.gui.user import User
from tests.support import column, many, many_in_japanese, nbmail, teach, write_mbox


def test_review_shows_its_progress_until_it_is_ready(start, tmp_path):
    user = start(write_mbox(tmp_path / "box", many("spam", 100) + many("ham", 200)))
    user.go_to(View.REVIEW)
    bar, values = user.window.triage.progress.bar, []
    while not user.hint.startswith("Ready"):
        assert len(values) < 15
        user.press(*("S" if sender.startswith("s") else "H" for sender in user.senders), wait=False)
        user.press("Return")
        values.append(bar.value())
    assert values[0] < values[-2] < values[-1] == 100
    said = user.hint
    user.click_button("Export…")
    assert user.dialogs[0].cleanness.text() == said


def test_a_note_an_offer_and_the_progress_take_turns(start, tmp_path):
    write_mbox(tmp_path / "mail/Junk", many("spam", 4))
    write_mbox(tmp_path / "mail/Sent", many("ham", 3, delivered=False))
    user = start(tmp_path / shutil.make_archive(tmp_path / "mail", "zip", tmp_path / "mail"))
    assert ("unpacked" in user.note, user.banner("offer"), user.hint) == (True, "", "")
    user.go_to(View.REVIEW)
    assert (user.note, user.banner("offer"), user.hint[:7]) == ("", "", "Mark 10")
    user.go_to(View.ALL)
    user.click_button("Dismiss")
    assert (user.note, "learn from them" in user.banner("offer"), user.hint) == ("", True, "")
    user.click_button("Dismiss")
    assert user.hint.startswith("Mark 10 good messages")


def test_good_mail_found_in_junk_is_announced_and_shown(start, tmp_path):
    teach(tmp_path)
    user = start(write_mbox(tmp_path / "Junk", many("ham", 1) + many("spam", 3)))
    user.press("H")
    assert user.banner("rescue") == "1 good message was in your Spam folder."
    user.click_button("Show them")
    assert (user.mail.title.text(), user.verdicts) == ("Good mail from your Spam folder", ["✓ Good"])


def test_a_fall_of_the_progress_is_explained(start, tmp_path):
    user = start(write_mbox(tmp_path / "box", many("spam", 12) + many("ham", 12)))
    user.press(*"S" * 12, *"H" * 12, wait=False)
    user.settle()
    assert user.hint.startswith("Ready")
    user.press("Ctrl+A", "U", "Return")
    assert user.hint.endswith("Progress went back because labels were removed.")


def test_one_answer_settles_a_pile_and_the_settings_change_it(start, tmp_path):
    teach(tmp_path)
    nbmail("train", "spam", write_mbox(tmp_path / "foreign", many_in_japanese("spam", 20, delivered=False)))
    user = start(write_mbox(tmp_path / "box", many_in_japanese("spam", 8, 500, delivered=False)))
    user.go_to(View.REVIEW)
    assert user.banner("question").startswith("Do you get good mail in Japanese?")
    user.click_button("No")
    assert (set(user.verdicts), set(column("verdict")), user.banner("question")) == ({"Spam"}, {"spam"}, "")
    user.press("Ctrl+,")
    user.dialogs[0].answers["Japanese"].setFocus()
    user.press("Up")
    assert (set(user.verdicts), user.session.library.setting(settings.GOOD_MAIL_IN)) == ({"Unsure"}, {"Japanese": True})


def test_the_demos_first_batch_has_its_unsure_mail_and_not_a_pile_of_ham(qtbot):
    with demo_library() as (library, mailbox):
        user = User(Window(library, [mailbox]), qtbot)
        user.window.show()
        user.settle()
        user.go_to(View.REVIEW)
        verdicts, unsure, hint = user.verdicts, int(user.count_of(View.UNSURE)), user.hint
        user.leave()
    assert "went back" not in hint
    # Half of it is random draws, since the demo's labels did not come from Review. One more checks the weakest spam.
    assert verdicts.count("Unsure") >= min(unsure, 4)
    assert verdicts.count("Good") <= 5


def test_skipped_random_draws_come_back_when_the_triage_waits_for_them(start, tmp_path):
    user = start(write_mbox(tmp_path / "box", many("spam", 200) + many("ham", 300)))
    user.go_to(View.REVIEW)
    for batch in range(16):
        answers = ["S" if sender.startswith("s") else "H" for sender in user.senders]
        user.press(*(answers[:-1] if batch < 4 else answers), wait=False)
        user.press("Return")
        if user.hint.startswith("Ready"):
            break
    assert user.hint.startswith("Ready")
