"""The short lines around a page's heading and at the end of its text, where its date and author are shown."""

import re
import unicodedata

from turbohtml import Element, Node

from ..main.blocks import Block
from ..main.main_text import MainText

_FOREIGN_TAGS = frozenset({"pre", "code", "samp", "kbd", "tt", "nav", "blockquote", "figcaption", "del"})
_FOREIGN = re.compile(
    r"related|recommend|popular|recent|latest|teaser|sidebar|breadcrumb|copyright|caption|\bprev|\bnext"
)
_COMMENT = re.compile(
    r"comment(?<!with-comment)(?<!has-comment)(?!ary|s?-(?:open|closed))|kommentar|repl(?:y|ies)|\breviews?\b"
)
_SITE_FOOTER = re.compile(r"(?:^| |site-|global-)footer(?: |$)")
# The names and dates on these kinds of page are mostly those of their items.
_UNSIGNED = ("listing", "collection", "product", "service")
_LONGEST = 200  # bytes of a line
_PROSE = 150  # bytes, from which a block of the main text is its body
_BEFORE, _AFTER, _AT_END = 5, 30, 8  # blocks


class Bylines:
    """`near` and `closing` are places among the blocks, with the likeliest first.

    `own` are the elements that hold the heading, or the main text on a page that has no heading.
    """

    def __init__(self, main: MainText, heading: int | None) -> None:
        self.blocks = blocks = main.blocks
        self.is_forum = main.page_type == "forum"
        self.is_signed = main.page_type not in _UNSIGNED
        self.boxes = main.outline.boxes
        count, chosen = len(blocks), main.chosen
        prose = next(
            (at for at in range(heading or 0, count) if chosen[at] and blocks[at].size > _PROSE), None
        )
        first = prose or heading or (chosen.index(True) if prose is None and True in chosen else 0)
        last = next((at for at in range(count - 1, first, -1) if chosen[at]), first)
        self.top = top = first if heading is None else heading
        # The names of these describe the whole page's layout, as `with-sidebar` does.
        self._around_text: set[Node] = set() if prose is None else set(blocks[prose].element.ancestors)
        self.own = self._around_text if heading is None else set(blocks[heading].element.ancestors)
        self.own |= {main.outline.body}
        above = range(top - 1, top - 1 - (_BEFORE if heading is not None else 3 * _BEFORE), -1)
        below = range(top, min(top + _AFTER, first + _AT_END))
        near = sorted([*below, *above], key=lambda at: at - top if at >= top else 2.5 * (top - at))
        self.near = self.short([*near, *range(first - _AT_END, first)] if self.is_signed else near[:_BEFORE])
        self.closing = self.short([*range(last - 3, last + _AT_END)] if self.is_signed else [])

    def short(self, places: list[int]) -> list[int]:
        blocks = self.blocks
        return [at for at in dict.fromkeys(places) if 0 <= at < len(blocks) and blocks[at].size <= _LONGEST]

    def around(self, node: Node) -> list[Element]:
        """The elements that hold the node and are not in `own`, inner first."""
        found = [node] if isinstance(node, Element) and node not in self.own else []
        for outer in node.ancestors:
            if outer in self.own or not isinstance(outer, Element):
                break
            found.append(outer)
        return found

    def is_foreign(self, node: Node) -> bool:
        """Whether the node is in code, a comment, or a part that tells of other pages or of the whole site."""
        for outer in self.around(node):
            names = names_of(outer)
            if outer.tag in _FOREIGN_TAGS or (outer not in self._around_text and _FOREIGN.search(names)):
                return True
            if not self.is_forum and _COMMENT.search(names):
                return True
            is_edge = outer.tag in ("aside", "footer") or _SITE_FOOTER.search(names)
            if is_edge and not outer.closest("article, main, .post, .entry, .hentry"):
                return True
        return False


def names_of(element: Element) -> str:
    names = f"{element.attr('class') or ''} {element.attr('id') or ''} {element.attr('itemprop') or ''}"
    return names[:300].lower()


def line_of(block: Block) -> str:
    """The block's text with a space between its elements, which a style sheet often sets apart."""
    return " ".join(unicodedata.normalize("NFKC", " ".join([node.data for node in block.nodes])).split())
