"""Decoding and extraction of real pages."""

from datetime import UTC, datetime

from harness.scores.extraction import article_f1, articles, decoded_right, pages
from tidecrawl.agents.content.text.body import read_body
from tidecrawl.agents.content.text.results import Asked
from tidecrawl.schemas.bodies import pack


def test_real_pages_decode(shared_data):
    documents = pages(shared_data / "web")
    wrong = [entry["file"] for body, entry in documents if not decoded_right(body, entry)]
    assert len(wrong) < 0.01 * len(documents), wrong


AT = datetime(2024, 5, 1, 20, tzinfo=UTC)
URL = "https://www.example.jp/news/tides"


def read(body, content_type="text/html", language="", **asked):
    packed = pack(body if isinstance(body, bytes) else body.encode())
    return read_body(packed, AT, URL, content_type, language, Asked(**asked))


def test_real_articles(shared_data):
    pairs = [
        (getattr(read(body), "text", ""), truth["articleBody"])
        for body, truth in articles(shared_data / "web")
    ]
    assert article_f1(pairs) >= 0.96
