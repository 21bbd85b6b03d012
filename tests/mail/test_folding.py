import unicodedata

from nbmail.mail.folding import fold


def test_no_mark_of_any_script_disguises_a_word():
    marks = [mark for mark in map(chr, range(0x300, 0x10000)) if unicodedata.category(mark).startswith("M")]
    assert {fold(f"Vi{mark}agra") for mark in marks if mark != "\N{COMBINING GREEK YPOGEGRAMMENI}"} == {"viagra"}


def test_the_marks_that_spell_a_word_stay():
    assert fold("किताब and l’été") == "किताब and l’ete"
