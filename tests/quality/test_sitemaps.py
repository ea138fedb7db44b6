"""Real sitemaps and feeds."""

import json

from tidecrawl.agents.spider.listings import Listing


def test_real_sitemaps_and_feeds_give_their_listed_counts(shared_data):
    folder = shared_data / "web" / "sitemaps"
    files = json.loads((folder / "index.json").read_text())
    counts = {
        each["file"]: sum(
            not entry.is_alternate for entry in Listing((folder / each["file"]).read_bytes()).entries()
        )
        for each in files
    }
    assert counts == {each["file"]: each["url_count"] for each in files} and len(counts) > 100
