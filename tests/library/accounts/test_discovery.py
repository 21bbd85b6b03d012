import pytest

from nbmail.imap.discovery import FoundServer
from nbmail.library.accounts import logins
from nbmail.library.task import Task
from tests.imap_server import PASSWORD, Proxy, make_certificate
from tests.support import nbmail
from tests.web_servers import Site, closed_world, running

ADDRESS, PAGE = "lin@firm.example", "mail/config-v1.1.xml"
NAMES = "firm.example *.firm.example autoconfig.hoster.example autoconfig.thunderbird.net".split()


def settings(*servers):
    tags = "".join(
        f"<incomingServer type='{kind}'><hostname>{host}</hostname><port>{port}</port>"
        f"<socketType>{security}</socketType><username>%EMAILLOCALPART%</username></incomingServer>"
        for kind, host, port, security in servers
    )
    return lambda _: (200, f"<clientConfig><emailProvider>{tags}</emailProvider></clientConfig>")


USUAL = settings(("pop3", "pop.firm.example", 995, "SSL"), ("imap", "mail.%EMAILDOMAIN%", 143, "STARTTLS"))
FOUND = FoundServer("mail.firm.example", "lin", 143, True)


@pytest.fixture
def world(tmp_path, monkeypatch):
    (folder := tmp_path / "site").mkdir()
    certificate = make_certificate(folder, ",".join(f"DNS:{name}" for name in NAMES))
    with running(Site(folder)) as site, closed_world(site, records := {}, monkeypatch):
        site.records, site.certificate = records, certificate
        site.find = lambda asks=False: logins.find_server(ADDRESS, str(certificate[0]), Task(), asks)
        yield site


@pytest.mark.parametrize("page", [f"autoconfig.firm.example/{PAGE}", f"firm.example/.well-known/autoconfig/{PAGE}"])
def test_the_domains_own_settings_come_first(world, page):
    world.pages[page], world.records["firm.example", "MX"] = USUAL, ["1 aspmx.l.google.com."]
    assert world.find() == FOUND


@pytest.mark.parametrize(
    "page",
    [
        settings(("imap", "mail.firm.example", 143, "plain")),
        settings(("imap", "a b", 993, "SSL")),
        settings(("imap", "mail.firm.example", "any", "SSL")),
        lambda _: (200, "<html><p>Welcome"),
        lambda _: (302, f"http://firm.example/{PAGE}"),
    ],
)
def test_unsafe_or_broken_settings_are_passed_over(world, page):
    world.pages[f"autoconfig.firm.example/{PAGE}"] = page
    assert world.find() is None


@pytest.mark.parametrize(
    ("exchangers", "host"),
    [
        (["20 backup.example.", "1 smtp.google.com."], "imap.gmail.com"),
        (["0 firm-example.mail.protection.outlook.com."], "outlook.office365.com"),
        (["0 mx.notgoogle.com."], None),
        (["0 mx3.hoster.example."], FOUND.host),
    ],
)
def test_the_mx_record_names_the_host(world, exchangers, host):
    world.records["firm.example", "MX"], world.pages[f"autoconfig.hoster.example/{PAGE}"] = exchangers, USUAL
    assert getattr(world.find(), "host", None) == host


def test_thunderbirds_database_is_asked_only_on_request_and_nobody_gets_the_address(world):
    world.pages["autoconfig.thunderbird.net/v1.1/firm.example"] = USUAL
    assert (world.find(), any("thunderbird" in address for address in world.asked)) == (None, False)
    assert (world.find(True), any("lin" in address for address in world.asked)) == (FOUND, False)


def test_no_password_goes_to_a_found_server_before_the_user_agrees(world, server, request):
    proxy = Proxy(server.proxy.upstream, world.certificate)
    request.addfinalizer(proxy.close)
    world.records["_imaps._tcp.firm.example", "SRV"] = ["9 0 0 .", f"10 0 {proxy.port} imap.firm.example."]
    add = "account", "add", "home", "--user", ADDRESS, "--ca-file", world.certificate[0]
    add += "--password-command", f"echo {PASSWORD}"
    assert ("is imap.firm.example" in nbmail(*add, code=1).err, proxy.commands) == (True, [])
    nbmail(*add, "--yes")
    assert "at imap.firm.example" in nbmail("account").out
