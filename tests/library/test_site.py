"""Mail exported as web pages."""

import html
import http.server
import os
import re
import subprocess
import threading
import unicodedata
from email.message import EmailMessage
from types import SimpleNamespace
from urllib.parse import unquote

import pytest

from nbmail.library.exports.site import content, frame, lists, site_files, writing
from nbmail.library.exports.site.site_files import SiteFiles, may_run
from tests.support import message, nbmail, posix_only, require_program, write_mbox

PNG = b"\x89PNG\r\n\x1a\n"


def export(tmp_path, code=0, **folders):
    for name, messages in folders.items():
        nbmail("add", write_mbox(tmp_path / "mail" / f"{name}.mbox", messages))
    return nbmail("export", tmp_path / "out", "--format", "html", code=code)


def links(page):
    """{text: the file that it leads to}"""
    found = re.findall(r'<a href="([^":#]+)[^"]*">(.*?)</a>', page.read_text(encoding="utf-8"))
    subjects = ((re.search(r'"what"><bdi[^>]*>([^<]*)', text), text, url) for url, text in found)
    return {
        html.unescape(subject[1] if subject else re.sub("<span>.*|<.*?>", "", text)): (
            page.parent / unquote(url)
        ).resolve()
        for subject, text, url in subjects
    }


def with_files(subject, files, markup="<p>Hello</p>", pictures=()):
    mail = EmailMessage()
    mail["From"], mail["Subject"] = "ada@example.org", subject
    mail.set_content(markup, subtype="html")
    for number, data in enumerate(pictures):
        mail.add_related(data, "image", "png", cid=f"<{number}>", filename="same.png")
    for name, data in files:
        mail.add_attachment(data, "application", "octet-stream", filename=name)
    return mail.as_bytes()


def dated(subject, month, headers=""):
    return message(subject, date=f"15 {month} 2024 12:00:00 +0000", headers=headers)


def test_folders_months_neighbours_and_conversations_are_linked(tmp_path, monkeypatch):
    for module in (lists, writing):
        monkeypatch.setattr(module, "LINES_OF_A_PAGE", 2)
    monkeypatch.setattr(frame, "MOST_IN_A_FOLDER", 2)
    inbox = [dated("March", "Mar"), dated("Roof", "Jan", "Message-ID: <1@x>\n"), dated("May", "May")]
    export(tmp_path, Inbox=inbox, Sent=[dated("Re: Roof", "Feb", "Message-ID: <2@x>\nIn-Reply-To: <1@x>\n")])
    first = links(links(tmp_path / "out/index.html")["Inbox"])
    assert ("Roof" in first, first["1"]) == (False, first["Older"])
    roof = links(first["Older"])["Roof"]
    assert (links(first["March"])["Newer"], links(first["March"])["Older"]) == (first["May"], roof)
    assert links(roof)["Inbox"] == first["Older"]
    assert links(links(roof)["Re: Roof"])["Roof"] == roof
    assert max(len(names) for _, _, names in os.walk(tmp_path / "out/mail")) == 2


def test_a_page_lists_only_a_part_of_a_long_conversation(tmp_path):
    export(
        tmp_path,
        Inbox=[message(f"Re {n}", headers=f"Message-ID: <{n + 1}@x>\nIn-Reply-To: <{n}@x>\n") for n in range(40)],
    )
    shown = [text for text in links(links(tmp_path / "out/index.html")["Re 20"]) if text.startswith("Re ")]
    assert shown == [f"Re {n}" for n in (0, *range(12, 20), *range(21, 29), 39)]


def test_equal_files_are_saved_once_and_others_with_one_name_stay_apart(tmp_path):
    pictures, markup = [PNG + b"1", PNG + b"2", b"<svg/>"], '<img src="cid:0"><img src="cid:1"><img src="cid:2">'
    one = with_files("one", [("a #1%.pdf", b"plan")], markup, pictures)
    export(tmp_path, Inbox=[one, with_files("two", [("a #1%.pdf", b"other"), ("again.pdf", b"plan")])])
    one, two = (links(links(tmp_path / "out/index.html")[subject]) for subject in ("one", "two"))
    assert (one["a #1%.pdf"].read_bytes(), two["a #1%.pdf"].read_bytes()) == (b"plan", b"other")
    assert (two["again.pdf"], one["picture.svg"].suffix) == (one["a #1%.pdf"], ".txt")
    assert sorted(path.read_bytes() for path in (tmp_path / "out").rglob("*.png")) == pictures[:2]


@pytest.mark.parametrize("name", ["a.HTML", "a.shtml", "a.svg", "a.svgz", "a.xhtml", "a.mht", "a.mhtml", "a.xml"])
def test_a_file_that_a_browser_would_run_is_known_by_its_name(name):
    assert may_run(name, b"Hello <script>")


def test_markup_keeps_its_name_only_if_that_says_what_else_it_is():
    runs = [may_run(name, "\n<html>".encode("utf-16")) for name in ("page", "a.unheard-of", "a.doc", "a.txt")]
    assert runs == [True, True, False, False]


def test_the_charset_that_a_message_names_cannot_garble_its_page(tmp_path):
    body = '<meta charset="gb2312"><p>下周开会 href="gone"</p><p>שלום לכולם</p>'.encode("gb18030")
    export(tmp_path, Inbox=[message(body=body, headers="Content-Type: text/html; charset=gb18030\n")])
    page = links(tmp_path / "out/index.html")["Hello"].read_text(encoding="utf-8")
    assert ("下周开会" in page, 'dir="rtl"' in page, re.findall("charset=[^>]*", page)) == (
        True,
        True,
        ['charset="utf-8"'],
    )


