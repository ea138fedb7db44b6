"""Prices, currencies and stock, as shops write them."""

import html
import re
import unicodedata
from decimal import Decimal
from typing import Any

from price_parser import Price

from ...schemas.products import IN_STOCK, OUT_OF_STOCK
from .document import tidy

_SIGNS = {
    "USD": "US$|US $", "CAD": "CA$|C$|C $|CDN$", "AUD": "AU$|AU $|A$", "NZD": "NZ$", "HKD": "HK$", "SGD": "S$",
    "TWD": "NT$", "BRL": "R$", "EUR": "€|euro", "GBP": "£", "JPY": "円|JP¥", "CNY": "元|RMB", "KRW": "₩|원",
    "INR": "₹|Rs.|Rs", "RUB": "₽|руб", "UAH": "₴|грн", "KZT": "₸|тг", "PLN": "zł", "CZK": "Kč", "HUF": "Ft",
    "RON": "Lei|lei", "BGN": "лв", "TRY": "₺|TL", "ILS": "₪", "THB": "฿|บาท", "VND": "₫", "IDR": "Rp",
    "MYR": "RM", "PHP": "₱", "SAR": "ر.س|ريال", "AED": "د.إ|درهم", "HRK": "kn",
    **dict.fromkeys(("CHF", "SEK", "NOK", "DKK", "MXN", "ZAR", "ARS", "CLP", "COP", "EGP", "RSD"), ""),
}  # fmt: skip
_CODE_OF = {sign: code for code, signs in _SIGNS.items() for sign in (code, *signs.split("|")) if sign}
# Which one is meant depends on the country.
_SHARED = {
    "$": {
        "": "USD",
        "ca": "CAD",
        "au": "AUD",
        "nz": "NZD",
        "mx": "MXN",
        "sg": "SGD",
        "hk": "HKD",
        "tw": "TWD",
    }
    | {"ar": "ARS", "cl": "CLP", "co": "COP"},
    "¥": {"": "JPY", "cn": "CNY"},
    "kr": {"se": "SEK", "no": "NOK", "dk": "DKK"},
}
_SIGN = "|".join(
    rf"(?<![^\W\d]){re.escape(sign)}(?![^\W\d])"
    if sign[0].isalpha() and sign[0] < "\u0600"
    else re.escape(sign)
    for sign in sorted([*_CODE_OF, *_SHARED], key=len, reverse=True)
)
# Looking ahead for a first letter saves trying a hundred signs at most places in a text.
_SIGN = f"(?=[{re.escape(''.join(sorted({sign[0] for sign in [*_CODE_OF, *_SHARED]})))}])(?:{_SIGN})"
_NUMBER = r"\d{1,3}(?:[ '’]\d{3}(?!\d))+(?:[.,]\d+)?|\d[\d.,]*"
MONEY = re.compile(
    rf"(?P<before>{_SIGN})\s?(?P<amount>{_NUMBER})|(?P<figure>{_NUMBER})\s?(?:[,.]?-\s?)?(?P<after>{_SIGN})"
)
_MYRIADS = re.compile(r"(\d+(?:\.\d+)?)万(\d[\d,]*)?")
_MOST = Decimal(10) ** 13

SOLD_OUT = re.compile(
    r"out[ _-]?of[ _-]?stock|sold[ _-]?out|discontinued|unavailable|not (?:in stock|available)|no longer available"
    r"|listing (?:has|was) ended|indisponib|non disponibil|no disponible|épuisé|rupture de stock|agotado|esgotado"
    r"|esaurit|ausverkauft|nicht (?:mehr )?(?:verfügbar|lieferbar|auf lager)|uitverkocht|niet (?:op voorraad|leverbaar)"
    r"|niedostępn|vypredan|vyprodán|stoc epuizat|нет в наличии|немає в наявності|tükendi|stokta yok|غير متوفر"
    r"|在庫(?:切れ|なし|無し|が?ありません)|品切れ|売り?切れ|完売|入荷待ち|(?:販売|取り?扱い?)を?終了|缺货|无货|售罄|품절",
    re.IGNORECASE,
)
_ON_SALE = re.compile(
    r"in[ _-]?stock|available|limited|online_?only|store_?only|pre-?(?:order|sale)|back-?order|made ?to ?order"
    r"|en stock|disponib|auf lager|lieferbar|verfügbar|op voorraad|в наличии|在庫(?:あり|有|僅|わずか)|残り|予約|有货",
    re.IGNORECASE,
)


def plain(value: Any) -> str:
    """Text from a value in JSON, where shops leave entities and tags."""
    if isinstance(value, list):
        return plain(value[0]) if value else ""
    if isinstance(value, dict):
        return plain(value.get("name") or value.get("@value"))
    if value is None or isinstance(value, bool):
        return ""
    return tidy(re.sub(r"</?[a-zA-Z][^<>]*>", " ", html.unescape(str(value))))


def price_of(text: str, *, formal: bool = False) -> Decimal | None:
    """The amount beside a currency's sign, or else the first. In a `formal` one, a lone dot is the decimal point."""
    text = unicodedata.normalize("NFKC", text[:300]).strip()
    if formal and re.fullmatch(r"\d{1,13}(?:\.\d+)?", text):
        return _bounded(Decimal(text))
    text = _MYRIADS.sub(
        lambda m: str(int(Decimal(m[1]) * 10_000) + int((m[2] or "0").replace(",", ""))), text
    )
    text = re.sub(r"(?<=\d)\s?€\s?(\d\d)(?![\d.,%])", r",\1 €", text)
    if money := MONEY.search(text):
        text = money["amount"] or money["figure"]
    amount = Price.fromstring(re.sub("['’]", "", text)).amount
    return None if amount is None else _bounded(amount)


def _bounded(amount: Decimal) -> Decimal | None:
    """Whole, or with two decimals or more."""
    if not 0 <= amount < _MOST:
        return None
    return next(each for places in (0, 2, 3, 4) if (each := round(amount, places)) == round(amount, 4))


def currency_of(text: str, host: str = "", language: str = "") -> str:
    """From a code, a sign or a whole price."""
    text = unicodedata.normalize("NFKC", text[:300]).strip()
    if re.fullmatch("[A-Za-z]{3}", text) and text not in _CODE_OF:
        return text.upper()
    if not (money := MONEY.search(text) or MONEY.search(f"1 {text}")):
        return ""
    if (sign := money["before"] or money["after"]) not in _SHARED:
        return _CODE_OF[sign]
    places = (host.rpartition(".")[2], {"zh": "cn"}.get(language.lower(), language.lower()[3:]), "")
    return next((_SHARED[sign][place] for place in places if place in _SHARED[sign]), "")


def availability_of(text: str) -> str:
    text = unicodedata.normalize("NFKC", text[:300]).strip()
    if SOLD_OUT.search(text) or text.lower() in ("false", "0", "no", "oos", "×"):
        return OUT_OF_STOCK
    return IN_STOCK if _ON_SALE.search(text) or re.fullmatch(r"(?i)true|yes|[1-9]\d*|[○◯〇△]", text) else ""
