"""Categories of real products, and verdicts on real pictures."""

import json
from statistics import fmean

import pytest

from harness.crawls import Crawl
from harness.scores import categories


@pytest.mark.parametrize("name", categories.MAPPINGS)
def test_the_dictionary_on_real_shops(shared_data, name):
    assert fmean(categories.by_dictionary(name)) >= 0.9


def test_the_shipped_head_on_real_pictures_that_it_has_not_seen(shared_data, tmp_path):
    folder = shared_data / "labelled" / "images"
    rows = [
        line.split("\t") for line in (folder / "labels.tsv").read_text().splitlines() if "\tmyntra\t" in line
    ][::3]
    files = [folder / "img" / row[0].removeprefix("img/") for row in rows]
    lines = map(json.loads, Crawl(tmp_path).run("classify", "image", *files).stdout.splitlines())
    right = [line["alone"] == (row[1] == "alone") for line, row in zip(lines, rows, strict=True)]
    assert sum(right) >= 0.85 * len(right) > 30
