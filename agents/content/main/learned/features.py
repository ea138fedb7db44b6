"""What the trees are told of each block: a row for each feature, a column for each block.

A change here needs a new fit, by `python -m harness.fitting`.
"""

from typing import Any, NamedTuple

import numpy as np

from ..article import Article
from ..grams import Floats, Ints
from ..measures import COUNTED, GROUP_OF, Measures
from ..roles import ASIDE, BODY, MAYBE_ASIDE, TALK

_NEIGHBOURS = np.array([-2, -1, 1, 2])[:, None]
_WINDOW = 5
_TELLING_ROLES = (TALK, ASIDE, MAYBE_ASIDE, BODY)

Rows = list[Any]  # each entry is one row or several


class Lexicon(NamedTuple):
    """For each bucket of `grams`, how much more often than usual it goes with main text."""

    wording: Floats
    names: Floats


class Nesting:
    """The boxes around each block that matter. Boxes that hold the same blocks count as one."""

    def __init__(self, page: Measures) -> None:
        blocks = page.end - page.start
        own = np.arange(len(blocks))
        # The outermost box that holds the same blocks as each box.
        self.outermost = _last(np.where(blocks[page.parent] == blocks, page.parent, own))
        above = page.parent[self.outermost]
        first = np.where(blocks[page.owner] > 1, page.owner, above[page.owner])
        self.levels = np.array([first, above[first], above[above[first]]])
        self._page, self._own = page, own

    def branches(self, share: Floats, most: float) -> Ints:
        """For each block, the outermost box around it that has less than `most` of some total."""
        page = self._page
        return _last(np.where(share[page.parent] < most, page.parent, self._own))[page.owner]


def _last(steps: Ints) -> Ints:
    """Where each chain of steps ends. Every round doubles the distance."""
    while True:
        further = steps[steps]
        if (further == steps).all():
            return steps
        steps = further


def _least_above(values: Floats, parent: Ints) -> Floats:
    """The least of each row among a box and the 31 around it."""
    for _ in range(5):
        values, parent = np.minimum(values, values.take(parent, axis=1)), parent[parent]
    return values


def _around(values: Floats, reach: int) -> tuple[Floats, Floats]:
    """The totals of the blocks just before each block, and of those just after it."""
    count = values.shape[1]
    sums = np.zeros((len(values), count + 2 * reach + 1), np.float32)
    sums[:, reach + 1 : reach + 1 + count] = values
    sums = sums.cumsum(axis=1)
    earlier = sums[:, reach : -reach - 1] - sums[:, :count]
    return earlier, sums[:, 2 * reach + 1 :] - sums[:, reach + 1 : -reach]


def block_features(
    page: Measures, nesting: Nesting, lexicon: Lexicon, page_types: Floats, article: Article
) -> Floats:
    count = len(page.size)
    wording, topic = page.wording.weighed(lexicon.wording), page.topic()
    of_names, worst_name = _of_names(page, lexicon)
    hidden = page.ancestor_sums(page.hidden)
    in_frame = page.inside("nav", "footer", "aside", "dialog") | (hidden > 0)
    # Prose counts for less where it stands in the page's frame, or under a name that goes with junk.
    prose = page.prose * np.where(in_frame, 0.1, 1) * (1 + 2.2 * np.minimum(worst_name + 0.1, 0)).clip(0.05)
    title = int(np.argmax(page.in_title + (page.inside("h1") & ~in_frame) * 0.5))
    rows: Rows = [
        *_of_text(page, wording),
        *of_names,
        *_of_place(page, nesting, prose, title, wording[0], topic.sum(axis=0)),
        topic,
        page.tags,
        [hidden, article.kept, article.chosen],
        np.array([*page_types, article.is_certain, article.share, count])[:, None].repeat(count, axis=1),
    ]
    return np.concatenate(rows, dtype=np.float32)


def _of_text(page: Measures, wording: Floats) -> Rows:
    """Of the block itself and its neighbours."""
    size, at = page.size, np.arange(len(page.size))
    near = np.array([size, page.linked / size, wording[0], page.group[page.owner]], np.float32)
    return [
        page.characters[COUNTED] / page.length,
        wording[1:],
        near,
        near.take(at + _NEIGHBOURS, axis=1, mode="clip").reshape(-1, len(at)),
        [page.controls / size, page.first, page.last, page.repeats, page.first_copy < at, page.in_title],
        [(page.end - page.start)[page.owner]],
    ]


