"""The few elements of a page that can tell its title, author and date, as a page of their own.

trafilatura copies and searches a whole tree several times for these. Given a tenth of it, it costs a tenth.
"""

import json
import re
from collections import Counter
from html import escape

from lxml.html import HtmlElement, document_fromstring
from selectolax.lexbor import LexborHTMLParser, LexborNode

from ..encodings import UNFIT

_META = re.compile(
    r"title|headline|desc|abstract|author|creator|byl|date|time|publi|creat|modif|issued|site|name|url|lang|locale",
    re.IGNORECASE,
)
_HEADLINES = "h1, h2[class*=title], h2[class*=headline]"
# Each selector is a pass over the page, so these are left out where the head has the answer.
_BYLINES = "[rel=author], [itemprop*=author], [id*=author], [class*=uthor], [class*=byl], [class*=writer]"
_DATES = "time, abbr, [itemprop*=date], [id*=date], [id*=time], " + ", ".join(
    f"[class*={name}]"
    for name in ("date", "Date", "datum", "time", "publi", "posted", "meta", "info", "created")
)
_HAS_AUTHOR = re.compile(
    r'"author"\s*:\s*\[?\s*\{[^{}]*"name"\s*:\s*"[^"]|name="author" content="[^" ]+ [^"]'
)
_HAS_DATE = re.compile(r'(?:"datePublished": ?|property="article:published_time" content=)"\d{4}-\d\d-\d\d')
# Of JSON-LD, these stay, and the objects that are not bulk.
_TELLING = frozenset(
    {"@context", "@vocab", "@type", "headline", "author", "datePublished", "articleSection"}
    | {"name", "legalName", "alternateName", "givenName", "additionalName", "familyName"}
)
_BULK = frozenset(
    {"keywords", "recipeInstructions", "recipeIngredient"}
    | {"image", "logo", "thumbnail", "thumbnailUrl", "primaryImageOfPage"}
    | {"potentialAction", "sameAs", "itemListElement", "offers", "address"}
)
_NO_TAGS = '<meta name="keywords" content="-">'  # or trafilatura would search for tags, which are not kept
_LONGEST = 500  # characters of one element's text; a longer one is looked into
_MOST = 25
_YEAR = re.compile(r"(?:19|20|１９|２０)\d\d|平成|令和")
_DATED = re.compile(r"\d\d? ?[月/.-] ?\d")
_SHORT_LINE = 60
_LINE = "\u2029"


def digest_of(page: LexborHTMLParser) -> HtmlElement:
    """Changes the page: scripts and styles go."""
    tags = [tag for tag in page.css("meta[content]") if _META.search(_name_of(tag))]
    linked = [
        f'<script type="{escape(tag.attrs.sget("type"))}">{_slim(tag.text())}</script>'
        for tag in page.css("script[type*='ld+json']")
    ]
    if (body := page.body) is not None:
        body.strip_tags(["svg"], recursive=True)
    tags += page.css("title, base, link[rel*=canonical i]")
    head = "".join([*(tag.html or "" for tag in tags), *linked, _NO_TAGS])
    parts = []
    if body is not None:
        body.strip_tags(["script", "style", "template", "noscript", "select"], recursive=True)
        undated = not _HAS_DATE.search(head)
        parts = _telling(
            body, ", ".join([_HEADLINES, *[_DATES] * undated, *[_BYLINES] * (not _HAS_AUTHOR.search(head))])
        )
        parts += _dated_lines(body) if undated else []
    tree = document_fromstring(UNFIT.sub("", f"<head>{head}</head><body>{''.join(parts)}"))
    declared = page.root.attributes if page.root else {}
    tree.set("lang", UNFIT.sub("", declared.get("lang") or declared.get("xml:lang") or ""))
    return tree


def _slim(linked: str) -> str:
    """JSON-LD without the bulk that tells none of these."""
    try:
        value = json.loads(linked, strict=False, object_pairs_hook=_without_bulk)
        return json.dumps(value, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")
    except (ValueError, RecursionError):
        return linked


def _without_bulk(pairs: list[tuple[str, object]]) -> dict[str, object]:
    return {
        name: value
        for name, value in pairs
        if name in _TELLING or (name not in _BULK and value and isinstance(value, dict | list))
    }


def _name_of(tag: LexborNode) -> str:
    return " ".join([value for name, value in tag.attributes.items() if value and name != "content"])


def _telling(body: LexborNode, selector: str) -> list[str]:
    found: list[str] = []
    taken: set[int] = set()
    for node in body.css(selector):
        if node.tag != "h1" and len(found) >= _MOST:
            continue
        outer: LexborNode | None = node
        while outer is not None and outer.mem_id not in taken and not _is_foreign(outer):
            outer = outer.parent
        if outer is None and (node.tag == "h1" or len(node.text()) <= _LONGEST):
            taken.add(node.mem_id)
            found.append(f"<div>{node.html}</div>")
    return found


def _is_foreign(node: LexborNode) -> bool:
    """Whether the names and dates in it are other pages' or other people's."""
    return node.tag in ("aside", "nav") or (node.is_element_node and node.id in ("comments", "sidebar"))


def _dated_lines(body: LexborNode) -> list[str]:
    lines = (line.strip() for line in body.text(separator=_LINE, strip=True, skip_empty=True).split(_LINE))
    dated = [
        line for line in lines if 7 < len(line) < _SHORT_LINE and _YEAR.search(line) and _DATED.search(line)
    ]
    # The date in a link is another page's.
    linked = Counter(link.text(deep=False, strip=True) for link in body.css("a")) if dated else Counter()
    parts = []
    for line in dated[:_MOST]:
        linked[line] -= 1
        parts.append(f"<p><a>{escape(line)}</a></p>" if linked[line] >= 0 else f"<p>{escape(line)}</p>")
    return parts
