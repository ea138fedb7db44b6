import json
from datetime import UTC, datetime

import pytest
import turbohtml

from tests.support.sentences import EN, JA
from tidecrawl.agents.content.main.blocks import Outline
from tidecrawl.agents.content.main.main_text import MainText
from tidecrawl.agents.content.metadata.describe import describe
from tidecrawl.agents.content.text.body import read_body
from tidecrawl.schemas.bodies import pack

AT = datetime(2024, 5, 1, 20, tzinfo=UTC)
URL = "https://www.example.jp/news/tides"


def read(markup, url=URL):
    return read_body(pack(markup.encode()), AT, url, "text/html", "")


FIELDS = [
    ("title", "<title> High\n tide </title>", "High tide"),
    ("title", "<title>Tides | Harbour</title><h1>Tides</h1>", "Tides"),
    ("title", "<title>満潮の時刻が変わります｜港新聞</title><h1>港新聞</h1>", "満潮の時刻が変わります"),
    ("title", "<title>満潮の時刻</title><h1>お知らせ</h1>", "満潮の時刻"),
    ("title", "<title>The &lt;p&gt; element</title>", "The <p> element"),
    ("title", "<title>&lt;b&gt;High&lt;/b&gt; tide</title>", "High tide"),
    ("title", "<h1>Tides</h1><svg><title>Icon</title></svg>", "Tides"),
    (
        "title",
        "<title>臨時休業のお知らせ | お知らせ | 港</title><h1>お知らせ</h1><h2>臨時休業のお知らせ</h2>",
        "臨時休業のお知らせ",
    ),
    ("title", "<title>会社概要｜株式会社みなと商店</title><h2>会社概要</h2>", "会社概要"),
    ("title", "<title>News | Tides</title><main><h2>News</h2><h1>Tides</h1>", "Tides"),
    ("author", "<h1>潮</h1><a class=writer href=/a>山田太郎・みなと海洋大学教授</a>", "山田太郎"),
    ("author", "<meta name=author content=山田太郎>", "山田太郎"),
    ("author", "<p class=byline>By <a rel=author href=/a>Ada Marsh</a></p>", "Ada Marsh"),
    ("date", "<time datetime=2024-03-05T10:00>Tuesday</time>", "2024-03-05"),
    ("date", "<div>2024年3月5日（火）</div>", "2024-03-05"),
    ("date", "<div>公開日：令和６年３月５日</div>", "2024-03-05"),
    ("date", "<div>2024年3月5日</div><div>2024年3月6日</div>", ""),
    ("date", "<html lang=ja><h1>Tides</h1><p>19/03/05</p>", "2019-03-05"),
    ("date", "<h1>潮</h1><p>19.03.31</p>", "2019-03-31"),
    ("date", "<html lang=de><h1>Tiden</h1><p>19.03.05</p>", "2005-03-19"),
    ("date", "<h1>潮</h1><p>更新日：2020年1月2日 公開日：2019年3月5日</p>", "2019-03-05"),
    ("date", "<div>2024年13月5日</div>", ""),
    ("date", "<meta property=article:published_time content=2024-05-02T05:00+09:00>", "2024-05-02"),
    ("canonical_url", "", ""),
    ("text", "<link rel=canonical href=http://[><meta property=og:image content=//[>", EN),
    ("canonical_url", "<base href=/a/><link rel=Canonical href=b>", "https://www.example.jp/a/b"),
    ("canonical_url", "<meta property=og:url content=//example.com/潮>", "https://example.com/%E6%BD%AE"),
    ("canonical_url", "<link rel=canonical href=javascript:a>", ""),
]


@pytest.mark.parametrize(("field", "markup", "value"), FIELDS)
def test_field(field, markup, value):
    assert getattr(read(f"{markup}<p>{EN}</p>"), field) == value


@pytest.mark.parametrize("ending", ["}", ",}"], ids=["valid", "broken"])
def test_json_ld_gives_its_fields_and_stays_inside_its_script(ending):
    data = r"""{"@context": "https://schema.org", "@type": "Article", "headline": "Tides",
        "legalName": "<\/script><meta name=description content=Escaped>", "image": {"url": "/a.jpg"},
        "author": {"@type": "Person", "name": "Ada Marsh"}, "datePublished": "2024-03-05" """
    content = read(f'<script type="application/ld+json">{data}{ending}</script><p>{EN}</p>')
    assert (content.title, content.author, content.date) == ("Tides", "Ada Marsh", "2024-03-05")
    assert content.description == ""


