"""Learning useless query parameters in a crawl."""

from harness.learning import parameters


def test_a_crawl_learns_withdraws_and_loses_no_page(crawl):
    crawl.settings["rules.sample"] = 0.1  # so that a stream this short is sure to show the change
    result = parameters(crawl, hosts=5, pages=300, delay=0.1, short=True)
    assert result.lost == 0
    assert result.fetches < result.urls
    lines = crawl.call("rules", "learned").stdout
    assert "withdrawn  127.1.0.5/offer/*  v" in lines and "differs:" in lines
    assert not [word for word in ("  id", "  page", "  lang", "/search  sort") if word in lines]
    id = next(line.split()[0] for line in lines.splitlines() if " from0 " in line)
    assert "Submitted" in crawl.call("rules", "veto", id).stdout
    assert "pinned" in (crawl.call("rules", "pin", id), crawl.call("rules", "learned", id))[1].stdout
