import msgspec
import pytest

from tidecrawl.schemas.messages import Request, Result
from tidecrawl.schemas.outcomes import moment, outcome_of
from tidecrawl.schemas.policy.resubmission import Asked, resubmission

URL = "https://example.com/a"


@pytest.mark.parametrize("result", Result)
def test_every_outcome_carries_the_login(result):
    outcome = outcome_of(Request(id="1", url=URL, at=0, login="https://example.com/ab"), result, at=moment(0))
    line = resubmission(msgspec.convert(outcome, Asked, from_attributes=True), URL)
    assert line.tidecrawl.login == "https://example.com/ab"


def test_an_ordinary_outcome_repeats_none_of_its_fields():
    request = Request(id="1", url=URL, at=0, priority=1, depth=2, meta={"a": "b"})
    outcome = outcome_of(request, Result.FETCHED, at=moment(0))
    assert (outcome.again, outcome.submitted_with) == ("", "")


@pytest.mark.parametrize("again", ["{", "[]", '{"ttl": -1}', '{"url": "https://example.com/start"}'])
def test_the_url_asked_for_is_sent_whatever_is_stored(again):
    line = resubmission(Asked(submitted_url=URL, priority=1, depth=2, meta={}, again=again), URL)
    assert (line.url, line.priority, line.depth) == (URL, 1, 2)
