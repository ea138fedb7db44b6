"""Products as they travel: read from a page on `candidates`, and judged on `items`."""

from datetime import datetime
from decimal import Decimal

from msgspec import Struct

from .messages import FORMAT

IN_STOCK, OUT_OF_STOCK = "InStock", "OutOfStock"


class Product(Struct, kw_only=True):
    name: str = ""
    brand: str = ""
    price: Decimal | None = None
    list_price: Decimal | None = None  # before a discount
    currency: str = ""  # ISO 4217
    sku: str = ""
    availability: str = ""  # `InStock` or `OutOfStock`
    description: str = ""
    images: list[str] = []
    breadcrumbs: list[str] = []
    fields: dict[str, str] = {}  # a parser's own; a list is JSON


STANDARD = Product.__struct_fields__[:-1]


class Candidate(Product, kw_only=True):
    """On `candidates`: one product of one fetch. A repeat has the same `fetch_id` and `key`."""

    v: int = FORMAT
    site: str
    key: str  # within its site: `sku:` and its SKU, or else `url:` and its canonical URL
    keys: list[str] = []  # of all the products on its page
    url: str
    fetch_id: str
    fetched_at: datetime
    parsed_at: datetime
    reader: str  # the version of the automatic reading
    parser: int = 0  # the version of the site's parser, if one applied
    replayed: bool = False
    faults: dict[str, str] = {}  # by field, why the parser or a function gave no value
    answers: str = (
        ""  # if set, the one field that this message holds, from the URL that its function asked for
    )
    meta: dict[str, str] = {}


class Item(Candidate, kw_only=True):
    """On `items`: a candidate with the judge's verdicts."""

    judged_at: datetime
    judge: str  # the version of what judged it
    category: str = ""
    image: str = ""
