"""Reads a page whole, but for its navigation. That is right for a manual, where every line may matter."""

import re

import numpy as np
from turbohtml import Document

from .blocks import Box, Outline
from .completing import is_question
from .grams import Flags
from .measures import GROUP_OF, PROSE, Measures
from .roles import MAIN, NAVIGATION, NOTE, TALK, roles_of

_GENERATORS = re.compile(
    r"sphinx|docutils|docbook|mkdocs|doxygen|texi(?:nfo|2html|2any)|makeinfo|asciidoc|javadoc|rustdoc|docusaurus"
    r"|antora|gitbook|vitepress|vuepress|starlight|pandoc|groff|gtk-doc|publican|exdoc|bookdown|latex2html|docfx",
    re.IGNORECASE,
)
_FRAME = re.compile(
    r"(?<![a-z])(?:footer|contentinfo|related|search|cookie|consent|feedback|prev|next|skip)(?![a-z])"
    r"|sphinxsidebar|search(?:box|results)",
    re.IGNORECASE,
)
_BESIDE = re.compile(r"sidebar|(?<![a-z])toc(?![a-z])", re.IGNORECASE)
_CONTENTS = re.compile(r"(?:table of )?contents|on this page|目次|目录", re.IGNORECASE)
_LINK_BAR = re.compile(r" [|>»›/·] ")
_DATED = "meta[property='article:published_time'], time[datetime], textarea"
_PUBLISHED = "meta[property], script[type='application/ld+json'], time, textarea"
_MASTHEAD = 250  # bytes
_MOST = 0.75  # of the page's prose, that its content region holds


def is_made_as_manual(document: Document) -> bool:
    """By its generator, by the links on its headings, or as a static page with code or with a link to its chapter."""
    generators = [tag.attr("content") or "" for tag in document.select("meta[name=generator i]")]
    if any(map(_GENERATORS.search, generators)):
        return not document.select_one("meta[property='article:published_time']")
    if document.select_one("a.headerlink") or (not generators and document.select_one("a[accesskey=u i]")):
        return not document.select_one(_DATED)
    if generators or document.select_one(_PUBLISHED):
        return False
    blocks, spans = len(document.select("pre")), len(document.select("code, tt"))
    if document.select_one(
        "script[src*='//']"
    ):  # a blog has adverts or counters more often than a manual does
        return blocks > 1 or spans > 9
    return blocks > 0 or spans > 2 or document.select_one("link[rel=up], a[rel=up]") is not None


def whole_content(outline: Outline, page: Measures, likely: Flags) -> Flags:
    """The region that the markup names as the content, or else the least one around the `likely` blocks."""
    group, role = page.group, page.role
    held = page.totals(page.size * likely)
    holds_most = held >= _MOST * held[-1]
    named = holds_most & ((role == MAIN) | (group == GROUP_OF["main"]) | (group == GROUP_OF["article"]))
    if named.any():
        region = int(named.argmax())
    else:
        titles = page.totals(page.inside("h1") & ~page.inside("header", "nav"))
        region = int(((held >= 0.98 * held[-1]) & (titles >= min(titles[-1], 1))).argmax())
        # A page's only section, or its only list, has its heading and its siblings further out.
        while region != page.parent[region] and (
            page.end[region] - page.start[region] == 1
            or _adds_no_frame(page, region, int(page.parent[region]))
        ):
            region = int(page.parent[region])
    # A name is not believed of a box with code, or with much of the text.
    doubted = page.holding(region) | (page.totals(page.inside("pre")) > 0) | (held > 0.4 * held[-1])
    frame = _frame(outline, page) & ~doubted
    chosen = ~page.within(frame) & ((2 * page.controls < page.size) | page.inside("h2") | is_question(page))
    chosen[: page.start[region]] = chosen[page.end[region] :] = False
    if (chosen & (page.prose > 0)).any():
        chosen &= ~_contents(outline, page, chosen)
        _trim(page, chosen)
    _drop_masthead(page, chosen, frame)
    return np.asarray(chosen)


