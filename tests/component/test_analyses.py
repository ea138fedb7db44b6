"""Users' own functions, Markdown and noindex."""

import asyncio
from datetime import UTC, datetime
from decimal import Decimal

import numpy
import pytest

from tidecrawl.agents.content.text.body import read_body
from tidecrawl.agents.content.text.results import Asked
from tidecrawl.agents.extract.analyses import as_fields, check_analyses
from tidecrawl.agents.extract.extractor import Extractor
from tidecrawl.schemas.bodies import pack
from tidecrawl.schemas.errors import SettingError
from tidecrawl.schemas.messages import Fetched, Request
from tidecrawl.schemas.settings import Extract, Settings

AT = datetime(2024, 5, 1, 20, tzinfo=UTC)
URL = "https://www.example.jp/news/"
TEXT = "The tide comes in twice a day, and the boats of the harbour leave only when the water is high enough."
SOURCE = """
import os, time

def first(page):
    print("a word on stdout does no harm")
    return {"words": len(page.text.split()), "shop": page["meta"]["shop"], "html": page.html[:3]}

def moody(page):
    how = page.url.rpartition("/")[2]
    if how == "raises":
        return 1 / 0
    while how == "spins":
        pass
    if how == "sleeps":
        time.sleep(1000)
    if how == "dies":
        os._exit(7)
    if how == "exits":
        raise SystemExit("enough")
    return [how] if how == "list" else None

def last(page):
    return {"twice": 2 * int(page.fields["words"])}
"""


def settings_for(folder, *analyses, **more):
    return Settings(extract=Extract(workers=1, folder=str(folder), analyses=analyses, **more))


async def test_a_failing_analysis_loses_its_own_fields_and_nothing_else(tmp_path):
    # Its name is also that of a module in the standard library.
    (tmp_path / "statistics.py").write_text(SOURCE)
    faults = {
        "raises": "ZeroDivisionError: division by zero (statistics.py, line 11)",
        "spins": "it took more than 1 s of CPU time; extract.deadline sets the limit",
        "sleeps": "the worker stood still and did not answer; extract.deadline sets the limit",
        "dies": "the worker died (exit status 7)",
        "exits": "SystemExit: enough (statistics.py, line 19)",
        "list": "TypeError: it returned list, not a dict",
        "fine": None,
    }
    settings = settings_for(
        tmp_path, "statistics:first", "statistics.py:moody", "statistics:last", deadline=1
    )

    def fetched(how):
        request = Request(id=how, url=URL + how, at=0, meta={"shop": "潮"})
        return Fetched(
            id=how, at=AT, request=request, status=200, headers=[], body=pack(f"<p>{TEXT}".encode())
        )

    async with Extractor(settings) as extractor:
        pages = await asyncio.gather(*(extractor.read(fetched(how)) for how in faults))
    for page, fault in zip(pages, faults.values(), strict=True):
        assert (page.text, page.extractor) == (TEXT, extractor.version)
        assert page.fields.pop("error:statistics.py:moody", None) == fault
        assert page.fields == {"words": "21", "shop": "潮", "html": "<p>", "twice": "42"}


def test_values_become_text():
    values = {"a": "x\ud800", 1: True, "c": None, "d": [1, "潮"], "e": AT.date(), "f": Decimal("1.50")}
    assert as_fields(values | {"g": numpy.float32(0.5)}) == {
        "a": "x?",
        "1": "true",
        "c": "null",
        "d": '[1,"潮"]',
        "e": "2024-05-01",
        "f": "1.50",
        "g": "0.5",
    }


@pytest.mark.parametrize(
    ("result", "told"),
    [
        ({"a": object()}, "type object"),
        (dict.fromkeys(range(201)), "201 fields"),
        ({"a": "潮" * 90_000}, "bytes"),
    ],
)
def test_a_result_past_the_limits_is_refused(result, told):
    with pytest.raises((TypeError, ValueError), match=told):
        as_fields(result)


def test_a_function_that_cannot_be_imported_is_named_with_its_cause(tmp_path):
    (tmp_path / "mine.py").write_text("def two(a, b): ...\nasync def later(page): ...\n")
    (tmp_path / "needy.py").write_text("\nimport no_such_library\n")
    (tmp_path / "typo.py").write_text("def f(:\n")
    for name, told in {
        "mine": "as module:function",
        "absent:f": "no absent.py in",
        "a/b.py:f": "no file",
    }.items():
        with pytest.raises(SettingError, match=told):
            Extractor(settings_for(tmp_path, name))
    causes = {
        "mine:two": "two must take one argument",
        "mine:later": "later is not a plain function",
        "mine:three": "mine.py has no three",
        "needy:f": "'no_such_library' (needy.py, line 2)",
        "typo:f": "(typo.py, line 1)",
    }
    with pytest.raises(SettingError) as caught:
        check_analyses(settings_for(tmp_path, *causes))
    for line, (name, cause) in zip(str(caught.value).splitlines(), causes.items(), strict=True):
        assert line.startswith(f"extract.analyses: cannot import {name}: ") and line.endswith(cause)


def test_the_version_follows_the_source_and_the_markdown_setting(tmp_path):
    def version(source, *analyses, **more):
        (tmp_path / "mine.py").write_text(source)
        return Extractor(settings_for(tmp_path, *analyses, **more)).version

    versions = [version(""), version("", markdown=True), version("1", "mine:f"), version("2", "mine:f")]
    assert len({*versions, version("2", "mine:g")}) == 5
    assert version("1", "mine:f") == versions[2]


def read(html, **asked):
    return read_body(pack(html.encode()), AT, URL, "text/html", "", Asked(**asked))


def test_markdown_keeps_the_structure_and_makes_links_absolute():
    html = f"""<nav><a href="/">Home</a></nav><article><h2>Tides</h2><p>{TEXT} See the <b>new</b>
    <a href="../table(1)">table</a> or <a href="javascript:go()">this</a>.</p><p>{TEXT} Always.</p>
    <ul><li>High water</li><li>Low water</li></ul></article>"""
    markdown = read(html, markdown=True).markdown
    for part in (
        "## Tides",
        "**new**",
        "[table](https://www.example.jp/table(1))",
        "- High water\n- Low",
    ):
        assert part in markdown
    assert "Home" not in markdown and "javascript" not in markdown
    assert (read(html).markdown, read(html).text) == ("", read(html, markdown=True).text)


@pytest.mark.parametrize(
    ("meta", "header", "noindex"),
    [("NOINDEX, follow", "", True), ("", "tidecrawl: none", True), ("nofollow", "otherbot: noindex", False)],
)
def test_noindex_is_noted_and_the_page_kept(meta, header, noindex):
    content = read(
        f'<meta name=robots content="{meta}"><p>{TEXT}', robots_tags=(header,), user_agent="tidecrawl/1"
    )
    assert (content.noindex, content.text) == (noindex, TEXT)
