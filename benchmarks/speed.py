"""Time, memory and disk of the commands."""

import statistics

from benchmarks.support import BOGOFILTER, read_messages, repeated, run, train, workspace, write_mbox

LABELS = 3000
FILTER_LABELS, MANY_LABELS = 20_000, 50_000


def beside_bogofilter(index, count):
    messages = read_messages(index)
    with workspace() as folder:
        inbox = write_mbox(folder / "inbox.mbox", (raw for _, raw in repeated(messages, count)))
        train(folder, messages[:LABELS])
        one = write_mbox(folder / "one.mbox", [messages[-1][1]])
        listing = ("nbmail", "list", "--json", "--verdict", "spam")
        steps = {"import, score and list": [run("nbmail", "add", inbox), run(*listing)]}
        imported = index_megabytes(folder / "home")
        steps |= {
            "one label, rescore and list": [run("nbmail", "train", "ham", one), run(*listing)],
            "add again, unchanged": [run("nbmail", "add", inbox)],
            "index the words and search": [run("nbmail", "list", "--search", "kernel panic")],
            "export": [run("nbmail", "export", folder / "out.mbox")],
        }
        with inbox.open("ab") as file:
            file.write(one.read_bytes())
        steps["add again, one message longer"] = [run("nbmail", "add", inbox)]
        whole_mbox = ("-M", "-T", "-I", inbox)
        steps["nbmail-filter -M scores it"] = [run("nbmail-filter", *whole_mbox, most_code=2)]
        if BOGOFILTER:
            train_bogofilter(folder)
            steps["bogofilter scores it"] = [run("bogofilter", "-C", "-d", folder, *whole_mbox, most_code=2)]
        print(f"{count:,} messages, {inbox.stat().st_size >> 20:,} MB")
        print(f"the index takes {imported:,} MB when imported, and {index_megabytes(folder / 'home'):,} MB in the end")
        for name, runs in steps.items():
            print(f"{name:30}{sum(seconds for seconds, _ in runs):7.1f} s {max(peak for _, peak in runs):5.0f} MB")


def index_megabytes(home):
    """The size of the index, with the texts that wait to be indexed."""
    return sum(path.stat().st_size for path in (*home.glob("index.*"), *home.glob("search-queue/*"))) >> 20


def train_bogofilter(folder):
    for flag, name in (("-s", "spam.mbox"), ("-n", "ham.mbox")):
        run("bogofilter", "-C", "-d", folder, flag, "-I", folder / name)


def training(index, _count):
    messages = read_messages(index)
    for labels in (FILTER_LABELS, MANY_LABELS):
        with workspace() as folder:
            seconds, peak = train(folder, list(repeated(messages, labels)))
            print(f"train on {labels:,} messages: {seconds:.1f} s, {peak:.0f} MB")
            one = folder / "one.eml"
            one.write_bytes(messages[0][1] + b"A new last line.\n")
            calls = {"nbmail-filter": ("-I", one)}
            if BOGOFILTER:
                train_bogofilter(folder)
                calls["bogofilter"] = ("-C", "-d", folder, "-I", one)
            for name, flags in calls.items():
                judge = statistics.median(run(name, *flags, most_code=2)[0] for _ in range(9))
                print(f"  {name} judges one in {judge:.2f} s, and learns one in {run(name, '-s', *flags)[0]:.2f} s")
