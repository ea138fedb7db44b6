"""What the learner concludes from pages as the extractor reads them."""

from datetime import UTC, datetime

import pytest
from msgspec.structs import replace

from tidecrawl.agents.content.text.body import read_body
from tidecrawl.agents.content.text.results import Asked
from tidecrawl.agents.sink.learn.evidence import are_same, weigh
from tidecrawl.agents.sink.learn.recheck import needs_recheck, recheck
from tidecrawl.infra.store.tables.learner_evidence import Sighting
from tidecrawl.schemas.bodies import pack
from tidecrawl.schemas.messages import Request
from tidecrawl.schemas.policy.rulebook import Rulebook
from tidecrawl.schemas.policy.rules import Learned, Standing
from tidecrawl.schemas.settings import Rules

SITE = "https://a.test"
YEARS = range(2018, 2024)
INTRODUCTION = (
    "<p>All that we wrote in {} about the tides, the boats and the people of the harbour, by date.</p>"
)


def saw(target, markup, year=2021):
    body = f"<html><title>Archive {year}</title><article>{INTRODUCTION.format(year) * 6}</article>{markup}"
    at, asked = datetime(2024, 5, 1, tzinfo=UTC), Asked(link_digests=True)
    read = read_body(pack(body.encode()), at, SITE + target, "text/html", "", asked)
    fields = {"title": read.title, "characters": len(read.text), "link_digests": tuple(read.link_digests)}
    return Sighting(SITE + target, read.signature, **fields)


def archive(year, number, paged=True):
    posts = [f"{year}-{number if paged else 1}-{n}" for n in range(3)]
    headlines = "".join(f"<li><a href=/post/{post}>Post {post}</a>" for post in posts)
    return saw(f"/archive/{year}" + f"?page={number}" * (number > 1), f"<ul>{headlines}</ul>", year)


def archives(pages, paged=True):
    return [archive(year, number, paged) for year in YEARS for number in range(1, pages + 1)]


def old_rule():
    """As a release that compared only text wrote it."""
    examples = tuple((f"{SITE}/archive/{year}?page=2", f"{SITE}/archive/{year}") for year in YEARS[:5])
    where = {"id": "learned-1", "host": "a.test", "shape": "/archive/*", "parameter": "page"}
    return Learned(**where, standing=Standing.LEARNED, at=0, pages=6, examples=examples)


def test_archives_whose_pages_differ_only_in_their_links_teach_nothing():
    seen = archives(25)
    assert len({each.signature for each in seen}) == len(YEARS)
    assert weigh("a.test", "/archive/*", seen, {}, 0) == ([], [])


def test_a_parameter_that_leaves_the_links_alone_is_learned():
    [rule] = weigh("a.test", "/archive/*", archives(3, paged=False), {}, 0).changes
    assert (rule.parameter, needs_recheck(rule)) == ("page", False)


@pytest.mark.parametrize(
    ("markup", "one", "other"),
    [
        ('<script type="application/ld+json">{"@type": "Product", "sku": "%s"}</script>', "A1", "A2"),
        ('<script>var product = {"available": %s}</script>', "true", "false"),
        ("<link itemprop=availability href=https://schema.org/%s>", "InStock", "OutOfStock"),
        ("<footer><b class=price>900</b><b class=price>%s</b></footer>", "1,200", "1,300"),
        ("<div data-product-id=%s></div>", "1", "2"),
        ("<form><button %s>Buy</button></form>", "", "disabled"),
        ("<nav><a href=/buy><img src=/%s.jpg></a></nav>", "red", "blue"),
    ],
)
def test_pages_with_the_same_text_and_other_products_are_not_the_same(markup, one, other):
    first, second = saw("/item?v=1", markup % one), saw("/item?v=2", markup % other)
    assert first.signature == second.signature
    assert not are_same(first, second)
    assert are_same(first, saw("/item?v=2", markup % one))


@pytest.mark.parametrize(
    ("with_it", "without_it"),
    [
        ("<a href='/a?ref=x'>A</a>", "<a href=/a>A</a>"),
        ("<a href='/a?ref=x'>A</a>", "<a href='/a?ref=x'>A</a>"),
        ("<a href='/login?back=%2Fitem%3Fref%3Dx'>A</a>", "<a href='/login?back=%2Fitem'>A</a>"),
        ("<a href='/a?utm_source=1'>A</a>", "<a href='/a?utm_source=2#top'>A</a>"),
    ],
)
def test_links_that_only_repeat_a_parameter_make_no_other_page(with_it, without_it):
    assert are_same(saw("/item?ref=x", f"<nav>{with_it}</nav>"), saw("/item", f"<nav>{without_it}</nav>"))


@pytest.mark.parametrize("standing", [Standing.LEARNED, Standing.PINNED])
def test_a_next_page_link_is_never_stripped_by_a_learned_rule(standing):
    book = Rulebook(Rules(sample=0))
    book.put_learned("learned-1", replace(old_rule(), standing=standing))
    link = Request(id="r", url=f"{SITE}/archive/2021?page=2&utm_source=x", at=0)
    assert book.ruling(link).url == f"{SITE}/archive/2021"
    assert book.ruling(replace(link, next_page=True)).url == f"{SITE}/archive/2021?page=2"


def test_a_rule_learned_from_text_alone_has_its_examples_fetched_again():
    assert needs_recheck(old_rule()) and not needs_recheck(replace(old_rule(), standing=Standing.PINNED))
    text_alone = [replace(each, link_digests=()) for each in archives(2)]
    changes, probes = recheck(old_rule(), text_alone, set(), 0)
    assert changes == []
    assert {probe.url for probe in probes} == {url for pair in old_rule().examples[:4] for url in pair}


def test_it_is_withdrawn_if_it_hid_links_and_kept_if_not():
    [withdrawn] = recheck(old_rule(), archives(2), set(), 0).changes
    assert (withdrawn.standing, withdrawn.contradiction) == (Standing.WITHDRAWN, old_rule().examples[0])
    [kept] = recheck(old_rule(), archives(2, paged=False), set(), 0).changes
    assert kept.in_force and not needs_recheck(kept)


def test_it_is_withdrawn_if_its_examples_are_gone():
    gone = {url for url, _ in old_rule().examples}
    assert [each.standing for each in recheck(old_rule(), [], gone, 0).changes] == [Standing.WITHDRAWN]
