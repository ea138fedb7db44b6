"""The blocks that trafilatura takes for a page's main text.

Its text is matched to our blocks, so that text and Markdown still come from one choice.
"""

import re

import numpy as np
import trafilatura
from trafilatura.settings import Extractor as Options

from ..parsing import is_too_complex_for_lxml
from .blocks import Outline
from .grams import Flags

_USUAL = Options(fast=True, comments=False)
_GENEROUS = Options(fast=True, comments=False, recall=True)
_SHORT = 250  # characters; trafilatura's own line between an article and a scrap
_NOT_LETTERS = re.compile(r"[\W_]+")
_RUN = 16  # letters


def chosen_by_trafilatura(outline: Outline) -> Flags:
    """None for a page that would take lxml more than linear time."""
    if is_too_complex_for_lxml(outline.body):
        return np.zeros(len(outline.blocks), bool)
    page = f"<!DOCTYPE html><html>{outline.body.html}</html>"
    text = trafilatura.extract(page, options=_USUAL) or ""
    if len(text) < _SHORT:  # around a short description, the list and the price are the content too
        text = max(text, trafilatura.extract(page, options=_GENEROUS) or "", key=len)
    lines = {_NOT_LETTERS.sub("", line) for line in text.splitlines()}
    letters = _NOT_LETTERS.sub("", text)
    runs = {letters[at : at + _RUN] for at in range(len(letters) - _RUN + 1)}

    def is_found(block: str) -> bool:
        own = _NOT_LETTERS.sub("", block)
        found = [own[at : at + _RUN] in runs for at in range(0, len(own) - _RUN + 1, _RUN)]
        return bool(own) and (own in lines or 2 * sum(found) > len(found))

    return np.array([is_found(block.text) for block in outline.blocks])
