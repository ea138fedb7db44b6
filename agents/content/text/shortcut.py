"""A page's main text where its structure leaves no doubt: one element holds most of its prose, and little else.

It costs a tenth of what trafilatura does, which reads every page that this is unsure of.
"""

import re
from collections.abc import Iterable
from itertools import accumulate
from operator import mul

from selectolax.lexbor import LexborHTMLParser

from .outline import Block, Box, Outline

_HEADINGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6"})
_HUMP = re.compile(r"(?=[A-Z])(?:(?<=[a-z])|(?=.[a-z]))")
_LETTERS = bytes(code if not code or bytes([code]).isalpha() else 32 for code in range(256)).lower()
# In classes, ids and roles. Talk may be longer than the text that it is about; other asides may not.
_TALK = frozenset({"comment", "comments", "commentlist", "respond", "disqus", "kommentare", "trackback"})
_ASIDE = frozenset(
    {
        *("nav", "navi", "navigation", "navbar", "menu", "breadcrumb", "breadcrumbs", "pagination", "pager"),
        *("footer", "contentinfo", "complementary", "copyright", "disclaimer", "sharedaddy", "related"),
        *("relatedposts", "recommended", "recommend", "teaser", "popular", "trending", "ranking", "outbrain"),
        *("taboola", "promo", "banner", "advert", "advertisement", "sponsored", "newsletter", "subscribe"),
        *("signup", "login", "cookie", "cookies", "consent", "gdpr", "onetrust", "modal", "popup", "author"),
        *("byline", "bio", "postmetadata", "caption", "credit", "credits", "cta"),
    }
)
# These name the layout or the article just as often, so they count only on a small part.
_MAYBE_ASIDE = frozenset(
    {"sidebar", "side", "share", "sharing", "social", "sns", "tags", "ad", "ads", "meta", "metadata"}
    | {"paywall", "subscription", "dialog"}
)
_ANY_KIND = _TALK | _ASIDE | _MAYBE_ASIDE
# These say what a part has, not what it is.
_ABOUT = re.compile(r"\b(?:tag|category|has|no|with)-\S*|\bcomments?[-_](?:open|closed|enabled|disabled)\b")
_MARKED = re.compile(
    r"(?:article|entry|post|story|news|blog)[-_]{0,2}(?:body|content|text)(?![-_\w])", re.IGNORECASE
)

_PROSE = 60  # bytes outside links, from which a block is prose
_ENOUGH = 400  # bytes of prose, under which nothing is certain
_SHARE = 0.7  # of the page's prose that the element must hold
_PURITY = 0.3  # of the element's text that must be prose
_NEARLY = 0.9  # of the best element's score, from which an element inside it is preferred
_NEARLY_MARKED = 0.8  # the same for one that is marked as an article's body
_RIVAL = 0.6  # of the element's prose, that a part which is marked as the article must have
_MOST_ASIDE = 0.4  # of the page's prose, past which a part's name is not believed
_MENU = 4  # links in a row, with nothing between them
_RUNNING = frozenset({"p", "li", "tr", "pre", "dd", "dt", "blockquote", *_HEADINGS})


class _Sums:
    """The total of a number for each block, over any box."""

    def __init__(self, numbers: Iterable[float], kept: list[bool]) -> None:
        self._before = [0, *accumulate(map(mul, numbers, kept))]
        self.total = self._before[-1]

    def __getitem__(self, box: Box) -> float:
        return self._before[box.end] - self._before[box.start]


def certain_text(page: LexborHTMLParser) -> str:
    """Empty if it is not certain. The page then loses what is certainly not its text, to spare the next reader."""
    if (body := page.body) is None:
        return ""
    try:
        outline = Outline(body)
    except RecursionError:
        return ""
    blocks = outline.blocks
    sizes = list(map(_prose_in, blocks))
    marked = _marked(outline.boxes, _Sums(sizes, [True] * len(sizes)))
    kept, doubts = _without_asides(outline, sizes, marked)
    prose = _Sums(sizes, kept)
    if prose.total >= _ENOUGH and (text := _text_of_main(outline, sizes, kept, prose, doubts, marked)):
        return text
    links = _Sums(map(_is_link, blocks), [prose.total > 0] * len(blocks))
    menus = [box.node for box in outline.boxes if links[box] == box.end - box.start >= _MENU]
    for node in (*outline.blanks, *menus):
        if node.tag != "body":
            node.replace_with(" ")
    return ""


def _marked(boxes: list[Box], prose: _Sums) -> list[Box]:
    """Those with prose that the markup names as an article's body."""
    return [box for box in boxes if prose[box] and _MARKED.search(box.names)]


