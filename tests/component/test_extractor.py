import asyncio
import random
import subprocess
import sys
from datetime import UTC, datetime

import pytest

from harness.scores.extraction import article_f1
from tests.support.sentences import DE, EN, JA, ZH
from tidecrawl.agents.content.text.body import read_body
from tidecrawl.agents.content.text.results import Asked, Content
from tidecrawl.agents.extract.extractor import Extractor, incomplete
from tidecrawl.schemas.bodies import pack
from tidecrawl.schemas.errors import MessageError
from tidecrawl.schemas.messages import Fetched, Request, Result
from tidecrawl.schemas.output.pages import Page
from tidecrawl.schemas.settings import Extract, Settings

AT = datetime(2024, 5, 1, 20, tzinfo=UTC)
URL = "https://www.example.jp/news/tides"
STORY = "\n".join(f"Day {day}. {EN}" for day in range(4))
ARTICLE = f"""<!doctype html><html lang="en-GB"><head><title>Tides | Harbour News</title>
<meta name="author" content="Ada Marsh"><meta name="description" content="Why boats wait.">
<meta property="article:published_time" content="2024-03-05T10:00:00Z">
<link rel="canonical" href="../tides#a">
</head><body><nav><a href="/">Home</a></nav><article>{"".join(f"<p>{p}</p>" for p in STORY.splitlines())}
</article><footer>All rights reserved</footer></body></html>"""


def read(body, content_type="text/html", language="", **asked):
    packed = pack(body if isinstance(body, bytes) else body.encode())
    return read_body(packed, AT, URL, content_type, language, Asked(**asked))


def fetched(packed, content_type="text/html"):
    request = Request(id="r", url=URL, at=0, submitted="example.jp", depth=5, hops=2, meta={"k": "v"})
    headers = [("content-type", content_type)]
    return Fetched(id="f", at=AT, request=request, status=200, headers=headers, body=packed)


async def test_a_fetch_becomes_a_page_an_outcome_or_an_error():
    messages = [fetched(pack(ARTICLE.encode())), fetched(pack(b"x"), "image/png"), fetched(b"not zstd")]
    async with Extractor(Settings(extract=Extract(workers=1))) as extractor:
        page, outcome, error = await asyncio.gather(*map(extractor.read, messages), return_exceptions=True)
    assert len(page.signature) == 24
    assert page == Page(
        signature=page.signature,
        fetch_id="f",
        fetched_at=AT,
        extracted_at=page.extracted_at,
        extractor=page.extractor,
        url=URL,
        submitted_url="example.jp",
        host="www.example.jp",
        site="example.jp",
        depth=2,
        title=page.title,
        text=STORY,
        language="en",
        date="2024-03-05",
        author="Ada Marsh",
        description="Why boats wait.",
        canonical_url="https://www.example.jp/tides",
        encoding="utf-8",
        page_type="article",
        meta={"k": "v"},
    )
    assert page.title.startswith("Tides")
    assert (outcome.id, outcome.at, outcome.reason) == ("r:unread:f", AT, "unsupported_type")
    assert isinstance(error, MessageError)


async def test_a_page_past_the_deadline_costs_that_page():
    slow = "".join(f"<div><p>{n} <b>x</b></p></div>" for n in range(200_000))
    messages = [fetched(pack(body.encode())) for body in (ARTICLE, slow, ARTICLE)]
    async with Extractor(Settings(extract=Extract(workers=1, deadline=0.3))) as extractor:
        before, outcome, after = await asyncio.gather(*map(extractor.read, messages))
    assert (outcome.outcome, outcome.reason) == (Result.UNREAD, "deadline")
    assert before.text == after.text == STORY


async def test_a_setting_has_trafilatura_read_every_page():
    body = ARTICLE.replace("</article>", f"<p>{EN}</p><p class=cta>{DE}</p></article>")
    pages = []
    for method in ("auto", "trafilatura"):
        async with Extractor(Settings(extract=Extract(workers=1, method=method))) as extractor:
            pages.append(await extractor.read(fetched(pack(body.encode()))))
    assert [DE in page.text for page in pages] == [False, True]
    assert pages[0].extractor != pages[1].extractor


def test_the_parent_imports_no_parser():
    code = "import sys, tidecrawl.agents.extract.extractor; print({'trafilatura', 'lxml'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


