"""`pages_a_day`, with the clock passed in."""

import pytest

from tests.support.frontiers import T, fetch, give, request
from tidecrawl.schemas.policy.rulebook import Rulebook
from tidecrawl.schemas.policy.rules import read_rule
from tidecrawl.schemas.settings import DAY
from tidecrawl.schemas.state.frontier import RobotsRecord

MIDNIGHT = (T // DAY + 2) * DAY


def put(book, **fields):
    rule = read_rule({"site": "a.example", **fields}, "test")
    book.put(rule.id, rule)
    return rule.id


@pytest.mark.parametrize("caps", [(5, 9), (9, 5)])
def test_the_smaller_of_two_equally_specific_caps_holds(caps):
    book = Rulebook()
    for id, cap in zip("ab", caps, strict=True):
        put(book, id=id, pages_a_day=cap)
    assert book.ruling(request("1")).budget.pages_a_day == 5


async def test_the_count_starts_again_at_midnight_and_not_when_the_cap_is_edited(own):
    book = Rulebook()
    id = put(book, pages_a_day=2)
    frontier = await own(book=book)
    await give(frontier, *map(request, "abcd"))
    # robots.txt must be fresh on both sides of midnight.
    frontier.state.put_robots("http://a.example", RobotsRecord(due=MIDNIGHT + DAY))
    await frontier.state.log.sync()
    assert [await fetch(frontier, MIDNIGHT - before) for before in (40, 30)] == ["a", "b"]
    book.put(id, None)
    put(book, pages_a_day=1)
    assert [await fetch(frontier, MIDNIGHT + after) for after in (-20, 1, 30)] == [None, "c", None]
