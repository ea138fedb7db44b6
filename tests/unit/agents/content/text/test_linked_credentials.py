"""No `user:password@` of a page's links is in what is read from the page."""

from datetime import UTC, datetime

import msgspec
import pytest

from tidecrawl.agents.content.text.body import read_body
from tidecrawl.agents.content.text.results import Asked
from tidecrawl.agents.spider.page_links import read
from tidecrawl.agents.spider.worker_messages import Job
from tidecrawl.schemas.bodies import pack
from tidecrawl.schemas.messages import Request
from tidecrawl.schemas.output.links import Links

URL = "https://example.com/news/tides"
AT = datetime(2024, 5, 1, tzinfo=UTC)
STORY = "<p>The tide comes in twice a day, and the boats leave only when the water is high enough.</p>"


def page(inside, head=""):
    return pack(f"<html><head>{head}</head><body><article>{STORY * 4}<p>{inside}</p></article>".encode())


def content(*parts, own_reader=True):
    return read_body(page(*parts), AT, URL, "text/html", "", Asked(markdown=True, own_reader=own_reader))


@pytest.mark.parametrize("own_reader", [True, False])
@pytest.mark.parametrize("login", ["ada:s3cret", "ada:s3cret_*x", "ada:s3cret%40x", "ada:s3cret@x", "s3cret"])
def test_markdown_text_and_metadata_hold_none(login, own_reader):
    url = f"https://{login}@example.com/tables"
    head = (
        f"<title>See {url}</title><link rel=canonical href='{url}'><meta name=description content='At {url}'>"
    )
    inside = f"The harbour keeps <a href='{url}/a'>a table</a> for each day of the year at <a href='{url}'>{url}</a>."
    found = content(inside, head, own_reader=own_reader)
    assert "s3cret" not in repr(found)
    assert "[a table](https://example.com/tables/a)" in found.markdown
    assert found.canonical_url == "https://example.com/tables"
    assert found.description == "At https://example.com/tables"


def test_a_base_gives_none_to_relative_links():
    inside = "The harbour keeps <a href=a>a table</a> for each day of the year."
    found = content(inside, "<base href='https://ada:s3cret@example.com/t/'><link rel=canonical href=b>")
    assert "[a table](https://example.com/t/a)" in found.markdown
    assert found.canonical_url == "https://example.com/t/b"


def test_an_example_in_the_text_and_an_address_are_content():
    words = "Connect to postgres://user:password@localhost/db, or write to ada@example.com for"
    assert words in content(f"{words} <a href='https://ada@example.com/'>help</a>.").text


def test_the_link_graph_holds_none():
    url = "https://ada:s3cret@example.com/tables"
    request = Request(id="r", url=URL, at=0, depth=1)
    packed = page(f"<a href='{url}'>{url}</a>")
    job = Job(
        request=request, packed=packed, headers=[], at=0, sitemaps=[], user_agent="t", long_deadline=True
    )
    [lead] = read(job).outlinks
    assert (lead.link.target, lead.link.text) == ("https://example.com/tables",) * 2


def test_links_that_an_earlier_release_wrote_lose_them_when_read():
    url = "https://ada:s3cret@example.com/tables"
    fields = {"fetch_id": "f", "fetched_at": AT, "host": "example.com", "site": "example.com", "spider": "1"}
    old = fields | {"read_at": AT, "source": url, "links": [{"target": url, "text": f"See {url}"}]}
    assert "s3cret" not in repr(msgspec.convert(old, Links))
