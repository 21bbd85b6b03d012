import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from selectolax.lexbor import LexborHTMLParser

from nbmail.mail.page.blocks import paragraphs_in
from nbmail.mail.page.grids import MOST_LEVELS
from nbmail.mail.page.limits import IN_READER
from nbmail.mail.page.links import misleading_links
from nbmail.mail.page.paper import LEAST_CONTRAST, Paper, background_on, ink_on
from nbmail.mail.safe_html import SafePage
from nbmail.mail.styles.colours import BLACK, WHITE, Rgb, contrast

LIGHT = Paper(WHITE, BLACK, Rgb(0, 0, 200), Rgb(90, 90, 90), Rgb(220, 230, 250))
DARK = Paper(Rgb(37, 41, 47), Rgb(230, 230, 230), Rgb(130, 180, 255), Rgb(160, 160, 160), Rgb(50, 70, 100))
COLOURS = st.builds(Rgb, *[st.integers(0, 255)] * 3)


def safe(html, **options):
    page = SafePage(**options)
    page.add_html(html)
    return page


def tree(html, paper=LIGHT):
    return LexborHTMLParser(safe(html).html(paper))


def lines(page):
    return [paragraph.text for paragraph in paragraphs_in(page.blocks)]


def rows(html):
    return [[(cell.text(), cell.attrs.get("colspan")) for cell in row.css("td")] for row in tree(html).css("tr")]


@pytest.mark.parametrize(
    "source",
    [
        '<img src="/etc/hostname"><img src="file:///etc/hostname"><img src="https://example.org/a.png">',
        '<a href="file:///etc/hostname">a</a><a href="javascript:x()">b</a><a href="/etc/hostname">c</a>',
        '<link rel="stylesheet" href="/a.css"><style>@import "/a.css";</style><p style="background:url(/a.png)">a',
        '<body background="/a.png"><table background="/a.png"><tr><td>a<td>b<tr><td>c<td>d</table>',
        """<p align='"><img src=/a.png>' style='font-family:"><img src=/a.png>;color:url(/a.png)'>a""",
    ],
)
def test_nothing_that_could_be_loaded_is_left(source):
    assert not any(word in safe(source).html(LIGHT) for word in ("src", "href", "/a.", "hostname"))


def test_only_pictures_in_the_message_are_kept():
    html = '<img src="CID:a%40b"><img src="data:image/png;base64,dHdv"><img src="https://example.org/" alt="Logo">'
    page = safe(html, pictures={"a@b": lambda: b"one"})
    assert re.findall(r'src="(.*?)"', page.html(LIGHT)) == ["cid:0", "cid:1"]
    assert (page.pictures.shown, page.pictures.remote, lines(page)) == ({"0": b"one", "1": b"two"}, 1, [" [Logo]"])


def test_a_headline_keeps_what_the_style_sheet_gives_it():
    sheet = "<style>td .title {font:bold 28px arial;color:#a00;text-align:center}</style>"
    page = tree(sheet + '<table><tr><td><div class="title">News</div></table>')
    assert page.css_first("p").attrs["align"] == "center"
    assert page.css_first("span").attrs["style"] == "color:#aa0000;font-size:28px;font-weight:bold"


def test_a_menu_stays_a_row_inside_any_number_of_frames():
    menu = "<table><tr><td>Shop<td>&nbsp;<td>Help</table>"
    assert rows("<table><tr><td><td>" * 30 + menu) == [[("Shop", None), ("Help", None)]]


@pytest.mark.parametrize("style", ["display:inline-block", "float:left", "display:inline"])
def test_a_menu_of_boxes_is_one_line(style):
    page = safe(f"<style>li {{{style}}}</style><ul><li>Shop</li> <li>Help</li></ul>")
    assert [line.split() for line in lines(page)] == [["Shop", "Help"]]


def test_spans_are_kept_when_an_empty_column_goes():
    html = "<table><tr><td colspan=3>Order<tr><td>Tea<td><td>2</table>"
    assert rows(html) == [[("Order", "2")], [("Tea", None), ("2", None)]]


def test_only_the_innermost_tables_stay_tables():
    html = "<table><tr><td>a<td>" * 40 + "<table><tr><td>Tea<td>2</table>"
    assert len(tree(html).css("table")) == MOST_LEVELS
    assert rows(html)[-1] == [("Tea", None), ("2", None)]


def test_a_long_page_gets_fewer_levels_of_tables():
    assert len(tree("<table><tr><td>a<td>" * 3 + "word " * 7000).css("table")) <= 1


def test_a_page_with_countless_cells_gets_no_tables():
    page = tree("<table><tr><td>Tea<td>2<tr><td>Cake<td>3</table>" * 400)
    assert (page.css("table"), page.css_first("p").text().split()) == ([], ["Tea", "2"])


def test_lists_are_numbered():
    assert lines(safe("<ol start=3><li>a<ul><li>b</ul><li>c</ol>")) == ["3.\xa0a", "•\xa0b", "4.\xa0c"]


