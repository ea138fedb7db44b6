"""A crawl without a browser, `replay render` with one, and what the other commands then make of its pages."""

import shutil

import pytest

from harness.crawls import page_hits
from harness.drawn_site import SHELL, drawn_site, text_of
from tidecrawl.infra.formats.warc.records import opened, read_records
from tidecrawl.infra.formats.warc.responses import fetched_of
from tidecrawl.infra.simweb import Host, SimWeb
from tidecrawl.schemas.bodies import unpack

NO_BROWSER = ("--set", "render.browser=/nowhere/chromium")


@pytest.mark.skipif(
    not shutil.which("chromium"), reason="needs Chromium on the PATH: apt-get install chromium"
)
def test_what_was_missed_is_rendered_and_then_needs_no_browser(crawl, tmp_path):
    with SimWeb([Host()]) as web:
        web.replace(0, drawn_site(1))
        url = web.url(0)
        summary = crawl.run("crawl", url, *NO_BROWSER).stdout
        assert "1 page needs a browser" in summary and "replay render" in summary
        assert "no browser here" in crawl.run("replay", "render", *NO_BROWSER, status=2).stderr
        assert "1  sent to the browser" in crawl.run("replay", "render").stdout
        assert [hit.path for hit in page_hits(web)].count("/") == 1

    assert "would go" not in crawl.call("replay", "render", "--dry-run").stdout
    assert "gave no page" not in crawl.call("replay", "extract", *NO_BROWSER).stdout
    [row] = crawl.rows("SELECT text, rendered FROM pages")
    assert row["rendered"] and text_of(0) in row["text"]
    assert crawl.value("SELECT count() FROM items") == 1
    why = crawl.call("why", url).stdout
    assert "rendered in the browser" in why and "No new page" not in why
    assert text_of(0) in crawl.call("cached", url).stdout
    assert crawl.call("cached", url, "--plain").stdout == SHELL

    crawl.call("export", "warc", "--out", tmp_path / "out.warc")
    with opened(str(tmp_path / "out.warc")) as stream:
        _, response, document = read_records(stream, 10**7)
    assert document.fields["warc-refers-to"] == response.fields["warc-record-id"]
    plain, drawn = (fetched_of(each, 10**7, 4e9) for each in (response, document))
    assert unpack(plain.body).decode() == SHELL and not plain.rendered_from
    assert text_of(0) in unpack(drawn.body).decode() and drawn.rendered_from and drawn.at > plain.at
