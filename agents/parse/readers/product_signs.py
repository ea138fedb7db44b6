"""Whether a body may be a product's page at all. It is quick, so that other pages cost the parse stage little."""

import re2

from ....schemas.policy.rules import quiet
from . import wording

_DECLARED = (
    r"schema\.org/(?:Product|Offer)|@type.{0,12}\"(?:Product|Offer|Vehicle|Car)|typeof=.{0,9}Product|itemprop=.?price"
    r"|og:type.{0,20}product|product.{0,20}og:type|(?:product|og):price|\"sku\""
    r"|class=[\"'][^\"'<>]{0,60}(?:price|preis|prix|kakaku)|id=[\"'][\w-]{0,30}price"
)
_JAPANESE = ("カートに", "カートへ", "かごに", "かごへ", "カゴに", "カゴへ", "商品番号", "商品コード", "品番")


def _escaped(text: str, encoding: str) -> str:
    return "".join(
        chr(byte) if byte < 128 and encoding == "utf-8" else f"\\x{byte:02x}"
        for byte in text.encode(encoding)
    )


def _expression() -> bytes:
    legacy = [_escaped(word, encoding) for word in _JAPANESE for encoding in ("utf-8", "cp932", "euc_jp")]
    return "|".join(
        [_DECLARED, wording.CART_NAME.pattern, _escaped(wording.CART.pattern, "utf-8"), *legacy]
    ).encode()


_options = quiet()
_options.encoding, _options.case_sensitive = re2.Options.Encoding.LATIN1, False
_SIGNS = re2.compile(_expression(), _options)


def may_be_product(body: bytes) -> bool:
    return _SIGNS.search(body) is not None
