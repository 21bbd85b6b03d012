import webbrowser

import pytest

from nbmail.gui.accounts.login_form import LoginMethod
from nbmail.library.browse.views import View
from nbmail.library.ingest.report import Report
from nbmail.library.scheduling import source_monitor
from tests.imap_server import FILED, PASSWORD, make_certificate, served
from tests.support import many, mbox_bytes, message, nbmail, teach, write, write_mbox
from tests.web_servers import Issuer, Site, closed_world, running, use_a_keyring_in_memory

SPAM, HAM = many("spam", 3, 100), many("ham", 3, 100)


@pytest.fixture
def server(tmp_path):
    with served(tmp_path) as server:
        yield server


def fill_in(user, server, password):
    login = user.dialogs[-1].login
    login.method.setCurrentIndex(LoginMethod.PASSWORD_COMMAND)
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
    assert sorted(user.verdicts) == ["Good", "Spam", "Spam"]
    server.move(SPAM[1], FILED, "INBOX")
    user.until(lambda: "✓ Good" in user.verdicts and len(user.mail.messages.filed) == 1)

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
    dialog = user.dialogs[-1]
    assert ("does not accept" in dialog.problem.text(), dialog.focusWidget()) == (True, dialog.login.command)
    user.qtbot.keyClicks(dialog.login.command, f"echo {PASSWORD}")
    user.press("Return")
    assert dialog.focusWidget() is dialog.files_spam


@pytest.mark.parametrize("is_paused", [False, True])
def test_saving_an_account_neither_shows_nor_ends_a_pause(start, server, is_paused):
    server.add_account()
    user = start()
    live, changes = user.session.accounts, []
    if is_paused:
        live.pause()
    live.pause_changed.connect(lambda: changes.append(live.is_paused))
    user.window.commands.edit_account.trigger()
    user.settle()
    user.click_button("Save")
    assert (changes, live.is_paused) == ([], is_paused)


def test_a_download_that_is_under_way_is_no_alarm(start, server):
    server.add_account()
    user = start()
    user.session.imported.emit(Report(problems=["To come.", "Damaged."], not_downloaded={"To come."}))
    assert user.problem == "Damaged."


def test_an_address_picks_its_provider_and_says_how_to_get_a_password(start):
    user = start()
    user.click_button("Add an account")
    login = user.dialogs[-1].login
    user.qtbot.keyClicks(login.address, "lin@163.com")
    assert ("authorization code" in login.advice.text(), login.host.text()) == (True, "imap.163.com")


def test_an_address_is_enough_and_the_server_is_shown_before_a_password_is_asked(start, tmp_path, monkeypatch):
    use_a_keyring_in_memory(monkeypatch).is_locked = True
    make_certificate(tmp_path)
    with running(Site(tmp_path)) as site, closed_world(site, records := {}, monkeypatch):
        user = start()
        user.click_button("Add an account")
        dialog = user.dialogs[-1]
        user.qtbot.keyClicks(dialog.login.address, "lin@firm.example")
        user.click_button("Find the server")
        assert (dialog.database_button.isVisible(), dialog.login.password.isVisible()) == (True, False)
        assert "keyring is locked" in dialog.login.keyring_problem.text()
        records["firm.example", "MX"] = ["0 firm.mail.protection.outlook.com."]
        user.click_button("Find the server")
    assert (dialog.login.host.text(), dialog.next_button.text()) == ("outlook.office365.com", "Sign in")
    assert "needs a client id" in dialog.login.advice.text()
    user.qtbot.keyClicks(dialog.login.address, ".org")
    assert (dialog.login.host.text(), dialog.next_button.text()) == ("", "Find the server")


def test_signing_in_and_signing_in_again(start, tmp_path, monkeypatch):
    use_a_keyring_in_memory(monkeypatch)
    monkeypatch.setenv("no_proxy", "*")
    with served(tmp_path, "auth_mechanisms = plain xoauth2") as server, running(Site(tmp_path)) as site:
        (issuer := Issuer(site)).be_the_browser(monkeypatch)
        server.deliver(HAM[0])
        user = start()
        user.click_button("Add an account")
        login = user.dialogs[-1].login
        login.method.setCurrentIndex(LoginMethod.BROWSER)
        fields = login.address, login.host, login.port, login.ca_file, login.issuer, login.client_id
        for field, text in zip(
            fields, ("lin", "127.0.0.1", server.proxy.port, server.certificate, issuer.url, "desk"), strict=True
        ):
            field.setText(str(text))
        with monkeypatch.context() as nobody_agrees:
            opened = []
            nobody_agrees.setattr(webbrowser, "open", lambda address: opened.append(address) or True)
            user.dialogs[-1].next_button.click()
            user.qtbot.waitUntil(lambda: bool(opened) and user.dialogs[-1].link.isVisible(), timeout=60_000)
            user.dialogs[-1].back_button.click()
        user.click_button("Sign in")
        user.click_button("Save")
        user.until(lambda: len(user.subjects) == 1)

        issuer.refresh_token = None
        server.proxy.cut_all()
        user.until(lambda: "sign in again" in user.window.account_notice.message.text())
        server.deliver(HAM[1])
        for title in ("Account…", "Sign in", "Save"):
            user.click_button(title)
        user.until(lambda: user.count_of(View.NEW) == "1" and not user.window.account_notice.isVisible())
        user.close()


def test_a_lost_connection_is_told_until_it_is_back(start, server):
    server.add_account()
    server.proxy.on_command = lambda command: "before"
    user = start()
    notice = user.window.account_notice
    user.until(notice.isVisible)
    assert "was cut" in notice.message.text()
    user.click_button("Account…")
    dialog = user.dialogs[-1]
    assert (dialog.focusWidget(), dialog.problem.isVisible()) == (dialog.login.command, False)
    user.click_button("Cancel")
    assert notice.isVisible()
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
