"""A copy of a stopped data folder is a whole backup: queue, dedup records, results and all."""

import shutil
import subprocess
from collections import Counter

from harness.crawls import Crawl, page_hits, until
from tidecrawl.infra.simweb import Hang, Host, SimWeb


def test_a_copy_of_a_stopped_folder_resumes_elsewhere(tmp_path):
    with SimWeb([Host(), Host(default=Hang())]) as web, Crawl.quick(tmp_path / "old", kafka="") as old:
        done = [web.url(0, f"/{n}") for n in range(10)]
        queued = [web.url(1, f"/{n}") for n in range(10)]
        old.settings |= {"fetch.timeout": 2, "fetch.tries": 100, "politeness.max_delay": 0.1}
        running = old.start("crawl", "--from", old.file([*done, *queued]))
        until(lambda: sum(hit.status == 200 for hit in page_hits(web)) >= len(done), "the first host's pages")
        until(lambda: old.value("SELECT count() FROM pages") == len(done), "their rows")
        running.stop()

        before = Counter(hit.target for hit in page_hits(web) if hit.status == 200)
        # The commands of docs/deployment.md.
        archive, restored = tmp_path / "backup.tar.gz", tmp_path / "restored"
        subprocess.run(
            ["tar", "-C", old.folder / "data", "--exclude=./state", "-Sczf", archive, "."], check=True
        )
        restored.mkdir()
        subprocess.run(["tar", "-C", restored, "-xzf", archive], check=True)
        shutil.rmtree(old.folder / "data")
        web.replace(1, Host())

        with Crawl(tmp_path / "new", old.settings | {"data": restored}) as new:
            new.run("crawl", "--from", new.file(done))
            pages = new.column("SELECT url FROM pages")
            seen = new.column("SELECT url FROM outcomes WHERE outcome = 'duplicate' AND reason = 'seen'")
        assert sorted(pages) == sorted([*done, *queued])
        assert sorted(seen) == sorted(done)
        assert Counter(hit.target for hit in page_hits(web) if hit.host == web.host(0)) == before
        assert not (old.folder / "data").exists()
