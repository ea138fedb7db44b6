"""An outline as arrays: what can be counted of its blocks and boxes without a model."""

import re
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from turbohtml import Document

from .blocks import HEADINGS, Outline
from .grams import NAMES, WORDING, Flags, Floats, Grams, Ints
from .roles import roles_of

PROSE = 60  # bytes outside links, from which a block is prose
_TOPIC_BUCKETS = 1 << 14
_OPENING = 100  # characters of a block whose wording is weighed

TAG_GROUPS = (
    *({"p"}, {"h1"}, HEADINGS - {"h1"}, {"li"}, {"tr"}, {"td", "th"}, {"pre"}, {"dd", "dt"}, {"blockquote"}),
    *(
        {"figure"},
        {"figcaption"},
        {"ul", "ol"},
        {"nav"},
        {"header"},
        {"footer"},
        {"aside"},
        {"main"},
        {"article"},
        {"section"},
    ),
    *({"form"}, {"details"}, {"noscript"}, {"dialog"}, {"a"}),
)
GROUP_OF = {tag: number for number, tags in enumerate(TAG_GROUPS) for tag in tags}
_OTHER = len(TAG_GROUPS)

# Characters are counted by kind, and a block's first and last are given by their kind's number.
_KINDS = (".!?。！？؟।", ",;、，،", "0123456789", "$€£¥￥円元₹", ":：", "|>»›·•/→", "\"'”’」』)）]", "…")
_UPPER, _WIDE = len(_KINDS), len(_KINDS) + 1
KINDS = _WIDE + 2
DIGITS, _CURRENCY = 2, 3
COUNTED = [0, 1, 2, 3, 4, 5, _UPPER, _WIDE]  # the kinds whose share tells something
_KIND_OF = np.full(0x10000, _WIDE + 1, np.intp)
_KIND_OF[0x2E80:] = _WIDE
_KIND_OF[[code for code in range(0x500) if chr(code).isupper()]] = _UPPER
for _number, _characters in enumerate(_KINDS):
    _KIND_OF[list(map(ord, _characters))] = _number

_DECLARED_TYPE = re.compile(r'"@type"\s*:\s*\[?\s*"(\w{1,40})')
_DECLARED = (
    ("article", "blogposting", "newsarticle", "reportagenewsarticle"),
    ("product", "productgroup", "og:product"),
    ("itemlist", "collectionpage", "product.group"),
    ("discussionforumposting", "qapage", "question"),
    ("faqpage",),
    ("website",),
)


