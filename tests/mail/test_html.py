import random
import subprocess
import sys
import time

import pytest
import tinycss2
from selectolax.lexbor import LexborHTMLParser

from nbmail.mail.html import read_visible_text
from nbmail.mail.html_limits import HtmlBudget, HtmlPage
from nbmail.mail.html_tags import prepared
from nbmail.mail.styles.selectors import read_selectors
from nbmail.mail.styles.sheets import Reach, rules_in
from nbmail.mail.styles.syntax import split_at_braces


@pytest.mark.parametrize(
    "hidden",
    [
        '<div style="DISPLAY : none">x</div>',
        "<p hidden>x</p>",
        '<span style="font-size:0px">x</span>',
        '<span style="opacity:0">x</span>',
        '<font color="#FFFFFF">x</font>',
        '<div style="position:absolute;left:-9999px">x</div>',
        '<style>.a, .b {display:none}</style><p class="c b">x</p>',
        '<p style="color:rgb(254, 254, 254)">x</p>',
        '<table bgcolor="navy"><tr><td><font color="#000080">x</font></table>',
        '<style>.a {color:#fff}</style><p class="a"><b>x</b></p>',
        '<style>.a {background:#123}</style><div class="a"><p style="background:#fff;color:#fff">x</p></div>',
        '<style>@media screen {div > p#a {display:none}}</style><div><p id="a">x</p></div>',
        '<style>.a {display:none !important}</style><p class="a" style="display:block">x</p>',
        '<style>@media print {.a {display:block}}</style><p class="a" hidden>x</p>',
        '<div style="max-height:0;overflow:hidden">x</div>',
        '<div style="visibility:hidden"><p>x</p></div>',
        '<span style="font:1px arial;color:red">x</span>',
        '<span style="font:bold 1px arial">x</span>',
        "<style>p {font:400 1px arial}</style><p>x</p>",
        '<style>p {background:navy none}</style><p style="color:navy">x</p>',
        '<span style="color:transparent">x</span>',
        "<!--[if mso]>x<![endif]-->",
        "<!-- x --><script>x</script><title>x</title>",
    ],
)
def test_hidden_text_is_not_read(hidden):
    assert read_visible_text(f"<body>seen{hidden}").text.split() == ["seen"]


@pytest.mark.parametrize(
    "shown",
    [
        '<table bgcolor="#003"><tr><td><font color="white">x</font></table>',
        '<div style="font-size:0"><p style="font-size:14px">x</p></div>',
        '<style>@import url(a.css);</style><p class="a" style="color:#fff">x</p>',
        '<p style="box-shadow:inset 0 0 0 999px #000;color:#fff">x</p>',
        '<p style="opacity:0.9;font-size:0.8em;background-color:white">x</p>',
        '<style>@media (max-width:400px) {.a {display:none}}</style><p class="a">x</p>',
        '<style>.a {background-color:#102040}</style><div class="a"><p style="color:#fff">x</p></div>',
        '<style>#a td {background:navy}</style><table id="a"><tr><td><font color="white">x</font></table>',
        '<style>body {background:hsl(0, 0%, 10%)}</style><p style="color:white">x</p>',
        '<style>p:first-child {background:#000}</style><p style="color:white">x</p>',
        '<style>td[class="a"] {background:#000}</style><table><tr><td class="a" style="color:white">x</table>',
        '<style>.a {color:#000}</style><div style="color:white"><p class="a">x</p></div>',
        '<style>.a {color:#000 !important}</style><p class="a" style="color:white">x</p>',
        '<style>.a {display:none} .a.b {display:block}</style><p class="a b">x</p>',
        '<style>.a {display:none}</style><p class="a" style="display:block">x</p>',
        '<style>.b .a {display:none}</style><i class="b"></i><p class="a">x</p>',
        '<style>/* .a {display:none} */ .a::after {display:none}</style><p class="a">x</p>',
        '<style media="print">.a {display:none}</style><p class="a">x</p>',
        '<style>.a {display:none} @media (max-width:400px) {.a {display:block}}</style><p class="a">x</p>',
        '<style>@media (prefers-color-scheme:dark) {p {background:#000}}</style><p style="color:#fff">x</p>',
        '<div style="background:#fff url(a.png)"><p style="color:#fff">x</p></div>',
        '<div style="background-image:linear-gradient(red, blue);color:#fff">x</div>',
        '<table><tr><td background="a.png"><font color="white">x</font></table>',
        '<p style="background:var(--dark);color:#fff">x</p>',
        '<img src="a.png"><p style="position:absolute;top:0;color:#fff">x</p>',
        '<p style="color:#fff;text-shadow:0 0 2px #000">x</p>',
        '<font color="white"><a href="https://example.org/">x</a></font>',
        '<div style="visibility:hidden"><p style="visibility:visible">x</p></div>',
        '<style>.a {font-size:14px}</style><div style="font-size:0"><p class="a">x</p></div>',
        '<div style="max-height:0">x</div>',
        '<p style="margin-left:-100px;left:-9999px">x</p>',
        '<!--[if !mso]><!--><p style="mso-hide:all">x</p><!--<![endif]-->',
    ],
)
def test_ordinary_styling_hides_nothing(shown):
    assert read_visible_text(shown).text.split() == ["x"]


