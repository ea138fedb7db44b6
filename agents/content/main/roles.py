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
    | {"navheader", "navfooter", "navlinks", "topnav", "subnav"},
    # Warnings, footnotes and the like, which belong to the text even in an `aside`.
    NOTE: {"admonition", "callout", "note", "warning", "caution", "tip", "important", "danger", "footnote"}
    | {"footnotes", "endnotes", "sidenote", "topic"},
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
_ANY_WORD = frozenset().union(*_WORDS.values())
_HUMP = re.compile(r"(?=[A-Z])(?:(?<=[a-z])|(?=.[a-z]))")
# These say what a part has, not what it is.
_ABOUT = re.compile(
    r"\b(?:tag|category|has|no|with)-[^\s\0]*|\bcomments?[-_](?:open|closed|enabled|disabled)\b"
)
_BODY = re.compile(r"(?:article|entry|post|story|news|blog)[-_]{0,2}(?:body|content|text)(?![-_\w])", re.I)


def roles_of(names: list[str]) -> Ints:
    """All in one text, which is several times quicker than one by one. No attribute holds a NUL."""
    text = _HUMP.sub(" ", _ABOUT.sub("", " \0".join(names))).encode("ascii", "replace").translate(NAMES)
    roles = []
    for name, words in zip(names, map(str.split, text.decode().split("\0")), strict=True):
        role = NONE
        if not _ANY_WORD.isdisjoint(words):
            role = next(role for role in _ORDER if not _WORDS[role].isdisjoint(words))
        if role in (NONE, MAYBE_ASIDE, NOTE) and words:
            role = BODY if _BODY.search(name) else MAIN if name.endswith(" main") else role
        roles.append(role)
    return np.array(roles)
