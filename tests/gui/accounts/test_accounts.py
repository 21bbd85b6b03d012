import pytest

from nbmail.library.browse.views import View
from nbmail.library.scheduling import source_monitor
from tests.imap_server import FILED, PASSWORD, served
from tests.support import many, mbox_bytes, message, nbmail, teach, write, write_mbox

SPAM, HAM = many("spam", 3, 100), many("ham", 3, 100)


@pytest.fixture
def server(tmp_path):
    with served(tmp_path) as server:
        yield server


def fill_in(user, server, password):
    login = user.dialogs[-1].login
    login.secret.setCurrentIndex(1)
    for field, text in (
        (login.address, "lin"),
        (login.host, "127.0.0.1"),
        (login.port, server.proxy.port),
        (login.ca_file, server.certificate),
        (login.command, f"echo {password}"),
    ):
        field.setText(str(text))
    user.click_button("Log in")


def test_an_account_is_added_filed_and_corrected_from_another_client(start, server, tmp_path):
    teach(tmp_path)
    server.deliver(HAM[0], SPAM[0])
    user = start()
    user.click_button("Add an account")
    fill_in(user, server, PASSWORD)
    user.click_button("Move new spam")
    user.click_button("Save")
    user.until(lambda: len(user.subjects) == 2)
    assert user.count_of(View.NEW) == "0"

    server.deliver(HAM[1], *SPAM[1:])
    user.until(lambda: len(server.mail(FILED)) == 2 and user.count_of(View.NEW) == "3")
    user.activate()
    user.press("N")
    user.until(lambda: list(user.mail.messages.filed.values()) == [FILED] * 2)
    assert sorted(user.verdicts) == ["Ham", "Spam", "Spam"]
    server.move(SPAM[1], FILED, "INBOX")
    user.until(lambda: "✓ Ham" in user.verdicts and len(user.mail.messages.filed) == 1)

    user.window.commands.filing_log.trigger()
    user.settle()
    user.dialogs[-1].table.selectAll()
    user.click_button("Take back")
    assert (server.mail(FILED), len(server.mail())) == ([], 5)
    user.press("Ctrl+1")
    user.until(lambda: user.count_of(View.NEW) == "0")


def test_a_wrong_password_is_told_in_the_dialog(start, server):
    user = start()
    user.click_button("Add an account")
    fill_in(user, server, "wrong")
    assert "does not accept" in user.dialogs[-1].problem.text()


def test_an_address_picks_its_provider_and_says_how_to_get_a_password(start):
    user = start()
    user.click_button("Add an account")
    login = user.dialogs[-1].login
    user.qtbot.keyClicks(login.address, "lin@163.com")
    assert ("authorization code" in login.advice.text(), login.host.isVisible()) == (True, False)


def test_a_lost_connection_is_told_until_it_is_back(start, server):
    server.add_account()
    server.proxy.on_command = lambda command: "before"
    user = start()
    notice = user.window.account_notice
    user.until(notice.isVisible)
    assert "was cut" in notice.message.text()
    server.proxy.on_command = lambda command: None
    user.until(lambda: not notice.isVisible())


def test_a_restored_account_runs_no_command_unasked(start, server, tmp_path, monkeypatch):
    server.add_account(command=f"echo > {tmp_path / 'ran'} && echo {PASSWORD}")
    nbmail("backup", tmp_path / "backup.sqlite")
    (tmp_path / "ran").unlink()
    monkeypatch.setenv("NBMAIL_HOME", str(tmp_path / "other"))
    nbmail("restore", tmp_path / "backup.sqlite")
    server.proxy.commands.clear()
    user = start()
    user.press("F5")
    user.close()
    assert (server.proxy.commands, (tmp_path / "ran").exists()) == ([], False)


def test_new_mail_in_local_sources_shows_by_itself(start, tmp_path, monkeypatch):
    monkeypatch.setattr(source_monitor, "_REST_PER_WORK", 0)
    box = write_mbox(tmp_path / "mail/Inbox.mbox", [message("old")])
    user = start(tmp_path / "mail")
    with box.open("ab") as file:
        file.write(mbox_bytes([message("grown")]))
    write(tmp_path / "mail/Saved/a.eml", message("saved"))
    write(tmp_path / "mail/Sent/b.eml", message("sent"))
    user.until(lambda: len(user.subjects) == 4)
    user.press("N")
    assert sorted(user.subjects) == ["grown", "saved"]
