"""The Mork reader, and what is made of a Thunderbird index."""

import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nbmail.mail.flags import Flag
from nbmail.sources.mbox.mork import BadMork, read_mork
from nbmail.sources.mbox.thunderbird_index import ThunderbirdIndex
from tests.support import message

SIGNATURE = '// <!-- <mdb:mork:z v="1.4"/> -->\n'
START = (
    SIGNATURE
    + """< <(a=c)> // (f=iso-8859-1)
  (80=people)(81=name)(82=town)(83=list)(84=unwanted)>
<(90=Ada)(91
    =Paris)>
{1:^80 {(k^83:c)(s=9)} [1(^81^90)(^82^91)(^84=x)] [2(^81=Lin)]}
"""
)
ADA, LIN = {"name": b"Ada", "town": b"Paris"}, {"name": b"Lin"}


def people(changes=""):
    return read_mork((START + changes).encode(), ["list"], ["name", "town"])


@pytest.mark.parametrize(
    ("changes", "rows"),
    [
        ("", {1: ADA, 2: LIN}),
        ("[2:^80(town=Oslo)]", {1: ADA, 2: {**LIN, "town": b"Oslo"}}),
        ("[2:people(^81^90)]", {1: ADA, 2: {"name": b"Ada"}}),
        ("[2:m(^81=Another scope)]", {1: ADA, 2: LIN}),
        ("[-1:^80(^81=Lin)]", {1: LIN, 2: LIN}),
        ("[1:^80 -(^82=)]", {1: {"name": b"Ada"}, 2: LIN}),
        ("[2:^80[(s=9)](^81^41)]", {1: ADA, 2: {"name": b"A"}}),
        ("{1:^80 -1}", {2: LIN}),
        ("{1:^80 -\n [-1] 2 ! 0}", {2: LIN}),
        ("{-1:^80 {(k^83:c)(s=9)} 2}", {2: LIN}),
        ("[A:^80(^81=Lin)]", {1: ADA, 2: LIN}),
        ("[A:^80(^81=Lin)]{1:^80 a}", {1: ADA, 2: LIN, 10: LIN}),
        ("{1:^80 {(k^83:c)5:m [6(^81=Lin)]}}", {1: ADA, 2: LIN}),
        ("{2:^80 {(k=other)} [3(^81=Lin)] -1}", {1: ADA, 2: LIN}),
        ("@$${2{@{1:^80 -1}@$$}2}@", {2: LIN}),
        ("@$${2{@{1:^80 -1 [@$$}~~}@ @$${3{@{1:^80 -2}@$$}3}@", {1: ADA}),
        ("@$${2{@{1:^80 -1}@$$}~abort~2}@", {1: ADA, 2: LIN}),
    ],
)
def test_changes_are_applied_in_order(changes, rows):
    assert people(changes) == ({"list": rows}, True)


@pytest.mark.parametrize(
    ("written", "value"),
    [
        (r"a\)b\\c\$d", b"a)b\\c$d"),
        ("$C3$a9", "é".encode()),
        ("one\\\ntwo\\\r\nthree", b"onetwothree"),
        ("// [x] {y} <z> (^81=@", b"// [x] {y} <z> (^81=@"),
        (r"@\$\${9{@", b"@$${9{@"),
        ("", b""),
    ],
)
def test_values_are_unescaped_in_cells_and_dictionaries(written, value):
    rows = people(f"<(92={written})>[2:^80(^81={written})(^82^92)]").tables["list"]
    assert rows[2] == {"name": value, "town": value}


def test_a_group_that_is_cut_anywhere_changes_nothing():
    group = "@$${2{@{1:^80 -1}@$$}2}@"
    for length in range(1, len(group)):
        assert people(group[:length]) == ({"list": {1: ADA, 2: LIN}}, False)


def test_groups_after_an_unfinished_one_count():
    assert people("@$${2{@{1:^80 -1 @$${3{@{1:^80 -2}@$$}3}@") == ({"list": {1: ADA}}, False)


def test_long_gaps_are_passed_over():
    gap = " " * 500_000 + "// a comment\n" * 20_000
    assert (
        people(f"<{gap}>{{1:^80 {{(k^83:c){gap}}} [2{gap}(^82^91){gap}]{gap}}}").tables["list"][2]["town"] == b"Paris"
    )


