import pytest

from tidecrawl.agents.fetch.jobs.duplicates import duplicate_of, is_tallied
from tidecrawl.schemas.messages import Purpose, Request
from tidecrawl.schemas.policy.rulebook import Ruling
from tidecrawl.schemas.state.frontier import Step, UrlRecord

URL = "http://a.example/1.png"


@pytest.mark.parametrize(
    ("fields", "reply"),
    [
        ({"purpose": Purpose.IMAGE, "reply": "picture 1"}, "picture 1"),
        ({}, None),
    ],
)
def test_a_duplicate_found_on_a_page_gets_an_outcome_if_a_stage_awaits_it(fields, reply):
    known = UrlRecord(request=Request(id="first", url=URL, at=0), step=Step.DONE, order=0, seen_at=1)
    request = Request(id="second", url=URL, at=2, parent="http://a.example/", **fields)
    outcome = duplicate_of(request, "seen", known, Ruling(URL))
    assert (None if is_tallied(request) else outcome.reply) == reply
