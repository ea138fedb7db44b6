"""Rewrites a page's tree so that its text, read in document order, is what a reader sees.

The main text and the Markdown are both taken from the cleaned tree, so they agree on these matters.
"""

import re
from functools import cache

from turbohtml import Document, Element, Node, Text

from .code_blocks import clean_code
from .formulas import write_formulas, write_scripts

_PERMALINK_MARKS = frozenset("¶#§🔗⚓")
_UNSEEN = " \t\r\n\xa0\u200b\ufe0e\ufe0f"
_PERMALINK_CLASS = re.compile(r"anchor|permalink|(?:header|heading|hash|id)[-_]?link", re.IGNORECASE)
_PERMALINK_LABEL = re.compile(
    r"[¶#§🔗]?\s*(?:permalink|anchor|(?:anchor|copy|direct) link|link to this \w+)", re.IGNORECASE
)
_TITLES = "h1, h2, h3, h4, h5, h6, dt, caption, figcaption, summary"
_ICON_FONT = re.compile(r"material-(?:icons|symbols)")
_MAX_DEPTH = 512
_LIGATURE = re.compile(r"\s*[a-z0-9_]+\s*")


def clean(document: Document) -> None:
    """Needs a tree parsed with `allow_declarative_shadow_roots=False`, since a closed root cannot be read."""
    _flatten_shadow_roots(document)
    if (body := document.select_one("body")) is None:
        return
    for reading in list(body.iter_elements(("rt", "rp", "rtc"))):
        reading.extract()
    _drop_permalinks(body)
    _drop_icon_names(body)
    write_formulas(body)
    write_scripts(body)
    clean_code(body)


def _flatten_shadow_roots(document: Document) -> None:
    templates = [found for found in document.iter_elements("template") if found.attr("shadowrootmode")]
    # Inner hosts go first, so that a slot that is passed on to one is in place when the outer host fills it.
    filled: set[Element] = set()
    for template in reversed(templates):
        host = template.parent
        if not isinstance(host, Element) or host.tag in ("head", "html"):
            continue
        template.extract()
        assigned: dict[str, list[Node]] = {}
        for child in list(host.children):
            name = child.attr("slot") if isinstance(child, Element) else ""
            assigned.setdefault(name or "", []).append(child.extract())
        for content in list(template.children):
            host.append(content)
        for slot in [slot for slot in host.iter_elements("slot") if slot not in filled]:
            nodes = assigned.pop(slot.attr("name") or "", [])
            if any(
                isinstance(node, Element) or (isinstance(node, Text) and node.data.strip()) for node in nodes
            ):
                slot.clear()
                slot.extend(nodes)
            filled.add(slot)
    if filled and document.root is not None:
        _limit_depth(document.root)


def _limit_depth(root: Element) -> None:
    """Filled slots can nest deeper than the parser allows, and the tree is later walked by recursion."""
    level = [root]
    for _ in range(_MAX_DEPTH):
        level = [child for element in level for child in element.children if isinstance(child, Element)]
    for element in level:
        element.text = " ".join(element.remove("script, style").strings)


def _drop_permalinks(body: Element) -> None:
    @cache
    def has_words(title: Element, label: str) -> bool:
        return any(text.strip(_UNSEEN) not in ("", label) for text in title.strings)

    for link in body.select('a[href*="#"]'):
        label = link.text.strip(_UNSEEN)
        if label in _PERMALINK_MARKS:
            # A linked # or § in a sentence may be the sentence's subject.
            if (
                label in "#§"
                and not _PERMALINK_CLASS.search(link.attr("class") or "")
                and not link.closest(_TITLES)
            ):
                continue
        elif not (_PERMALINK_LABEL.fullmatch(label) and _PERMALINK_CLASS.search(link.attr("class") or "")):
            continue
        title = link.closest(_TITLES)
        if title is None or has_words(title, label):
            link.extract()


def _drop_icon_names(body: Element) -> None:
    """An icon font draws a name such as `arrow_forward` as one picture."""
    icons = [
        icon for icon in body.select("[class*=material-]") if _ICON_FONT.search(icon.attr("class") or "")
    ]
    for icon in [*icons, *body.iter_elements(("mat-icon", "md-icon"))]:
        if _LIGATURE.fullmatch(icon.text):
            icon.clear()
