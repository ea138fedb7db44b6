"""Parses a page as a browser does, in time that grows linearly with its size."""

import re
from collections import Counter

import turbohtml
from turbohtml import Document, Element

from .xhtml import as_html

MAX_DEPTH = 512  # the parser's own limit
# libxml2 compares each of an element's attributes with all those before it.
MAX_LXML_ATTRIBUTES = 1000

_DEEPEST = "/*" * (MAX_DEPTH - 12)
_REPEATED = 16  # times among an element's ancestors, from which a tag is the cause of its depth
_MOST_REPAIRS = 3
_FRAME_IN_NOSCRIPT = re.compile(r"(<noscript>\s*<iframe[^<>]*>)(?=\s*</noscript)", re.IGNORECASE)
_TAG = re.compile(
    r"<!--.*?(?:-->|\Z)|<(script|style|textarea)[\s>].*?(?:</\1|\Z)|<(?P<end>/?)(?P<name>[a-z][^\s/<>]*)",
    re.DOTALL | re.IGNORECASE,
)


def parse(source: str, xhtml: bool = False) -> Document:
    """No element is deeper than MAX_DEPTH, so a caller may recurse with one frame a level.

    A declarative shadow root stays a `template`, so `select` finds what is in it, even if it is closed. Other
    templates are emptied, since their content is no part of the page.
    """
    markup = as_html(source) if xhtml else source
    document = _parsed(markup)
    # A browser skips `noscript`, so pages get away with an unclosed frame in one. Here it would swallow the rest.
    if any("</noscript" in frame.text for frame in document.select("iframe")):
        document = _parsed(markup := _FRAME_IN_NOSCRIPT.sub(r"\1</iframe>", markup))
    # Past its limit the parser leaves each element empty, so a script would become text and a link lose its own.
    for _ in range(_MOST_REPAIRS):
        if not isinstance(deep := document.xpath_one(_DEEPEST), Element):
            break
        tags = Counter(each.tag.lower() for each in deep.ancestors if isinstance(each, Element))
        if not (repeated := {tag for tag, count in tags.items() if count >= _REPEATED}):
            break
        document = _parsed(markup := _flattened(markup, repeated))
    for template in list(document.iter_elements("template")):
        if not template.attr("shadowrootmode"):
            template.clear()
    return document


def _parsed(markup: str) -> Document:
    return turbohtml.parse(markup, positions=False, allow_declarative_shadow_roots=False)


def _flattened(markup: str, tags: set[str]) -> str:
    """Once these tags are nested deeply, each further one closes the one before it, and becomes its sibling."""
    limit = max(1, MAX_DEPTH // 8 // len(tags))
    written, kept = Counter[str](), Counter[str]()  # how many are open in the source, and in the result

    def rewritten(match: re.Match[str]) -> str:
        if (tag := (match["name"] or "").lower()) not in tags:
            return match[0]
        if not match["end"]:
            written[tag] += 1
            if kept[tag] == limit:
                return f"</{tag}>{match[0]}"
            kept[tag] += 1
        elif written[tag]:
            written[tag] -= 1
            if kept[tag] < limit and kept[tag] <= written[tag]:
                return "</closed-already"  # the parser ignores an end tag that matches nothing
            kept[tag] -= 1
        return match[0]

    return _TAG.sub(rewritten, markup)


def is_too_complex_for_lxml(document: Document | Element) -> bool:
    """Whether lxml would take more than linear time on the same source."""
    return bool(document.xpath(f"//*/@*[{MAX_LXML_ATTRIBUTES + 1}]"))
