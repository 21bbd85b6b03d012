import base64
import json
from email.message import EmailMessage

import pytest

from tests.support import column, listed, message, nbmail, write_mbox

PHOTO, REPORT = bytes(30_000), bytes(9_000)


def with_files(subject, *files, inside=None):
    mail = EmailMessage()
    mail["From"], mail["Subject"], mail["Date"] = "ada@example.org", subject, "1 Jan 2023 00:30 +0100"
    mail.set_content("See the files.\n")
    for name, media_type, data in files:
        mail.add_attachment(data, *media_type.split("/"), filename=name)
    if inside:
        mail.add_attachment(inside, cte="8bit")
    return mail


def space(*arguments):
    return [json.loads(line) for line in nbmail("space", "--json", *arguments).out.splitlines()]


def sizes_of_kinds():
    return {row["name"]: row["size"] for row in space("--by", "kind")}


@pytest.fixture
def mailbox(tmp_path):
    photo = with_files("Trip", ("IMG_0042.JPG", "application/octet-stream", PHOTO))
    mail = [
        with_files("Report", ("Floorplan_final-v2.pdf", "application/pdf", REPORT), ("pdf notes.docx", "a/b", b"x")),
        with_files("Forward", inside=photo),
        with_files(
            "Chinese", ("年度报告 [1].doc", "application/msword", b"x"), ("Résumé.zip", "application/zip", b"x")
        ),
        with_files("Nameless", (None, "application/pdf", b"%PDF"), ("voice", "audio/amr", b"x"), ("a.x", "a/b", b"x")),
    ]
    mail = [one.as_bytes() for one in mail]
    senders = ["jada@example.org", "none", "", '<"a b*"@example.org>', "a%20b@example.org", "<ｗ张@example.org>"]
    mail += [message(f"Plain {number}", sender=sender, date="") for number, sender in enumerate(senders)]
    nbmail("add", write_mbox(tmp_path / "Inbox", mail, b"From - \n"), write_mbox(tmp_path / "Archive", mail[:1]))


def test_each_table_adds_up_and_each_row_s_search_finds_its_mail(mailbox):
    rows, total = space(), sum({row["id"]: row["size"] for row in listed()}.values())
    for aspect in ("kind", "year", "sender"):
        sizes = [row["size"] for row in rows if row["by"] == aspect]
        assert (sum(sizes), sizes) == (total, sorted(sizes, reverse=True))
    for row in rows:
        found = nbmail("list", "--json", "--search", row["search"])
        assert (len({json.loads(line)["id"] for line in found.out.splitlines()}), found.err) == (row["messages"], "")
    assert [row["name"] for row in rows if row["by"] == "year"] == ["2022", None]
    assert "1 further copy takes another 13 kB." in nbmail("space").out


def test_a_file_in_a_forward_counts_for_its_own_kind(mailbox):
    sizes = sizes_of_kinds()
    assert sizes.keys() == {"picture", "document", "text", "message", "archive", "media", "other"}
    assert sizes["picture"] == len(base64.encodebytes(PHOTO))
    assert 0 < sizes["message"] < 1000


def test_a_file_in_an_encoded_forward_takes_its_share_of_the_stored_size(tmp_path):
    inner = with_files("Trip", ("a.png", "image/png", PHOTO)).as_bytes()
    raw = with_files("Outer", ("trip.eml", "application/octet-stream", inner)).as_bytes().replace(b"\n", b"\r\n")
    (tmp_path / "a.eml").write_bytes(raw)
    nbmail("add", tmp_path / "a.eml")
    assert 0.97 * len(raw) < sizes_of_kinds()["picture"] < len(raw)


def test_a_picture_in_the_text_counts_as_a_picture(tmp_path):
    mail = with_files("Logo")
    mail.set_content('<img src="cid:logo">', subtype="html")
    mail.add_related(PHOTO, "image", "png", cid="<logo>")
    nbmail("add", write_mbox(tmp_path / "box", [mail.as_bytes()]))
    assert column("subject", "--search", "filetype:pictures -has:attachment") == ["Logo"]


def test_a_narrowed_row_keeps_the_search(mailbox):
    (row,) = space("--by", "sender", "--search", "subject:report", "--source", "Inbox")
    assert (row["messages"], row["search"]) == (1, "sender:ada@example.org subject:report")
    assert space("--search", "nowhere") == []


def test_files_are_found_by_name_and_kind(mailbox):
    wanted = {
        "filename:*.pdf": ["Report", "Nameless"],
        "filename:.PDF": ["Report", "Nameless"],
        "filetype:pdf": ["Report", "Nameless"],
        "filename:.doc": ["Chinese"],
        "filename:*.doc*": ["Report", "Chinese"],
        "filename:floor*.pdf": ["Report"],
        "filename:floor*.docx": [],
        "filename:plan": ["Report"],
        'filename:"final v2"': ["Report"],
        "filename:042": ["Forward"],
        "filename:trip.eml": ["Forward"],
        "filename:报告 filename:[1] filename:resume": ["Chinese"],
        "filename:* -filetype:document": ["Forward"],
    }
    for search, subjects in wanted.items():
        found = nbmail("list", "--json", "--source", "Inbox", "--search", search)
        assert ([json.loads(line)["subject"] for line in found.out.splitlines()], found.err) == (subjects, ""), search


def test_all_of_a_list_s_mail_is_a_newsletter_if_some_has_a_way_to_unsubscribe(tmp_path):
    on_list, leave = "List-Id: <choir.example.org>\n", "List-Unsubscribe: <mailto:leave@example.org>\n"
    headers = {"Whole": on_list + leave, "Broken": on_list, "Offer": leave, "Letter": ""}
    nbmail("add", write_mbox(tmp_path / "box", [message(name, headers=own) for name, own in headers.items()]))
    assert column("subject", "--search", "is:newsletter") == ["Whole", "Broken", "Offer"]


@pytest.mark.parametrize("search", ["sender:ada", "year:24", "filetype:video"])
def test_a_term_that_would_quietly_find_nothing_stops_an_export(mailbox, tmp_path, search):
    assert "until the search is understood" in nbmail("export", tmp_path / "out", "--search", search, code=1).err
