"""Sites that are reached by frames, scripts and hash routes, through the whole pipeline."""

import shutil

import pytest

from harness.crawls import page_hits
from tidecrawl.infra.simweb import Host, Redirect, SimWeb, Text

ROUTER = """
const name = location.hash.slice(2) || "home";
document.getElementById("app").innerHTML = name === "gone" ? "<h1>Page not found</h1><a href='#/more'>More</a>"
  : `<h1>${name}</h1><p>This is the chapter that is called ${name}, and it tells of the tides.</p>
     <a href="#/">Home</a> <a href="#/tides?id=top">Tides</a> <a href="#/gone">Gone</a>`;
"""


def html(markup):
    return Text(f"<!doctype html>{markup}", content_type="text/html; charset=utf-8")


@pytest.mark.skipif(
    not shutil.which("chromium"), reason="needs Chromium on the PATH: apt-get install chromium"
)
def test_frames_script_redirects_soft_404s_and_hash_routes(crawl):
    framed = {
        "/": html("<script>location.replace('/top')</script>"),
        "/top": html(
            "<frameset><frame src=/menu><frame src=/inner><noframes>No frames</noframes></frameset>"
        ),
        "/inner": html("<frameset><frame src=/text><frame src=/lost></frameset>"),
        "/menu": html("<p>Green tea and black tea, by the pound.</p><a href=/unasked>More</a>"),
        "/text": html("<p>The tide comes in twice a day.</p>"),
    }
    routed = {
        "/old": Redirect("/docs/"),
        "/docs/": html("<div id=app></div><script src=/router.js></script>"),
        "/router.js": Text(ROUTER, content_type="text/javascript"),
    }
    missing = html("<h1>Page not found</h1><a href=deeper/>Home</a>")
    with SimWeb([Host(routes=framed, default=missing), Host(routes=routed)]) as web:
        seeds = f'{web.url(0)}\n{{"url": "{web.url(1, "/old#/start")}", "depth": 3}}\n'
        crawl.run("crawl", "-", input=seeds)
        assert not [hit for hit in page_hits(web) if "#" in hit.target]
        pages = [web.url(0, "/menu"), web.url(0, "/text")]
        pages += [web.url(1, f"/docs/{route}") for route in ("", "#/start", "#/tides")]
        assert {row["url"] for row in crawl.rows("SELECT url FROM pages")} == set(pages)
        unread = crawl.rows("SELECT url, reason FROM outcomes WHERE outcome = 'unread'")
        assert {row["url"]: row["reason"] for row in unread} == {
            web.url(0, "/top"): "frameset",
            web.url(0, "/inner"): "frameset",
            web.url(0, "/lost"): "soft_404",
            web.url(1, "/docs/#/gone"): "soft_404",
        }
