"""Adds the parts that belong with the chosen text, though by themselves they look like none of it."""

import re

import numpy as np

from .blocks import Outline
from .grams import Flags
from .measures import GROUP_OF, Measures
from .roles import BODY, NONE, NOTE

_LONG_REPEAT = 100  # bytes
_NEAR_TITLE = 8  # blocks
_STEP = (
    r"(?:prev(?:ious)?|next|up|home|top|contents|index|前へ|次へ|上へ|戻る|前のページ|次のページ|ホーム|目次)"
)
_PAGE_LINKS = re.compile(
    rf"\W*(?:{_STEP}\W+)+{_STEP}\W*|(?:next|previous|up): .*(?:(?:previous|up): |\[contents\]).*"
    r"|\W*(?:edit (?:this page|on \w+)(?: on \w+)?|view page source|このページを編集(?:する)?)\W*",
    re.IGNORECASE,
)
_ELSEWHERE = re.compile(r"related|read |more|also|関連|あわせて|おすすめ", re.IGNORECASE)
_LONG_PAGE_LINKS = 400  # bytes


def completed(outline: Outline, page: Measures, chosen: Flags, kept: Flags) -> Flags:
    """`kept` are the blocks outside menus, comments and adverts."""
    chosen = chosen.copy()
    paragraphs = chosen & (page.prose > 0)
    if not paragraphs.any():
        return chosen
    chosen |= _other_halves(page, paragraphs) & kept & (page.linked < page.size / 2)
    chosen |= _plain_parts(outline, page, paragraphs)
    held = page.totals(page.prose * chosen)
    # The least box with the whole text. A lone paragraph's is the one around it.
    is_whole = (held >= 0.9 * held[-1]) & (page.end - page.start > 1)
    region = int(is_whole.argmax()) if is_whole.any() else -1
    inside = kept.copy()
    inside[: page.start[region]] = inside[page.end[region] :] = False
    chosen |= inside & (page.inside("pre") | page.within((page.role == NOTE) & (held < held[region])))
    is_heading, is_item = page.inside("h2"), page.inside("li")
    unlinked = page.linked < page.size / 2
    # Specifications and programmes are rows of short cells, which look like no prose.
    chosen |= inside & unlinked & (page.group[page.owner] == GROUP_OF["tr"])
    chosen |= _first_price(page, inside & unlinked)
    left = np.flatnonzero(inside & ~chosen)
    for at in left[left > 0]:
        # A list of links is content where a sentence leads into it.
        before = at - 1
        leads_in = page.texts[before].endswith((":", "：")) and not is_heading[before] and unlinked[before]
        if is_item[at] or page.group[page.owner[at]] == GROUP_OF["ul"]:
            chosen[at] = chosen[before] and (leads_in or (is_item[before] and _in_one_list(page, before, at)))
    opens = (is_heading & inside) | (is_question(page) & np.append(inside[1:], False))
    for at in np.flatnonzero(opens[:-1] & ~chosen[:-1])[::-1]:
        # A link over anything but prose is more likely another page's title.
        chosen[at] = chosen[at + 1] and (unlinked[at] or page.prose[at + 1] > 0)
    return chosen


def _first_price(page: Measures, candidates: Flags) -> Flags:
    """The price just under a product's name."""
    at = np.arange(len(candidates)) - page.inside("h1").argmax()
    prices = candidates & page.prices & (at > 0) & (at <= _NEAR_TITLE) & page.inside("h1").any()
    return np.asarray(prices & (prices.cumsum() == 1))


def without_repeats(page: Measures, chosen: Flags) -> Flags:
    """A page often has its text twice, for two widths of screen. Code and tables repeat themselves on purpose."""
    at = np.arange(len(chosen))
    repeats = (page.first_copy < at) & chosen[page.first_copy] & (page.size >= _LONG_REPEAT)
    return np.asarray(chosen & ~(repeats & ~page.inside("pre", "tr")))


def without_page_links(page: Measures, chosen: Flags) -> Flags:
    """Leaves out lines such as "Prev Up Next" and "Edit this page", which often have no name in the markup."""
    chosen = chosen.copy()
    for at in np.flatnonzero(chosen & (page.linked > 0) & (page.size < _LONG_PAGE_LINKS)):
        chosen[at] = not _PAGE_LINKS.fullmatch(page.texts[at])
    return chosen


def is_question(page: Measures) -> Flags:
    """A button that opens an answer."""
    questions = page.controls > 0
    questions[questions] = [page.texts[at].endswith(("?", "？")) for at in np.flatnonzero(questions)]
    return questions


def _plain_parts(outline: Outline, page: Measures, paragraphs: Flags) -> Flags:
    """The sections and lists of links that an author wrote among the paragraphs. A template's have a class."""
    is_beside = np.zeros(len(page.group), bool)
    is_beside[page.parent[page.owner[paragraphs]]] = True
    is_beside |= np.isin(
        np.arange(len(is_beside)), page.parent[is_beside & (page.group == GROUP_OF["section"])]
    )
    first, last = np.flatnonzero(paragraphs)[[0, -1]]
    is_heading = page.inside("h2")
    parts = is_beside[page.parent] & (page.start > first) & (page.hidden == 0)
    is_list = (page.group == GROUP_OF["ul"]) & (page.box_name == 0) & (page.end <= last)
    parts &= is_list | ((page.role != NONE) & is_heading[page.start])
    for at in np.flatnonzero(parts):
        start, end, element = page.start[at], page.end[at], outline.boxes[at].element
        if is_list[at]:
            is_led = paragraphs[start - 1] or (is_heading[start - 1] and paragraphs[start - 2])
            parts[at] = is_led and not _ELSEWHERE.search(page.texts[start - 1][:_LONG_REPEAT])
        else:  # only its id, which names its subject, has a word such as `cookie`
            is_text = 2 * page.prose[start:end].sum() > page.size[start:end].sum()
            is_plain = not element.attr("class") and not element.select_one("div, article, form, time, img")
            parts[at] = is_text and is_plain and not element.attr("role")
    return page.within(parts)


def _other_halves(page: Measures, paragraphs: Flags) -> Flags:
    """The other boxes of an article that adverts have split, which are named as the chosen one is."""
    bodies = page.role == BODY
    if bodies.sum() < 2 or page.inside("h1").sum() > 1:
        return np.zeros(len(paragraphs), bool)
    held = page.totals(page.prose * paragraphs) * bodies
    halves = (page.box_name == page.box_name[held.argmax()]) & (held.max() > 0)
    # Teasers and further stories have titles between them.
    first, last = page.start[halves].min(initial=len(paragraphs)), page.end[halves].max(initial=0)
    inside = page.within(halves)
    has_titles = (page.inside("h1", "h2") & ~inside)[first:last].any()
    return np.asarray(inside & ~has_titles)


def _in_one_list(page: Measures, first: int, second: int) -> bool:
    box = page.owner[first]
    while page.end[box] <= second:
        box = page.parent[box]
    return bool(page.group[box] in (GROUP_OF["ul"], GROUP_OF["li"]))
