"""Saving attached files, and exporting mail without them."""

import base64
import csv
import email
import email.policy
import random

import pytest

from nbmail.export.file_folder import FileFolder
from nbmail.mail import stripping
from nbmail.mail.message import Message
from tests.outlook.builders import attached, item, tnef
from tests.support import column, message, nbmail, posix_only, read_mbox, write, write_mbox

PLAN, PHOTO = bytes(range(256)) * 4, bytes(range(250)) * 120
TEXT = b"Content-Type: text/plain\n\nSome words.\nFrom here on, more.\n"
HTML = b'Content-Type: text/html\n\n<p>Look <img src="cid:logo"><img src="cid:photo">'


def file(name="plan.bin", data=PLAN, kind="application/octet-stream", headers="", disposition="attachment"):
    head = f'Content-Type: {kind}\n{headers}Content-Disposition: {disposition};\n filename="{name}"\n'
    return f"{head}Content-Transfer-Encoding: base64\n\n".encode() + base64.encodebytes(data)


def picture(name, data):
    return file(f"{name}.jpg", data, "image/jpeg", f"Content-ID: <{name}>\n", "inline")


def multipart(*parts, kind="mixed"):
    boundary = b"=%d=" % sum(map(len, parts))
    body = b"".join(b"--%s\n%s\n" % (boundary, part) for part in parts)
    return b'Content-Type: multipart/%s; boundary="%s"\n\n%s--%s--\n' % (kind.encode(), boundary, body, boundary)


def mail(entity, subject="Hello", headers=""):
    return message(subject, b"", headers=headers)[:-1] + entity


def forwarded(entity):
    return b"Content-Type: message/rfc822\n\n" + mail(entity, "Inner")


def winmail(body):
    return file("winmail.dat", tnef(item(body=body, attachments=[attached("a.pdf", b"%PDF")])), "application/ms-tnef")


def files_in(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.name != "index.csv"}


def index_of(folder):
    with (folder / "index.csv").open(encoding="utf-8-sig", newline="") as index:
        return list(csv.DictReader(index))


def save(folder, *messages):
    nbmail("add", write_mbox(folder / "in.mbox", messages))
    return nbmail("attachments", folder / "out").out


def strip(folder, *messages):
    nbmail("add", write_mbox(folder / "in.mbox", messages))
    said = nbmail("export", folder / "out.mbox", "--strip-attachments", folder / "files").out
    return read_mbox(folder / "out.mbox"), files_in(folder / "files"), said


def test_equal_files_are_saved_once_and_others_of_that_name_get_a_number(tmp_path):
    first, second = mail(multipart(TEXT, file()), "=1+1"), mail(multipart(TEXT, file("copy.bin"), file(data=b"other")))
    save(tmp_path, first, second, first, message())
    assert files_in(tmp_path / "out") == {"plan.bin": PLAN, "plan (2).bin": b"other"}
    rows = [(row["subject"], row["original_name"], row["file"]) for row in index_of(tmp_path / "out")]
    assert rows == [
        ("'=1+1", "plan.bin", "plan.bin"),
        ("Hello", "copy.bin", "plan.bin"),
        ("Hello", "plan.bin", "plan (2).bin"),
    ]
    assert {row["id"] for row in index_of(tmp_path / "out")} < set(column("id"))
    assert (tmp_path / "out/plan.bin").stat().st_mtime == 1709539200


@posix_only
def test_saved_files_are_private_and_not_executable(tmp_path):
    save(tmp_path, mail(multipart(TEXT, file("run.sh"))))
    assert [(tmp_path / name).stat().st_mode & 0o777 for name in ("out", "out/run.sh")] == [0o700, 0o600]


def test_names_are_safe_and_keep_their_suffix(tmp_path):
    names = {
        "../a:b.txt": "_a_b.txt",
        "CON.txt": "_CON.txt",
        "INDEX.csv": "INDEX (2).csv",
        "=sum.xls": "_=sum.xls",
        ".pdf": "attachment.pdf",
        "长" * 200 + ".tar.gz": "长" * 36 + ".tar.gz",
    }
    save(tmp_path, mail(multipart(TEXT, *(file(name, name.encode()) for name in names))))
    assert files_in(tmp_path / "out") == {safe: name.encode() for name, safe in names.items()}
    assert [row["file"] for row in index_of(tmp_path / "out")] == list(names.values())


