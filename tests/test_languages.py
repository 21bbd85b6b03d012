"""Each catalog is whole, and the commands and the host speak the right language."""

import gettext
import json
import re
import string
from pathlib import Path

import pytest

from nbmail.library.languages import available_languages, best_language
from nbmail.library.resources import resource
from nbmail.wording import file_size, numeral, sentences, tr, tr_count, use_language
from tests.support import call, listed, many, nbmail, teach, write, write_mbox
from tools import translations

SOURCE = translations.source_catalog()
HINT = "run `python3 run.py --translations`, and translate what it counts"
CHINESE = re.compile("[\u4e00-\u9fff]")
each_catalog = pytest.mark.parametrize("path", translations.catalog_files(), ids=lambda path: path.parents[1].name)


def gaps_of(text):
    return {(name, form) for _, name, form, _ in string.Formatter().parse(text) if name is not None}


@each_catalog
def test_every_sentence_is_translated_and_none_is_left_over(path):
    catalog = translations.read(path)
    assert len(SOURCE) > 900
    assert {message.id for message in catalog} == {message.id for message in SOURCE}, HINT
    assert [message.id for message in translations.untranslated(catalog)] == [], HINT


@each_catalog
def test_a_translation_keeps_the_gaps_the_commands_and_the_menu_key(path):
    for message in translations.read(path):
        english = translations.forms(message.id)[-1]
        for text in translations.forms(message.string) if english else ():
            assert gaps_of(text) == gaps_of(english), english
            assert text.count("`") == english.count("`"), english
            assert len(re.findall(r"&\w", text)) == len(re.findall(r"&\w", english)), english


@each_catalog
def test_the_compiled_catalog_is_the_present_one(path):
    with path.with_suffix(".mo").open("rb") as file:
        compiled = gettext.GNUTranslations(file)
    for message in (message for message in translations.read(path) if message.id):
        found = compiled.ngettext(*message.id, 2) if message.pluralizable else compiled.gettext(message.id)
        assert found in translations.forms(message.string), HINT


def add_on_messages(code):
    found = json.loads(resource("thunderbird", "_locales", code, "messages.json").read_text("utf-8"))
    return {name: entry["message"] for name, entry in found.items()}


@pytest.mark.parametrize("code", available_languages())
def test_the_add_on_has_every_sentence_in_every_language(code):
    english, other = add_on_messages("en"), add_on_messages(code)
    assert other["language"] == code
    for name in (name for name in english if not name.endswith("_one")):
        assert sorted(re.findall(r"\$\d", other[name])) == sorted(re.findall(r"\$\d", english[name])), name


def test_the_add_on_names_only_sentences_that_exist_and_uses_each():
    files = [path for path in resource("thunderbird").rglob("*.*") if "_locales" not in path.parts]
    code = "".join(path.read_text("utf-8") for path in files)
    named = re.findall(r"""(?:[tT]ext\(["`]|data-text="|__MSG_)([a-zA-Z]+)""", code)
    assert set(named) == {name.partition("_")[0] for name in add_on_messages("en")}
    for page in resource("thunderbird").rglob("*.html"):
        assert re.sub("<[^>]*>", " ", page.read_text("utf-8")).split() == ["nbmail"]


@pytest.mark.parametrize(
    ("wanted", "code"),
    [
        (["zh_CN.UTF-8"], "zh_CN"),
        (["zh-Hans-HK"], "zh_CN"),
        (["zh_SG"], "zh_CN"),
        (["xx-YY", "zh-CN", "en"], "zh_CN"),
        (["en_GB", "zh_CN"], "en"),
        (["C.UTF-8", "zh_CN"], "en"),
        (["zh-Hant-TW", "zh-TW", "zh"], "en"),
        (["", "../zh_CN"], "en"),
    ],
)
def test_the_first_language_that_nbmail_has_is_taken(wanted, code):
    assert best_language(wanted) == code


def test_plurals_and_joints_follow_the_language():
    use_language("zh_CN")
    counted = [tr_count("{count} message.", "{count} messages.", count) for count in (1, 1200)]
    assert sentences(*counted) == "共 1 封邮件。共 1,200 封邮件。"


def test_numbers_take_the_signs_in_use_and_other_gaps_do_not():
    use_language("en", group_sign=".", decimal_sign=",")
    assert (numeral(1234567), file_size(1500), file_size(2_500_000_000)) == ("1.234.567", "1,5 kB", "2,5 GB")
    assert tr("{name} ({count:,} by you)", name="a.b, c", count=1000) == "a.b, c (1.000 by you)"


def test_what_programs_read_is_the_same_in_every_language(tmp_path, monkeypatch):
    teach(tmp_path)
    box = write_mbox(tmp_path / "box", [*many("spam", 3), *many("ham", 3), b"No headers at all.\n"])
    nbmail("add", box)
    nbmail("rules", "add", "--domain", "example.org", "--verdict", "ham")

    def read_by_programs():
        nbmail("export", tmp_path / "report.csv", "--force")
        printed = [nbmail(command, "--json").out for command in ("list", "status", "sources", "rules")]
        stamped = call("nbmail-filter", "-p", data=many("spam", 1)[0]).stdout
        return (
            printed,
            nbmail("explain", listed()[0]["id"], "--json").out,
            stamped,
            (tmp_path / "report.csv").read_bytes(),
        )

    in_english = read_by_programs()
    monkeypatch.setenv("LANGUAGE", "zh_CN")
    assert CHINESE.search(nbmail("status").out)
    assert read_by_programs() == in_english


def test_the_setting_overrules_the_system(monkeypatch):
    assert CHINESE.search(nbmail("settings", "--language", "zh_CN").out)
    monkeypatch.setenv("LANGUAGE", "zh_CN")
    assert not CHINESE.search(nbmail("settings", "--language", "en").out)
    assert CHINESE.search(nbmail("settings", "--language", "system").out)


def test_a_stored_problem_is_told_in_the_language_of_the_day(tmp_path):
    box = write(tmp_path / "box.eml", many("ham", 1)[0])
    nbmail("add", box)
    box.unlink()
    assert "no such file" in nbmail("refresh", code=1).err
    nbmail("settings", "--language", "zh_CN")
    assert f"无法读取 {Path(box)}：文件或文件夹不存在。" in nbmail("list").err


def test_a_script_gets_english_with_lc_all_c_and_a_person_chinese_from_the_start(monkeypatch):
    monkeypatch.setenv("LANGUAGE", "zh_CN")
    assert "文件或文件夹不存在" in nbmail("open", "absent.mbox", code=1).err
    nbmail("settings", "--language", "zh_CN")
    monkeypatch.setenv("LC_ALL", "C")
    assert not CHINESE.search(nbmail("settings").out)