@pytest.mark.parametrize(("byline", "date"), [("", ""), ("<div>令和6年3月5日</div>", "2024-03-05")])
def test_the_date_in_a_link_is_another_page_s(byline, date):
    assert read(f"{byline}<p>{JA}</p><a href=/old>令和5年1月9日</a>").date == date


STORY = f"<p>{EN * 2}</p>" * 4


def article(head="", top="", end="", outside="", page_type="article", lang="en", url=URL):
    """The metadata of a page whose kind and main text are given, so that no case depends on the model."""
    markup = f"<html lang={lang}>{head}<body><article>{top}{STORY}{end}</article>{outside}"
    document = turbohtml.parse(markup)
    outline = Outline(document.select_one("body"))
    chosen = [block.element.closest("article") is not None for block in outline.blocks]
    return describe(document, MainText("", page_type, outline, chosen), url, AT)


def meta(name, content):
    return f'<meta property="{name}" content="{content}">'


def linked(*things):
    return f'<script type="application/ld+json">{json.dumps({"@graph": things})}</script>'


TITLES = {
    "og:title ends <title>": (
        "<title>North pier readings - Harbour Book</title>" + meta("og:title", "Harbour Book"),
        "",
    ),
    "og:title is the site's name": (
        meta("og:title", "Book") + meta("og:site_name", "Book"),
        "<h1>North pier readings</h1>",
    ),
    "og:title without support": (
        "<title>North pier readings</title>" + meta("og:title", "All about boats"),
        "",
    ),
    "og:title with support": (
        "<title>Pier: north, readings of 2024</title>" + meta("og:title", "North pier readings"),
        "",
    ),
    "site's name first": ("<title>Book | North pier readings</title>" + meta("og:site_name", "Book"), ""),
    "host's name": ("<title>Example: a site | North pier readings</title>", "<h1>North pier readings</h1>"),
    "logo by class": ("<title>North pier readings</title>", "<h1 class=logo>North pier</h1>"),
    "logo by link": ("<title>North pier readings</title>", "<h1><a href=/>North pier</a></h1>"),
    "second heading": (
        "<title>Readings of the north pier</title>",
        "<h1>News</h1><h1>North pier readings</h1>",
    ),
    "lower heading": (
        "<title>North pier readings » The Harbour Book of Tides</title>"
        + meta("og:site_name", "The Harbour Book of Tides"),
        "<h2>North pier readings</h2>",
    ),
    "soft hyphens": ("<title>North pier readings</title>", "<h1>North pier read&shy;ings</h1>"),
}


@pytest.mark.parametrize(("head", "top"), TITLES.values(), ids=TITLES)
def test_title(head, top):
    assert article(head, top).title == "North pier readings"


HEADING = "<h1>Tides</h1>"


@pytest.mark.parametrize(
    "byline",
    [
        "March 5th, 2024",
        "Tuesday, 5 Mar 2024 at 10:00",
        "By Ada Marsh on March 5, 2024",
        "<b>Ada Marsh</b><i>2024-03-05</i>",
        "03/05/2024",
        "05.03.24",
        "Veröffentlicht am 5. März 2024",
        "5 de marzo de 2024",
        "5 марта 2024",
        "2024년 3월 5일",
        "来源：港报 2024年03月05日10:00",
        "更新日：2024/3/5",
        "Updated April 9, 2024</p><p>Published March 5, 2024",
        "<a href=/news/tides><time datetime=2024-03-05>Yesterday</time></a>",
    ],
)
def test_a_byline_gives_the_date(byline):
    assert article(top=f"{HEADING}<p>{byline}</p>").date == "2024-03-05"


def test_the_day_comes_before_the_month_outside_american_english():
    assert article(top=f"{HEADING}<p>05/03/2024</p>", lang="en-GB").date == "2024-03-05"


