from datetime import UTC, datetime

import pytest

from tests.support.sentences import EN, JA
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
    ("title", "<h1>Tides</h1><svg><title>Icon</title></svg>", "Tides"),
    ("author", "<meta name=author content=山田太郎>", "山田太郎"),
    ("author", "<p class=byline>By <a rel=author href=/a>Ada Marsh</a></p>", "Ada Marsh"),
    ("date", "<time datetime=2024-03-05T10:00>Tuesday</time>", "2024-03-05"),
    ("date", "<div>2024年3月5日（火）</div>", "2024-03-05"),
    ("date", "<div>公開日：令和６年３月５日</div>", "2024-03-05"),
    ("date", "<div>2024年3月5日</div><div>2024年3月6日</div>", ""),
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
