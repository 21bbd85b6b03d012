import pytest

from nbmail.mail.html import read_visible_text, visible_tree
from nbmail.mail.safe_html import MOST_CHARACTERS, SafePage


def safe(html, content_ids=()):
    page = SafePage(content_ids)
    page.add_html(html)
    return page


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
        '<p style="opacity:0.9;font-size:0.8em;background-color:white">x</p>',
        '<style>@media (max-width:400px) {.a {display:none}}</style><p class="a">x</p>',
    ],
)
def test_ordinary_styling_hides_nothing(shown):
    assert read_visible_text(shown).text.split() == ["x"]


def test_only_blocks_part_words():
    assert read_visible_text("V<b></b>ia<!-- -->gra<p>now</p>here").text.split() == ["Viagra", "now", "here"]


@pytest.mark.parametrize(
    "source",
    [
        '<img src="/etc/hostname"><img src="file:///etc/hostname"><img src="https://example.org/a.png">',
        '<a href="file:///etc/hostname">a</a><a href="javascript:x()">b</a><a href="/etc/hostname">c</a>',
        '<link rel="stylesheet" href="/a.css"><style>@import "/a.css";</style><p style="background:url(/a.png)">a',
        '<body background="/a.png"><table background="/a.png"><tr><td>a<td>b<tr><td>c<td>d</table>',
    ],
)
def test_nothing_that_could_be_loaded_is_left(source):
    assert not any(word in safe(source).html() for word in ("src", "href", "/a.", "hostname"))


def test_only_pictures_in_the_message_are_kept():
    page = safe('<img src="CID:a%40b"><img src="cid:absent" alt="Logo">', ["a@b"])
    assert page.html() == f'<img src="cid:{b"a@b".hex()}"> [Logo] '
    assert page.blocked_images == 1


def test_only_the_innermost_table_of_data_stays_a_table():
    receipt = "<table><tr><td>Tea<td>2<tr><td>Cake<td>3</table>"
    html = safe("<table><tr><td>a<td>" * 40 + receipt).html()
    assert html.count("<table") == 1
    assert "<td>Cake</td>" in html


def test_a_huge_page_is_cut_and_says_so():
    page = safe("<blockquote>word " * 500_000)
    assert page.is_cut
    assert len(page.html()) < 2 * MOST_CHARACTERS
    assert page.html().count("<blockquote") <= 10


def test_plain_text_stays_text_and_its_links_work():
    page = SafePage(())
    page.add_text("<b>x</b>\nSee https://example.org/?a=1&b=2.")
    assert page.html() == (
        '<div>&lt;b&gt;x&lt;/b&gt;<br>See <a href="https://example.org/?a=1&amp;b=2">'
        "https://example.org/?a=1&amp;b=2</a>.</div>"
    )


def test_unclosed_formatting_is_not_copied_into_every_block():
    html = "<p>" + "".join(f"<b id={number}>" for number in range(1000)) + "<p>word" * 1000
    assert len(visible_tree(html)[0].css("*")) < 2100


def test_a_large_page_keeps_its_links_and_hides_its_white_text():
    html = '<a href="https://example.org/">link</a><font color="white">hidden</font>' + "<br>" * 3000
    assert read_visible_text(html).text.split() == ["link"]
    assert '<a href="https://example.org/">link</a>' in safe(html).html()


def test_a_page_ends_at_a_tag_with_countless_attributes():
    page = safe('<p title="a > b">before<p ' + " ".join(f"a{number}" for number in range(50_000)) + ">after")
    assert (page.html(), page.is_cut) == ("<p>before</p>", True)


def test_what_stands_in_for_frames_and_pictures_leaves_no_code_or_gap():
    html = "<br><iframe><script>x</script></iframe>a" + "<br><img src=x>" * 9 + "b"
    assert safe(html).html() == "a<br><br>b"


def test_repeated_body_tags_do_not_pile_up_attributes():
    html = "".join(f"<body a{number} b{number}>" for number in range(2000))
    assert len(visible_tree(html)[0].body.attributes) < 10


def test_a_page_ends_where_it_has_too_many_attributes():
    html = "".join(f"<p {' '.join(f'a{tag}-{number}' for number in range(500))}>word" for tag in range(200))
    assert len(read_visible_text(html).text.split()) == 100
