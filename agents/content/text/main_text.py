"""Finds a page's main text with trafilatura, and falls back on all that is visible when it finds none."""

import re
from copy import copy

import trafilatura
from lxml.etree import strip_elements
from lxml.html import HtmlElement, document_fromstring
from trafilatura.settings import Extractor as Options
from trafilatura.utils import load_html

_USUAL = Options(fast=True, comments=False)
_GENEROUS = Options(fast=True, comments=False, recall=True)
_SHORT = 250  # characters; trafilatura's own line between an article and a scrap
_MAX_DEPTH = 250  # libxml2 stops reading a little deeper than this

_OPENING = re.compile(r"\s*<\?xml[^>]*>")
_ENDINGS = re.compile(r"</(?:body|html)\s*>", re.IGNORECASE)
# Tags that pages leave unclosed by the hundred, with what stands in for them, least loss first.
_FLATTENINGS = (
    (re.compile(r"</?(?:font|span|b|i|u|em|strong|small|big|nobr|wbr|a)(?:\s[^<>]*)?>", re.IGNORECASE), ""),
    (re.compile(r"</?(?:div|center|section|blockquote|[uod]l|li|table|t[rdh])(?:\s[^<>]*)?>", re.I), "<br>"),
)
_UNSEEN = ("head", "script", "style", "template", "svg", "iframe", "noembed", "select")
_BLOCKS = (
    *("address", "article", "aside", "blockquote", "br", "dd", "div", "dt", "figcaption", "footer", "form"),
    *("h1", "h2", "h3", "h4", "h5", "h6", "header", "hr", "li", "main", "nav", "p", "pre", "section", "tr"),
)
_BREAK = "\u2029"


def parse(source: str) -> HtmlElement:
    if opening := _OPENING.match(source):
        source = source[opening.end() :]
    # A browser reads on past an early end tag. The doctype stops trafilatura from refusing a fragment.
    source = "<!DOCTYPE html>\n" + _ENDINGS.sub("", source)
    tree = load_html(source)
    for tags, stand_in in _FLATTENINGS:
        if tree is not None and _ends_too_deep(tree):
            source = tags.sub(stand_in, source)
            tree = load_html(source)
    return document_fromstring("<html></html>") if tree is None else tree


def _ends_too_deep(element: HtmlElement) -> bool:
    for _ in range(_MAX_DEPTH):
        if (element := next(element.iterchildren(reversed=True), None)) is None:
            return False
    return True


def pruned(tree: HtmlElement) -> HtmlElement:
    return _without(tree, "nav", "footer", "aside", "img")


def main_text(tree: HtmlElement) -> str:
    page = pruned(tree)
    text = trafilatura.extract(page, options=_USUAL) or ""
    if len(text) >= _SHORT and not _is_shredded(text):
        return text
    # Around a short description, the list and the price are the content too.
    text = max(text, trafilatura.extract(page, options=_GENEROUS) or "", key=len)
    # trafilatura's last resort is the whole body, with a line break at every tag, even within a sentence.
    visible = _visible_text(page)
    if text and "".join(text.split()) == "".join(visible.split()):
        return visible
    return text or visible or _visible_text(_without(tree)) or _text_without_scripts(tree)


def _without(tree: HtmlElement, *tags: str) -> HtmlElement:
    page = copy(tree)
    # Readings over kanji would land in the middle of their words.
    strip_elements(page, "rt", "rp", "noscript", *tags, with_tail=False)
    return page


def _is_shredded(text: str) -> bool:
    return 20 * text.count("\n") > len(text)


def _text_without_scripts(tree: HtmlElement) -> str:
    """Some applications put the whole page in `noscript`. A short one only asks for JavaScript."""
    text = _visible_text(copy(tree))
    return text if len(text) >= 2 * _SHORT else ""


def _visible_text(page: HtmlElement) -> str:
    """Changes the tree."""
    strip_elements(page, *_UNSEEN, with_tail=False)
    for element in page.iter(*_BLOCKS, "td", "th"):
        gap = " " if element.tag in ("td", "th") else _BREAK
        element.text = gap + (element.text or "")
        element.tail = gap + (element.tail or "")
    lines = (" ".join(line.split()) for line in page.text_content().split(_BREAK))
    return "\n".join(filter(None, lines))
