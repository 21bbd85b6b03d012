"""The add-on in a real Thunderbird. A message's state is its folder and its junk score, "" if nothing has set one."""

import json
import re
from pathlib import Path

ADVICE = "File > Connect a mail client"
MANIFEST = Path(__file__).parents[3] / "resources" / "thunderbird" / "manifest.json"


def test_it_asks_for_no_network_and_no_right_to_delete():
    manifest = json.loads(MANIFEST.read_text("utf-8"))
    assert "host_permissions" not in manifest
    assert "messagesDelete" not in manifest["permissions"]
    assert manifest["content_security_policy"]["extension_pages"] == "default-src 'self'"


def test_new_spam_is_flagged_and_stays_though_thunderbird_is_set_to_delete_junk(seen):
    assert seen("new_mail")["spam"] == ["Inbox", "100"]


def test_ham_unsure_and_sent_mail_are_untouched(seen):
    mail = seen("new_mail")
    assert (mail["ham"], mail["unsure"], mail["sent"]) == (["Inbox", ""], ["Inbox", ""], ["Sent", ""])
    assert mail["notifications"] == []  # so they were judged, and did not just fail


def test_a_guess_does_not_become_a_label(seen):
    assert seen("new_mail")["label"] is None


def test_the_option_moves_spam_to_its_own_folder_or_a_chosen_one(seen):
    assert seen("moving")["default"] == ["nbmail spam", "100"]
    assert seen("moving")["chosen"] == ["Held", "100"]


def test_the_options_say_that_nbmail_is_connected(seen):
    assert re.search(r"Connected to nbmail .* \d+ messages", seen("moving")["options"])


def test_the_button_and_popup_show_the_score_and_evidence(seen):
    popup = seen("popup")
    assert re.fullmatch(r">?\d+% spam", popup["button"])
    assert "Looks like spam" in popup["text"]
    assert popup["clues"] > 0


def test_not_spam_teaches_nbmail_and_brings_the_message_back(seen):
    assert (seen("popup")["label"], seen("popup")["state"]) == ("ham", ["Inbox", "0"])


def test_the_context_menu_teaches_the_whole_selection_and_no_more(seen):
    menu = seen("menu")
    assert menu["labels"] == ["spam"] * 3
    assert menu["states"] == [["nbmail spam", "100"]] * 3
    assert menu["unselected"] == [["Inbox", ""], None]
    assert menu["notifications"] == ["nbmail: Learned 3 messages as spam."]


def test_without_the_host_mail_is_left_alone(seen):
    assert seen("no_host")["states"] == [["Inbox", ""], ["Inbox", ""], ["Lists", ""]]


def test_without_the_host_one_notification_and_both_pages_say_what_to_do(seen):
    (notification,) = seen("no_host")["notifications"]
    for text in (notification, *seen("no_host")["pages"]):
        assert ADVICE in text
    assert all("Flatpak" in page for page in seen("no_host")["pages"])


def test_in_a_chinese_thunderbird_the_add_on_and_the_host_speak_chinese(seen):
    chinese = seen("in_chinese")
    assert re.fullmatch(r"垃圾邮件概率 >?\d+%", chinese["button"])
    assert re.search("像是垃圾邮件.*垃圾邮件特征.*(主题|途经|发件人|链接)：", chinese["popup"], re.DOTALL)
    assert "将选中的邮件标为垃圾邮件并学习" in chinese["options"]


def test_following_the_advice_mends_it_without_a_restart(seen):
    assert seen("no_host")["mended"] == ["nbmail spam", "100"]


def test_mail_that_came_without_the_host_is_filtered_afterwards_unless_it_was_read(seen):
    assert seen("no_host")["afterwards"] == [["Inbox", ""], ["nbmail spam", "100"], ["nbmail spam", "100"]]


def test_imap_mail_that_is_starred_or_called_not_junk_stays(seen):
    assert seen("not_junk")["filed"] == ["nbmail spam", "100"]  # the same text, with nobody's word against it
    assert seen("not_junk")["states"] == {
        "filter": ["INBOX", "0"],
        "$NotJunk": ["INBOX", "0"],
        "NonJunk": ["INBOX", "0"],
        r"\Flagged": ["INBOX", ""],
    }


def test_looking_for_keywords_leaves_no_tags_behind(seen):
    before, after = seen("not_junk")["tags"]
    assert after == before


def test_the_backlog_is_filtered_after_a_restart(seen):
    assert seen("restarted")["untouched"] == ["nbmail spam", "100"]


def test_the_backlog_spares_mail_that_the_user_has_moved_or_called_not_junk(seen):
    mail = seen("restarted")
    assert (mail["moved"], mail["moved back"], mail["not junk"]) == (["Lists", ""], ["INBOX", ""], ["INBOX", "0"])


def test_mail_that_another_device_takes_out_of_a_spam_folder_is_never_filed_again(seen):
    assert (seen("restarted")["filed"], seen("restarted")["rescued"]) == (["INBOX", ""], ["INBOX", ""])


def test_new_mail_is_tagged_with_its_category_and_keeps_its_other_tags(seen):
    assert seen("tagging") == {"plain": [], "sorted": ["Important", "园艺 & more"]}
