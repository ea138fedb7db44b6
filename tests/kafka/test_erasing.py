"""A sink's part in an erasure: it screens from the moment of the order, and finishes what a command began."""

import asyncio
from contextlib import closing

from tests.support.items import item
from tests.support.store_samples import NOON, URL, outcome, page
from tidecrawl.agents.judge.picture_classifier import Head
from tidecrawl.agents.judge.pictures import scores_for
from tidecrawl.agents.sink.batch import Batch
from tidecrawl.agents.sink.erasing import Eraser, send_order
from tidecrawl.agents.sink.results.settling import settle
from tidecrawl.console.erasing import erase, erasure_of, list_erasures
from tidecrawl.infra.store import open_store
from tidecrawl.infra.store.erasure import store_erasure
from tidecrawl.infra.store.feeds.results import jobs_awaiting
from tidecrawl.schemas.messages import Copy, Outcome
from tidecrawl.schemas.parsers import PARSER, Parser
from tidecrawl.schemas.products import Correction
from tidecrawl.streams.admin.topics import Topic
from tidecrawl.streams.io.codecs import decode, encode
from tidecrawl.streams.io.control import Control
from tidecrawl.streams.io.follow import read_to_end
from tidecrawl.streams.io.submitter import Submitter


async def screen(eraser, batch):
    async with eraser.screening(batch) as left:
        return left


async def run_until(eraser, store, condition):
    working = asyncio.create_task(eraser.run(lambda query: asyncio.to_thread(query, store)))
    async with asyncio.timeout(120):
        while not (working.done() or await asyncio.to_thread(condition)):
            await asyncio.sleep(0.3)
    assert working.cancel(), working.exception()


def test_a_batch_is_screened_before_the_sink_has_followed_control(live_settings):
    eraser, batch = Eraser(live_settings, Control(live_settings).load()), Batch(pages=[page()])
    assert asyncio.run(screen(eraser, batch)).pages == [page()]
    send_order(live_settings, erasure_of("url", URL))
    assert asyncio.run(screen(eraser, batch)).pages == []


def test_a_sink_finishes_an_order_whose_command_was_killed(live_settings):
    settings, copy = live_settings, Copy(fetch_id="unread", at=NOON, partition=0, offset=0)
    with Submitter(settings) as submitter:
        for site in ("example.com", "other.org"):
            correction = Correction(site=site, key="sku:1", field="category", value="Hats", at=NOON)
            submitter.send(Topic.CONTROL, correction.control_key(), encode(correction))
            submitter.send(Topic.CONTROL, PARSER + site.encode(), encode(Parser(site=site)))
    with open_store(settings, owner=True) as store:
        waiting = outcome(
            "r", url=URL + "2", status=200, copy=copy, is_submitted=True, job="j", meta={"n": "1"}
        )
        batch = Batch(pages=[page()], items=[item(0, "1")], outcomes=[waiting])
        batch.write(store, settings)
        settle(store, batch, 5)
        assert jobs_awaiting(store) == {"j"}
        send_order(settings, erasure_of("site", "example.com"))
        store_erasure(store, erasure_of("host", "only-in-the-database.org"))
        eraser = Eraser(settings, Control(settings).load())

        def is_done():
            return not (store.rows("SELECT 1 FROM page_rows") or jobs_awaiting(store))

        asyncio.run(run_until(eraser, store, is_done))
        sent = [each for n in range(3) for each in read_to_end(settings, Topic.OUTCOMES, partition=n)]
        batch = asyncio.run(screen(eraser, Batch(outcomes=[decode(Outcome, each.value) for each in sent])))
        [result] = settle(store, batch, 5).results
        assert (result.request_id, result.job, result.meta, result.reason) == ("r", "j", {"n": "1"}, "erased")
    control = Control(settings, with_corrections=True).load()
    assert {each.name for each in control.book.erasures} == {"example.com", "only-in-the-database.org"}
    assert list(control.parsers) == ["other.org"]
    newest = {entry.key: entry.value for entry in read_to_end(settings, Topic.CONTROL)}
    assert not [
        value for key, value in newest.items() if value and b"example.com" in value and b"erasure" not in key
    ]


def test_the_command_erases_with_no_crawl_running(live_settings):
    settings, other = live_settings, "https://other.org/a"
    judge = settings.folder / "state" / f"{settings.name}.judge-0"
    judge.mkdir(parents=True)
    with open_store(settings, owner=True) as store:
        Batch(pages=[page()], outcomes=[outcome(purpose="image")]).write(store, settings)
    with closing(scores_for(Head.read(), judge)) as scores:
        for url in (URL, other):
            scores.put(url, 0.5, 1)
        remains = erase(settings, [erasure := erasure_of("host", "example.com")])
        assert [scores.get(url, 1) for url in (URL, other)] == [None, 0.5]
    assert remains == ({Topic.CONTROL.of(settings): None}, False)
    assert list_erasures(settings) == [erasure]
    with open_store(settings) as store:
        assert store.rows("SELECT url FROM page_rows") == []
