"""How much of an HTML manual is read: paragraphs in the text, and headings and code blocks in the Markdown.

The truth comes from lxml, which shares no code with the reader, and the Markdown is parsed back.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import lxml.html
from lxml.html import HtmlElement
from markdown_it import MarkdownIt

KINDS = ("paragraphs", "headings", "code blocks")
MARKDOWN = MarkdownIt("commonmark", {"maxNesting": 100}).enable(["table", "strikethrough"])

_REGIONS = ("//*[@role='main']", "//main", "//body")
_NOT_CONTENT = (
    ".//nav | .//script | .//style | .//template | .//button | .//*[@role='navigation']"
    " | .//*[@class='navheader' or @class='navfooter' or @class='toc' or @class='linenos']"
    " | .//a[contains(@href, '#')][normalize-space()='¶' or (@class and normalize-space()='#')]"
)
_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_BLOCKS = (*_HEADINGS, "p", "div", "pre", "table", "ul", "ol", "dl", "blockquote")
# A raised or lowered part is fenced by this character, where the reader may write a sign such as ^ or [.
_EDGE = "\ue000"
_SIGNS = r" ?[\^_]?[\[\]()]? ?"


@dataclass(frozen=True)
class Part:
    kind: str
    text: str
    level: int = 0  # of a heading

    def __str__(self) -> str:
        return f"{'#' * self.level} {self.text.replace(_EDGE, '')}".lstrip()


def true_parts(source: str) -> list[Part]:
    page = lxml.html.document_fromstring(source.encode(), lxml.html.HTMLParser(encoding="utf-8"))
    region = next((found[0] for path in _REGIONS if (found := page.xpath(path))), page)
    for element in region.xpath(_NOT_CONTENT):
        element.drop_tree()
    for element in region.iter("br"):
        element.text = "\n"
    parts = [Part("code blocks", _code(block.text_content())) for block in region.iter("pre")]
    for element in region.iter("sup", "sub"):
        element.text, element.tail = _EDGE + (element.text or ""), _EDGE + (element.tail or "")
    parts += [
        Part("headings", _line(each.text_content()), int(each.tag[1])) for each in region.iter(*_HEADINGS)
    ]
    for paragraph in region.iter("p"):
        parts += [Part("paragraphs", _line(run)) for run in "".join(_own_text(paragraph)).split("\0")]
    return [part for part in parts if part.text.strip(_EDGE)]


def missed(parts: list[Part], text: str, markdown: str) -> list[Part]:
    """A part that the page has three times must be found three times."""
    found, text = _markdown_parts(markdown), _line(text)
    misses = []
    for part, wanted in Counter(parts).items():
        if _EDGE not in part.text:
            count = text.count(part.text) if part.kind == "paragraphs" else found[part]
        else:
            pattern = re.compile(
                _SIGNS.join(re.escape(_folded(run).strip()) for run in part.text.split(_EDGE))
            )
            if part.kind == "paragraphs":
                count = len(pattern.findall(_folded(text)))
            else:
                peers = (each for each in found.elements() if each.level == part.level)
                count = sum(pattern.fullmatch(_folded(each.text)) is not None for each in peers)
        misses += [part] * (wanted - count)
    return misses


def _markdown_parts(markdown: str) -> Counter[Part]:
    tokens = MARKDOWN.parse(markdown)
    parts: Counter[Part] = Counter()
    for at, token in enumerate(tokens):
        if token.type == "fence":
            parts[Part("code blocks", _code(token.content))] += 1
        elif token.type == "heading_open":
            inline = tokens[at + 1].children or []
            words = "".join(each.content for each in inline if each.type in ("text", "code_inline"))
            parts[Part("headings", _line(words), int(token.tag[1]))] += 1
    return parts


def _own_text(element: HtmlElement) -> Iterator[str]:
    """A block within a paragraph ends a run of its text, which a NUL marks."""
    yield element.text or ""
    for child in element:
        if child.tag in _BLOCKS:
            yield "\0"
        elif isinstance(child.tag, str):
            yield from _own_text(child)
        yield child.tail or ""


def _line(text: str) -> str:
    return unicodedata.normalize("NFC", " ".join(text.split()))


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text)


def _code(text: str) -> str:
    """Only the blank lines at either end may differ."""
    return unicodedata.normalize("NFC", re.sub(r"\A\s*\n|\n\s*\Z", "", text)) if text.strip() else ""
