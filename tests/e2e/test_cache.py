"""Conditional requests, unchanged pages and recrawls, through the command line."""

from collections import Counter

from confluent_kafka import TopicPartition
from confluent_kafka.admin import AdminClient

from harness.crawls import page_hits, until
from tidecrawl.infra.simweb import Bytes, Catalogue, Host, Sequence, SimWeb, Status, Validated
from tidecrawl.infra.simweb.articles import article

PAGES = 20


def product(number, price):
    page = article(f"product {number}", 1500, "en", "utf-8")
    return page.replace(b"</article>", f"<p>Today only ${price}.00</p></article>".encode())


def shops(changed=(), **others):
    def pages(make):
        return {f"/{n}": make(product(n, 9 if n in changed else 10)) for n in range(PAGES)}

    return [
        Host(routes=pages(Validated)),
        Host(routes=pages(lambda body: Validated(body, etag=False, modified=1e9 + (b"$9." in body)))),
        Host(routes=pages(Bytes)),
        Host(default=Catalogue(), routes={f"/{name}": each for name, each in others.items()}),
    ]


def test_a_recrawl_analyses_only_the_pages_that_changed(crawl):
    crawl.settings |= {"politeness.delay": 0.001, "politeness.start_delay": 0.001}
    changed = range(0, PAGES, 4)
    back = Sequence([Status(410), Validated(product(0, 10))])
    with SimWeb(shops(back=Validated(product(0, 10)))) as web:
        urls = [web.url(host, f"/{n}") for host in range(3) for n in range(PAGES)]
        stamped, returning = [web.url(3, f"/{n}") for n in range(10)], web.url(3, "/back")
        everything = crawl.file([*urls, *stamped, returning])
        crawl.run("crawl", "--from", everything)
        first = len(page_hits(web))
        for index, host in enumerate(shops(changed, back=back)):
            web.replace(index, host)
        with crawl.stages_running():
            summary = crawl.call("crawl", "--refresh", "--from", everything).stdout
            answers = Counter((hit.host, hit.status) for hit in page_hits(web)[first:])
            assert [answers[web.host(n), 304] for n in range(3)] == [15, 15, 0]
            assert [answers[web.host(n), 200] for n in range(3)] == [5, 5, 20]
            reasons = crawl.rows(
                "SELECT reason, count() AS n FROM outcomes WHERE outcome = 'unchanged' GROUP BY 1"
            )
            assert {row["reason"]: row["n"] for row in reasons} == {
                "not_modified": 30,
                "same_bytes": 15,
            }
            assert "45 unchanged" in summary
            assert crawl.value("SELECT sum(extracted) FROM stats_per_minute") == first + 10 + 15
            assert set(crawl.column("SELECT url FROM pages WHERE text LIKE '%$9.00%'")) == {
                web.url(host, f"/{n}") for host in range(3) for n in changed
            }

            # Neither a page that was gone nor one whose copy has left the topic is asked for conditionally.
            first = len(page_hits(web))
            crawl.call("crawl", "--refresh", returning)
        # A fetch stage learns what has been deleted when it starts, and only now and then after that.
        admin = AdminClient({"bootstrap.servers": crawl.settings["kafka.servers"]})
        ends = [TopicPartition(f"{crawl.settings['name']}.fetched", partition, -1) for partition in range(3)]
        for future in admin.delete_records(ends).values():
            future.result()
        crawl.run("crawl", "--refresh", urls[1])
        asked = [(hit.status, "if-none-match" in hit.headers) for hit in page_hits(web)[first:]]
        assert asked == [(200, False)] * 2
        assert crawl.value("SELECT sum(extracted) FROM stats_per_minute") == len(urls) + 11 + 10 + 15 + 2


def test_pages_that_change_are_recrawled_more_often_until_it_is_turned_off(crawl):
    crawl.settings |= {"recrawl.min_interval": 0.2, "recrawl.max_interval": 600}
    routes = {"/lively": Sequence([Bytes(product(0, price)) for price in range(500)])}
    with SimWeb([Host(routes=routes, default=Validated(product(1, 10)))]) as web:
        urls = [web.url(0, "/lively"), web.url(0, "/still")]
        crawl.call("submit", *urls, "--recrawl", "2s")
        crawl.call("submit", web.url(0, "/once"))
        running = crawl.start("run", "gate", "fetch")

        def counts():
            return Counter(hit.target for hit in page_hits(web))

        until(lambda: counts()["/still"] >= 3 and counts()["/lively"] > counts()["/still"] + 2, "recrawls")
        assert counts()["/once"] == 1
        crawl.call("submit", *urls, "--recrawl", "off")
        assert running.stop() == 0
        crawl.run("crawl")  # it would never end with a recrawl due


def test_crawl_ends_though_a_page_is_to_be_recrawled_soon(crawl):
    with SimWeb([Host(routes={"/": Sequence([Bytes(product(0, n)) for n in range(500)])})]) as web:
        crawl.run("crawl", web.url(0), "--recrawl", "1m")
        assert len(page_hits(web)) == 1