TEASER = "<li><time datetime=2024-03-0{0}>{0} March</time> <a href=/{0}>Gauge {0}</a></li>"
NOT_DATES = {
    "code block": "<pre>$ date -I\n2011-11-04</pre>",
    "inline code": "<p><code>2011-11-04</code></p>",
    "comment": "<div class=comments><p>Posted <time datetime=2024-03-05>5 March 2024</time></p></div>",
    "comment's microdata": "<div class=comment><meta itemprop=datePublished content=2024-03-05>Good.</div>",
    "list of pages": f"<ul>{TEASER.format(1)}{TEASER.format(2)}</ul>",
    "one other page": "<ul><li>2024-03-05 <a href=/b>A second gauge is planned for the river mouth</a></ul>",
    "related page": "<div class=related-posts><span class=date>5 March 2024</span></div>",
    "copyright": "<p>© Harbour News, 5 March 2024</p>",
    "prose": "<p>The gauge opened on 5 March 2024.</p>",
    "prose that opens with it": "<p>5 March 2024 was a wet day</p>",
    "prose with a time element": "<p>The new gauge was first used on <time>2024-03-05</time> by a pilot.</p>",
    "japanese prose": "<p>2024年3月5日に開業しました。</p>",
    "another label": "<p>Deadline: 5 March 2024</p>",
    "version": "<p>3.11.2</p>",
    "future": "<p>Published 5 March 2031</p>",
}


@pytest.mark.parametrize("place", ["top", "end"])
@pytest.mark.parametrize("markup", NOT_DATES.values(), ids=NOT_DATES)
def test_a_date_of_something_else_is_not_the_page_s(markup, place):
    parts = {"top": HEADING + markup} if place == "top" else {"top": HEADING, "end": markup}
    assert article(**parts).date == ""


def test_the_day_a_site_was_built_is_not_a_page_s():
    assert article(top=HEADING, outside="<div class=footer>Last updated on March 5, 2024.</div>").date == ""


def test_publication_comes_before_an_update():
    update = meta("og:type", "article") + meta("article:modified_time", "2024-04-09")
    assert article(update, f"{HEADING}<p>5 March 2024</p>").date == "2024-03-05"
    assert article(update, url="https://example.jp/2024/03/05/tides").date == "2024-03-05"
    assert article(update).date == "2024-04-09"


def test_a_forum_s_date_and_author_are_its_first_post_s():
    post = (
        "<div class=post><a class=username href=/u>{}</a><p>Joined: 1 May 2019</p><p>{} March 2024</p></div>"
    )
    content = article(top=HEADING + post.format("ada7", 5) + post.format("bo", 6), page_type="forum")
    assert (content.date, content.author) == ("2024-03-05", "ada7")


def test_json_ld_of_comments_and_of_other_pages_is_passed_over():
    other = {"datePublished": "2024-03-05", "author": "Bo Reed"}
    listed = [{"@type": "BlogPosting", "headline": f"Gauge {n}", **other} for n in range(3)]
    for head in (linked({"@type": "Article", "comment": [other]}), linked(*listed)):
        content = article(head, HEADING)
        assert (content.title, content.date, content.author) == ("Tides", "", "")


PERSON = {"@type": "Person", "@id": "#ada", "name": "Ada Marsh"}
AUTHORS = [
    (linked({"@type": "Article", "author": {"@id": "#ada"}}, PERSON), "", "Ada Marsh"),
    (linked({"@type": "Article", "author": [PERSON, "Bo Reed"]}), "", "Ada Marsh; Bo Reed"),
    (meta("citation_author", "Marsh, Ada"), "", "Ada Marsh"),
    (meta("article:author", "https://example.com/ada"), "", ""),
    (meta("author", "Book") + meta("og:site_name", "Book"), "By Ada Marsh", "Ada Marsh"),
    ("", "By Ada Marsh and Bo Reed | 5 March 2024", "Ada Marsh; Bo Reed"),
    ("", "Written by Ada Marsh, Senior Editor", "Ada Marsh"),
    ("", "<span class=author-name>Ada Marsh</span> <span class=author-role>Pilot</span>", "Ada Marsh"),
    ("", "著者：山田太郎", "山田太郎"),
    ("", "By the old sea wall", ""),
    ("", "By default, it is on.", ""),
    ("", "By Monday, the gauge at the end of the pier was dry.", ""),
    ("", "<span class=comment-author>Bo Reed</span>", ""),
]


@pytest.mark.parametrize(("head", "byline", "author"), AUTHORS)
def test_author(head, byline, author):
    assert article(head, f"{HEADING}<p>{byline}</p>").author == author


@pytest.mark.parametrize(
    "source",
    [
        "[" * 5000,
        "null",
        '{"@type": 1, "@graph": 2}',
        '{"@type": ["Article", {}], "author": [[], {"@id": []}, 3]}',
    ],
    ids=["deep", "null", "numbers", "odd author"],
)
def test_odd_json_ld_costs_no_other_field(source):
    assert article(f'<script type="application/ld+json">{source}</script>', HEADING).title == "Tides"
