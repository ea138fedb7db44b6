"""Fetches the few pages that the studio needs to begin: from a home page, a listing and some of its products."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from datetime import UTC, datetime

from ...agents.parse.worker_messages import Body
from ...infra.store import Store
from ...infra.store.reports.url_history import story_of
from ...infra.store.tables.copies import NotCached
from ...schemas.errors import InputError, TidecrawlError
from ...schemas.messages import Submission
from ...schemas.settings import Settings
from ...streams.io.submitter import Submitter
from ..cli.commands.why import ending_of
from .sampling import Sampler

_SAMPLES = 5
_PATIENCE = 120.0
_PRIORITY = 1000  # someone is waiting

log = logging.getLogger(__name__)


class Scout:
    """It works in a thread of its own. `found` is the query of the studio's page."""

    def __init__(
        self,
        url: str,
        settings: Settings,
        store: Callable[[], AbstractContextManager[Store]],
        sampler: Sampler,
    ) -> None:
        self.fetching: list[str] = []
        self.found: dict[str, str] = {}
        self.error = ""
        self._settings = settings
        self._store = store
        self._sampler = sampler
        threading.Thread(target=self._run, args=[url], daemon=True).start()

    def _run(self, url: str) -> None:
        try:
            self.found = self._explore(url)
        except TidecrawlError as error:
            self.error = str(error)
        except Exception as error:
            log.exception("the search for a shop's products failed")
            self.error = f"{type(error).__name__}: {error}"

    def _explore(self, url: str) -> dict[str, str]:
        bench = self._sampler.bench()
        [first] = self._get([url])
        survey = bench.call("survey", first)
        if survey.is_product:
            with suppress(InputError):
                self._get(survey.products[: _SAMPLES - 1])
            return {"url": first.url}
        # A home page's shelf shows products, but only a category shows how listings go on.
        pages = [(first, survey)]
        with suppress(InputError):
            pages += [(each, bench.call("survey", each)) for each in self._get(survey.menu)]
        listings = [pair for pair in pages if pair[1].products and not pair[1].is_product] or pages[:1]
        listing, survey = max(listings, key=lambda pair: (len(pair[1].products), pair[0] != first))
        found = {"home": first.url, "listing": listing.url, "url": ""}
        if survey.products:
            with suppress(InputError):
                found["url"] = self._get(
                    survey.products[:: max(1, len(survey.products) // _SAMPLES)][:_SAMPLES]
                )[0].url
        return found

    def _get(self, urls: list[str]) -> list[Body]:
        self.fetching = urls
        return fetch_pages(urls, self._settings, self._store, self._sampler)


def fetch_pages(
    urls: list[str], settings: Settings, store: Callable[[], AbstractContextManager[Store]], sampler: Sampler
) -> list[Body]:
    """From the cache, or else through the crawl. Raises InputError if none can be had."""
    bodies: dict[str, Body] = {}
    began, deadline, cause = datetime.now(UTC), time.monotonic() + _PATIENCE, "There is no link to follow."

    def is_cached(url: str) -> bool:
        with suppress(NotCached), store() as opened:
            bodies[url] = sampler.body(opened, url)
        return url in bodies

    waiting = [url for url in urls if not is_cached(url)]
    with Submitter(settings) as submitter:
        for url in waiting:
            submitter.submit(Submission(url=url, force=True, priority=_PRIORITY))
    while waiting and time.monotonic() < deadline:
        time.sleep(0.3)
        cause = f"{waiting[0]} was not fetched within {_PATIENCE:.0f} s. See whether the crawl runs, and try again."
        if not is_cached(waiting[0]):
            with store() as opened:
                story = story_of(opened, waiting[0])
            if story.state not in ("failed", "dropped", "disallowed") or story.events[-1].at < began:
                continue
            cause = ending_of(story)
        waiting.pop(0)
    if not bodies:
        raise InputError(cause)
    return [bodies[url] for url in urls if url in bodies]
