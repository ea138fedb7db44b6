"""A page's main text: the blocks that are chosen from its outline."""

from typing import NamedTuple

from turbohtml import Document, Element

from .blocks import Block, Outline
from .pruning import pruned


class MainText(NamedTuple):
    text: str
    page_type: str
    outline: Outline
    chosen: list[bool]

    @property
    def blocks(self) -> list[Block]:
        """All of the page's, chosen or not."""
        return self.outline.blocks

    def subtree(self) -> Element:
        """Changes the document, so it is the last use of it."""
        return pruned(self.outline, self.chosen)


def main_text(document: Document) -> MainText:
    outline = Outline(document.select_one("body") or Element("body"))
    chosen = [True] * len(outline.blocks)
    for box in outline.boxes:
        if box.hidden or box.tag in ("nav", "footer", "aside", "header", "form"):
            chosen[box.start : box.end] = [False] * (box.end - box.start)
    chosen = chosen if any(chosen) else [True] * len(chosen)
    return MainText(text_of(outline, chosen), "article", outline, chosen)


def text_of(outline: Outline, chosen: list[bool]) -> str:
    items = {box.start for box in outline.boxes if box.tag == "li"}
    return "\n".join(
        f"- {block.text}" if at in items and block.tag in ("li", "p") else block.text
        for at, block in enumerate(outline.blocks)
        if chosen[at]
    )
