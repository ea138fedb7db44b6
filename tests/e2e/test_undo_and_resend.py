"""Undoing rules and resending URLs from the command line, judged by the server's log."""

from harness.crawls import page_hits, until
from tidecrawl.infra.simweb import Host, SimWeb, Text
from tidecrawl.schemas.settings import Kafka, Settings
from tidecrawl.streams.admin.topics import Topic
from tidecrawl.streams.io.follow import Follower


def outcomes_in_kafka(crawl):
    settings = Settings(name=crawl.settings["name"], kafka=Kafka(servers=crawl.settings["kafka.servers"]))
    count = 0
    for partition in range(3):
        with Follower(settings, Topic.OUTCOMES, partition) as follower:
            count += follower.end()
    return count


def test_removed_and_edited_rules_release_what_a_stopped_sink_has_not_stored(crawl):
    rules = [
        {"id": "removed", "path": "/removed", "drop": True},
        {"id": "declined", "path": "/declined", "drop": True},
        {"id": "narrowed", "path": "/shop", "drop": True},
        {"id": "names", "strip": ["colour", "ref"]},
    ]
    edits = [{"id": "narrowed", "path": "/shop/cart", "drop": True}, {"id": "names", "strip": ["ref"]}]
    targets = ["/removed/1", "/removed/2", "/declined", "/shop/hats", "/shop/cart", "/hat?colour=red&ref=1"]
    with SimWeb([Host(default=Text("A page."))]) as web:

        def fetched():
            return sorted(hit.target for hit in page_hits(web))

        crawl.call("rules", "import", crawl.file(rules))
        crawl.call("submit", "--from", crawl.file(web.url(0, target) for target in targets))
        without_sink = crawl.start("run", "gate", "fetch")
        until(lambda: outcomes_in_kafka(crawl) == len(targets), "every outcome")
        assert without_sink.stop() == 0
        assert fetched() == ["/hat"]

        crawl.call("rules", "remove", "removed", "--resubmit")
        crawl.call("rules", "remove", "declined", "--no-resubmit")
        crawl.call("rules", "import", crawl.file(edits))
        crawl.run("crawl")
        released = ["/hat", "/hat?colour=red", "/removed/1", "/removed/2", "/shop/hats"]
        assert fetched() == released
        # What the edited rule still drops went round once, and no more.
        assert crawl.value("SELECT count() FROM outcomes WHERE url LIKE '%/shop/cart'") == 2

        # What is stored goes in with the command, so the next crawl cannot end without it.
        assert crawl.call("rules", "remove", "narrowed").stdout.endswith("Submitted 1 again.\n")
        crawl.run("crawl")
        assert fetched() == sorted([*released, "/shop/cart"])


def test_links_that_a_cap_cut_are_resent_as_links_of_their_walk(crawl):
    def linking(*targets):
        links = "".join(f'<a href="{target}">More about {target}</a>' for target in targets)
        return Text(f"<title>Page</title><p>Some text.</p>{links}", content_type="text/html")

    routes = {"/docs/": linking("/docs/a", "/docs/b", "/docs/c")}
    with SimWeb([Host(routes=routes, default=linking("/outside", "/docs/deeper"))]) as web:
        seed = {"url": web.url(0, "/docs/"), "depth": 2, "scope": "path", "max_pages": 2, "sitemaps": False}
        with crawl.stages_running():
            crawl.call("crawl", "--from", crawl.file([seed | {"meta": {"job": "7"}}], "urls.jsonl"))
            assert len(page_hits(web)) == 2
            assert crawl.call("failed", "--outcome", "dropped", "--resend").stdout == "Resent 3 URLs.\n"
            crawl.call("crawl")
        found = sorted(hit.target for hit in page_hits(web))
    assert found == ["/docs/", "/docs/a", "/docs/b", "/docs/c", "/docs/deeper"]
    rows = crawl.rows("SELECT depth, meta FROM pages ORDER BY url")
    assert rows == [{"depth": depth, "meta": {"job": "7"}} for depth in (0, 1, 1, 1, 2)]
