"""Tells a page that has some text, but whose content its scripts have yet to draw. shells.py has those with none."""

import re
from itertools import accumulate, compress

from turbohtml import Document, Element

from ..main.blocks import BLOCK_TAGS, Box, Outline
from ..main.consent_banners import banners_of
from ..main.main_text import MainText
from ..main.placeholders import (
    APP_ROOTS,
    asks_for_javascript,
    has_drawing_scripts,
    is_placeholder,
    shows_media,
)

# The most bytes of the page's own text beside each sign. The clearer the sign, the more there may be.
_BESIDE_MAIN, _BESIDE_ROOT, _BESIDE_HINT, _BESIDE_AREA = 3000, 1200, 500, 300
_IN_EMPTY = 40  # bytes, as of a heading above a spinner
_LEAST_SKELETONS = 3

_MAIN = "main, [role=main]"
_ROOTS = f"{APP_ROOTS}, #main, #content, #main-content, #MainContent"
_FRAME = "nav, header, footer, aside, dialog, [role=dialog], [hidden], noscript"
_FRAME_NAME = re.compile(
    r"(?<![a-z])(?:nav|navbar|navigation|menu|breadcrumbs?|footer|masthead|contentinfo|sidebar|modal|dialog|drawer)"
    r"(?![a-z])|(?<!\S)(?:(?:site|page|global)[-_]?)?header(?!\S)"
)
_AREA_NAME = re.compile(
    r"(?<!\S)(?:(?:js|page|site|main)[-_]*)?"
    r"(?:app|main|contents?|pdp|plp|products?|items?|catalog|results|search-results|article|post|entry)"
    r"(?:[-_]*(?:app|root|area|container|wrapper|content|body|details?|page|view|list|grid|main))*(?!\S)"
)
_SKELETONS = "[class*=skeleton i], [class*=shimmer i], .animate-pulse, .placeholder-glow, [aria-busy=true]"
_UNFILLED = re.compile(r"\{\{[^{}]{1,200}\}\}")

_PRICES = "[class*=price i], [id*=price i], [itemprop=price]"
_PRICE_NAME = re.compile(r"price(?:[-_]*(?:area|box|value|amount|now|current|wrapper|container))?(?!\S)")
_OTHER_PRICE = re.compile("cart|basket|total|filter|slider|range|ship|old|compare|unit")
_DIGIT = re.compile(r"\d")


def seems_undrawn(document: Document, main: MainText) -> bool:
    has_sign = _is_unfilled(main) or (not _is_plainly_drawn(main) and _has_a_sign(document, main))
    return (has_sign or _lacks_its_price(document, main)) and has_drawing_scripts(document)


def _lacks_its_price(document: Document, main: MainText) -> bool:
    """Whether the page has an empty place for a price, and gives a price nowhere."""
    has_place = False
    for element in main.outline.body.select(_PRICES):
        names = f"{element.attr('id') or ''} {element.attr('class') or ''} {element.attr('itemprop') or ''}"
        if _OTHER_PRICE.search(names.lower()) or element.closest(_FRAME):
            continue
        text = element.text.strip()
        if _DIGIT.search(f"{text} {element.attr('content')}".replace("0", "")):
            return False
        is_blank = not any(map(str.isalpha, text)) or text.endswith(("…", "...")) or "{{" in text
        is_place = element.tag not in ("a", "i", "input", "img", "select") and _PRICE_NAME.search(
            names.lower()
        )
        has_place |= bool(is_place and is_blank and not shows_media(element))
    if not has_place or document.select_one("meta[property$='price:amount']"):
        return False
    declared = document.select("script[type='application/ld+json']")
    return not any('"price"' in each.text or '"lowPrice"' in each.text for each in declared)


