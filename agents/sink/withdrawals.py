"""Takes a page out of `pages` and the search index once the fetch stage doubts that it was the real one."""

from datetime import timedelta

from ...infra.search import index
from ...infra.store import Store
from ...infra.store.tables import rows
from ...schemas.messages import Copy, Outcome, Page


def write(store: Store, outcomes: list[Outcome]) -> None:
    if blanks := [_blank_page(each, each.withdrawn) for each in outcomes if each.withdrawn]:
        rows.write_withdrawn(store, blanks)
        index.write(store, blanks, [])


def _blank_page(outcome: Outcome, copy: Copy) -> Page:
    """It is just newer than the fetch, so it outranks that page whenever it is extracted, and no later one."""
    return Page(
        fetch_id=copy.fetch_id,
        fetched_at=copy.at + timedelta(microseconds=1),
        extracted_at=outcome.at,
        extractor="",
        url=outcome.url,
        submitted_url=outcome.submitted_url,
        host=outcome.host,
        site=outcome.site,
        depth=0,
        title="",
        text="",
        language="",
        date="",
        author="",
        description="",
        canonical_url="",
        encoding="",
        noindex=True,
    )
