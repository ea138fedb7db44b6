"""What a worker is asked and answers. It stands apart so that the parent need not import the readers."""

from msgspec import Struct

from ...schemas.messages import Fetched
from ...schemas.products import Product


class Body(Struct, frozen=True):
    url: str
    content_type: str
    packed: bytes


def body_of(fetched: Fetched) -> Body:
    return Body(fetched.request.url, fetched.header("content-type"), fetched.body)


class Parsed(Struct, kw_only=True):
    products: list[Product] = []  # none unless it is a product's page
    canonical: str = ""
    by_parser: bool = False
    faults: dict[str, str] = {}
    html: str = ""  # if it was asked for
    too_complex: bool = False  # it was not read, since lxml would be slow on it
