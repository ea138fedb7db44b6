"""Saved pages with their true title, date and author, and whether what was extracted agrees."""

import gzip
import json
import re
import unicodedata
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from harness.scores.extraction import pages
from tidecrawl.schemas.urls import host_of


class Labelled(NamedTuple):
    """A field that is not in `labels` is unknown. An empty label says that the page has no such field."""

    collection: str
    body: bytes
    url: str
    held_out: bool
    labels: dict[str, str]


def labelled_pages(data: Path) -> Iterator[Labelled]:
    truth = json.loads(gzip.decompress((data / "page-types" / "truth.json.gz").read_bytes()))
    for key, entry in truth.items():
        body = gzip.decompress((data / "page-types" / "html" / f"{key}.html.gz").read_bytes())
        labels = {field: entry[field] or "" for field in ("title", "date", "author")}
        yield Labelled("page-types", body, entry["url"], is_held_out(host_of(entry["url"])), labels)
    for body, entry in pages(data):
        labels = {"title": entry["title"]} if entry.get("title") else {}
        if day := re.match(r"(\d{4})-(\d\d?)-(\d\d?)", entry.get("date") or ""):
            labels["date"] = f"{day[1]}-{day[2]:0>2}-{day[3]:0>2}"
        if labels:
            site = entry["site"] or entry["file"]
            yield Labelled("pages", body, entry["url"] or "", is_held_out(site), labels)


def is_held_out(site: str) -> bool:
    """Half of the sites, whose pages the rules were not written against."""
    return zlib.crc32(site.removeprefix("www.").encode()) % 2 == 1


def agrees(field: str, found: str, label: str) -> bool:
    """Case and punctuation do not count, nor do the order of authors and the "and" between them."""
    ours, theirs = _words(found), _words(label)
    return set(ours) - {"and"} == set(theirs) - {"and"} if field == "author" else ours == theirs


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", unicodedata.normalize("NFKC", text).casefold())