def _frame(outline: Outline, page: Measures) -> Flags:
    """The boxes that are navigation or the like, by their tags and names."""
    role, boxes = page.role, outline.boxes
    prose, size, linked = page.box_sums(np.array([page.prose, page.size, page.linked]))
    named = (role == NAVIGATION) | (role == TALK)
    named |= np.array([bool(box.names and _FRAME.search(box.names)) for box in boxes])
    for at in np.flatnonzero(named & (prose > 0)):
        named[at] = not _is_named_for_subject(boxes[at])
    beside = np.array([bool(box.names and _BESIDE.search(box.names)) for box in boxes])
    beside |= page.group == GROUP_OF["aside"]
    own = size - linked
    # On a page with no other text, the table of contents is the content.
    beside &= ((prose == 0) | (2 * linked > size)) & (linked > 0) & (own[-1] - own >= PROSE)
    tagged = np.isin(page.group, [GROUP_OF[tag] for tag in ("nav", "footer", "form", "dialog", "noscript")])
    return np.asarray(named | (page.hidden > 0) | ((tagged | beside) & (role != NOTE)))


def _is_named_for_subject(box: Box) -> bool:
    """Only its id has the word, as that of a section on cookies or on comments does."""
    element = box.element
    others = f"{element.attr('class') or ''} {element.attr('role') or ''}"
    if _FRAME.search(others) or roles_of([others])[0] in (NAVIGATION, TALK) or "footer" in box.names.lower():
        return False
    if element.select_one("form, time, [class*=comment-], [class~=comment]"):
        return False
    return box.tag == "a" or element.select_one("h1, h2, h3, h4, h5, h6, dt") is not None


def _contents(outline: Outline, page: Measures, chosen: Flags) -> Flags:
    """The lists of links to the page's own headings, with their titles."""
    size, linked, paragraphs = page.box_sums(np.array([page.size, page.linked, page.inside("p")], np.float32))
    lists = (page.group == GROUP_OF["ul"]) & (linked > 0.8 * size) & (paragraphs == 0)
    lists &= ~np.isin(page.group[page.parent], [GROUP_OF["li"], GROUP_OF["dd"]])
    headings = {page.texts[at] for at in np.flatnonzero(page.inside("h2"))}
    for at in np.flatnonzero(lists):
        links = outline.boxes[at].element.select("a[href]")
        before = page.texts[page.start[at] - 1]
        lists[at] = all((link.attr("href") or "").startswith("#") for link in links) and bool(
            _CONTENTS.fullmatch(before) or (len(links) > 2 and links[-1].text.strip() in headings)
        )
    found = page.within(lists)
    for at in np.flatnonzero((chosen & ~found)[:-1] & (found | ~chosen)[1:]):
        found[at] = bool(_CONTENTS.fullmatch(page.texts[at]))
    return found


def _trim(page: Measures, chosen: Flags) -> None:
    """Leaves out the site's name above the page's title, and the bars of links before and after the text."""
    is_text = chosen & (
        ((page.prose > 0) & (page.linked < page.size / 3)) | page.inside("pre", "li", "dd", "tr")
    )
    if not is_text.any():
        return
    first, last = np.flatnonzero(is_text)[[0, -1]]
    titles = np.flatnonzero((chosen & page.inside("h1") & (page.linked < page.size))[:first])
    if len(titles):
        chosen[: titles[0]] = False
    for at in np.flatnonzero(chosen & (page.linked > 0) & ~page.inside("h1", "h2")):
        if not first <= at <= last and _LINK_BAR.search(page.texts[at]):
            chosen[at] = False


def _drop_masthead(page: Measures, chosen: Flags, frame: Flags) -> None:
    """The few lines above the menu that comes before the page's title are the site's."""
    is_content = chosen & (page.inside("h1", "h2", "pre") | (page.in_title > 0.3))
    if is_content.any():
        menus = np.flatnonzero(page.within(frame)[: is_content.argmax()])
        if len(menus) and (page.size * chosen)[: menus[-1]].sum() < _MASTHEAD:
            chosen[: menus[-1]] = False


def _adds_no_frame(page: Measures, inner: int, outer: int) -> bool:
    """Whether what `outer` has beside `inner` is text, or marked as navigation, and not bare links."""
    beside = ~page.within(page.role == NAVIGATION) & ~page.inside("nav", "footer")
    beside[: page.start[outer]] = beside[page.end[outer] :] = beside[page.start[inner] : page.end[inner]] = (
        False
    )
    return bool(page.linked[beside].sum() <= 0.5 * page.size[beside].sum())
