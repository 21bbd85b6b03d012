import base64
import itertools
import json
from email.message import EmailMessage

import pytest

from nbmail.library.exports import duplicates
from tests.support import column, message, nbmail, read_mbox, write, write_mbox

TEXT = "Grüße.\nFrom here on, the plan.\n"


def letter(text=TEXT, files=(("plan.bin", b"\0plan"),), picture=b"GIF89a", encoding="8bit", charset="utf-8", **headers):
    mail = EmailMessage()
    usual = {"From": "Ada <ada@example.org>", "To": "lin@example.org", "Subject": "Grüße", "Message_ID": "<1@a.org>"}
    for name, value in (usual | {"Date": "Mon, 4 Mar 2024 08:00:00 +0000"} | headers).items():
        if value:
            mail[name.replace("_", "-")] = value
    mail.set_content(text, cte=encoding, charset=charset)
    mail.add_alternative('<p>The plan</p><img src="cid:logo">', subtype="html", cte=encoding)
    mail.get_payload()[1].add_related(picture, "image", "gif", cid="<logo>")
    for name, data in files:
        mail.add_attachment(data, "application", "octet-stream", filename=name)
    for number, part in enumerate(part for part in mail.walk() if part.is_multipart()):
        part.set_boundary(f"{encoding}-{number}-")
    return mail.as_bytes()


def delivered(raw, account="lin@example.net"):
    return f"Delivered-To: {account}\nReceived: from a by b\nDKIM-Signature: {account}\nX-Scan: ok\n".encode() + raw


def add(tmp_path, **folders):
    nbmail("add", *(write_mbox(tmp_path / f"mail/{name}.mbox", mail) for name, mail in folders.items()))


def once(tmp_path, *options):
    """The exported mail, by folder."""
    nbmail("export", tmp_path / "out", "--once", "--force", "--format", "mbox-folders", *options)
    return {path.name: read_mbox(path) for path in (tmp_path / "out").iterdir()}


def dropped(*options):
    return [json.loads(line) for line in nbmail("duplicates", "--json", *options).out.splitlines()]


def test_deliveries_and_other_programs_exports_are_one_message(tmp_path):
    first = letter()
    same = [
        first,
        delivered(first),
        delivered(first, "other@example.com").replace(b"\n", b"\r\n"),
        letter(encoding="base64"),
        letter(encoding="quoted-printable", charset="latin-1"),
        letter(Date="Mon, 4 Mar 2024 09:00:00 +0100"),
        first.replace(b"From: Ada <", b'From: "Ada"\n <'),
        b"To: lin@example.org\n" + first.replace(b"To: lin@example.org\n", b""),
        first.replace(b"\nFrom here", b"\n>From here"),
    ]
    add(tmp_path, Inbox=same, Archive=[first])
    assert len(dropped()) == len(same)
    assert sum(map(len, once(tmp_path).values())) == 1


def test_what_differs_for_a_person_is_never_merged(tmp_path):
    first, encoded = letter(), b"Content-Transfer-Encoding: base64\n" + message(body=base64.encodebytes(b"Text"))
    signed = letter().replace(b"multipart/mixed", b"multipart/signed")
    unknown = b"Content-Type: text/plain; charset=utf-8\n"
    different = [
        first,
        letter(TEXT + "PS\n"),
        first.replace(b"<p>The plan", b"<p>No plan"),
        letter(files=()),
        letter(files=[("plan.bin", b"\0plam")]),
        letter(files=[("Plan.bin", b"\0plan")]),
        letter(picture=b"GIF87a"),
        letter(Date="Mon, 4 Mar 2024 08:00:01 +0000"),
        letter(From="Eve <ada@example.org>"),
        letter(To="Lin <lin@example.org>"),
        letter(Cc="bo@example.org"),
        letter(Reply_To="eve@example.org"),
        letter(Subject="Grüsse"),
        letter(Message_ID="<2@a.org>"),
        letter(Message_ID=None),
        first + b"The list's footer\n",
        first[: first.rindex(b"\n--")],
        first[: first.index(b"\n\n") + 2],
        signed,
        letter(encoding="base64").replace(b"multipart/mixed", b"multipart/signed"),
        encoded,
        encoded + "邮件列表\n".encode(),
        unknown + message(body=b"\xff\n"),
        unknown + message(body=b"\xfe\n"),
    ]
    add(tmp_path, Inbox=different)
    assert once(tmp_path) == {"Inbox": different}


def test_a_forwarded_message_is_compared_by_its_content_and_its_route(tmp_path):
    inner = [letter(), letter(encoding="base64"), letter("Other\n"), delivered(letter())]
    mail = [b"Content-Type: message/rfc822\n" + message(body=raw) for raw in inner]
    add(tmp_path, Inbox=mail)
    (kept,) = once(tmp_path).values()
    assert (len(kept), kept[1:]) == (3, mail[2:])


def test_drafts_and_unreadable_mail_lose_only_their_exact_copies(tmp_path):
    secret = message("Secret", "-----BEGIN PGP MESSAGE-----\n\nAAAA\n")
    add(tmp_path, Drafts=[letter()] * 2, Inbox=[delivered(letter()), secret, secret, delivered(secret)])
    assert once(tmp_path) == {"Drafts": [letter()], "Inbox": [delivered(letter()), secret, delivered(secret)]}


