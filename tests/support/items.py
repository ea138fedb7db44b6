"""An item for the store and the judge."""

from tests.support.store_samples import URL, after
from tidecrawl.schemas.products import Item


def item(fetch, sku="", url=URL, again=0, **fields):
    key = f"sku:{sku}" if sku else f"url:{url}"
    times = {"fetched_at": after(fetch), "parsed_at": after(fetch + again), "judged_at": after(fetch + again)}
    usual = {"site": "example.com", "key": key, "keys": [key], "reader": "1", "judge": "1", "name": "Shirt"}
    return Item(sku=sku, url=url, fetch_id=f"{url}{fetch}", **usual | times | fields)
