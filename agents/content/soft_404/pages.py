"""Whether an HTML page is only a notice that it does not exist.

It needs the page alone, so the extractor, the spider and a replay agree, and the first such page is told too.
Two things must hold: the page says so, and it has next to nothing else. The plainer the first, the more it may have.
"""

import re
from collections.abc import Iterator
from itertools import islice

from turbohtml import Document, Element, Text

from ....schemas.urls import route_in, target_of
from .phrases import Saying, said_in, says_only_that

# The most bytes of content beside a heading that says only that, a statement anywhere, and a hint.
_BESIDE_HEADING, _BESIDE_STATEMENT, _BESIDE_HINT = 600, 300, 160
_MOST_TEXTS = 3000
_FEW_LINKS = 30
_HEADINGS = ("h1", "h2", "h3")
_INLINE = frozenset({"a", "b", "i", "em", "strong", "code", "tt", "span", "font", "small", "u", "mark"})
_UNSEEN = frozenset({"script", "style", "noscript", "template", "svg", "select", "textarea", "dialog"})
_AROUND = frozenset({"nav", "footer", "aside"})
_AROUND_NAME = re.compile(r"(?<![a-z])(?<!with-)(?<!has-)(?<!no-)(?:nav|navbar|menu|sidebar|footer)(?![a-z])")
_HIDING = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden")
_HIDING_CLASSES = frozenset({"hidden", "hide", "d-none", "is-hidden", "modal"})
_CONDITIONS = ("hidden", "v-if", "v-else", "v-else-if", "v-show", "v-cloak", "ng-if", "ng-show", "x-show")
_HOME = re.compile(r"/(?:index\.\w+)?")
_DECLARED = re.compile(r'"@type"\s*:\s*"Product"')


def is_soft_404(document: Document, url: str) -> bool:
    """`url` may be empty. The document is not changed."""
    if (url and not route_in(url) and _HOME.fullmatch(target_of(url))) or not (
        body := document.select_one("body")
    ):
        return False
    title = document.select_one("title")
    in_title = said_in(title.text) if title else Saying.NOTHING
    # Most pages are ruled out here, without a walk through their text.
    is_named = in_title or any(said_in(each.text) for each in islice(body.iter_elements(_HEADINGS), 4))
    if not is_named and next(islice(body.iter_elements("a"), _FEW_LINKS, None), None) is not None:
        return False
    # Where the page marks its content, the site's tagline and its consent banner do not count.
    mains = body.select("main, [role=main]")
    if len(mains) == 1 and any(says_only_that(each.text) for each in mains[0].select("h1")[:1]):
        body = mains[0]
    if not (blocks := _content(body)):
        return False
    size = sum(weight for _, _, weight in blocks)
    headings = [text for tag, text, _ in blocks if tag in _HEADINGS]
    # The first heading may be the site's name.
    if any(map(says_only_that, headings[:2])):
        # A page about the error has it in its address too.
        limit = _BESIDE_STATEMENT if "404" in url else _BESIDE_HEADING
    elif size > _BESIDE_STATEMENT or (title and _is_topic(title.text, headings)):
        return False
    elif in_title is Saying.STATEMENT:
        limit = _BESIDE_STATEMENT
    else:
        said = max(in_title, *map(said_in, headings[:2]), Saying.NOTHING)
        in_text = [said_in(text) for tag, text, _ in blocks if tag not in (*_HEADINGS, "li", "td", "pre")]
        is_stated = Saying.STATEMENT in in_text
        if is_stated and (said or len(headings) <= 1):
            limit = _BESIDE_STATEMENT if said else _BESIDE_HINT
        elif (said or in_text == [Saying.HINT] * len(blocks)) and not ("404" in url or _shows_media(body)):
            limit = _BESIDE_HINT
        else:
            return False
    declared = (script.text for script in document.select("script[type='application/ld+json']"))
    return size <= limit and not any(map(_DECLARED.search, declared))


def _is_topic(title: str, headings: list[str]) -> bool:
    """Whether a heading goes on from the statement, as in "Page not found: five causes"."""
    return any(said_in(heading) is Saying.STATEMENT and heading in title for heading in headings)


def _shows_media(body: Element) -> bool:
    return any(
        not each.closest("header, nav, footer, a") for each in body.select("img, video, audio, iframe")
    )


def _content(body: Element) -> list[tuple[str, str, int]] | None:
    """Each block's tag, text and weight, without menus and what is hidden. None once there is too much."""
    blocks: dict[Element, tuple[list[str], list[int]]] = {}
    total = 0
    for count, (block, text, is_link) in enumerate(islice(_texts(body), _MOST_TEXTS), 1):
        # Such a page often suggests others, so links count for less.
        weight = len(" ".join(text.split()).encode()) // (3 if is_link else 1)
        if (total := total + weight) > _BESIDE_HEADING or count == _MOST_TEXTS:
            return None
        texts, weights = blocks.setdefault(block, ([], []))
        texts.append(f". {text}. " if is_link and block.tag not in _HEADINGS else text)
        weights.append(weight)
    return [
        (block.tag, " ".join(" ".join(texts).split()), sum(weights))
        for block, (texts, weights) in blocks.items()
    ]


def _texts(body: Element) -> Iterator[tuple[Element, str, bool]]:
    """Each text that is shown, with its block and whether it is in a link."""
    stack = [(iter(body.children), body, False)]
    while stack:
        children, block, is_link = stack[-1]
        node = next(children, None)
        if node is None:
            stack.pop()
        elif isinstance(node, Text) and node.data.strip():
            yield block, node.data, is_link
        elif isinstance(node, Element) and not _is_left_out(node):
            inner = block if node.tag in _INLINE else node
            stack.append((iter(node.children), inner, is_link or node.tag == "a"))


def _is_left_out(element: Element) -> bool:
    if element.tag in _UNSEEN:
        return True
    classes = (element.attr("class") or "").lower()
    if element.tag in _AROUND or _AROUND_NAME.search(f"{classes} {element.attr('id') or ''}".lower()):
        # A wrapper may be named after its sidebar, and an element with no end tag holds the rest of the page.
        return element.select_one("main, article, h1") is None
    is_hidden = (
        any(element.attr(name) is not None for name in _CONDITIONS)
        or bool(_HIDING.search(element.attr("style") or ""))
        or not _HIDING_CLASSES.isdisjoint(classes.split())
    )
    # A script may yet show hidden content, so much of it counts as content.
    return is_hidden and len(element.text.strip()) <= _BESIDE_STATEMENT
