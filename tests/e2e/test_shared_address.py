"""Many domains on one server, beside a host that has its own."""

import urllib.request

from harness.crawls import until
from tidecrawl.infra.simweb import Host, SimWeb, peak_concurrency, violations

DOMAINS = 150
CAUSE = "server address 127.0.0.1"


def test_domains_on_one_address_share_its_cap_and_are_told_why_they_wait(crawl):
    names = [f"shop{n}.test" for n in range(DOMAINS)]
    with SimWeb([*(Host(name, latency=2) for name in names), Host()]) as web:
        crawl.settings["fetch.nameservers"] = web.nameserver
        shared = [web.url(n, f"/page/{page}") for page in range(2) for n in range(DOMAINS)]
        apart = [web.url(DOMAINS, f"/page/{page}") for page in range(10)]
        running = crawl.start("crawl", "--console", "--from", crawl.file([*shared, *apart]))
        console = running.console()
        until(web.log, "the first request")

        def host_page():
            opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            with opener.open(f"{console}/host?name={names[-1]}") as page:
                return page.read().decode()

        until(lambda: CAUSE in crawl.call("status").stdout, "status to name the address", 30)
        until(lambda: CAUSE in crawl.call("why", shared[-1]).stdout, "why to name the address", 30)
        until(lambda: f"It waits its turn: its {CAUSE}" in host_page(), "the host's page", 30)
        for n, name in enumerate(names):
            web.replace(n, Host(name, latency=0.1))
        assert running.wait() == 0, running.stderr
        log = web.log()
    on_shared = [hit for hit in log if hit.host in names]
    assert peak_concurrency(on_shared) == 16
    assert violations(log, 0.02) == []
    assert max(hit.end for hit in log if hit.host not in names) < on_shared[-DOMAINS].start
    assert sorted(crawl.column("SELECT url FROM pages")) == sorted([*shared, *apart])