@pytest.mark.parametrize(
    ("sheet", "style", "is_seen"),
    [
        # Commas inside brackets do not start another selector.
        ("div:not(a,p,b) {display:none}", "", True),
        ('div[title="a,p,b"] {display:none}', "", True),
        ("div:not(a,b), p {display:none}", "", False),
        # A browser ignores a rule with any invalid selector, and a declaration with an invalid value.
        *((f".a, {invalid} {{display:none}}", "", True) for invalid in ("", ".1", "#1", ":odd", "!", "b >", "[a=1]")),
        *((f".a, b:{odd} {{display:none}}", "", True) for odd in ("not(!)", "not()", "not(a,)", "nth-child(x)")),
        *((f".a, b:{valid} {{display:none}}", "", False) for valid in ("not(.c)", "not([d])", "nth-child(2n+1)")),
        *((f".a, b:{valid} {{display:none}}", "", False) for valid in ("not(p.c > :checked)", "nth-child( 2n + 1 )")),
        *((f"{invalid} {{display:none}}", "", True) for invalid in ("*p", "p*", "[class=a]p")),
        ("p {.a, {display:none}}", "", True),
        (".a, u + #b a:hover, *[c^='d'] > i::after {display:none}", "", False),
        ("", "display:none\xa0", True),
        (".a {color:#fff;color:}", "", False),
        # Strings and addresses may hold any character.
        ("", "font-family:'a;display:none;b'", True),
        ("", "background:url(a;display:none;b)", True),
        ("", "color:#fff;font-family:'a;color:#000;b'", False),
        ('.a {font-family:"x;display:none;y"}', "", True),
        ('.a {content:"{";display:none}', "", False),
        ('.b {content:"} .a {display:none}"}', "", True),
        ('.b {content:"/*"} .a {display:none} .c {content:"*/"}', "", False),
        ("[class='a;b'], p[class=a] {display:none}", "", False),
        # A comment parts words, and a nested block is no declaration.
        ("p/**/.a {/**/display/* ; */:/**/none}", "", False),
        ("", "display:no/**/ne", True),
        ("", "b {top:0;display:none}", True),
        ("", "b {top:0} display:none", False),
        # Escapes stand for the characters that they name.
        ("", r"display:\6e one", False),
        ("", r"d\69splay:none", False),
        ("", r"font-family:a\;display:none", True),
        (r".\61 {displa\y:none}", "", False),
        (r".b\,p {display:none}", "", True),
        # Rules may be nested.
        (".a {display:none; .b {color:red}}", "", False),
        (".outer {.a {display:none}}", "", False),
        (r".oute\72 {.a {display:none}}", "", False),
        ("{.a {display:none}}", "", True),
        (".outer {& > .a {display:none}}", "", False),
        (".outer {&.a {display:none}}", "", True),
        (".other {.a {display:none}}", "", True),
        (".a {& {display:none} display:block}", "", True),
        (".a {@media screen {display:none}}", "", False),
        (".a {display:none; @media (max-width:400px) {display:block}}", "", True),
    ],
)
def test_css_is_read_as_a_browser_reads_it(sheet, style, is_seen):
    page = f'<style>{sheet}</style><div class="outer"><p class="a" style="{style}">word</p></div>'
    assert ("word" in read_visible_text(page).text) == is_seen


HOSTILE_CSS = {
    "brackets": "color:" + "(" * 50_000,
    "nesting": "a,b,p {color:#fff;" * 2000,
    "selectors": "p," * 5000 + "p {" + "@media screen {color:#fff}" * 2000,
    "number": "color:#000;top:" + "1" * 5000,
    "half a character": r"color:#000;top:1\d800",
    "colour": "color:hsl(1e999,1e999%,50%)",
    "comments": "color:#000;" + "/* '" * 50_000,
}


@pytest.mark.parametrize("name", HOSTILE_CSS)
def test_hostile_css_is_read_quickly(name):
    css, start = HOSTILE_CSS[name], time.process_time()
    page = f'<style>{css}</style><style>i {{{css}</style><i style="display:none">x</i><div style="{css}">word</div>'
    assert "word" in read_visible_text(page).text
    assert time.process_time() - start < 3


def test_long_lists_of_selectors_do_not_stay_in_memory():
    assert read_selectors("a,b") is read_selectors("a,b")
    assert read_selectors("a," * 500 + "b") is not read_selectors("a," * 500 + "b")


