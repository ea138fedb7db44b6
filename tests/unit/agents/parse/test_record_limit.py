import msgspec
import pytest

from tidecrawl.agents.parse.document import Document
from tidecrawl.agents.parse.page_products import combine
from tidecrawl.agents.parse.readers import automatic
from tidecrawl.schemas.parsers import Parser

RECORDS = {"each": {"css": "li"}, "fields": {"sku": {"selectors": [{"xpath": "."}]}}}
PARSER = msgspec.convert({"layouts": [{"urls": ["/item/*"], "records": RECORDS}]}, Parser)


@pytest.mark.parametrize(("count", "faults"), [(250, {}), (251, {"records": "only the first 250 were read"})])
def test_records_past_the_limit_are_reported(count, faults):
    sizes = "".join(f"<li>S{n}</li>" for n in range(count))
    document = Document(f"<html><h1>Shirt</h1><ul>{sizes}</ul>", "https://shop.example/item/1")
    parsed = combine(document, automatic.read(document, whole=True), PARSER)
    assert (len(parsed.products), parsed.faults) == (250, faults)
