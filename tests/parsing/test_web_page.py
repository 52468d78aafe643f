import pytest

from domain.knowledge.reading import Block, Unreadable
from infrastructure.parsing.formats import read

PAGE = """<html><head><meta charset="utf-8"><title>帮助中心</title><style>p {}</style></head><body>
<nav><a href="/">首页</a></nav><div class="top-menu"><a href="/a">产品</a> | <a href="/b">新闻</a></div>
<h1>常见问题</h1><script>track()</script><!-- draft -->
<details><summary>能退货吗？</summary>七天内<b>可以</b>退
  货。</details>
<div class="card-header"><h2><a href="#one">How long?</a></h2></div>
<div hidden>Two <del>weeks</del> days.<br>See <a href="https://example.com/f">the form</a> &amp; sign.</div>
<ol start="2"><li>Pack<ul><li>Tape it</ul><li>Send</ol>
<table><tr><th>地区<th>运费<tr><td rowspan="2">华东<td>8<tr><td>9</table>
<footer>热线 400</footer></body></html>"""


def texts(page):
    return [block.text for block in read("a.htm", page.encode()).blocks]


@pytest.mark.fault(17, 20)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "gb18030"])
def test_a_short_page_keeps_all_but_its_navigation(encoding):
    assert read("a.html", PAGE.encode(encoding)).blocks == (
        Block("常见问题", 1),
        Block("能退货吗？"),
        Block("七天内可以退货。"),
        Block("How long?", 2),
        Block("Two days.\nSee the form (https://example.com/f) & sign."),
        Block("2. Pack"),
        Block("- Tape it"),
        Block("3. Send"),
        Block("地区: 华东; 运费: 8"),
        Block("地区: 华东; 运费: 9"),
        Block("热线 400"),
    )


def test_the_title_stands_in_for_a_main_heading():
    assert read("a.html", b"<title>Returns</title><p>Free.").blocks == (Block("Returns", 1), Block("Free."))


def test_a_table_that_lays_out_the_page_is_read_as_text():
    page = "<table><tr><td><h1>Help</h1><td>Welcome<tr><td><p>One<p>Two<td>Three</table>"
    assert texts(page) == ["Help", "Welcome", "One", "Two", "Three"]


def test_words_stay_apart_and_whole_across_tags():
    assert texts("<p><b>Free</b>\n<i>re</i>turns" + "<font>" * 3000 + " always") == ["Free returns always"]


def test_a_page_built_by_scripts_says_so():
    with pytest.raises(Unreadable, match="Scripts are not run"):
        texts('<title>Shop</title><div id="app"></div><script src="app.js"></script>')