def test_files_are_found_at_any_depth_and_in_any_number_but_logos_are_not(tmp_path):
    deep = forwarded(multipart(TEXT, forwarded(multipart(TEXT, file(), winmail("Words.")))))
    shown = multipart(HTML, picture("logo", b"small"), picture("photo", PHOTO), kind="related")
    many = multipart(TEXT, *(file(f"{number}.dat", b"%d" % number) for number in range(501)))
    save(tmp_path, mail(multipart(TEXT, deep)), mail(shown), mail(many))
    names = set(files_in(tmp_path / "out"))
    assert names == {"Inner.eml", "plan.bin", "a.pdf", "photo.jpg", *(f"{number}.dat" for number in range(501))}


def test_files_that_cannot_be_saved_whole_are_counted_and_named(tmp_path):
    said = save(
        tmp_path,
        mail(multipart(TEXT, file()[:-6]), "Cut short"),
        mail(file("smime.p7m", kind="application/pkcs7-mime; smime-type=enveloped-data"), "Secret"),
        mail(multipart(TEXT, file(data=b"gone", headers="X-Mozilla-Altered: AttachmentDetached\n")), "Detached"),
    )
    assert [word for word in ("damaged", "Cut short", "encrypted", "Secret", "Detached") if word not in said] == []
    assert [(row["file"], row["damaged"]) for row in index_of(tmp_path / "out")] == [("plan.bin", "yes")]


@pytest.mark.parametrize("form", ["mbox", "mbox-folders", "maildir", "eml"])
def test_a_stripped_file_leaves_a_note_in_every_format(tmp_path, form):
    nbmail("add", write_mbox(tmp_path / "in.mbox", [mail(multipart(TEXT, file("计划.bin")))]))
    nbmail("export", tmp_path / "out", "--format", form, "--strip-attachments", tmp_path / "new/files")
    nbmail("remove", tmp_path / "in.mbox")
    nbmail("add", tmp_path / "out")
    (body,) = column("body", "--body")
    assert body.startswith("Some words.")
    assert f"Name: 计划.bin\nSize: 1.0 kB\nSaved as: {tmp_path.resolve() / 'new/files/计划.bin'}" in body
    assert files_in(tmp_path / "new/files") == {"计划.bin": PLAN}


SIGNED = multipart(multipart(TEXT, file()), file("a.asc", b"x", "application/pgp-signature"), kind="signed")
LEFT_WHOLE = {
    "signed": [
        SIGNED,
        multipart(SIGNED, TEXT),
        multipart(TEXT, forwarded(SIGNED), file()),
        multipart(b"\n-----BEGIN PGP SIGNED MESSAGE-----\nHash: SHA1\n\nWords.", file()),
        multipart(b"Content-Type: application/pgp-encrypted\n\nVersion: 1", file(), kind="encrypted"),
    ],
    "bound up": [
        multipart(TEXT, winmail("Rich words.")),
        multipart(TEXT, file() + b"Words that a list has added.\n"),
        b"\nWords.\nbegin 644 a.txt\n#86)C\n`\nend\n",
    ],
    "Saved 0 files": [
        multipart(HTML, picture("logo", b"small"), picture("photo", PHOTO)),
        b"Content-Type: plain/text\n\nWords under a wrong type.\n",
    ],
}


@pytest.mark.parametrize("reason", LEFT_WHOLE)
def test_what_a_change_would_spoil_is_left_whole(tmp_path, reason):
    messages = [mail(entity) for entity in LEFT_WHOLE[reason]]
    exported, files, said = strip(tmp_path, *messages)
    assert (exported, files) == (messages, {})
    assert reason in said
    assert f". {len(messages)} messages " in said or reason == "Saved 0 files"


def test_a_winmail_without_text_is_saved_with_its_files(tmp_path):
    (stripped,), files, _ = strip(tmp_path, mail(multipart(TEXT, winmail(None))))
    assert set(files) == {"winmail.dat", "a.pdf"}
    assert b"Name: a.pdf" in stripped


def test_a_message_that_is_only_a_file_becomes_a_note_with_a_true_length(tmp_path):
    (stripped,), files, _ = strip(tmp_path, mail(file(), headers="Content-Length: 9999\n"))
    parsed = email.message_from_bytes(stripped, policy=email.policy.default)
    assert (parsed["Subject"], files) == ("Hello", {"plan.bin": PLAN})
    assert int(parsed["Content-Length"]) == len(parsed.get_content().encode())


def test_a_note_before_the_text_is_not_taken_for_it_nor_stripped_again(tmp_path):
    (stripped,), _, _ = strip(tmp_path, mail(multipart(file(), TEXT)))
    assert "Some words." in email.message_from_bytes(stripped, policy=email.policy.default).get_body().get_content()
    assert not stripping.attached_files(Message(stripped))