XHTML = '<?xml version="1.0"?><html xmlns="http://www.w3.org/1999/xhtml"><script src="a"/><p>Hi.</p></html>'
TEXTS = {
    "one sentence": ("<p>Closed today.</p>", "text/html", "Closed today."),
    "no tags": ("Closed today.", "text/html", "Closed today."),
    "inline tags": ("<div>今日は<b>晴れ</b>です。</div>", "text/html", "今日は晴れです。"),
    "product": ("<nav>Home</nav><h1>Mug</h1><span>$12</span><div>Blue</div>", "text/html", "Mug\n$12\nBlue"),
    "list": ("<ul><li>Apples<li>Pears</ul>", "text/html", "- Apples\n- Pears"),
    "only navigation": ("<nav><a href=a>Apples</a></nav>", "text/html", "Apples"),
    "ruby": ("<p><ruby>潮<rp>(</rp><rt>しお</rt><rp>)</rp></ruby>が引く</p>", "text/html", "潮が引く"),
    "early end tag": ("<html><body></body></html><p>Hi.</p>", "text/html", "Hi."),
    "unclosed fonts": ("<font size=2>" * 999 + "<p>Hi.</p>", "text/html", "Hi."),
    "unclosed divs": ("<div>" * 999 + "<p>Hi.</p>", "text/html", "Hi."),
    "all in noscript": (f"<body><noscript><p>{EN * 6}</p></noscript>", "text/html", EN * 6),
    "xhtml": (XHTML, "application/xhtml+xml", "Hi."),
    "xhtml as xml": (XHTML, "text/xml", "Hi."),
    "xhtml sniffed": (XHTML, "", "Hi."),
    "html sniffed": ("\n <P>Hi.</P>", "", "Hi."),
    "html after a warning": ("Notice <html><body><p>Hi.", "*/*", "Notice\nHi."),
    "text sniffed": ("1 < 2", "", "1 < 2"),
    "text stays text": ("<p>a</p>\r\n  b\0", "Text/Plain; charset=utf-8", "<p>a</p>\n  b"),
    "repeated header": ("<p>Hi.</p>", "text/plain, text/html", "Hi."),
    "utf-16": ("<p>潮</p>".encode("utf-16"), "", "潮"),
}


@pytest.mark.parametrize("own_reader", [True, False])
@pytest.mark.parametrize(("body", "content_type", "text"), TEXTS.values(), ids=TEXTS)
def test_text(body, content_type, text, own_reader):
    assert read(body, content_type, own_reader=own_reader).text == text


NOISE = random.Random(1).randbytes(4000)
SHELL = "<title>App</title><div id=app></div><noscript>Turn on JavaScript.</noscript><script src=a></script>"
UNREAD = {
    "empty": ("", "text/html", "no_text", "empty"),
    "blank": ("<html><body> &nbsp; </body></html>", "text/html", "no_text", "has no text"),
    "scripts only": (SHELL, "text/html", "needs_browser", "JavaScript"),
    "json": ("{}", "application/json", "unsupported_type", "application/json"),
    "feed": ("<?xml version='1.0'?><rss><title>A</title></rss>", "", "unsupported_type", "xml"),
    "picture sniffed": ("GIF89a text", "", "unsupported_type", "image/gif"),
    "picture called html": ("GIF89a text", "text/html", "binary", "image/gif"),
    "noise called html": (NOISE, "text/html", "binary", "binary"),
    "noise called text": (NOISE, "text/plain", "binary", "binary"),
    "zeros": (bytes(99), "", "binary", "binary"),
}


@pytest.mark.parametrize(("body", "content_type", "reason", "words"), UNREAD.values(), ids=UNREAD)
def test_unread(body, content_type, reason, words):
    unread = read(body, content_type)
    assert unread.reason == reason
    assert words in unread.detail


@pytest.mark.parametrize(
    ("declared", "text", "language"),
    [
        ("", EN, "en"),
        ("", JA, "ja"),
        ("", DE * 9, "de"),
        ("en", DE * 9, "de"),
        ("", ZH, "zh"),
        ("", "12345", ""),
        ("en", JA, "ja"),
        ("en", "お知らせ", "ja"),
        ("en-US", DE, "de"),
        ("ja", EN, "en"),
        ("ja", ZH, "zh"),
        ("ja", "株式会社山田商店 東京都港区芝公園 代表取締役 山田太郎 資本金一億円", "ja"),
        ("jp", "2024", "ja"),
        ("pt_BR", "Menu", "pt"),
        ("{{lang}}", DE, "de"),
    ],
)
def test_language(declared, text, language):
    assert read(f'<html lang="{declared}"><p>{text}</p>').language == language


def test_the_header_declares_a_language_too():
    assert read("Menu", "text/plain", "fr-CA").language == "fr"


def test_no_field_holds_a_nul_a_lone_surrogate_or_an_escape_code():
    data = r'{"@context": "https://schema.org", "@type": "Article", "headline": "A\u0000\ud800\u001b[2J"}'
    content = read(f'<script type="application/ld+json">{data}</script><p>a\0b &#xD800; &#27; {EN}</p>')
    assert content.title.startswith("A")
    values = [getattr(content, name) for name in Content.__struct_fields__]
    assert all(value.isprintable() for value in values if isinstance(value, str))


def test_article_f1_by_hand():
    assert article_f1([("a b c d e", "a b c d"), ("", "a b c d")]) == pytest.approx(0.5)


@pytest.mark.parametrize(
    ("failure", "is_noted"),
    [
        ("https://api.example.jp/price: https://api.example.jp/robots.txt disallows it", True),
        ("https://www.example.jp/price: the server answered 500 Internal Server Error", True),
        ("https://www.example.jp/me: the server answered 401 Unauthorized", False),
        ("https://chat.example.com/w.js?on=www.example.jp: the server answered 500", False),
    ],
)
def test_a_page_that_its_site_failed_is_noted_as_incomplete(failure, is_noted):
    document = fetched(b"")
    document.failed_assets = [failure]
    outcome = incomplete(document)
    assert (
        outcome is not None and outcome.reason == "render_incomplete" and failure in outcome.detail
    ) == is_noted
