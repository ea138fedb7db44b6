"""A page's main text: the blocks that are chosen from its outline."""

from itertools import compress
from typing import NamedTuple

from turbohtml import Document, Element

from .blocks import Block, Outline
from .choosing import choose
from .learned.model import Model, shipped_model
from .manual import is_made_as_manual
from .measures import Measures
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


def main_text(document: Document, by_trafilatura: bool = False, model: Model | None = None) -> MainText:
    outline = Outline(document.select_one("body") or Element("body"))
    if not outline.blocks:
        return MainText("", "", outline, [])
    page = Measures(outline, document)
    flags, page_type = choose(outline, page, model or shipped_model(), is_made_as_manual(document))
    if by_trafilatura:
        from .trafilatura_blocks import chosen_by_trafilatura

        found = chosen_by_trafilatura(outline) & ~page.inside("nav")  # it takes all of a very short page
        flags = found if found.any() else flags
    chosen = flags.tolist()
    return MainText(text_of(outline, chosen), page_type, outline, chosen)


def text_of(outline: Outline, chosen: list[bool]) -> str:
    """A line for each block, and for each link of a menu."""
    items = {box.start for box in outline.boxes if box.tag == "li"}
    lines = []
    for at in compress(range(len(chosen)), chosen):
        block = outline.blocks[at]
        if block.is_menu:
            menu = Outline(block.element, whole_menus=False)
            lines.append(text_of(menu, [True] * len(menu.blocks)))
        else:
            lines.append(f"- {block.text}" if at in items and block.tag in ("li", "p") else block.text)
    return "\n".join(lines)