def _text_of_main(
    outline: Outline, sizes: list[int], kept: list[bool], prose: _Sums, doubts: list[Box], marked: list[Box]
) -> str:
    blocks = outline.blocks
    main = _main_box(outline.boxes, _Sums(map(_worth, blocks, sizes), kept))
    chosen = [
        blocks[at]
        for at in range(main.start, main.end)
        if kept[at] and (not _is_link(blocks[at]) or _heads_text(blocks, at))
    ]
    if prose[main] < max(_ENOUGH, _SHARE * prose.total, _PURITY * sum(each.size for each in chosen)):
        return ""
    if any(_holds(box, main) or _holds(main, box) for box in doubts):
        return ""
    articles = [box for box in outline.boxes if box.tag == "article"]
    if _rivals(articles, main, prose) or _rivals(marked, main, prose):
        return ""
    return "\n".join(
        f"- {each.text}" if each.box.tag == "li" and blocks[each.box.start] is each else each.text
        for each in _trimmed(chosen)
    )


def _prose_in(block: Block) -> int:
    own = block.size - block.linked
    return own if own >= _PROSE and own > block.linked else 0


def _is_link(block: Block) -> bool:
    return block.linked > 0.8 * block.size and not block.text.startswith(("http://", "https://"))


def _heads_text(blocks: list[Block], at: int) -> bool:
    """Headings are often links, to themselves or to what their section is about."""
    following = blocks[at + 1 : at + 2]
    return blocks[at].box.tag in _HEADINGS and any(
        each.box.tag in _RUNNING and not _is_link(each) for each in following
    )


def _worth(block: Block, prose: int) -> float:
    """Short lines are in articles too, as headings, lists and tables. Links seldom are."""
    if prose:
        return prose
    if 2 * block.linked >= block.size:
        return -block.size
    return block.size / 2 if block.box.tag in _RUNNING else -block.size / 2


def _holds(outer: Box, inner: Box) -> bool:
    return outer.start <= inner.start and inner.end <= outer.end


def _main_box(boxes: list[Box], worth: _Sums) -> Box:
    best = max(boxes, key=worth.__getitem__)
    top = worth[best]
    near = [box for box in boxes if worth[box] >= top * _NEARLY_MARKED and _holds(best, box)]
    return next((box for box in near if worth[box] >= top * _NEARLY or _MARKED.search(box.names)), best)


def _rivals(named: list[Box], main: Box, prose: _Sums) -> bool:
    """Whether the markup names another part as the article, or several, as a feed's or a forum's does."""
    parts = [box for box in named if prose[box]]
    return bool(parts) and not any(_holds(box, main) or prose[box] >= _RIVAL * prose[main] for box in parts)


def _trimmed(blocks: list[Block]) -> list[Block]:
    """Without the labels and dates before and after the text, or the headings of what was left out."""
    texts = [at for at, each in enumerate(blocks) if each.size >= _PROSE or each.box.tag in _RUNNING]
    last = max((at for at in texts if blocks[at].box.tag not in _HEADINGS), default=texts[-1])
    # Lines that only `br` parts belong with the prose of their element.
    first, owners = texts[0], (blocks[texts[0]].box, blocks[last].box)
    while first and blocks[first - 1].box in owners:
        first -= 1
    while last + 1 < len(blocks) and blocks[last + 1].box in owners:
        last += 1
    return blocks[first : last + 1]


def _without_asides(outline: Outline, sizes: list[int], marked: list[Box]) -> tuple[list[bool], list[Box]]:
    """For each block whether it stays, and the boxes that are named as asides but are too large to believe."""
    kept = [True] * len(sizes)
    titles = [box for box in outline.boxes if box.tag == "h1"][:3]
    kinds = _kinds_of(list({box.names for box in outline.boxes}))
    asides, doubts = [], []
    for box in outline.boxes:
        if kinds[box.names] is _TALK and not any(_holds(box, title) for title in titles):
            if marked and all(_holds(box, each) for each in marked):  # it may wrap the article too
                doubts.append(box)
            else:
                kept[box.start : box.end] = [False] * (box.end - box.start)
        elif kinds[box.names] or box.tag in ("figcaption", "form"):
            asides.append(box)
    prose = _Sums(sizes, kept)
    for box in asides:
        if prose[box] <= _MOST_ASIDE * prose.total:
            kept[box.start : box.end] = [False] * (box.end - box.start)
        elif kinds[box.names] is _ASIDE and not any(_holds(box, title) for title in titles):
            doubts.append(box)
    return kept, doubts


def _kinds_of(names: list[str]) -> dict[str, frozenset[str] | None]:
    """All in one text, which is several times quicker than one by one. No attribute holds a NUL."""
    text = _HUMP.sub(" ", _ABOUT.sub("", " \0".join(names))).encode("ascii", "replace").translate(_LETTERS)
    kinds: dict[str, frozenset[str] | None] = dict.fromkeys(names)
    for each, words in zip(names, map(str.split, text.decode().split("\0")), strict=bool(names)):
        if not _ANY_KIND.isdisjoint(words):
            kinds[each] = next(kind for kind in (_TALK, _ASIDE, _MAYBE_ASIDE) if not kind.isdisjoint(words))
    return kinds