def test_control_characters_in_a_link_are_spelled_out_in_its_warning(tmp_path):
    markup = '<a href="http://a%0099%00%1b.example/">www.example.com</a>'
    export(tmp_path, Inbox=[with_files("one", [("plan.pdf", b"plan")], markup)])
    assert "leads to a%0099%00%1B.example" in links(tmp_path / "out/index.html")["one"].read_text(encoding="utf-8")


def test_a_file_system_may_list_accents_apart_from_their_letters(tmp_path, monkeypatch):
    def walk(root):
        for folder, inner, names in os.walk(root):
            yield folder, inner, [unicodedata.normalize("NFD", name) for name in names]

    monkeypatch.setattr(site_files, "os", SimpleNamespace(walk=walk, path=os.path))
    export(tmp_path, Inbox=[with_files("one", [("Résumé.pdf", b"plan")])])
    assert links(links(tmp_path / "out/index.html")["one"])["Résumé.pdf"].read_bytes() == b"plan"


def test_a_message_that_cannot_be_shown_gets_a_page_and_its_original(tmp_path, monkeypatch):
    real, bad = content.MessageDocument, message("Bad")
    monkeypatch.setattr(
        content, "MessageDocument", lambda one, folder: real(one, folder if one.subject != "Bad" else 1)
    )
    assert "1 message cannot be shown whole" in export(tmp_path, Inbox=[bad, message("Good")]).out
    pages = links(tmp_path / "out/index.html")
    assert links(pages["Bad"])["The original, for a mail program"].read_bytes() == bad
    assert "Some text." in pages["Good"].read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("pattern", "kept", "complaint"),
    [("*.pdf", None, "is broken"), ("mail/0/0.html", None, "is broken"), ("*.pdf", b"pl", "other bytes")],
)
def test_a_site_that_reads_back_wrongly_gets_no_name(tmp_path, monkeypatch, pattern, kept, complaint):
    check = SiteFiles.check

    def damage_and_check(files):
        (path,) = tmp_path.rglob(pattern)
        path.write_bytes(kept) if kept else path.unlink()
        check(files)

    monkeypatch.setattr(site_files.SiteFiles, "check", damage_and_check)
    assert complaint in export(tmp_path, code=1, Inbox=[with_files("one", [("plan.pdf", b"plan")])]).err
    assert not (tmp_path / "out").exists()


@pytest.fixture
def witness():
    """A web server's address, and the paths that it was asked for."""
    asked = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_error(404)

        def log_message(self, *_):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield f"http://127.0.0.1:{server.server_port}", asked
        server.shutdown()


@posix_only
def test_in_a_browser_nothing_runs_or_is_fetched_and_the_search_finds(tmp_path, witness):
    browser, (url, asked), out = require_program("chromium"), witness, tmp_path / "out"
    tricks = (
        f'<img src="{url}/img" onerror="fetch(\'{url}/event\')"/><script>fetch("{url}/script")</script>'
        f'<link rel="stylesheet" href="{url}/sheet"/><p style="background:url({url}/style)">Hello</p>'
        f'<iframe src="{url}/frame"></iframe><meta http-equiv="refresh" content="0;url={url}/refresh"/>'
    )
    xhtml = f'<html xmlns="http://www.w3.org/1999/xhtml">{tricks}</html>'
    files = [(f"a.{kind}", f"{xhtml}<!--{kind}-->".encode()) for kind in ("html", "svg", "xhtml", "xml", "mht")]
    hostile = with_files(f"Tricks </script>{tricks}", files, tricks)
    export(tmp_path, Inbox=[with_files("Résumé", [("forwarded.eml", hostile)]), hostile])
    # The policy alone must stop what got past the cleaning.
    (out / "uncleaned.html").write_text(frame.framed("", "", tricks.partition("<meta")[0], ""), encoding="utf-8")
    shown = [path.as_uri() for path in (*out.glob("mail/*/*"), *out.glob("files/*/*"), out / "uncleaned.html")]
    (out / "all.html").write_text(
        f'<iframe id="search" src="search.html#words=resume"></iframe><img src="{url}/control">'
        + "".join(f'<iframe src="{one}"></iframe>' for one in [*shown, "search.html#words=tricks"])
        + '<body onload="document.title = search.contentDocument.querySelector(`#found a`).href">'
    )
    options = """--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-sync
        --disable-component-update --allow-file-access-from-files --virtual-time-budget=2000 --dump-dom""".split()
    options += ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", f"--user-data-dir={tmp_path / 'profile'}"]
    options += ["--no-sandbox"] * (os.geteuid() == 0)
    done = subprocess.run(
        [browser, *options, (out / "all.html").as_uri()], capture_output=True, timeout=120, check=True
    )
    assert asked == ["/control"]
    assert f"<title>{links(out / 'index.html')['Résumé'].as_uri()}</title>".encode() in done.stdout


def test_a_file_with_a_very_long_first_line_passes_the_check(tmp_path):
    data = b"data:" + b"x" * (2 << 20) + b"\nend: yes\n"
    export(tmp_path, Inbox=[with_files("long", [("long.dat", data)])])
    assert [path.read_bytes() == data for path in (tmp_path / "out").rglob("long.dat")] == [True]