def test_the_css_parser_is_not_loaded_for_ordinary_styles():
    script = """import sys; from nbmail.mail.html import read_visible_text
read_visible_text('<style>p {color:rgb(9, 9, 9)}</style><p style="font:1px \\'A b\\'">word</p>')
sys.exit("tinycss2" in sys.modules)"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_sheets_that_are_too_much_work_hide_nothing():
    html = "<style>" + "p {color:#fff}" * 2000 + "p {color:#000}</style>" + '<p style="font-size:1px">x' * 200
    assert len(read_visible_text(html).text.split()) == 200


def test_the_chosen_option_replaces_what_a_sender_put_in_its_place():
    page = "<select><button><SelectedContent>decoy</SelectedContent></button><option>pills</option></select>"
    assert read_visible_text(page).text.split() == ["pills", "pills"]


def test_only_blocks_part_words():
    assert read_visible_text("V<b></b>ia<!-- -->gra<p>now</p>here").text.split() == ["Viagra", "now", "here"]


def test_pages_that_are_prepared_together_stay_apart():
    pages = ["a<P>b</p><pre><", "", "p>é<blockquote><blockquoted></blockquote <1 <", "<b>" * 2000 + "</B><p>"]
    found = prepared([HtmlPage(html, HtmlBudget()) for html in pages], {b"<p", b"</p", b"<blockquote"})
    assert [(page.source.decode(), page.tags) for page in found] == [
        ("a\n<P>b\n</p><pre><", ["P", "pre"]),
        ("", []),
        ("p>é\n<blockquote><blockquoted></blockquote <1 <", ["blockquote", "blockquoted"]),
        ("<x-b>" * 2000 + "</x-B>\n<p>", ["b", "p"]),
    ]


def test_unclosed_formatting_is_not_copied_into_every_block():
    html = "<p>" + "".join(f"<b id={number}>" for number in range(1000)) + "<p>word" * 1000
    assert len(LexborHTMLParser(next(prepared([HtmlPage(html, HtmlBudget())])).source).css("*")) < 2100


def test_a_large_page_still_hides_its_white_text():
    html = '<a href="https://example.org/">link</a><font color="white">hidden</font>' + "<br>" * 3000
    assert read_visible_text(html).text.split() == ["link"]


def test_repeated_body_tags_do_not_pile_up_attributes():
    html = "".join(f"<body a{number} b{number}>" for number in range(2000))
    assert len(LexborHTMLParser(next(prepared([HtmlPage(html, HtmlBudget())])).source).body.attributes) < 10


def test_a_page_ends_where_it_has_too_many_attributes():
    html = "".join(f"<p {' '.join(f'a{tag}-{number}' for number in range(500))}>word" for tag in range(200))
    assert len(read_visible_text(html).text.split()) == 100


@pytest.mark.parametrize(
    ("page", "is_seen"),
    [
        ('<p style="color:white"><mark>word</mark></p>', True),
        ('<mark style="color:white">word</mark>', True),
        ('<mark style="color:white;background-color:white">word</mark>', False),
        ('<style>.Band{background:navy}</style><p class="band" style="color:white">word</p>', True),
        ('<style>.other{background:navy}</style><p class="band" style="color:white">word</p>', False),
    ],
)
def test_white_text_stays_where_a_client_may_paint_behind_it(page, is_seen):
    assert ("word" in read_visible_text(page).text) == is_seen


def test_a_sheet_gives_each_rule_with_its_reach():
    sheet = """<!-- @import url(a;b); @font-face {src:'}'} p{top:0} @media (max-width:400px) {b{top:1px}}
        @media print {i{top:2px}} @keyframes a {to {top:3px}} @media (min-width:400px) {u{top:4px;s{top:5px}}} -->"""
    assert [(selectors.split(), body, reach) for selectors, body, reach in rules_in(sheet, "")] == [
        (["p"], "top:0", Reach.ALL),
        (["b"], "top:1px", Reach.OTHERS),
        (["u"], "top:4px", Reach.WINDOW),
        (["u", "s"], "top:5px", Reach.WINDOW),
    ]


def test_blocks_and_declarations_end_where_tinycss2_ends_them():
    def marks(tokens):
        for token in tokens:
            if token.type == "{} block":
                yield from ["{", *marks(token.content), "}"]
            elif token == ";":
                yield ";"

    chance, pieces = random.Random(1), [*"{{}};;()[]\"'\\\n a", "/*", "*/", " url(", " URL( "]
    for _ in range(3000):
        css = "".join(chance.choices(pieces, k=chance.randrange(12)))
        found = "".join(";" * text.count(";") + brace for text, brace in split_at_braces(css))
        assert found.rstrip("}") == "".join(marks(tinycss2.parse_component_value_list(css))).rstrip("}"), css
