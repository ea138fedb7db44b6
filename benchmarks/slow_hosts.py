"""Do slow hosts hold back fast ones? `python -m benchmarks.slow_hosts`, about 5 minutes.

Five slow hosts own 40% of the list and come first. The fast hosts' rate, by the server's log, is compared with
their rate when the slow ones' URLs are left out.
"""

import argparse
import tempfile
from pathlib import Path

from harness.crawls import Crawl
from harness.slow_hosts import run


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--urls", type=int, default=20_000)
    parser.add_argument("--no-jitter", action="store_true", help="takes the dice out of the comparison")
    options = parser.parse_args()
    rates = []
    for with_slow in (True, False):
        settings = {"politeness.jitter": False} if options.no_jitter else {}
        with tempfile.TemporaryDirectory() as folder, Crawl(Path(folder), settings) as crawl:
            result = run(crawl, urls=options.urls, hosts=300, delay=2, slow_latency=8, with_slow=with_slow)
        print(f"slow hosts {'present' if with_slow else 'absent'}: {result}", flush=True)
        rates.append(result.rate)
    print(f"ratio {rates[0] / rates[1]:.3f}")


if __name__ == "__main__":
    main()
