"""Which query parameters are learned to be useless, and the advice on costly paths."""

import pytest
from msgspec.structs import replace

from tidecrawl.agents.content.comparing.signature import offer_of, signature
from tidecrawl.agents.content.parsing import parse
from tidecrawl.agents.sink.learn.advice import advise
from tidecrawl.agents.sink.learn.evidence import weigh
from tidecrawl.infra.store.reports.costs import Cost
from tidecrawl.infra.store.tables.learner_evidence import Sighting
from tidecrawl.schemas.policy.rules import Learned, Standing
from tidecrawl.schemas.settings import DAY

A = "https://a.test"


def saw(target, content, **fields):
    read = {"characters": 500, "link_digests": ("menu",)} if content else {}
    return Sighting(A + target, content, **read | fields)


def variants(pages, values=("a", "b", None), name="r", **fields):
    """Each page under each value, with the same content. A value with a # differs from page to page."""
    return [
        saw(f"/p/{n}" + (f"?{name}={value.replace('#', str(n))}" if value else ""), f"page {n}", **fields)
        for n in range(pages)
        for value in values
    ]


def found(seen, *known):
    return weigh("a.test", "/p/*", seen, {each.parameter: each for each in known}, 0)


def known(standing="learned", name="r", values=()):
    fields = {"id": name, "host": "a.test", "shape": "/p/*", "at": 0, "pages": 4}
    return Learned(**fields, parameter=name, standing=Standing(standing), values=values)


def test_several_pages_teach_a_parameter_and_few_values_teach_only_those():
    assert found(variants(3)).changes == []
    [few] = found(variants(4)).changes
    assert (few.parameter, few.values, few.pages, few.examples[0]) == (
        "r",
        ("a", "b"),
        4,
        (A + "/p/0?r=a", A + "/p/0?r=b"),
    )
    assert [each.values for each in found(variants(4, ("a#", "b#", None))).changes] == [()]


def test_it_first_checks_that_the_page_is_the_same_without_the_parameter():
    seen = variants(4, ("a", "b"))
    changes, probes = found(seen)
    assert changes == [] and {probe.url for probe in probes} == {f"{A}/p/{n}" for n in (1, 2, 3)}
    assert found([*seen, saw("/p/1", ""), saw("/p/2", "")]) == ([], [])


def test_one_page_that_differs_outweighs_many_that_do_not():
    assert found([*variants(20), saw("/p/3?r=c", "another")]).changes == []
    assert found([*variants(20), saw("/p/3?r=c", "another", at=-DAY)]).changes == []


@pytest.mark.parametrize("title", ["404 Not Found", "Please log in", "売り切れました"])
def test_nothing_is_learned_from_pages_that_stand_in_for_others(title):
    assert found(variants(9, title=title)).changes == []


def test_nothing_is_learned_from_one_content_under_many_urls():
    assert found([saw(f"/p/{n}?id={m}", "same") for n in range(9) for m in range(9)]) == ([], [])
    assert found([saw("/p/1", "same"), *(saw(f"/p/1?id={m}", "same") for m in range(50))]) == ([], [])


def test_canonical_is_evidence_and_not_truth():
    def with_canonical(seen, canonical):
        return [replace(each, canonical_url=canonical(each.url)) for each in seen]

    def bare(url):
        return url.partition("?")[0]

    assert len(found(with_canonical(variants(3), bare)).changes) == 1
    assert found(with_canonical(variants(7), str)).changes == []
    paged = [saw(f"/p/{n}?page={m}", f"{n} {m}") for n in range(9) for m in range(3)]
    assert found(with_canonical(paged, bare)).changes == []


def test_a_sample_that_differs_withdraws_its_own_rule_alone():
    seen = [saw("/p/1?r=x", "other", at=-5), saw("/p/1", "page", at=-9)]
    changes, probes = found(seen, known(), known(name="s"))
    assert changes == [] and [probe.url for probe in probes] == [A + "/p/1"]
    assert found([saw("/p/1", "other"), *seen], known()) == ([], [])  # the page itself had changed
    seen = [saw("/p/1", "page"), saw("/p/1?s=y", "page", at=-1), *seen]
    [change] = found(seen, known(), known(name="s")).changes
    assert (change.parameter, change.standing, change.contradiction[0]) == ("r", "withdrawn", A + "/p/1?r=x")
    assert found(seen, known("pinned")).changes == []
    assert found(seen, known(values=("a",))).changes == []
    assert found(variants(9), known("vetoed")).changes == found(variants(9), known("withdrawn")).changes == []


def test_a_sample_with_only_an_old_twin_asks_for_a_new_one():
    changes, probes = found([saw("/p/1?r=x", "today"), saw("/p/1", "last week", at=-5 * DAY)], known())
    assert changes == [] and [probe.url for probe in probes] == [A + "/p/1"]


def test_signatures_ignore_stamps_and_tokens_but_not_the_offer():
    def of(text="A bag.", price="1,200", image="a.jpg", also="900"):
        page = f'<meta property="og:image" content="{image}"><p class="price">{price}</p><p class="price">{also}</p>'
        return signature("Bag", text, offer_of(parse(page)))

    assert (
        of("A bag. 2026-01-02 10:11:12 " + "ab12" * 8)
        == of("A bag. 2026/1/3 9:00:01 " + "cd34" * 8)
        == of(also="5")
    )
    assert len({of(), of(price="1,300"), of(image="b.jpg"), of("Leaves 10:15"), of("Leaves 10:45")}) == 5


def test_structured_prices_and_pictures_are_read_whole():
    data = '{"image": {"@type": "ImageObject", "url": "/a.jpg"}, "offers": {"price": "1,980"}}'
    page = parse(f'<script type="application/ld+json">{data}</script><p>A bag.')
    assert offer_of(page) == '"1,980" /a.jpg'


def test_advice():
    def cost(site, prefix, requests, **figures):
        return Cost(site=site, host=site, prefix=prefix, requests=requests, **figures)

    costs = [
        cost("a.test", "/item", 500, new=500),
        cost("a.test", "/cart", 300, new=1, duplicate=299),
        cost("a.test", "/archive", 200, new=100, refetches=100, unchanged=100),
        cost("b.test", "/p", 1000, new=60, near_duplicate=940),
        cost("behind.test", "/p", 1000, new=10, unknown=990),
        cost("down.test", "/p", 1000, failed=1000),
    ]
    assert [(each.rule.fields(), each.saves) for each in advise(costs, 7 * DAY)] == [
        ({"site": "b.test", "pages_a_day": 120}, 880),
        ({"host": "a.test", "path": "/cart", "action": "drop"}, 300),
        ({"host": "a.test", "path": "/archive", "ttl": 30 * DAY}, 77),
    ]