class Measures:
    """For an outline with at least one block. The last box is the body, which is its own parent."""

    def __init__(self, outline: Outline, document: Document) -> None:
        blocks, boxes = outline.blocks, outline.boxes
        self.texts = texts = [block.text for block in blocks]
        number_of = {box: number for number, box in enumerate(boxes)}
        self.owner: Ints = np.array([number_of[block.box] for block in blocks])
        self.size: Floats = np.array([block.size for block in blocks], np.float32).clip(1)
        self.linked: Floats = np.minimum(np.array([block.linked for block in blocks], np.float32), self.size)
        self.controls: Floats = np.array([block.controls for block in blocks], np.float32)
        own = self.size - self.linked
        self.prose: Floats = own * ((own >= PROSE) & (own > self.linked))
        self._count_characters(texts)

        first_at = dict(zip(reversed(texts), range(len(texts) - 1, -1, -1), strict=True))
        self.first_copy: Ints = np.array([first_at[text] for text in texts])
        self.repeats: Ints = np.bincount(self.first_copy)[self.first_copy]
        self.title = title = " ".join(tag.text[:300].split()) if (tag := document.select_one("title")) else ""
        in_title = np.fromiter(map(title.__contains__, texts), bool)
        self.in_title: Floats = (in_title * self.length / max(len(title), 1)).astype(np.float32)

        self.start: Ints = np.array([box.start for box in boxes])
        self.end: Ints = np.array([box.end for box in boxes])
        self.group: Ints = np.array([GROUP_OF.get(box.tag, _OTHER) for box in boxes])
        self.hidden: Floats = np.array([box.hidden for box in boxes], np.float32)
        self.parent: Ints = _parents(self.start, self.end)
        self.tags = self._ancestor_tags()

        names: dict[str, int] = {"": 0}
        self.box_name: Ints = np.array([names.setdefault(box.names, len(names)) for box in boxes])
        self.block_name: Ints = np.array([names.setdefault(block.names, len(names)) for block in blocks])
        self.names = Grams([name[:_OPENING] for name in names], NAMES)
        self.role: Ints = roles_of(list(names))[self.box_name]
        tag = document.select_one("meta[name=description], meta[property='og:description']")
        self.description = ((tag and tag.attr("content")) or "")[:500]
        self.declared: Floats = _declared(document)

    @cached_property
    def wording(self) -> Grams:
        return Grams([text[:_OPENING] for text in self.texts], WORDING)

    def topic(self) -> Floats:
        """The share of each block's wording that the title has too, and that the description has."""
        rows, buckets = [], self.wording.buckets & (_TOPIC_BUCKETS - 1)
        for text in (self.title, self.description):
            present = np.zeros(_TOPIC_BUCKETS, np.float32)
            present[Grams([text], WORDING).buckets % _TOPIC_BUCKETS] = 1
            present[0] = 0
            rows.append(np.add.reduceat(present.take(buckets), self.wording.starts) / self.wording.counts)
        return np.array(rows, np.float32)

    def _count_characters(self, texts: list[str]) -> None:
        self.length: Ints = np.array(list(map(len, texts)))
        codes = np.frombuffer("".join(texts).encode("utf-32-le", "replace"), "<u4")
        kinds = _KIND_OF.take(codes, mode="clip")
        ends = self.length.cumsum()
        self.first: Ints = kinds[ends - self.length]
        self.last: Ints = kinds[ends - 1]
        kinds += np.arange(0, KINDS * len(texts), KINDS).repeat(self.length)
        counts = np.bincount(kinds, minlength=KINDS * len(texts))
        self.characters: Floats = counts.reshape(-1, KINDS).T.astype(np.float32)
        self.prices: Flags = self.characters[[DIGITS, _CURRENCY]].all(axis=0) & (self.size < PROSE)

    def box_sums(self, values: Floats) -> Floats:
        """Rows of a value for each block, to rows of their total for each box."""
        before = np.zeros((len(values), len(self.size) + 1))
        before[:, 1:] = values
        before = before.cumsum(axis=1)
        return (before.take(self.end, axis=1) - before.take(self.start, axis=1)).astype(np.float32)

    def ancestor_sums(self, values: NDArray[Any]) -> Floats:
        """A value for each box, to its total over the boxes around each block."""
        count = len(self.size) + 1
        steps = np.bincount(self.start, values, count) - np.bincount(self.end, values, count)
        return steps[:-1].cumsum().round(5).astype(np.float32)

    def _ancestor_tags(self) -> Floats:
        """A row for each group of tags: how many such boxes are around each block."""
        count = len(self.size) + 1
        rows, cells = self.group * count, (_OTHER + 1) * count
        steps = np.bincount(rows + self.start, minlength=cells) - np.bincount(
            rows + self.end, minlength=cells
        )
        return steps.reshape(-1, count)[:, :-1].cumsum(axis=1, dtype=np.float32)

    def inside(self, *tags: str) -> Flags:
        return np.asarray(sum(self.tags[GROUP_OF[tag]] for tag in tags) > 0)

    def within(self, boxes: Flags) -> Flags:
        count = len(self.size) + 1
        steps = np.bincount(self.start[boxes], minlength=count) - np.bincount(
            self.end[boxes], minlength=count
        )
        return np.asarray(steps[:-1].cumsum() > 0)

    def totals(self, values: Floats | Flags) -> Floats:
        before = np.zeros(len(values) + 1)
        before[1:] = values
        before = before.cumsum()
        return np.asarray(before[self.end] - before[self.start], np.float32)

    def holding(self, box: int) -> Flags:
        return np.asarray((self.start <= self.start[box]) & (self.end >= self.end[box]))

    def held_by(self, box: int) -> Flags:
        return np.asarray((self.start >= self.start[box]) & (self.end <= self.end[box]))


def _parents(start: Ints, end: Ints) -> Ints:
    """Boxes come inner first, so a box's parent is the next one that is a level higher."""
    count = len(start)
    own = np.arange(count)
    first_inside = end.searchsorted(start, "right")
    depth = (np.bincount(first_inside, minlength=count) - 1).cumsum()
    keys = np.sort(depth * count + own)
    parents = keys[keys.searchsorted((depth - 1) * count + own)] % count
    return np.asarray(parents)


def _declared(document: Document) -> Floats:
    """Whether JSON-LD, and then whether Open Graph, calls the page each of the kinds above."""
    scripts = [script.text for script in document.select("script[type='application/ld+json']")]
    linked = {name.lower() for script in scripts for name in _DECLARED_TYPE.findall(script)}
    tag = document.select_one("meta[property='og:type']")
    graph = (tag.attr("content") or "").lower() if tag else ""
    flags = [not linked.isdisjoint(names) for names in _DECLARED] + [graph in names for names in _DECLARED]
    return np.array(flags, np.float32)