@pytest.mark.parametrize(
    "damage",
    ["[1:^80(^81=A", "{1:^80 1", "<(92=x)", "[1:^80(^81^FF)]", "[1:^FF]", "\0\0", "@$${2{@@$$}3}@", "[" + "F" * 5000]
    + [piece * 100_000 for piece in ("{", "[", "<", "(", "<<(", "{1{", "[1[", "[1(a=\\")],
    ids=lambda damage: ascii(damage[:16]),
)
def test_damage_is_refused(damage):
    with pytest.raises(BadMork, match="damaged"):
        people(damage)


def mail(name, body="Text.\n", headers=""):
    return message(name, body, headers=f"{headers}Message-ID: <{name}@example.org>\n")


class Folder:
    """An mbox's messages by offset, and indexes of it."""

    SEPARATOR = len("From - Mon Mar  4 08:00:00 2024\n")

    def __init__(self, *messages):
        self.messages, self.offsets, offset = {}, [], 0
        for raw in messages:
            self.messages[offset] = raw
            self.offsets.append(offset)
            offset += self.SEPARATOR + len(raw) + 1

    def size(self, *numbers):
        return sum(len(self.messages[self.offsets[number]]) for number in numbers)

    def row(self, number, name, flags=0x80, more="", place="(storeToken={0})", overhead=0):
        size, offset = self.size(number) + overhead, self.offsets[number]
        cells = f"(flags={flags:x})(message-id={name}@example.org)(size={size:x})(offlineMsgSize={size:x})"
        return f"[{offset:X}{cells}{place.format(offset)}{more}]"

    def view(self, *rows, **options):
        return self.judged_by(ThunderbirdIndex(msf(*rows, **options)))

    def judged_by(self, index):
        return index.view_of_mbox({offset: index.summary(raw) for offset, raw in self.messages.items()})

    def deleted(self, *rows, **options):
        return sorted(map(self.offsets.index, self.view(*rows, **options).deleted))


def msf(*rows, expunged=0, imap=True, facts="", tail=""):
    cells = f"(version=1)(flags={0x2004 if imap else 4:x})(expungedBytes={expunged:x}){facts}"
    return (
        f"{SIGNATURE}{{1:msgs {{(k=ns:msg:db:table:kind:msgs)}} {''.join(rows)}}}\n"
        f"{{1:info {{(k=ns:msg:db:table:kind:dbfolderinfo)}} [1{cells}]}}\n{tail}"
    ).encode()


BOX = Folder(mail("a"), mail("bb"), mail("ccc"), mail("dddd"))
A, C = BOX.row(0, "a"), BOX.row(2, "ccc")
GONE = BOX.size(1, 3)


def test_unlisted_mail_is_deleted_when_the_deleted_bytes_add_up():
    assert BOX.deleted(A, C, expunged=GONE) == [1, 3]
    assert BOX.deleted(expunged=BOX.size(0, 1, 2, 3)) == [0, 1, 2, 3]


def test_with_too_many_deleted_bytes_mail_after_the_last_listed_message_stays():
    assert BOX.deleted(A, C, expunged=GONE + 1) == [1]


@pytest.mark.parametrize(
    ("rows", "options"),
    [
        pytest.param([], {}, id="an empty index"),
        pytest.param([C], {}, id="half rebuilt"),
        pytest.param([A, C], {"expunged": BOX.size(1)}, id="mail came later"),
        pytest.param([], {"expunged": 10**6}, id="emptied before a compaction"),
        pytest.param([A, BOX.row(2, "other")], {"expunged": GONE}, id="another message in its place"),
        pytest.param([A, C, "[FF(flags=80)(storeToken=9999)]"], {"expunged": GONE}, id="a shorter file"),
        pytest.param([A, C], {"expunged": GONE, "facts": "(forceReparse=1)"}, id="to be parsed again"),
        pytest.param([A, C], {"expunged": GONE, "facts": "(version=0)"}, id="called invalid"),
        pytest.param([A, C], {"expunged": GONE, "tail": "@$${2{@"}, id="being written"),
    ],
)
def test_in_doubt_everything_is_kept(rows, options):
    assert sorted(BOX.view(*rows, **options).flags) == BOX.offsets


