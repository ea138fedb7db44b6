"""Cuts a page's tree down to its chosen blocks, so that Markdown has the same content as the text."""

from itertools import accumulate

from turbohtml import Element

from .blocks import NEVER_TEXT, Outline

_NEVER_TEXT = ", ".join(sorted(NEVER_TEXT))
_AROUND_CONTENT = "nav, header, footer, aside, form, button, noscript, [hidden]"


def pruned(outline: Outline, chosen: list[bool]) -> Element:
    """The body, changed in place. Pictures stay where they stand among the chosen blocks."""
    before = [0, *accumulate(chosen)]
    holders = [box for box in outline.boxes if before[box.end] > before[box.start]]
    unshown = list(outline.unshown)
    for block, is_chosen in zip(outline.blocks, chosen, strict=True):
        if is_chosen and block.is_menu:
            unshown += Outline(block.element, whole_menus=False).unshown
        elif not is_chosen:
            for node in block.nodes:
                node.data = ""
    kept = {box.element for box in holders}
    for box in outline.boxes:
        if box.element not in kept and box.tag != "body":
            if box.tag in ("td", "th") or box.tag == "a":
                box.element.remove("img")
            else:
                box.element.extract()
    for element in unshown:
        element.extract()
    outline.body.remove(_NEVER_TEXT)
    whole = next((box.element for box in holders if before[box.end] - before[box.start] == before[-1]), None)
    if whole is not None:
        _drop_pictures_outside(whole, outline.body, kept)
    return outline.body


def _drop_pictures_outside(whole: Element, body: Element, kept: set[Element]) -> None:
    """A logo or a banner has no text, so no block was left out with it."""
    if whole.tag in ("p", "pre") and isinstance(whole.parent, Element):
        whole = whole.parent
    inside = set(whole.select("img"))
    for part in whole.select(_AROUND_CONTENT):
        if part not in kept:
            part.remove("img")
    for picture in body.select("img"):
        if picture not in inside:
            picture.extract()
