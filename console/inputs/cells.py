"""What a cell means: whether it holds a URL, which one, and whether it names a column of them."""

import re
import unicodedata
from enum import IntEnum

from ...infra.formats.tables import Row
from ...schemas.credentials import hide_credentials
from ...schemas.urls import with_scheme

_PADDING = " \t\r\n\xa0\u3000\u200b\u200e\u200f\u202a\u202c\u2060\ufeff"
_WRAPPERS = {'""', "''", "<>", "()", "“”", "‘’", "「」", "『』", "（）", "＜＞", "【】"}
_NARROW = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
_AUTHORITY = re.compile(r"(?:[^/／]*[/／]{2})?[^/／?]*[/／]?")
_WEB = re.compile(r"https?://", re.IGNORECASE)
_BARE_HOST = re.compile(
    r"(?://)?(?:(?:[\w-]+\.)+(?!(?:jpe?g|png|gif|webp|svg|pdf|html?|php|txt|csv|xlsx?)\b)"
    r"(?:[a-z]{2,}|[A-Z]{2,}|xn--[\w-]+)\.?|\d+\.\d+\.\d+\.\d+|localhost|\[[\da-fA-F:]+\])(?::\d+)?(?:[/?#]|$)"
)
_URL_WORDS = re.compile(
    r"(?<![a-z])(?:uri|href|loc|link|hyperlink|permalink|address|web|site|website|webpage|homepage|page|hp)s?"
    r"(?![a-z])|urls?(?![a-z])|リンク|アドレス|サイト|ホームページ|ページ|ウェブ|网址|網址|链接"
)
_HOST_WORDS = re.compile(r"domain|host|ドメイン|ホスト")
_SECONDARY_WORDS = re.compile(
    r"image|img|photo|picture|thumb|logo|(?<![a-z])(?:fav)?icon|referr?er|mail|画像|写真|サムネ|ロゴ|メール"
)


class NameMatch(IntEnum):
    """How well a column's name says that it holds the URLs to crawl."""

    SECONDARY = 0  # an image or a referrer
    NONE = 1
    HOST = 2
    USUAL = 3
    EXACT = 4


def fold(name: str) -> str:
    return unicodedata.normalize("NFKC", name).strip(_PADDING + '#"').lower()


def name_match(name: str) -> NameMatch:
    if fold(name) in ("url", "urls", "uri"):
        return NameMatch.EXACT
    words = fold(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name[:200]))
    if _SECONDARY_WORDS.search(words):
        return NameMatch.SECONDARY
    if _URL_WORDS.search(words):
        return NameMatch.USUAL
    return NameMatch.HOST if _HOST_WORDS.search(words) else NameMatch.NONE


def trim(text: str) -> str:
    return text.strip(_PADDING)


def redacted(text: str) -> str:
    """A cell or a row without credentials, whichever cell they are in, and even if typed in full width."""
    if "@" not in text and "＠" not in text:
        return text
    narrow = text.translate(_NARROW)
    hidden = "".join(map(hide_credentials, re.split(r"([,;|<(「『【“‘])", hide_credentials(narrow))))
    return text if hidden == narrow else hidden


def _tidy(text: str) -> str:
    text = trim(text)
    if text[:1] + text[-1:] in _WRAPPERS:
        text = trim(text[1:-1].replace('""', '"'))
    if text.isascii():
        return text
    # A URL typed wholly in full width is narrowed; in any other, the path may be full-width on purpose.
    authority = _AUTHORITY.match(text)
    end = len(text) if ord(text[0]) in _NARROW or not authority else authority.end()
    return text[:end].translate(_NARROW) + text[end:]


def url_from(text: str) -> str:
    return with_scheme(_tidy(text))


def has_scheme(text: str) -> bool:
    return _WEB.match(_tidy(text)) is not None


def is_url(text: str) -> bool:
    return has_scheme(text) or _BARE_HOST.match(_tidy(text)[:300]) is not None


def url_cell(row: Row, column: int) -> str:
    """The cell's text, or its hyperlink's target where the text is not a whole URL."""
    text = row.cells[column] if column < len(row.cells) else ""
    link = row.links.get(column, "")
    if is_url(link) and (not has_scheme(text) or text.endswith(("…", "..."))):
        return link
    return text


def has_url(row: Row) -> bool:
    return any(is_url(url_cell(row, column)) for column in range(len(row.cells)))