def random_entity(chance, kept, taken, depth=0):
    """Make a tree of parts. The entities that must stay go to `kept`, and the files' bytes to `taken`."""
    kind = chance.choice(["text", "page", "file", "binary"] + ["mixed", "mixed", "forward"] * (depth < 3))
    if kind == "mixed" or not depth:
        return multipart(*(random_entity(chance, kept, taken, depth + 1) for _ in range(chance.randint(1, 4))))
    if kind == "forward":
        return forwarded(random_entity(chance, kept, taken, depth + 1))
    if kind in ("text", "page"):
        page = multipart(TEXT, multipart(HTML, picture("logo", b"small"), kind="related"), kind="alternative")
        kept.append(page if kind == "page" else TEXT + b"\xe9%d \n\n" % len(kept))
        return kept[-1]
    if kind == "file":
        taken.append(chance.randbytes(chance.randint(1, 200)))
        return file(data=taken[-1])
    taken.append(b"\0%d\nline" % len(taken))
    return b"Content-Type: application/x-data; name=raw.dat\n\n" + taken[-1]


def test_any_tree_of_parts_loses_its_files_and_nothing_else(tmp_path):
    chance, cases = random.Random(1), []
    for number in range(150):
        kept, taken, end = [], [], chance.choice([b"\n", b"\r\n"])
        raw = mail(random_entity(chance, kept, taken), str(number)).replace(b"\n", end)
        taken = [data.replace(b"\n", end) if data.endswith(b"\nline") else data for data in taken]
        cases.append((raw, [entity.replace(b"\n", end) for entity in kept], taken))
    exported, files, _ = strip(tmp_path, *(raw for raw, _, _ in cases))
    rows = index_of(tmp_path / "files")
    for number, ((raw, kept, taken), stripped) in enumerate(zip(cases, exported, strict=True)):
        assert {files[row["file"]] for row in rows if row["subject"] == str(number)} == set(taken)
        assert all(entity in stripped for entity in kept)
        assert stripped.count(b"Saved as: ") == len(taken)
        assert stripped.count(b"\r\n") in (0, stripped.count(b"\n"))
        assert (stripped == raw) == (not taken)
        before, after = (list(email.message_from_bytes(one).walk()) for one in (raw, stripped))
        assert (len(after), [part.defects for part in after]) == (len(before), [part.defects for part in before])


def test_stripped_files_are_replaced_only_with_their_mail(tmp_path):
    strip(tmp_path, mail(multipart(TEXT, file())))
    options = "--force", "--strip-attachments", tmp_path / "files"
    nbmail("export", tmp_path / "out.mbox", *options)
    nbmail("export", tmp_path / "other.mbox", *options, code=1)
    nbmail("attachments", tmp_path / "files", "--force", code=1)
    (tmp_path / "out.mbox").rename(tmp_path / "kept.mbox")
    nbmail("export", tmp_path / "out.mbox", *options, code=1)
    assert files_in(tmp_path / "files") == {"plan.bin": PLAN}


@pytest.mark.parametrize(
    ("form", "folder"), [("csv", "files"), ("eml", "out/files"), ("mbox", "in.mbox/files"), ("eml", "OUT")]
)
def test_stripping_needs_mail_and_a_folder_of_its_own(tmp_path, form, folder):
    nbmail("add", write_mbox(tmp_path / "in.mbox", [message()]))
    nbmail("export", tmp_path / "out", "--format", form, "--strip-attachments", tmp_path / folder, code=1)
    assert not (tmp_path / "out").exists()


def test_nothing_appears_if_a_file_reads_back_with_other_bytes(tmp_path, monkeypatch):
    def faulty(folder):
        write_index(folder)
        write(folder.waiting_room.with_name("export") / "plan.bin", b"")

    write_index = FileFolder.write_index
    monkeypatch.setattr(FileFolder, "write_index", faulty)
    nbmail("add", write_mbox(tmp_path / "mail/in.mbox", [mail(multipart(TEXT, file()))]))
    refusal = nbmail("export", tmp_path / "mail/out", "--strip-attachments", tmp_path / "mail/files", code=1).err
    assert "other bytes" in refusal
    assert [path.name for path in (tmp_path / "mail").iterdir()] == ["in.mbox"]


def test_the_mail_left_out_beside_saved_files_is_an_mbox(tmp_path):
    nbmail("add", write_mbox(tmp_path / "in.mbox", [message("one"), message("two")]))
    nbmail("export", tmp_path / "out", "--format", "attachments", "--search", "one", "--left-out", tmp_path / "rest")
    assert read_mbox(tmp_path / "rest") == [message("two")]


