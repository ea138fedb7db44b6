"""The parser manual's examples, and a small product page."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
MANUAL = (ROOT / "docs" / "parsers.md").read_text()


def example(language):
    return re.search(rf"```{language}\n(.*?)```", MANUAL, re.DOTALL)[1]


def specs(maker, rows=0):
    extra = "<tr><td>Colour</td><td>Red</td></tr>" * rows
    return f"<html><h1>{maker} shirt</h1><table>{extra}<tr><td>Maker:</td><td>{maker}</td></tr></table>"