@pytest.mark.parametrize(("place", "imap"), [("(msgOffset={0:x})", True), ("", False)])
def test_older_versions_place_and_measure_mail_differently(place, imap):
    rows = [BOX.row(number, name, place=place, overhead=BOX.SEPARATOR) for number, name in ((0, "a"), (2, "ccc"))]
    assert BOX.deleted(*rows, expunged=GONE + 2 * BOX.SEPARATOR, imap=imap) == [1, 3]


def test_a_listed_message_that_the_index_thinks_is_not_downloaded_stays():
    view = BOX.view(A, C, BOX.row(1, "bb", flags=1), "[FF(message-id=never@example.org)]", expunged=BOX.size(3))
    assert (view.flags[BOX.offsets[1]], view.deleted, view.not_downloaded) == (Flag.SEEN, {BOX.offsets[3]}, 1)


def test_only_an_exact_copy_counts_as_downloaded_twice():
    box = Folder(mail("a"), mail("a", "Next.\n"), mail("a"))
    view = box.view(box.row(2, "a"))
    assert (view.repeated, sorted(view.flags), view.in_doubt) == ({0}, box.offsets[1:], 1)


def test_a_piece_of_a_listed_message_is_never_deleted():
    whole = BOX.row(0, "a", more=f"(offlineMsgSize={BOX.size(0, 1):x})")
    assert BOX.deleted(whole, C, BOX.row(3, "dddd"), expunged=10**6) == []


def test_imap_flags_come_from_the_index_alone():
    box = Folder(*(mail(name, headers="X-Mozilla-Status: 0001\n") for name in "abc"))
    view = box.view(box.row(0, "a", 0x201087, "(junkscore=100)"), box.row(1, "b", more="(junkscore=0)"))
    every = Flag.SEEN | Flag.ANSWERED | Flag.STARRED | Flag.FORWARDED | Flag.JUNK | Flag.DELETED
    assert view.flags == dict(zip(box.offsets, [every, Flag.NONE, Flag.NONE], strict=True))


def test_an_index_that_does_not_fit_strikes_nothing_through():
    view = BOX.view(BOX.row(0, "a", 0x200081), BOX.row(1, "ccc", 0x200084))
    assert (view.flags[0], view.flags[BOX.offsets[2]]) == (Flag.SEEN, Flag.STARRED)


def test_local_mail_that_the_index_lacks_is_judged_by_its_headers():
    statuses = {"a": 0, "b": 9, "c": 5}
    box = Folder(*(mail(name, headers=f"X-Mozilla-Status: {bits:04x}\n") for name, bits in statuses.items()))
    view = box.view(box.row(0, "a", 0x400, "(junkscore=100)"), imap=False)
    assert view.flags == {0: Flag.JUNK, box.offsets[2]: Flag.SEEN | Flag.STARRED}
    assert (view.deleted, view.not_downloaded) == ({box.offsets[1]}, 1)


def test_a_maildir_file_is_found_by_name():
    index = ThunderbirdIndex(msf(BOX.row(0, "a", 0x81, place="(storeToken=1.eml)"), expunged=BOX.size(1)))
    assert index.flags_in_maildir() == {"1.eml": Flag.SEEN}


SOUND = msf(A, C, expunged=GONE)


def test_a_truncated_index_is_refused():
    for length in range(len(SOUND.rstrip())):
        with pytest.raises(BadMork):
            ThunderbirdIndex(SOUND[:length])


@given(st.integers(0, len(SOUND)), st.integers(0, 150), st.text("()[]{}<>^=-:@$\\ 0189AF\0", max_size=4))
def test_a_damaged_index_is_refused_or_loses_no_listed_message(start, length, noise):
    kept = BOX.offsets
    with contextlib.suppress(BadMork):
        index = ThunderbirdIndex(SOUND[:start] + noise.encode() + SOUND[start + length :])
        kept = BOX.judged_by(index).flags
    assert {BOX.offsets[0], BOX.offsets[2]} <= set(kept)
