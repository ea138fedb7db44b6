"""Does a crowded address hold back other hosts? `python -m benchmarks.shared_address`.

150 domains share one address and come first. The rate of 50 hosts with addresses of their own, by the server's log,
is compared with their rate when the shared domains' URLs are left out.
"""

import argparse
import tempfile
from pathlib import Path

from harness.crawls import Crawl
from tidecrawl.infra.simweb import Host, SimWeb, peak_concurrency, violations

SHARED, APART = 150, 50
DELAY = 0.5


def rate_of_others(pages: int, *, with_shared: bool) -> float:
    names = {f"shop{n}.test" for n in range(SHARED)}
    hosts = [*(Host(name, latency=0.3) for name in names), *[Host(latency=0.02)] * APART]
    with tempfile.TemporaryDirectory() as folder, SimWeb(hosts) as web:
        # The shared address is slower, so these few pages keep it full for as long as the others take.
        shared = [web.url(n, f"/page/{page}") for page in range(pages // 4) for n in range(SHARED)]
        apart = [web.url(SHARED + n, f"/page/{page}") for page in range(pages) for n in range(APART)]
        urls = [*shared * with_shared, *apart]
        settings = {
            "politeness.delay": DELAY,
            "politeness.jitter": False,
            "fetch.allow_networks": "127.0.0.0/8",
            "fetch.nameservers": web.nameserver,
            "console.port": 0,
        }
        with Crawl(Path(folder), settings) as crawl:
            crawl.run("crawl", "--from", crawl.file(urls), timeout=900)
            stored = crawl.value("SELECT count() FROM pages")
        log = web.log()
    others = [hit for hit in log if hit.host not in names]
    rate = len(apart) / (max(hit.end for hit in others) - others[0].start)
    print(
        f"shared domains {'present' if with_shared else 'absent'}: others {rate:.1f} pages a second, "
        f"at most {peak_concurrency(hit for hit in log if hit.host in names)} at once on the shared address, "
        f"{stored} of {len(urls)} pages, {len(violations(log, DELAY))} violations",
        flush=True,
    )
    return rate


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=100, help="of each host that has its own address")
    pages = parser.parse_args().pages
    print(f"ratio {rate_of_others(pages, with_shared=True) / rate_of_others(pages, with_shared=False):.3f}")


if __name__ == "__main__":
    main()
