"""Invented mail, and short ways to use the product."""

import contextlib
import io
import json
import os
import random
import re
import shutil
import subprocess
from types import SimpleNamespace

import pytest

from nbmail.cli.main import run
from nbmail.integrations.programs import program

SEPARATOR = b"From someone@example.org Mon Mar  4 08:00:00 2024\n"
COMMON = """the a to and of you for is it on with this that your we our please today now""".split()
WORDS = {
    "ham": """meeting garden choir minutes agenda lunch thursday drawing kitchen review notes train weekend
    library birthday draft budget invoice roof photos recipe piano school holiday""".split(),
    "spam": """winner prize casino pills cheap bonus claim urgent million lottery discount unsubscribe guaranteed
    crypto offer viagra profit jackpot exclusive loan refinance replica bitcoin miracle""".split(),
}
CHINESE = {
    "ham": "我们明天开会讨论图纸请把资料带来周末回家吃饭",
    "spam": "代开发票优惠点数贷款无需抵押博彩中奖联系经理",
}


def message(
    subject="Hello", body="Some text.\n", sender="ada@example.org", headers="", date="Mon, 4 Mar 2024 08:00:00 +0000"
):
    head = f"{headers}From: {sender}\nTo: lin@example.org\nSubject: {subject}\nDate: {date}\n\n"
    return head.encode() + (body if isinstance(body, bytes) else body.encode())


def invented(label, number, *, chinese=False, delivered=True, sender=None, headers="", **options):
    """Ham and spam differ in their words, senders and routes, and share some of each."""
    chance = random.Random(f"{label}{number}")
    other = WORDS["spam" if label == "ham" else "ham"]
    words = chance.choices(WORDS[label], k=16) + chance.choices(COMMON, k=30) + chance.choices(other, k=1)
    chance.shuffle(words)
    subject, body = " ".join(chance.choices(WORDS[label], k=3)), " ".join(words) + ".\n"
    if chinese:
        pieces = [CHINESE[label][at : at + 2] for at in range(0, 22, 2)]
        subject, body = "".join(chance.choices(pieces, k=3)), "，您好的".join(chance.choices(pieces, k=20)) + "。\n"
    host = f"{chance.choice(WORDS[label])}.example.org"
    if delivered:
        hop = f"{host} by mx.example.org with ESMTPS"
        if label == "spam":
            hop = f"unknown (HELO {host}) [203.0.113.{chance.randrange(9)}] by mx.example.org with SMTP"
        headers += f"Received: from {hop}; Mon, 4 Mar 2024 08:00:01 +0000\n"
    options.setdefault("body", body)
    return message(f"{subject} {number}", sender=sender or f"{label[0]}{number}@{host}", headers=headers, **options)


def many(label, count, start=0, **options):
    return [invented(label, number, **options) for number in range(start, start + count)]


def discussion(count, start=0):
    """Replies on a good mailing list."""
    headers = "List-Id: <choir.example.org>\nList-Post: <mailto:choir@example.org>\nIn-Reply-To: <1@example.org>\n"
    return [raw.replace(b"Subject: ", b"Subject: Re: ") for raw in many("ham", count, start, headers=headers)]


def start_groups(spam, ham):
    """Label five of each class by their ids, after which Review offers groups."""
    for label, ids in (("spam", spam), ("ham", ham)):
        nbmail("mark", label, *ids[:5])


def at_second_account(raws, stamp="Delivered-To: me@posthorn.example\n"):
    hops = "".join(f"Received: from relay{hop} by store{hop}.posthorn.example (Dovecot) with LMTP\n" for hop in "123")
    return [(stamp + hops).encode() + raw.replace(b"lin@example.org", b"me@posthorn.example") for raw in raws]


def mbox_bytes(messages, separator=SEPARATOR):
    return b"".join(separator + re.sub(rb"(?m)^(>*From )", rb">\1", raw) + b"\n" for raw in messages)


def write(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    return path


def write_mbox(path, messages, separator=SEPARATOR):
    return write(path, mbox_bytes(messages, separator))


def read_mbox(path):
    parts = re.split(rb"(?m)^From .*\n", path.read_bytes())[1:]
    return [re.sub(rb"(?m)^>(>*From )", rb"\1", part[:-1]) for part in parts]


def nbmail(*arguments, code=0):
    """The command, in this process."""
    out, err = io.StringIO(), io.StringIO()
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        returned = run([str(argument) for argument in arguments], open_window=lambda *_: pytest.fail("a window opened"))
    assert returned == code, err.getvalue()
    assert "met a bug" not in err.getvalue()
    return SimpleNamespace(out=out.getvalue(), err=err.getvalue())


def listed(*arguments):
    return [json.loads(line) for line in nbmail("list", "--json", *arguments).out.split("\n") if line]


def column(key, *arguments):
    return [row[key] for row in listed(*arguments)]


def teach(folder, spam=30, ham=30):
    nbmail("train", "spam", write_mbox(folder / "known-spam.mbox", many("spam", spam, 1000)))
    nbmail("train", "ham", write_mbox(folder / "known-ham.mbox", many("ham", ham, 1000)))


def call(command, *arguments, data=b"", **options):
    """An installed command, in a process of its own."""
    return subprocess.run(
        [program(command), *map(str, arguments)], input=data, capture_output=True, timeout=120, **options
    )


def unavailable(reason):
    (pytest.fail if "NBMAIL_TEST_REQUIRE_PROGRAMS" in os.environ else pytest.skip)(reason)


def require_program(name):
    found = shutil.which(name, path=os.pathsep.join([*os.get_exec_path(), "/usr/sbin"]))
    if not found:
        unavailable(f"{name} is not installed")
    return found


posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions, limits or signals")


@contextlib.contextmanager
def as_ordinary_user(*owned):
    """Root may read and write anything, so it becomes nobody for a while."""
    if os.geteuid():
        yield
        return
    for folder in owned:
        for path in (folder, *folder.rglob("*")):
            os.chown(path, 65534, -1)
        for parent in folder.parents:
            if "pytest-of-" in str(parent):
                parent.chmod(0o711)
    os.seteuid(65534)
    try:
        yield
    finally:
        os.seteuid(0)


def in_japanese(label, number, *, words=120, **options):
    """Mail in a language with many words. Spam and ham draw on the same ones, so no label foretells another's text."""
    chance = random.Random(f"japanese{label}{number}")
    letters = [chr(code) for code in range(0x3042, 0x3093)] + [chr(code) for code in range(0x4E00, 0x4E60)]
    text = "".join(chance.choices(letters, k=words))
    raw = invented(label, number, body=f"{text}\n", **options)
    return re.sub(rb"Subject: .*", f"Subject: {text[:6]}".encode(), raw)


def many_in_japanese(label, count, start=0, **options):
    return [in_japanese(label, number, **options) for number in range(start, start + count)]
