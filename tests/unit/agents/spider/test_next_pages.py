"""The next page of a list or a text costs no depth. The next post does."""

import pytest

from tidecrawl.agents.spider.page_links import read
from tidecrawl.agents.spider.worker_messages import Job
from tidecrawl.schemas.bodies import pack
from tidecrawl.schemas.messages import Request

REL = "<link rel=next href='{}'>"
HEADLINE = "<a rel=next href='{}'>Why boats wait</a>"
WORD = "<a rel=next href='{}'>Next</a>"
PAGER = "<nav class=pagination><a class=next href='{}'>Next</a></nav>"


def cost(page, target, markup, **fields):
    request = Request(id="r", url="https://example.jp" + page, at=0, depth=3, **fields)
    packed = pack(f"<html>{markup.format(target)}".encode())
    job = Job(
        request=request, packed=packed, headers=[], at=0, sitemaps=[], user_agent="t", long_deadline=True
    )
    [lead] = read(job).outlinks
    return request.depth - lead.depth


@pytest.mark.parametrize("markup", [REL, HEADLINE, WORD, PAGER])
@pytest.mark.parametrize(
    ("page", "target"),
    [
        ("/blog/spring-tides", "/blog/neap-tides"),
        ("/2021/05/spring-tides/", "/2021/06/neap-tides/"),
        ("/post/1", "/post/2"),
        ("/blog/post-7.html", "/blog/post-8.html"),
        ("/entry/1234", "/entry/1240"),
        ("/read.php?id=5", "/read.php?id=6"),
        ("/docs/install.html", "/docs/usage.html"),
        ("/story/12/2", "/story/13"),
    ],
)
def test_another_post_costs_depth(page, target, markup):
    assert cost(page, target, markup) == 1


@pytest.mark.parametrize("markup", [REL, HEADLINE, WORD])
@pytest.mark.parametrize(("page", "target"), [("/?p=12", "/?p=13"), ("/blog/2", "/blog/3"), ("/71/", "/72/")])
def test_a_number_that_may_be_an_id_is_free_only_in_a_run_of_pages_or_a_pager(page, target, markup):
    assert cost(page, target, markup) == 1
    assert cost(page, target, markup, next_page=True) == 0
    assert cost(page, target, PAGER) == 0


@pytest.mark.parametrize("markup", [REL, WORD, PAGER])
@pytest.mark.parametrize(
    ("page", "target"),
    [
        ("/blog/", "/blog/page/2/"),
        ("/blog/page/120/", "/blog/page/121/"),
        ("/blog", "/blog/2"),
        ("/", "/news/page/2"),
        ("/archive/2021?page=2", "/archive/2021?page=3"),
        ("/tea.html?p=2", "/tea.html?p=3"),
        ("/search?q=tea", "/search?q=tea&start=20"),
        ("/feed?max_id=900", "/feed?max_id=850"),
        ("/category/tea/1", "/category/tea/2"),
        ("/goods.html", "/goods2.html"),
        ("/post/12", "/post/12/2"),
        ("/blog/spring-tides/", "/blog/spring-tides/2/"),
        ("/read.php?id=5", "/read.php?id=5&page=2"),
    ],
)
def test_the_next_page_of_a_list_or_a_text_is_free(page, target, markup):
    assert cost(page, target, markup) == 0


def test_a_texts_last_page_does_not_lead_on_to_the_next_post_for_free():
    assert cost("/story/12/2", "/story/12/3", REL, next_page=True) == 0
    assert cost("/story/12/3", "/story/13", REL, next_page=True) == 1
