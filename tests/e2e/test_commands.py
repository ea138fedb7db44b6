"""Bad input lines, and the commands that bring their own services."""

import subprocess

from harness.crawls import Crawl, page_hits
from tidecrawl.infra.simweb import Host, SimWeb


def test_bad_lines_are_reported_by_number_and_the_rest_go_on(crawl):
    done = crawl.run("submit", "-", input="http://a.test/1\nhttp://[oops\n\n# note\na.test/2\n")
    assert "line 2:" in done.stderr
    assert done.stdout == "Submitted 2 URLs; skipped 1 bad line.\n"
    assert crawl.status()["stages"]["gate"]["lag"] == 3  # The bad line goes too, for its result.


def test_with_nothing_configured_crawl_and_demo_bring_and_stop_their_own_services(tmp_path):
    with SimWeb([Host()]) as web, Crawl(tmp_path / "one") as one, Crawl(tmp_path / "two") as two:
        demo = two.start("demo", "--seconds", "8")
        assert one.run("crawl", web.url(0)).stdout.startswith("1 page from 1 request")
        assert len(page_hits(web)) == 1
        assert one.status()["stages"]["sink"] == {"workers": 0, "lag": 0, "lost": 0}
        assert [path.name for path in one.folder.iterdir()] == ["data"]
        assert demo.wait() == 0
        assert two.value("SELECT count() FROM fetches") > 0
        assert "Traceback" not in demo.stderr
    left = subprocess.run(["ps", "-eww", "-o", "args"], capture_output=True, text=True).stdout
    assert str(tmp_path) not in left