def _is_plainly_drawn(main: MainText) -> bool:
    """A quick test, which spares ordinary pages the rest. A long menu or footer can be chosen as main text."""
    if len(main.text) < _BESIDE_HINT:
        return False
    region = main.outline.body.select_one(f"{_MAIN}, #main, #content, #root, #app, #__next")
    if region is not None:
        return any(size > 2 * _IN_EMPTY for size in accumulate(map(len, region.stripped_strings)))
    chosen = list(compress(main.blocks, main.chosen))
    return chosen[len(chosen) // 2].element.closest(f"{_FRAME}, [class*=footer], [id*=footer]") is None


def _has_a_sign(document: Document, main: MainText) -> bool:
    outline = main.outline
    body, own = outline.body, _own_bytes(outline)
    if own >= _BESIDE_MAIN:
        return False
    landmarks = body.select(_MAIN)
    if landmarks and all(_is_empty(each, outline, _IN_EMPTY) for each in landmarks):
        return True
    if own >= _BESIDE_ROOT:
        return False
    if any(_is_empty(each, outline) and not each.closest(_FRAME) for each in body.select(_ROOTS)):
        return True
    if own >= _BESIDE_HINT:
        return False
    if any(asks_for_javascript(each.text) for each in body.iter_elements("noscript")):
        return True
    if any("$docsify" in each.text for each in document.iter_elements("script")):
        return True
    if sum(not each.text.strip() for each in body.select(_SKELETONS)) >= _LEAST_SKELETONS:
        return True
    return own < _BESIDE_AREA and any(
        _is_area(each) and _is_empty(each, outline) and not each.closest(_FRAME)
        for each in body.iter_elements(("div", "section", "article"))
    )


def _own_bytes(outline: Outline) -> int:
    """Of the text outside what a site puts around each of its pages. Links count for a third."""
    sizes = [
        0 if block.is_menu else max(0, block.size - block.controls - block.linked * 2 // 3)
        for block in outline.blocks
    ]
    for box in outline.boxes:
        if _is_frame(box):
            sizes[box.start : box.end] = [0] * (box.end - box.start)
    if sum(sizes) < 2 * _BESIDE_MAIN:
        for box in banners_of(outline):
            sizes[box.start : box.end] = [0] * (box.end - box.start)
    return sum(sizes)


def _is_frame(box: Box) -> bool:
    if box.tag in ("body", "main", "article"):
        return False
    if box.tag in ("nav", "header", "footer", "aside"):
        return box.element.select_one(_MAIN) is None
    # A wrapper of the whole page may be named for its menu or its sidebar.
    is_named = box.hidden or _FRAME_NAME.search(box.names.lower())
    return bool(is_named) and box.element.select_one(f"{_MAIN}, h1, article") is None


def _is_area(element: Element) -> bool:
    names = f"{element.attr('id') or ''} {element.attr('class') or ''}".lower()
    return element.tag == "article" or bool(_AREA_NAME.search(names))


def _is_empty(element: Element, outline: Outline, most: int = 0) -> bool:
    """Whether it shows no picture, and at most that many bytes besides a message that asks to wait."""
    if element.tag in ("a", "span", "input", "textarea"):
        return False
    box = next((each for each in outline.boxes if each.element == element), None)
    if box is None:
        is_blank = element.tag in BLOCK_TAGS or not element.text.strip()
        return is_blank and not shows_media(element) and element.select_one("input, textarea") is None
    blocks = outline.blocks[box.start : box.end]
    if len(blocks) > 4:
        return False
    size = sum(block.size for block in blocks if not is_placeholder(block, beside_empty_root=True))
    return size <= most and not shows_media(element) and element.select_one("input, textarea") is None


def _is_unfilled(main: MainText) -> bool:
    """Whether a template's gaps are a good part of the main text. A manual quotes them as code."""
    if "{{" not in main.text:
        return False
    gaps = [
        gap
        for block, is_chosen in zip(main.blocks, main.chosen, strict=True)
        if is_chosen
        and "{{" in block.text
        and not block.element.closest("pre")
        and not block.element.select_one("code")
        for gap in _UNFILLED.findall(block.text)
    ]
    return sum(map(len, gaps)) * 20 >= len(main.text)