def _of_names(page: Measures, lexicon: Lexicon) -> tuple[Rows, Floats]:
    """Of the class names around the block. Also gives the least weight among them."""
    names = page.names.weighed(lexicon.names)
    mean, least, greatest = of_boxes = names[:, page.box_name]
    # The name of a box with nearly all of the page's prose is the layout's, and says nothing against a block.
    share = page.totals(page.prose) / (page.prose.sum() + 1)
    above = _least_above(np.array([least * (share < 0.9), mean * (share < 0.9), -greatest]), page.parent)
    rows: Rows = [
        of_boxes[:, page.owner],
        names[:2, page.block_name],
        above[:, page.owner],
        [page.ancestor_sums(mean), mean[page.parent[page.owner]]],
        [page.ancestor_sums((page.role == role) * (1.01 - share)) for role in _TELLING_ROLES],
    ]
    return rows, above[0, page.owner]


def _of_place(page: Measures, nesting: Nesting, prose: Any, title: int, wording: Floats, topic: Any) -> Rows:
    """Of the boxes around the block, and of where it stands to the title and to the page's prose."""
    size, count = page.size, len(page.size)
    at, total = np.arange(count), prose.sum() + 1
    worth = np.where(
        prose > 0, 1.5 * prose - 0.5 * page.prose, np.where(2 * page.linked >= size, -size, -size / 4)
    )
    counted = [np.ones(count), size, page.linked, prose, wording * size]
    values = np.array([*counted, worth, at == title, topic * size, page.prices], np.float32)
    blocks, sizes, linked, held, wordings, worths, titles, topics, prices = page.box_sums(values)
    share, main = held / total, int(worths.argmax())
    of_box = np.array([blocks, share, titles, prices / blocks, sizes / blocks])
    of_box = np.concatenate([of_box, np.array([linked, wordings, topics]) / sizes])
    # Blocks of one style, such as a forum's posts, share their fate.
    style = page.box_name * 32 + page.group
    style = np.unique(style[page.owner] * 100_003 + style[nesting.levels[0]], return_inverse=True)[1]
    alike = [np.bincount(style, row)[style] for row in values[:5]]
    before = (prose.cumsum() - prose) / total
    depth = page.ancestor_sums(np.ones(len(share)))
    into, to_end = at - page.start[main], page.end[main] - 1 - at
    return [
        of_box[:, np.vstack([nesting.levels, nesting.branches(share, 0.5)])].reshape(-1, count),
        *_around(values[2:4], _WINDOW),
        [alike[0], alike[3] / total, alike[2] / alike[1], alike[1] / alike[0], alike[4] / alike[1]],
        [prose / total, before, at / count, at - title, before - before[title]],
        [
            into,
            to_end,
            np.minimum(into, to_end),
            depth - depth[prose.argmax()],
            page.ancestor_sums(share < 0.5),
        ],
        [page.ancestor_sums((page.group == GROUP_OF["article"]) * (titles - 0.4))],
        [page.ancestor_sums(titles * (share < 0.98)), np.full(count, share[main]), np.full(count, total)],
    ]


def context_features(page: Measures, nesting: Nesting, chances: Floats) -> Floats:
    """What the first round of trees made of each block's surroundings."""
    size, count = page.size, len(page.size)
    at = np.arange(count)
    mass = chances * size
    total = mass.sum() + 1
    values = np.array([mass, size, chances])
    sums = page.box_sums(values)
    share, density = sums[0] / total, sums[0] / sums[1]
    main = int(np.argmax(2 * sums[0] - sums[1]))
    boxes = np.vstack([nesting.levels, nesting.branches(share, 0.5), nesting.branches(share, 0.15)])
    before = (mass.cumsum() - mass) / total
    earlier, later = _around(values[:2], _WINDOW)
    style = np.unique(page.box_name[page.owner] * 32 + page.group[page.owner], return_inverse=True)[1]
    rows: Rows = [
        [
            chances,
            before,
            1 - before - mass / total,
            earlier[0] / (earlier[1] + 1),
            later[0] / (later[1] + 1),
        ],
        [np.minimum(at - page.start[main], page.end[main] - 1 - at), np.full(count, total)],
        [np.bincount(style, mass)[style] / np.bincount(style, size)[style], np.full(count, share[main])],
        [chances[page.first_copy] * (page.first_copy < at), (mass.cumsum() - mass)],
        [chances / chances.max(), page.ancestor_sums(share < 0.8)],
        chances.take(at + _NEIGHBOURS, mode="clip"),
        share[boxes],
        density[boxes],
    ]
    return np.concatenate(rows, dtype=np.float32)
