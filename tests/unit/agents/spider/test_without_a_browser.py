import asyncio
from datetime import UTC, datetime

import pytest

from tidecrawl.agents.admission.admit import admit
from tidecrawl.agents.content.text.body import read_body
from tidecrawl.agents.content.text.results import Asked, Need
from tidecrawl.agents.spider import frames
from tidecrawl.agents.spider.page_links import read
from tidecrawl.agents.spider.spider import Spider
from tidecrawl.agents.spider.worker_messages import Job
from tidecrawl.schemas.bodies import pack
from tidecrawl.schemas.messages import Fetched, Request
from tidecrawl.schemas.settings import Settings

SITE = "https://example.jp"
AT = datetime(2026, 1, 1, tzinfo=UTC)
HTML = [("content-type", "text/html; charset=utf-8")]
FRAMESET = "<frameset><frame src=a/><noframes><body>Your browser has no frames.</body></noframes></frameset>"
PROSE = "<p>" + "A server sends this status when it has nothing at the address that was asked for. " * 9
TEMPLATE = "<title>{}</title><nav><a href=more/>More</a></nav>{}<footer>© Tea shop, 1 Harbour Road</footer>"


def followed(html, path="/a/b"):
    request = Request(id="r", url=SITE + path, at=0, depth=1)
    job = Job(request=request, at=0, packed=pack(html.encode()), headers=HTML, sitemaps=[], user_agent="t")
    links = (each.link for each in read(job).outlinks)
    return [link.target.removeprefix(SITE) for link in links if link.verdict == "followed"]


def extracted(html, path="/a/b", **asked):
    return read_body(pack(html.encode()), AT, SITE + path, "text/html; charset=utf-8", "", Asked(**asked))


def test_nested_frames_are_reached_at_depth_0_and_end():
    async def walk():
        async with Spider(Settings()) as spider:

            async def links(request, html, **fields):
                body = pack(html.encode())
                fetched = Fetched(
                    id="f", at=AT, request=request, status=200, headers=HTML, body=body, **fields
                )
                return [admit(each, "r", 0) for each in (await spider.read(fetched)).submissions]

            reached = [Request(id="r", url=SITE + "/", at=0)]
            assert await links(reached[0], FRAMESET, imported=True) == []
            assert await links(reached[0], "<iframe src=a></iframe>") == []
            while len(reached) < 20 and (found := await links(reached[-1], FRAMESET)):
                reached += found
            assert await links(reached[1], "<a href='?page=2'>Next page</a><a href=/b>b</a>") == []
            return reached[1:]

    assert [(each.depth, each.hops) for each in asyncio.run(walk())] == [(0, 0)] * frames.MAX_NESTING
    assert extracted(FRAMESET).reason == "frameset"
    wide = "<frameset>" + "".join(f"<frame src=/f{number}>" for number in range(50))
    assert len(followed(wide)) == frames.MAX_FRAMES


@pytest.mark.parametrize(
    ("html", "links"),
    [
        ("<table><tr onclick=\"location.href='/c'\"><td>c</table>", ["/c"]),
        ("<input type=button onClick='window.location = \"c\"; return false;'>", ["/a/c"]),
        ("<a href=# onclick=\"javascript:location.assign('/c')\">c</a>", ["/c"]),
        ("<a href=/d onclick=\"location='/c'\">d</a>", ["/d"]),
        ("<button onclick=\"if (confirm('Sure?')) location.href='/c'\">", []),
        ("<button onclick=\"location.href='/c?id=' + id\">", []),
    ],
)
def test_onclick(html, links):
    assert followed(html) == links


def test_a_sitemaps_alternates_are_followed():
    link = "<xhtml:link rel='{}' hreflang='en' href='" + SITE + "{}'/>"
    entry = (
        link.format("alternate", "/en?a=1&amp;b=2") + link.format("alternate", "/ja") + link.format("x", "/x")
    )
    spaces = "xmlns='http://www.sitemaps.org/schemas/sitemap/0.9' xmlns:xhtml='http://www.w3.org/1999/xhtml'"
    for declared in (spaces, ""):
        sitemap = f"<urlset {declared}><url>{entry}<loc>{SITE}/ja</loc></url></urlset>"
        assert followed(sitemap) == ["/ja", "/en?a=1&b=2"]


@pytest.mark.parametrize(
    ("title", "body"),
    [
        ("404 Not Found", "<h1>Not Found</h1><p>The requested URL /a/b was not found on this server."),
        (
            "Tea",
            "<h1>Tea shop</h1><h2>Oops! Page not found</h2><p>Try the search, or go <a href=x/>back</a>.",
        ),
        ("Tea", "<p>Sorry, the page <code>/a/b</code> could not be found."),
        ("Not found", "<h1>Not found</h1><p>Nothing lives at /a/b."),
        ("Page not found | Tea", "<h1>Well, this is awkward</h1><p>Let us get you back on track."),
        ("お茶", "<h1>お探しのページは見つかりませんでした。</h1><p>移動または削除された可能性があります。"),
        ("Tea", f"<div class=offers>{PROSE}</div><main><h1>Page not found</h1></main>"),
        ("茶", "<h2>抱歉，您访问的页面不存在</h2>"),
        ("Tee", "<h1>Fehler 404 – Seite nicht gefunden</h1>"),
        ("Чай", "<h1>Страница не найдена</h1>"),
        ("Te", "<h1>404</h1><p>Ni ellir dod o hyd i'r dudalen /a/b."),
    ],
)
def test_a_soft_404_gives_no_page_and_no_links(title, body):
    html = TEMPLATE.format(title, body)
    assert (extracted(html).reason, extracted(html).known.need, followed(html)) == ("soft_404", Need.NONE, [])


@pytest.mark.parametrize(
    ("path", "title", "body"),
    [
        ("/a/b", "404 Not Found", "<h1>404 Not Found</h1>" + PROSE),
        ("/a/b", "How to fix a 404", "<h1>How to fix a page not found</h1><p>Check the link."),
        ("/a/b", "Page not found: causes", "<h1>Page not found: causes</h1><p>Old links, mostly."),
        ("/a/b", "Hours", "<h1>Hours</h1><p>Nine to five.<div hidden><h2>Page not found</h2></div>"),
        ("/a/b", "Search", "<h1>Search</h1><p>No results found."),
        ("/rooms/404", "404", "<h1>404</h1><p>A twin room with a view."),
        ("/a/b", "Not Found", "<h1>Not Found</h1><img src=cover.jpg><p>A single of 2000."),
        ("/", "Page not found", "<h1>Page not found</h1><p>A band from Leeds."),
    ],
)
def test_a_real_page_is_no_soft_404(path, title, body):
    html = TEMPLATE.format(title, body)
    assert extracted(html, path).text
    assert followed(html, path)


def test_an_app_is_judged_once_it_is_rendered():
    app = "<title>Not found</title><div id=root>{}</div><script src=/app.js></script>"
    assert extracted(app.format("")).reason == "needs_browser"
    missing = app.format("<h1>Page not found</h1>")
    assert extracted(missing).known.need is Need.SHELL
    assert extracted(missing, rendered=True).reason == "soft_404"
