import argparse
import os
from pathlib import Path

import nbmail.launch  # noqa: F401  (the same numeric set-up as the commands)
from benchmarks import accuracy, archive, digest, outlook, second_account, speed, sync, triage, window

PER_CORPUS = {
    "online": accuracy.online,
    "starts": accuracy.starts,
    "padding": accuracy.padding,
    "second-account": second_account.second_account,
}
PER_MAILBOX = {
    "triage": triage.triage,
    "junk": triage.with_junk,
    "steadiness": triage.steadiness,
    "slips": triage.slips,
    "calibration": triage.calibration,
}
AT_SCALE = {
    "speed": speed.beside_bogofilter,
    "training": speed.training,
    "pst": outlook.beside_readpst,
    "window": window.measure,
    "sync": sync.beside_mbsync,
    "watch": sync.while_watching,
    "space": archive.space,
    "once": archive.once,
    "attachments": archive.attachments,
    "web-pages": archive.web_pages,
    "pdfs": archive.pdfs,
}
PARTS = [*PER_CORPUS, "unmet", "commercial", "digest", *PER_MAILBOX, *AT_SCALE]

if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m benchmarks", description="Measure nbmail on corpora in TREC layout.")
    parser.add_argument(
        "mailboxes",
        nargs="+",
        type=lambda text: tuple(map(Path, text.split(","))),
        metavar="INDEX[,INDEX...]",
        help="a corpus's full/index file; several joined by commas are triaged as one mailbox",
    )
    parser.add_argument("--only", action="append", choices=PARTS)
    parser.add_argument("--seeds", type=int, default=20, help="how many times each mailbox is triaged")
    parser.add_argument("--messages", type=int, default=100_000, help="the first corpus is repeated to this many")
    arguments = parser.parse_args()
    indexes = list(dict.fromkeys(index for mailbox in arguments.mailboxes for index in mailbox))
    print(f"{os.cpu_count()} cores")
    for name in arguments.only or PARTS:
        print(f"\n{name}", flush=True)
        if name in AT_SCALE:
            AT_SCALE[name](indexes[0], arguments.messages)
        elif name in PER_MAILBOX:
            for mailbox in arguments.mailboxes:
                PER_MAILBOX[name](mailbox, arguments.seeds)
        else:
            for index in (index for index in indexes if accuracy.corpus(index).labels.any()):
                if name == "unmet":
                    accuracy.unmet(index, [other for other in indexes if other != index])
                elif name == "commercial":
                    accuracy.commercial(index, indexes)
                elif name == "digest":
                    digest.worth_a_look(index, [one for one in indexes if not accuracy.corpus(one).labels.any()])
                else:
                    PER_CORPUS[name](index)
