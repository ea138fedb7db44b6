"""Which pages are read without trafilatura, and how."""

import pytest
from selectolax.lexbor import LexborHTMLParser

from tests.support.sentences import DE, EN, JA
from tidecrawl.agents.content.text.shortcut import certain_text

LINES = [f"Day {day}. {EN}" for day in range(6)]
STORY = "".join(f"<p>{line}</p>" for line in LINES)
OTHER = f"<p>{DE}</p>"
MENU = "<ul>" + "<li><a href=/a>Harbour news</a>" * 9 + "</ul>"


def read(markup):
    return certain_text(LexborHTMLParser(markup)).splitlines()


@pytest.mark.parametrize(
    ("inside", "lines"),
    [
        ("<h2>Neaps</h2>", ["Neaps"]),
        ("<h2><a href=#neaps>Neaps</a></h2>", ["Neaps"]),
        (f"<h2><a href=/news>More news</a></h2>{MENU}", []),
        ("<ul><li>High<li><p>Low</ul>", ["- High", "Low"]),
        ("<table><tr><td>High<td>6.1 m</table>", ["| High | 6.1 m |"]),
        ("<pre>if high:\n    sail()</pre>", ["if high:", "    sail()"]),
        ("<p><ruby>潮<rt>しお</rt></ruby>が<b>引く</b></p>", ["潮が引く"]),
        ("<p>See <a href=/t>the table</a> for each day.</p>", ["See the table for each day."]),
        ("<p>&lt;script&gt;<script>sail()</script></p>", ["<script>"]),
        (f"<div hidden>{OTHER}</div><div style='display: none'>{OTHER}</div>", []),
        (f"<div class=relatedPosts>{OTHER}</div><figure><figcaption>{DE}</figure>", []),
        (MENU, []),
    ],
)
def test_what_an_article_holds(inside, lines):
    assert read(f"{MENU}<div>{STORY}{inside}{STORY}</div>{MENU}") == [*LINES, *lines, *LINES]


def test_comments_are_left_out_however_long():
    assert read(f"<div>{STORY}</div><div id=comments>{OTHER * 40}</div>") == LINES


@pytest.mark.parametrize("names", ["has-comments tag-menu", "entry comments-open", "a\0b &#0; ｎａｖ"])
def test_a_class_that_says_what_a_page_has_names_no_aside(names):
    assert read(f"<div class='{names}'>{STORY}</div>") == LINES


def test_no_other_text_stands_in_for_an_article_inside_a_part_named_for_comments():
    article = f"<div class=page-and-comments><div class=entry-content>{STORY}</div></div>"
    assert read(f"{article}{MENU * 9}<div>{OTHER * 4}</div>") == []


def test_japanese_lines_that_only_breaks_part():
    lines = ["朝。", *[JA] * 5, "夜。"]
    assert read(f"{MENU}<div>{'<br>'.join(lines)}</div><div>2024</div>") == lines


@pytest.mark.parametrize(
    "markup",
    [
        f"<p>{EN}</p>",
        MENU * 9,
        f"<div class=related>{STORY}</div>",
        f"<div>{STORY}</div>{MENU * 20}<div>{STORY}</div>",
        f"<div>{STORY * 3}</div>{MENU * 9}<article>{OTHER * 2}</article>",
        "<div>" * 3000 + STORY,
        "<frameset></frameset>",
    ],
    ids=["short", "links", "named an aside", "two texts", "another is the article", "deep", "no body"],
)
def test_a_doubtful_page_is_left_to_trafilatura(markup):
    assert read(markup) == []
