import pytest

from tests.support.documents import read
from tests.support.sentences import JA

LINKS = "<a href=/a>トップ</a><br><a href=/b>日記</a><br><a href=/c>リンク</a>"
DISHES = "<dl><dt>上握り<dd>2,800円<dt>あら汁<dd>400円</dl>"


def page(markup: str):
    return read(f"<meta charset=utf-8>{markup}".encode(), "text/html")


@pytest.mark.parametrize(
    ("markup", "line"),
    [
        ("<table><tr><th>所在地<td>〒100<br>港区<br>3F<br>受付</table>", "| 所在地 | 〒100 港区 3F 受付 |"),
        (f"<table><tr><td>{LINKS}<td>五月四日<br>アジが釣れた。</table>", "アジが釣れた。"),
        ("<p><time>2023.08.01</time><span>3割引</span>", "2023.08.01 3割引"),
        ("<p><span>1,980</span><span>10</span>%", "1,980 10%"),
        ("<p><span>4</span><span>2</span>人目", "42人目"),
        (f"<h1>お品書き</h1><div class=menu-list>{DISHES}</div>", "2,800円"),
    ],
)
def test_a_line_is_whole(markup: str, line: str) -> None:
    assert line in page(f"{markup}<p>{JA}</p>").text.splitlines()


@pytest.mark.parametrize("name", ["gnav", "pankuzu", "topicpath"])
def test_japanese_names_of_menus_are_known(name: str) -> None:
    assert page(f"<div class={name}><a href=/>トップ</a> ＞ 潮</div><p>{JA}</p>").text == JA


def test_the_site_s_name_goes_with_its_menu() -> None:
    assert page(f"<div><a href=/>みなと商店</a><div id=gnav>{LINKS}</div></div><p>{JA}</p>").text == JA


def test_a_vcard_far_below_the_text_names_the_author() -> None:
    others = "<div class=related>" + "<p><a href=/b>ほかの記事</a></p>" * 40 + "</div>"
    card = "<footer><p><span class='author vcard'><span class=fn>minato</span></span></footer>"
    assert page(f"<article><h1>潮</h1><p>{JA}</p>{others}{card}</article>").author == "minato"
