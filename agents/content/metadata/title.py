"""A page's title: its heading where `<title>` or the declared title agrees, and else one of those."""

import re
from typing import NamedTuple

from turbohtml import Document

from ..main.blocks import Box
from ..main.main_text import MainText
from .declared import Declared, plain

_SEPARATOR = re.compile(
    r"( [-–—·•»«›>/~:]{1,2} | ?[|｜] ?|(?<=[^\x00-\u2e7f])(?:[_－]|--?)|[_－](?=[^\x00-\u2e7f]))"
)
_NOT_LETTERS = re.compile(r"[\W_]+")
_WORD = re.compile(r"[\u2e80-\ud7ff]|[^\W_\u2e80-\ud7ff]+")
_HOST = re.compile(r"https?://(?:www\.)?([^/:?#]+)")
_LOGO = re.compile(r"logo|brand\b|(?:site|blog)[-_]?(?:title|name)")
_HOME = re.compile(r"(?:https?://[^/]+/?|/)(?:index\.\w+)?")
_LONGEST = 300  # characters of a heading
_AGREEING = 0.5  # of a title's words
_MOST_PARTS = 20  # of a title, with its separators, that are compared with the site's names


class Title(NamedTuple):
    text: str
    at: int | None  # the place of the page's heading among its blocks


def title_of(document: Document, main: MainText, declared: Declared, url: str) -> Title:
    own = next((plain(tag.text) for tag in document.select("title") if not tag.closest("svg")), "")
    sites = {_letters(name) for name in {*declared.site_names, *_names_of_host(url)} if name}
    short = _without_site(own, sites)
    stated = [
        _without_site(each, sites)
        for each in dict.fromkeys(
            [declared.meta("og:title"), declared.meta("twitter:title"), *declared.linked("headline")[:1]]
        )
        if each and _letters(each) not in sites and not _is_site_part(each, own)
    ]
    titles = list(filter(None, dict.fromkeys([short, *stated])))
    wholes = {_letters(each) for title in titles for each in {title, max(_SEPARATOR.split(title), key=len)}}

    boxes = [box for box in main.outline.boxes if box.tag in ("h1", "h2", "h3")]
    first = [
        (text, box.start)
        for box in [box for box in boxes if box.tag == "h1"][:12]
        if (text := _text_of(box, main))
        and (text == own or _letters(text) not in sites)
        and not _is_logo(box)
        and (not _is_site_part(text, own) or box.element.closest("article, main"))
    ]
    heading = _agreeing(first, titles, wholes)
    if heading and heading.text in (short, *stated):
        return heading
    lower = [(_text_of(box, main), box.start) for box in boxes if box.tag != "h1"][:12]
    opening, *later = map(_letters, _SEPARATOR.split(own)[::2])
    # In "Page | Section | Site", the section often has the `h1`, and the page a lower heading after it.
    if not heading or _letters(heading.text) in later:
        top = (heading and heading.at) or 0
        named = [Title(text, at) for text, at in lower if text and at >= top and _letters(text) == opening]
        if later and opening not in sites and any(main.chosen[at or 0] for _, at in named):
            return named[0]
    if heading:
        return heading
    for text, at in lower:
        if text and _letters(text) in wholes - sites:
            return Title(text, at)

    place = next((at for _, at in first if main.chosen[at]), first[0][1] if first else None)
    shown = _words(" ".join([own, *(text for text, _ in first + lower)]))
    for each in stated:
        if not own or _share(each, shown) >= _AGREEING:
            return Title(each, place)
    if first and _letters(short) in sites:
        return Title(*first[0])
    return Title(short, place)


def _agreeing(headings: list[tuple[str, int]], titles: list[str], wholes: set[str]) -> Title | None:
    """The heading that is one of the titles, or else the one that has the greatest share of their words."""
    for text, at in headings:
        if not titles or _letters(text) in wholes:
            return Title(text, at)
    known = _words(" ".join(titles))
    best = max(headings, key=lambda heading: _share(heading[0], known), default=None)
    return Title(*best) if best and _share(best[0], known) >= _AGREEING else None


def _text_of(heading: Box, main: MainText) -> str:
    text = " ".join(
        [block.text for block in main.blocks[heading.start : min(heading.end, heading.start + 5)]]
    )
    return text.replace("\xad", "") if len(text) <= _LONGEST else ""


def _is_logo(heading: Box) -> bool:
    link = heading.element.select_one("a") or heading.element.closest("a")
    return bool(_LOGO.search(heading.names.lower()) or (link and _HOME.fullmatch(link.attr("href") or "")))


def _names_of_host(url: str) -> list[str]:
    labels = match[1].split(".") if (match := _HOST.match(url)) else [""]
    return [".".join(labels), labels[0] if len(labels) < 3 else labels[1], ".".join(labels[-2:])]


def _without_site(title: str, sites: set[str]) -> str:
    """Where the site's name is not known, it is taken to be a last part that is shorter than the rest."""
    parts = _SEPARATOR.split(title)
    if not 1 < len(parts) < _MOST_PARTS:
        return title
    if _letters(parts[0]) in sites:
        return "".join(parts[2:]) or title
    for at in range(2, len(parts), 2):
        if _letters(parts[at]) in sites or _letters("".join(parts[at:])) in sites:
            return "".join(parts[: at - 1]) or title
    if len(parts[-1]) < len(rest := "".join(parts[:-2])):
        # Chinese sites chain the names of their sections to the title with underscores.
        return parts[0] if parts[1] == "_" and parts[0] == max(parts, key=len) else rest
    return title


def _is_site_part(text: str, title: str) -> bool:
    """Whether the text is only the short part that `<title>` ends in, where sites put their name."""
    if text == title or not title.casefold().endswith(text.casefold()):
        return False
    parts = _SEPARATOR.split(title)
    return (
        len(parts) > 1
        and _letters(parts[-1]) == _letters(text) != _letters(parts[0])
        and len(text) < max(20, len(title) / 2)
    )


def _letters(text: str) -> str:
    return _NOT_LETTERS.sub("", text).casefold()


def _words(text: str) -> set[str]:
    """Each character of Chinese, Japanese and Korean counts as a word."""
    return set(_WORD.findall(text.casefold()))


def _share(text: str, known: set[str]) -> float:
    words = _words(text)
    return len(words & known) / max(len(words), 1)
