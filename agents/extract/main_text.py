"""Finds a page's main text with trafilatura, and falls back on all that is visible when it finds none."""

import re
from copy import copy

import trafilatura
from lxml.etree import strip_elements
from lxml.html import HtmlElement, document_fromstring
from trafilatura.settings import Extractor as Options
from trafilatura.utils import load_html

_OPTIONS = Options(fast=True, comments=False)
_OPENING = re.compile(r"\s*<\?xml[^>]*>")
_ENDINGS = re.compile(r"</(?:body|html)\s*>", re.IGNORECASE)
_SELF_CLOSED = re.compile(r"<(script|style|title|textarea|iframe)(\s[^<>]*)?/>")
_UNSEEN = ("head", "script", "style", "noscript", "template", "svg", "iframe", "noembed", "select")
_BLOCKS = (
    *("address", "article", "aside", "blockquote", "br", "dd", "div", "dt", "figcaption", "footer", "form"),
    *("h1", "h2", "h3", "h4", "h5", "h6", "header", "hr", "li", "main", "nav", "p", "pre", "section", "tr"),
)
_BREAK = "\u2029"


def parse(source: str, *, xml: bool) -> HtmlElement:
    if opening := _OPENING.match(source):
        source = source[opening.end() :]
    if xml:
        # To an HTML parser, `<script/>` opens a script that swallows the page.
        source = _SELF_CLOSED.sub(r"<\1\2></\1>", source)
    # A browser reads on past an early end tag. The doctype stops trafilatura from refusing a fragment.
    tree = load_html("<!DOCTYPE html>\n" + _ENDINGS.sub("", source))
    return document_fromstring("<html></html>") if tree is None else tree


def main_text(tree: HtmlElement) -> str:
    page = copy(tree)
    # Readings over kanji would land in the middle of their words.
    strip_elements(page, "rt", "rp", "noscript", with_tail=False)
    whole = copy(page)
    strip_elements(page, "nav", "footer", "aside", "img", with_tail=False)
    return trafilatura.extract(page, options=_OPTIONS) or _visible_text(whole)


def _visible_text(page: HtmlElement) -> str:
    strip_elements(page, *_UNSEEN, with_tail=False)
    for element in page.iter(*_BLOCKS, "td", "th"):
        gap = " " if element.tag in ("td", "th") else _BREAK
        element.text = gap + (element.text or "")
        element.tail = gap + (element.tail or "")
    lines = (" ".join(line.split()) for line in page.text_content().split(_BREAK))
    return "\n".join(filter(None, lines))


def looks_scripted(tree: HtmlElement) -> bool:
    return any("json" not in script.get("type", "") for script in tree.iter("script"))
