"""A labelled page as the model sees it, with a label and a weight for each block."""

import re
from collections import Counter
from typing import NamedTuple

import numpy as np
from turbohtml import Element

from harness.scores.labelled_pages import LabelledPage
from tidecrawl.agents.content.encodings import decode
from tidecrawl.agents.content.main.blocks import Outline
from tidecrawl.agents.content.main.grams import Floats
from tidecrawl.agents.content.main.learned.features import Nesting
from tidecrawl.agents.content.main.measures import Measures
from tidecrawl.agents.content.parsing import parse
from tidecrawl.agents.content.text.cleaning import clean

_TOKEN = re.compile(r"[\u2e80-\ud7ff]|[^\W\u2e80-\ud7ff]+")
# The small sets are labelled more exactly, and are all that there is of other languages.
_IMPORTANCE = {"page-types": 1, "articles": 3, "snippets": 1, "Chinese": 1.5, "Japanese": 3, "others": 1.5}


class Example(NamedTuple):
    page: LabelledPage
    outline: Outline
    measures: Measures
    nesting: Nesting
    labels: Floats  # the share of each block that is main text
    weights: Floats  # 0 where that is unknown


def example_of(page: LabelledPage) -> Example | None:
    document = parse(decode(page.body).text)
    clean(document)
    outline = Outline(document.select_one("body") or Element("body"))
    if not outline.blocks:
        return None
    measures = Measures(outline, document)
    texts = [block.text for block in outline.blocks]
    labels, weights = _by_snippets(texts, page) if page.group == "snippets" else _by_text(texts, page.text)
    return Example(page, outline, measures, Nesting(measures), labels, weights * _IMPORTANCE[page.group])


def _by_text(texts: list[str], true: str) -> tuple[Floats, Floats]:
    """A token is main text if it lies in a run of four that the true text has. A block weighs as its tokens do."""
    wanted = _TOKEN.findall(true.lower())
    runs = {tuple(wanted[at : at + 4]) for at in range(len(wanted))}
    lines = Counter(tuple(_TOKEN.findall(line.lower())) for line in true.splitlines())
    blocks = [_TOKEN.findall(text.lower()) for text in texts]
    tokens = [token for block in blocks for token in block]
    inside = np.zeros(len(tokens) + 1)
    for at in range(len(tokens)):
        if tuple(tokens[at : at + 4]) in runs:
            inside[at : at + 4] = 1
    counts = np.array(list(map(len, blocks)))
    sums = np.concatenate([[0], inside.cumsum()])
    labels = (sums[counts.cumsum()] - sums[counts.cumsum() - counts]) / counts.clip(1)
    # A short line of the true text may have lost its neighbours. It counts if the page has it no more often.
    on_page = Counter(map(tuple, blocks))
    labels[[bool(block) and lines[tuple(block)] >= on_page[tuple(block)] for block in blocks]] = 1
    # Labels that the page does not bear out, as where scripts drew the text, would teach that content is junk.
    found = min(1, (labels * counts).sum() / max(len(wanted), 1))
    weights = (counts + 2) / max(len(wanted), 200) * (found > 0.5)
    return labels.astype(np.float32), weights.clip(max=0.25).astype(np.float32)


def _by_snippets(texts: list[str], page: LabelledPage) -> tuple[Floats, Floats]:
    squeezed = ["".join(text.split()) for text in texts]
    labels, weights = np.zeros((2, len(texts)), np.float32)
    for label, snippets in ((0, page.snippets["without"]), (1, page.snippets["with"])):
        for snippet in snippets:
            found = [at for at, text in enumerate(squeezed) if "".join(snippet.split()) in text]
            if found and (len(found) == 1 or not label):
                labels[found], weights[found] = label, 0.06 / len(found)
    return labels, weights
