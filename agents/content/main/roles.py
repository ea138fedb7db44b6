"""What the words of an element's class, id and role say that it is."""

import re

import numpy as np

from .grams import NAMES, Ints

NONE, TALK, ASIDE, MAYBE_ASIDE, BODY, NOTE, MAIN, NAVIGATION = range(8)

_WORDS = {
    # Talk may be longer than the text that it is about; other asides may not.
    TALK: {"comment", "comments", "commentlist", "respond", "disqus", "kommentare", "trackback"},
    NAVIGATION: {
        "nav",
        "navi",
        "navigation",
        "navbar",
        "menu",
        "breadcrumb",
        "breadcrumbs",
        "pagination",
        "pager",
    }
    | {"navheader", "navfooter", "navlinks", "topnav", "subnav"}
    | {"gnav", "gnavi", "globalnav", "globalnavi", "pankuzu", "topicpath"},
    # Warnings, footnotes and the like, which belong to the text even in an `aside`.
    NOTE: {"admonition", "callout", "note", "warning", "caution", "tip", "important", "danger", "footnote"}
    | {"footnotes", "fn", "ftn", "endnotes", "sidenote", "topic"},
    ASIDE: {"footer", "contentinfo", "complementary", "copyright", "disclaimer", "sharedaddy", "related"}
    | {"relatedposts", "recommended", "recommend", "teaser", "popular", "trending", "ranking", "outbrain"}
    | {"taboola", "promo", "banner", "advert", "advertisement", "sponsored", "newsletter", "subscribe"}
    | {"signup", "login", "cookie", "cookies", "consent", "gdpr", "onetrust", "modal", "popup", "author"}
    | {"byline", "bio", "postmetadata", "caption", "credit", "credits", "cta"},
    # These name the layout or the article just as often, so they count only on a small part.
    MAYBE_ASIDE: {
        "sidebar",
        "side",
        "share",
        "sharing",
        "social",
        "sns",
        "tags",
        "ad",
        "ads",
        "meta",
        "metadata",
    }
    | {"paywall", "subscription", "dialog"},
}
_ORDER = (TALK, NAVIGATION, ASIDE, NOTE, MAYBE_ASIDE)
_BETWEEN = " \0 "
_RANKS = {word.encode(): rank for rank, role in enumerate(_ORDER) for word in _WORDS[role]}
# These say what a part has, not what it is.
_ABOUT = re.compile(
    rb" (?:(?:tag|category|has|no|with)-[^ ]*|comments?[-_](?:open|closed|enabled|disabled)\b)"
)
_BODY = re.compile(r"(?:article|entry|post|story|news|blog)[-_]{0,2}(?:body|content|text)(?![-_\w])", re.I)
# In Japanese shops, a product's "comment" is its description.
_SELLERS_COMMENT = re.compile(r"(?:item|goods|product|main|shop|staff)[-_]?comment\b", re.IGNORECASE)
_IN_BODY = frozenset({b"article", b"entry", b"post", b"story", b"news", b"blog", b"main"})
_IN_BODY |= {first + last for first in _IN_BODY for last in (b"body", b"content", b"text")}
_TELLING = _IN_BODY | frozenset(_RANKS)


def roles_of(names: list[str]) -> Ints:
    """All in one text, which is several times quicker than one by one. No attribute holds a NUL."""
    text = _ABOUT.sub(b"", f" {_BETWEEN.join(names)} ".encode("ascii", "replace"))
    roles = np.zeros(len(names), np.intp)
    for at, words in enumerate(map(bytes.split, _part_humps(text).translate(NAMES).split(b"\0"))):
        if _TELLING.isdisjoint(words):
            continue
        ranks = [_RANKS[word] for word in words if word in _RANKS]
        role = _ORDER[min(ranks)] if ranks else NONE
        if role == TALK and _SELLERS_COMMENT.search(names[at]):
            role = NONE
        if role in (NONE, MAYBE_ASIDE, NOTE):
            role = BODY if _BODY.search(names[at]) else MAIN if names[at].endswith(" main") else role
        roles[at] = role
    return roles


def _part_humps(text: bytes) -> bytes:
    """Puts a space before each capital that begins a word, as in `relatedPosts`."""
    codes = np.frombuffer(text, np.uint8)
    is_lower = codes >= ord("a")
    humps = (codes[1:-1] >= ord("A")) & (codes[1:-1] <= ord("Z")) & (is_lower[:-2] | is_lower[2:])
    return np.insert(codes, np.flatnonzero(humps) + 1, ord(" ")).tobytes() if humps.any() else text