def test_what_only_one_copy_knows_is_kept(tmp_path):
    sent, listed = letter(Bcc="bo@example.org"), delivered(letter(List_Id="<choir.example.org>"))
    add(tmp_path, Sent=[sent], Roof=[delivered(letter())])
    assert once(tmp_path) == {"Roof": [sent]}
    add(tmp_path, Inbox=[listed])
    assert sorted(itertools.chain(*once(tmp_path).values())) == sorted([sent, listed])


def test_the_most_telling_folder_wins_unless_another_is_preferred(tmp_path):
    names = ["Roof", "Sent", "Inbox", "Archive", "All Mail", "Junk", "Trash"]
    add(tmp_path, **{name: [message(str(one)) for one in range(names.index(name) + 1)] for name in reversed(names)})
    assert once(tmp_path) == {name: [message(str(number))] for number, name in enumerate(names)}
    assert set(once(tmp_path, "--prefer-folder", "inbox", "--prefer-folder", "Trash")) == {"Inbox", "Trash"}
    assert "called Nowhere" in nbmail("duplicates", "--prefer-folder", "Nowhere", code=1).err


def test_the_choice_does_not_depend_on_the_order_of_the_sources(tmp_path):
    paths = [write_mbox(tmp_path / f"{name}/Inbox.mbox", [delivered(letter(), name)]) for name in "abc"]
    kept = []
    for order in (paths, paths[::-1]):
        nbmail("add", *order)
        kept.append(once(tmp_path))
        nbmail("remove", *order)
    assert kept[0] == kept[1]


def test_the_kept_copy_inherits_a_star(tmp_path):
    write(tmp_path / "mail/cur/1:2,FS".replace(":", ";" if tmp_path.drive else ":"), message())
    write(tmp_path / "mail/.Roof/cur/2", delivered(message()))
    for name in ("new", "tmp", ".Roof/new", ".Roof/tmp"):
        (tmp_path / "mail" / name).mkdir()
    nbmail("add", tmp_path / "mail")
    nbmail("export", tmp_path / "out", "--once", "--format", "maildir")
    (kept,) = (tmp_path / "out").rglob("cur/*")
    assert (kept.parent.parent.name, kept.name[-3:]) == (".Roof", ",FS")


def test_a_delivery_marked_as_spam_does_not_take_the_good_one_with_it(tmp_path):
    good, bad = delivered(message(), "a"), delivered(message(), "longer")
    add(tmp_path, Inbox=[good, bad])
    for label, key in zip(("ham", "spam"), column("id"), strict=True):
        nbmail("mark", label, key)
    assert once(tmp_path) == once(tmp_path, "--verdict", "ham") == {"Inbox": [good]}
    assert once(tmp_path, "--verdict", "spam") == {"Inbox": [bad]}


def test_every_copy_is_accounted_for(tmp_path):
    add(tmp_path, Inbox=[delivered(message()), message("Other")], Archive=[message()])
    said = nbmail("export", tmp_path / "out.mbox", "--once", "--left-out", tmp_path / "rest.mbox").out
    assert said.startswith("Exported 2 messages")
    assert "1 duplicate was left out." in said
    assert read_mbox(tmp_path / "rest.mbox") == [message()]
    (row,), ids = dropped(), column("id")
    assert (row["id"], row["folder"], row["kept"]["id"], row["kept"]["folder"]) == (ids[2], "Archive", ids[0], "Inbox")
    assert f"left out of Archive, and {ids[0][:10]} is kept in Inbox" in nbmail("duplicates").out


def test_saved_files_are_traced_to_the_kept_copy_alone(tmp_path):
    add(tmp_path, Inbox=[letter(), delivered(letter())])
    nbmail("attachments", tmp_path / "out", "--once")
    index = (tmp_path / "out/index.csv").read_text(encoding="utf-8-sig")
    assert [key in index for key in column("id")] == [False, True]


def test_only_likely_duplicates_are_read(tmp_path, monkeypatch):
    add(tmp_path, Inbox=[message("One"), message("One"), message("Two")])
    monkeypatch.setattr(duplicates, "read_blocks", lambda _: pytest.fail("a message was read"))
    assert len(dropped()) == 1


def test_words_outside_the_text_and_the_usual_headers_are_not_lost(tmp_path):
    first = letter()
    opening, empty = b"\n--8bit-0-\n", message(body=b"", headers="X-Reading: 1\n")
    with_a_number = [
        first.replace(opening, b"\nMeet at @@." + opening, 1),
        first.replace(opening, b"\nMeet at @@." + opening, 1).replace(b'="8bit-0-"', b'="wrong"'),
        first.replace(b'="8bit-0-"', b'="wrong"') + b"Meet at @@.\n",
        first.replace(opening, opening + b"Amount: @@\n", 1),
        delivered(first, "@@").replace(b"\nTo:", b"\nmeet at @@\nTo:", 1),
        b"X-Failed-Recipients: @@@example.org\n" + first,
        b"X-Order: @@\n" + letter(Message_ID=None),
        empty.replace(b"Reading: 1", b"Reading: @@"),
    ]
    stock = first.replace(opening, b"\nThis is a multi-part message in MIME format." + opening, 1)
    different = [raw.replace(b"@@", number) for raw in with_a_number for number in (b"10", b"11")]
    add(tmp_path, Inbox=[*different, first, stock])
    assert once(tmp_path) == {"Inbox": different}
