"""Reads a page as a plain article: one element holds most of its prose, and little else."""

from typing import NamedTuple

import numpy as np

from .grams import Flags
from .measures import GROUP_OF, PROSE, Measures
from .roles import ASIDE, BODY, MAYBE_ASIDE, NAVIGATION, NOTE, TALK

_ENOUGH = 400  # bytes of prose, under which nothing is certain
_SHARE = 0.7  # of the page's prose that the element must hold
_PURITY = 0.3  # of the element's text that must be prose
_NEARLY = 0.9  # of the best element's score, from which an element inside it is preferred
_NEARLY_MARKED = 0.8  # the same for one that is marked as an article's body
_RIVAL = 0.6  # of the element's prose, that a part which is marked as the article must have
_DISHES = 4  # lines that a restaurant's menu has at least
_MOST_ASIDE = 0.4  # of the page's prose, past which a part's name is not believed


class Article(NamedTuple):
    kept: Flags  # the blocks that are in no menu, comment or advert
    chosen: Flags
    share: float  # of the kept prose that is chosen
    is_certain: bool
    is_marked: bool  # the markup names it as an article's body


def _groups(*tags: str) -> Flags:
    wanted = np.zeros(len(GROUP_OF), bool)
    wanted[[GROUP_OF[tag] for tag in tags]] = True
    return wanted


_RUNNING = _groups("p", "li", "tr", "pre", "dd", "blockquote", "h1", "h2")
_HEADING = _groups("h1", "h2")
_CHROME = _groups("nav", "footer", "aside", "dialog", "noscript")
_BESIDE = _groups("figcaption", "form")


def article_of(page: Measures) -> Article:
    group = page.group[page.owner]
    is_running, is_heading = _RUNNING[group], _HEADING[group]
    kept, doubts = _without_asides(page)
    size, prose = page.size, page.prose * kept
    # Short lines are in articles too, as headings, lists and tables. Links seldom are.
    worth = np.where(
        prose > 0, prose, np.where(2 * page.linked >= size, -size, np.where(is_running, size, -size) / 2)
    )
    worths, held = page.box_sums(np.array([worth * kept, prose]))
    marked = (page.role == BODY) & (held > 0)
    best = int(worths.argmax())
    near = worths >= worths[best] * np.where(marked, _NEARLY_MARKED, _NEARLY)
    main = int((near & page.held_by(best)).argmax()) if worths[best] > 0 else best

    while page.end[main] - page.start[main] == 1 and not marked[main] and main != page.parent[main]:
        main = int(page.parent[main])  # a lone paragraph has its heading and its short neighbours beside it

    is_link = page.linked > 0.8 * size
    for at in np.flatnonzero(is_link & kept):
        is_link[at] = not page.texts[at].startswith(("http://", "https://"))
    # Headings are often links, to themselves or to what their section is about.
    heads_text = is_heading & np.append((is_running & ~is_link)[1:], False)
    chosen = kept & (~is_link | heads_text)
    chosen[: page.start[main]] = chosen[page.end[main] :] = False
    _trim(page, chosen, (size >= PROSE) | is_running, is_heading)

    holders = page.holding(main)
    is_certain = (
        held[main] >= max(_ENOUGH / (1 + marked[main]), _SHARE * held[-1], _PURITY * size[chosen].sum())
        and not (doubts & (holders | page.held_by(main))).any()
        and not any(
            named.any() and not (named & (holders | (held >= _RIVAL * held[main]))).any()
            for named in (marked, (page.group == GROUP_OF["article"]) & (held > 0))
        )
    )
    is_marked = bool((marked & (holders | (held >= _RIVAL * held[main]))).any())
    return Article(kept, chosen, float(held[main] / (held[-1] + 1)), bool(is_certain), is_marked)


def _trim(page: Measures, chosen: Flags, is_text: Flags, is_heading: Flags) -> None:
    """Leaves out the labels and dates before and after the text, and the headings of what was left out."""
    texts = np.flatnonzero(chosen & is_text & ~is_heading)
    if len(texts):
        # Lines that only `br` parts belong with the prose of their element.
        others = (page.owner != page.owner[texts[0]]) & (page.owner != page.owner[texts[-1]])
        first = int((chosen & is_text).argmax())
        chosen[:first] &= ~others[:first]
        chosen[texts[-1] + 1 :] &= ~others[texts[-1] + 1 :]


def _without_asides(page: Measures) -> tuple[Flags, Flags]:
    """For each block whether it stays, and the boxes that are named as asides but are too large to believe."""
    role = page.role
    chrome = (_CHROME[page.group] & (role != NOTE)) | (page.hidden > 0)
    kept = ~page.within(chrome) & (2 * page.controls < page.size)
    in_title = page.inside("h1")
    if page.linked[0] == page.size[0] and not in_title[0] and (page.start[role == NAVIGATION] == 1).any():
        kept[0] = False  # the site's name, before its menu
    titles = kept & in_title
    has_title, prose = page.box_sums(
        np.array([titles & (titles.cumsum() <= 3), page.prose * kept], np.float32)
    )
    talk = (role == TALK) & (has_title == 0)
    doubts = np.zeros(len(role), bool)
    if talk.any():
        if (marked := (role == BODY) & (prose > 0)).any():  # it may wrap the article too
            doubts = talk & (page.start <= page.start[marked].min()) & (page.end >= page.end[marked].max())
        kept &= ~page.within(talk & ~doubts)
        prose = page.totals(page.prose * kept)
    named = role == ASIDE
    if (
        menus := role == NAVIGATION
    ).any():  # one of several lines, without links or buttons, is a restaurant's
        named |= menus & ((page.totals(page.linked + page.controls) > 0) | (page.end - page.start < _DISHES))
    asides = (
        named | ((role == MAYBE_ASIDE) & (has_title == 0)) | (role == TALK) | _BESIDE[page.group]
    ) & ~talk
    small = prose <= _MOST_ASIDE * prose[-1]
    return kept & ~page.within(asides & small), doubts | (named & ~small & (has_title == 0))