def test_stripping_twice_does_not_replace_the_only_copy_of_a_file(tmp_path):
    stripped, _, _ = strip(tmp_path, mail(multipart(TEXT, file())))
    nbmail("remove", tmp_path / "in.mbox")
    nbmail("add", write_mbox(tmp_path / "copy.mbox", stripped))
    refusal = nbmail("export", tmp_path / "out.mbox", "--force", "--strip-attachments", tmp_path / "files", code=1).err
    assert "only copy of plan.bin" in refusal
    assert (read_mbox(tmp_path / "out.mbox"), files_in(tmp_path / "files")) == (stripped, {"plan.bin": PLAN})


def test_pgp_files_and_small_embedded_documents_are_saved(tmp_path):
    files = {"accounts.gpg": "application/pgp-encrypted", "code.tar.asc": "application/pgp-signature"}
    page = b'Content-Type: text/html\n\n<embed src="cid:bill">'
    save(
        tmp_path,
        *(mail(multipart(TEXT, file(name, name.encode(), kind))) for name, kind in files.items()),
        mail(multipart(page, file("bill.pdf", b"%PDF", "application/pdf", "Content-ID: <bill>\n"))),
        mail(multipart(TEXT, file("a.asc", b"seal", "application/pgp-signature"), kind="signed")),
    )
    assert set(files_in(tmp_path / "out")) == {*files, "bill.pdf"}


@pytest.mark.parametrize("line_end", [b"\n", b"\r\n"])
def test_files_that_broken_mime_has_stranded_are_saved(tmp_path, line_end):
    def spoilt(name, old=b"", new=b""):
        return file(name, name.encode() + PLAN).replace(old, new, 1)

    entities = {
        "in the text": b"\nWords.\n" + multipart(TEXT, spoilt("in the text")),
        "after the end": multipart(TEXT) + multipart(spoilt("after the end")),
        "blank first": multipart(TEXT, b"\n" + spoilt("blank first")),
        "blank within": multipart(TEXT, spoilt("blank within", b"\nContent-T", b"\n\nContent-T")),
        "blank fold": multipart(TEXT, spoilt("blank fold", b"\n filename", b"\n\nfilename")),
        "all blank": multipart(TEXT, spoilt("all blank").replace(b"\n", b"\n\n")),
    }
    said = save(tmp_path, *(mail(entity).replace(b"\n", line_end) for entity in entities.values()))
    assert files_in(tmp_path / "out") == {name: name.encode() + PLAN for name in entities}
    assert ("too broken" in said, "damaged" in said) == (False, False)


def test_a_file_that_starts_with_headers_is_saved_as_it_is(tmp_path):
    head = b"Content-Type: application/octet-stream; name=part.txt\n\n"
    save(tmp_path, mail(multipart(TEXT, head + file())))
    assert files_in(tmp_path / "out")["part.txt"] == file()


def test_text_in_base64_is_no_stranded_file(tmp_path):
    text = b"Content-Transfer-Encoding: base64\n\n" + base64.encodebytes(b"{\\rtf1 Words.}" * 3000)
    save(tmp_path, mail(text), mail(multipart(text)), mail(b"Content-Type: text/rtf\n" + text))
    assert files_in(tmp_path / "out") == {}


def test_a_stranded_file_whose_headers_cannot_be_read_is_counted(tmp_path):
    unreadable = file().replace(b"Content-Transfer-Encoding: base64\n", b"")
    assert "1 message is too large or too broken" in save(tmp_path, mail(b"\nWords.\n" + unreadable))


def test_a_file_with_a_blank_line_in_its_headers_is_not_stripped(tmp_path):
    raw = mail(multipart(TEXT, file().replace(b"\nContent-T", b"\n\nContent-T")))
    assert strip(tmp_path, raw)[:2] == ([raw], {})


@pytest.mark.parametrize(
    ("page", "header"),
    [
        ('html\n\n<p style="background: url(&quot;cid:logo&quot;)">', "Content-ID: <logo>"),
        ('html\n\n<img src="cid:LOGO">', "Content-ID: <logo>"),
        ('html\n\n<img src="a.jpg">', "Content-Location: http://example.org/\n a.jpg"),
        ('html\n\n<img src="http://example.org/?a&amp;b">', "Content-Location: http://example.org/?a&b"),
        ("css\n\np { background: url(a.jpg) }", "Content-Location: a.jpg"),
    ],
)
def test_a_picture_stays_however_the_text_refers_to_it(page, header):
    parts = HTML[:28], f"Content-Type: text/{page}".encode(), file("a.jpg", b"small", "image/jpeg", f"{header}\n")
    assert not stripping.attached_files(Message(mail(multipart(*parts, kind="related"))))