@given(st.sampled_from([LIGHT, DARK]), COLOURS, COLOURS)
def test_any_text_can_be_read_on_any_background(paper, colour, background):
    shown = background_on(paper, background)
    assert contrast(ink_on(paper, colour, shown), shown) >= LEAST_CONTRAST


def test_the_dark_theme_darkens_white_and_keeps_a_dark_band():
    page = tree('<body bgcolor="white"><p style="color:black">a<p style="background:#036;color:#fff">b', DARK)
    assert [cell.attrs["bgcolor"] for cell in page.css("td")] == ["#003366"]
    assert [span.attrs["style"] for span in page.css("span")] == ["color:#ebebeb", "color:#ffffff"]


def test_the_reader_shows_the_wide_form_and_can_reveal_the_other():
    html = "<style>.a {display:none} @media (max-width:400px) {.a {display:block}}</style><p>wide<p class=a>narrow"
    assert (lines(safe(html)), safe(html).hides_text) == (["wide"], True)
    assert f'background-color:{LIGHT.revealed.code}">narrow' in safe(html, reveals=True).html(LIGHT)


def test_a_huge_page_is_cut_and_says_so():
    page = safe("<blockquote>word " * 500_000)
    assert page.is_cut
    assert sum(map(len, lines(page))) <= IN_READER.characters
    assert max(paragraph.setting.indent for paragraph in page.blocks) <= 200


def test_a_page_ends_at_a_tag_with_countless_attributes():
    page = safe('<p title="a > b">before<p ' + " ".join(f"a{number}" for number in range(50_000)) + ">after")
    assert (lines(page), page.is_cut) == (["before"], True)


def test_what_stands_in_for_frames_and_pictures_leaves_no_code_or_gap():
    assert lines(safe("<br><iframe><script>x</script></iframe>a" + "<br><img src=x>" * 9 + "b")) == ["a\n\nb"]


def test_plain_text_stays_text_and_its_links_work():
    page = SafePage()
    page.add_text("<b>x</b>\n  See https://example.org/?a=1&b=2 now.")
    assert lines(page) == ["<b>x</b>\n\xa0\xa0See https://example.org/?a=1&b=2 now."]
    assert [node.attrs["href"] for node in LexborHTMLParser(page.html(LIGHT)).css("a, b")] == [
        "https://example.org/?a=1&b=2"
    ]


def test_a_right_to_left_table_starts_on_the_right():
    assert rows("<table dir=rtl><tr><td>1<td>2</table>") == [[("2", None), ("1", None)]]


@pytest.mark.parametrize(
    ("text", "target", "found"),
    [
        ("https://bank.example/login", "https://other.example/", ("bank.example", "other.example")),
        ("Go to www.<b>bank</b>.example", "http://192.0.2.1/", ("www.bank.example", "192.0.2.1")),
        ("bank.example", "https://bank.example@other.example/", ("bank.example", "other.example")),
        ("bank.example", "https://other.example\\@bank.example/", ("bank.example", "other.example")),
        ("bank.example", "https://bank.example.other.example/", ("bank.example", "bank.example.other.example")),
        ("bank.example", "https://bаnk.example/", ("bank.example", "xn--bnk-6cd.example")),
        ("one.co.uk", "https://two.co.uk/", ("one.co.uk", "two.co.uk")),
        ("www.bank.example", "https://click.bank.example/", None),
        ("README.md", "https://other.example/", None),
        ("report.pdf", "https://other.example/", None),
        ("ada@bank.example", "https://other.example/", None),
        ("Read more", "https://other.example/", None),
        ("bank.example", "https://[", None),
    ],
)
def test_a_link_misleads_if_it_names_another_site(text, target, found):
    assert misleading_links(safe(f'<a href="{target}">{text}</a>').blocks) == ([found] if found else [])


@pytest.mark.parametrize(
    ("text", "link"),
    [
        ("会议资料见 https://www.example.org，请大家提前看一下。", "https://www.example.org"),
        ("请访问http://www.example.org了解详情", "http://www.example.org"),
        ("见 https://example.org/a?id=1。谢谢", "https://example.org/a?id=1"),
        ("（https://example.org/wiki/邮件）", "https://example.org/wiki/邮件"),
        ("https://例子.example/ 是网址", "https://例子.example/"),
        ("See http://example.org:8080/a_(b)?c=d.", "http://example.org:8080/a_(b)?c=d"),
    ],
)
def test_an_address_in_plain_text_ends_where_the_sentence_goes_on(text, link):
    page = SafePage()
    page.add_text(text)
    assert {run.look.link for paragraph in paragraphs_in(page.blocks) for run in paragraph.runs} - {"", None} == {link}
    assert misleading_links(page.blocks) == []


def test_chinese_after_a_hosts_name_in_a_link_is_no_part_of_it():
    assert misleading_links(safe('<a href="http://www.example.org/">www.example.org欢迎您</a>').blocks) == []
