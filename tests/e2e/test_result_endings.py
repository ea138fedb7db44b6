"""Each way in which a stored response's reading can end, through the whole pipeline and a real Chromium."""

import json
import shutil

import pytest

from harness.drawn_site import SHELL, text_of
from tidecrawl.infra.simweb import Host, SimWeb, Text
from tidecrawl.streams.admin.topics import Topic
from tidecrawl.streams.io.follow import Follower

ARTICLE = f"<title>港</title><main><p>{''.join(map(text_of, range(9)))}</p></main>"
SCRIPT = f"""
const root = document.getElementById("root");
if (location.pathname == "/drawn") root.innerHTML = {json.dumps(ARTICLE)};
if (location.pathname == "/moving") setTimeout(() => location.assign(["", "target"].join("/")));
"""
# For each path: the result, the path at which it ends, and whether its page is a rendered one.
ENDS = {
    "/plain": ("page", "/plain", False),
    "/drawn": ("page", "/drawn", True),
    "/moving": ("page", "/target", False),
    "/suspect": ("page", "/suspect", False),
    "/blank": ("unread", "/blank", False),
    "/data": ("unread", "/data", False),
}


def html(text):
    return Text(text, content_type="text/html; charset=utf-8")


@pytest.mark.skipif(
    not shutil.which("chromium"), reason="needs Chromium on the PATH: apt-get install chromium"
)
def test_each_line_has_one_result_in_the_table_and_on_the_topic(crawl):
    routes = {
        "/bundle.js": Text(SCRIPT, content_type="text/javascript"),
        "/plain": html(ARTICLE),
        "/target": html(ARTICLE + "<p>先</p>"),
        # It seems to await content, but its script adds none.
        "/suspect": html(SHELL.replace("<noscript>", f"<p>{text_of(99) * 2}</p><noscript>")),
        "/data": Text("{}", content_type="application/json"),
    }
    with SimWeb([Host(routes=routes, default=html(SHELL))]) as web:
        lines = [{"url": web.url(0, path), "job": job, "of": path} for job in "ab" for path in ENDS]
        lines[0]["dpeth"] = 1
        lines.append({"url": web.url(0, "/plain"), "depth": "x", "job": "a", "of": "bad"})
        done = crawl.run("crawl", "--from", crawl.file(lines))
        site = web.url(0, "/").removesuffix("/")
    assert "Submitted 12 URLs; skipped 1 bad line. 1 line had the unknown field `dpeth`" in done.stderr

    rows = crawl.rows("SELECT * EXCEPT (at, stored_at) FROM results ORDER BY request_id")
    assert sorted(
        (row["job"], row["meta"]["of"], row["result"], row["final_url"], row["fetch_id"].endswith("r"))
        for row in rows
    ) == sorted(
        [
            ("a", "bad", "dropped", site + "/plain", False),
            *((job, path, end[0], site + end[1], end[2]) for job in "ab" for path, end in ENDS.items()),
        ]
    )
    pages = {row["fetch_id"] for row in rows if row["result"] == "page"}
    assert pages == set(crawl.column("SELECT fetch_id FROM pages"))
    assert crawl.value("SELECT count() FROM reading_rows FINAL WHERE state = 'plain_stands'") == 1
    assert crawl.value("SELECT count() FROM outcomes WHERE outcome = 'unread'") == 2
    assert "not_read" not in {row["reason"] for row in rows}
    assert crawl.column("SELECT count() FROM job_urls GROUP BY job") == [len(ENDS)] * 2

    settings, sent = crawl.loaded_settings(), []
    for partition in range(settings.kafka.partitions):
        with Follower(settings, Topic.RESULTS, partition) as follower:
            sent += [json.loads(entry.value) for chunk in follower.catch_up() for entry in chunk]
    assert (
        sorted(({name: each[name] for name in rows[0]} for each in sent), key=lambda each: each["request_id"])
        == rows
    )
