"""Reads a page whole, but for its navigation. That is right for a manual, where every line may matter."""

import re

import numpy as np
from turbohtml import Document

from .blocks import Outline
from .grams import Flags
from .measures import GROUP_OF, Measures
from .roles import MAIN, NAVIGATION, NOTE, TALK

_GENERATORS = re.compile(
    r"sphinx|docutils|docbook|mkdocs|doxygen|texi(?:nfo|2html|2any)|makeinfo|asciidoc|javadoc|rustdoc|docusaurus"
    r"|antora|gitbook|vitepress|vuepress|starlight|pandoc|groff|gtk-doc|publican|exdoc|bookdown|latex2html|docfx",
    re.IGNORECASE,
)
_FRAME = re.compile(
    r"(?<![a-z])(?:footer|contentinfo|related|search|cookie|consent|feedback|prev|next|skip)(?![a-z])|sphinxsidebar",
    re.IGNORECASE,
)
_MOST = 0.75  # of the page's prose, that its content region holds


def is_made_as_manual(document: Document) -> bool:
    return any(
        _GENERATORS.search(tag.attr("content") or "") for tag in document.select("meta[name=generator i]")
    )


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
        while region != page.parent[region] and _adds_no_frame(page, region, int(page.parent[region])):
            region = int(page.parent[region])
    frame = (role == NAVIGATION) | (role == TALK) | (page.hidden > 0)
    frame |= np.isin(group, [GROUP_OF[tag] for tag in ("nav", "footer", "form", "dialog", "noscript")]) & (
        role != NOTE
    )
    frame |= np.array([bool(box.names and _FRAME.search(box.names)) for box in outline.boxes])
    # A name is not believed of a box with code, or with much of the text.
    frame &= ~page.holding(region) & (page.totals(page.inside("pre")) == 0) & (held <= 0.4 * held[-1])
    chosen = ~page.within(frame) & ((2 * page.controls < page.size) | page.inside("h2"))
    chosen[: page.start[region]] = chosen[page.end[region] :] = False
    return np.asarray(chosen)


def _adds_no_frame(page: Measures, inner: int, outer: int) -> bool:
    """Whether what `outer` has beside `inner` is text, or marked as navigation, and not bare links."""
    beside = ~page.within(page.role == NAVIGATION) & ~page.inside("nav", "footer")
    beside[: page.start[outer]] = beside[page.end[outer] :] = beside[page.start[inner] : page.end[inner]] = (
        False
    )
    return bool(page.linked[beside].sum() <= 0.5 * page.size[beside].sum())
