"""A page's main text as Markdown: headings, lists, tables, code, emphasis and links."""

import re

import trafilatura
from lxml.html import HtmlElement
from trafilatura.settings import Extractor as Options

from .main_text import pruned
from .metadata import absolute, base_of

_OPTIONS = [
    Options(output_format="markdown", fast=True, comments=False, formatting=True, links=True, recall=recall)
    for recall in (False, True)
]
_ENOUGH = 0.8  # of the plain text's letters
_TARGET = re.compile(r"\]\([^)]*\)")
_MARKUP = re.compile(r"[\\`*_\[\]<]|^[#>+=-]|(?<=^\d)[.)](?= )|(?<=^\d\d)[.)](?= )", re.MULTILINE)


def markdown_of(tree: HtmlElement, text: str, url: str) -> str:
    """Where the structure would cost part of `text`, that is given as plain paragraphs."""
    page, base = pruned(tree), base_of(tree, url)
    for link in list(page.iterfind(".//a[@href]")):
        if target := absolute(link.get("href"), base):
            link.set("href", target.replace("(", "%28").replace(")", "%29"))
        else:
            link.drop_tag()
    for options in _OPTIONS:
        found = trafilatura.extract(page, options=options) or ""
        if _letters(_TARGET.sub("", found)) >= _ENOUGH * _letters(text):
            return found
    return "\n\n".join(_MARKUP.sub(r"\\\g<0>", text).split("\n"))


def _letters(text: str) -> int:
    return sum(map(str.isalnum, text))
