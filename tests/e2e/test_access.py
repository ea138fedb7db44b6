"""Credentials in a seed, and a typed seed's exemption from the address guard, in one crawl with no allowed network."""

import json
from base64 import b64encode
from types import SimpleNamespace

import pytest

from harness.crawls import Crawl, page_hits
from tidecrawl.infra.simweb import Bytes, Host, Redirect, SimWeb, linking
from tidecrawl.infra.store import open_store
from tidecrawl.schemas.settings import Kafka, Settings
from tidecrawl.streams.admin.topics import Topic, partition_counts
from tidecrawl.streams.io import clients
from tidecrawl.streams.io.follow import Follower

BASIC = "Basic " + b64encode(b"ann:s3c@ret").decode()
HOME, STRANGER, UNTYPED = range(3)


@pytest.fixture(scope="module")
def crawled(kafka, tmp_path_factory):
    with Crawl.quick(tmp_path_factory.mktemp("access"), kafka) as crawl, SimWeb([Host()] * 3) as web:
        del crawl.settings["fetch.allow_networks"]
        crawl.settings |= {"extract.markdown": "true"}
        links = ["/relative", web.url(HOME, "/absolute"), "/moved", "/away"]
        routes = {"/": Bytes(linking("Home", links)), "/moved": Redirect(web.url(HOME, "/target"))}
        web.replace(HOME, Host(routes=routes | {"/away": Redirect(web.url(UNTYPED))}))
        routes = {"/": Bytes(linking("Stranger", ["/in", web.url(HOME, "/linked")]))}
        web.replace(STRANGER, Host(routes=routes | {"/in": Redirect(web.url(HOME, "/admin"))}))
        seeds = web.url(HOME).replace("//", "//ann:s3c%40ret@"), web.url(STRANGER)
        listed = crawl.file([web.url(HOME, "/listed")])
        output = crawl.run("crawl", *seeds, "--depth", 1, "--scope", "anywhere", "--from", listed)
        settings = Settings(
            name=crawl.settings["name"], data=str(crawl.settings["data"]), kafka=Kafka(servers=kafka)
        )
        yield SimpleNamespace(crawl=crawl, web=web, output=output, settings=settings)


def test_credentials_go_to_their_origin_alone_for_the_whole_walk(crawled):
    web = crawled.web
    sent = {(hit.host, hit.target) for hit in web.log() if hit.headers.get("authorization") == BASIC}
    paths = ("/robots.txt", "/", "/relative", "/absolute", "/moved", "/target", "/away")
    assert sent == {(web.host(HOME), path) for path in paths}


def test_credentials_and_cookies_reach_no_result(crawled):
    settings = crawled.settings
    warc = crawled.crawl.folder / "copies.warc"
    crawled.crawl.call("export", "warc", "--out", warc)
    seen = {"output": crawled.output.stdout + crawled.output.stderr, "warc": warc.read_text()}
    with open_store(settings) as store:
        for table in store.rows(
            "SELECT name FROM system.tables WHERE database = currentDatabase() AND engine != 'View'"
        ):
            seen[table["name"]] = str(store.rows(f"SELECT * FROM {table['name']}"))
    for topic, count in partition_counts(clients.connect(settings), settings).items():
        for partition in range(count):
            with Follower(settings, topic, partition) as follower:
                seen[topic] = seen.get(topic, "") + str(list(follower.catch_up()))
    assert "/relative" in seen["warc"] and "/relative" in seen["link_rows"]
    assert {name for name, text in seen.items() if "s3c" in text} == {
        Topic.URLS,
        Topic.ADMITTED,
        Topic.FRONTIER_STATE,
    }
    assert [name for name, text in seen.items() if "visitor=" in text] == []


def test_only_a_typed_seeds_own_walk_may_have_a_private_address(crawled):
    web = crawled.web
    with open_store(crawled.settings) as store:
        refused = {
            row["url"] for row in store.rows("SELECT url FROM outcomes WHERE reason = 'address_refused'")
        }
    assert refused == {web.url(UNTYPED), *(web.url(HOME, path) for path in ("/admin", "/linked", "/listed"))}
    assert not refused & {f"http://{hit.host}:{hit.port}{hit.target}" for hit in page_hits(web)}
    assert "--allow-network" in crawled.output.stdout


def test_exemptions_are_listed_and_revoked(crawled):
    crawl, web = crawled.crawl, crawled.web
    assert web.url(HOME) in crawl.call("allowed", "--revoke", web.host(HOME)).stdout
    assert [json.loads(line)["seed"] for line in crawl.call("allowed", "--json").stdout.splitlines()] == [
        web.url(STRANGER)
    ]
    assert "has no exemption" in crawl.run("allowed", "--revoke", f"{web.host(STRANGER)}:1", status=2).stderr
