"""Messages and records that lack the fields `probe`, `scheduled` and `lost` are read as if they had them."""

import msgspec
import pytest

from tidecrawl.schemas.admitted import Admitted
from tidecrawl.schemas.dead_letters import Dead
from tidecrawl.schemas.messages import Outcome, Request, Result, Submission
from tidecrawl.schemas.outcomes import moment, outcome_of
from tidecrawl.schemas.policy.resubmission import onward
from tidecrawl.schemas.state.frontier import UrlRecord, decode_record
from tidecrawl.streams.io.codecs import decode

URL = "http://a.example/"
AT = "2026-01-01T00:00:00Z"
as_json, as_msgpack = msgspec.json.encode, msgspec.msgpack.encode


@pytest.mark.parametrize(
    ("id", "chain", "probe", "scheduled"),
    [
        ("0-7-19b", [], False, False),
        ("probe-f00-1a2b", [], True, False),
        ("probe-f00-1a2b>1", [URL], True, False),
        ("recrawl-f00", [], False, True),
        ("recrawl-f00>1", [URL], False, False),
        ("replay:gate-1:probe-f00", [], False, False),
    ],
)
def test_an_id_gives_the_fields(id, chain, probe, scheduled):
    stored = {"id": id, "url": URL, "at": 1.0, "chain": chain}
    [sent] = decode(Admitted, as_msgpack({"v": 1, "requests": [stored]})).requests
    queued = decode_record(UrlRecord, as_msgpack({"request": stored, "step": 1, "order": 1})).request
    assert (sent.probe, sent.scheduled) == (queued.probe, queued.scheduled) == (probe, scheduled)
    assert decode(Submission, as_json({"url": URL, "tidecrawl": {"id": id}})).tidecrawl.probe == probe
    names = dict.fromkeys(("id", "url", "submitted_url", "final_url", "host", "site"), "x")
    outcome = as_json(names | {"at": AT, "request_id": id, "outcome": "failed"})
    assert decode(Outcome, outcome).probe == probe


@pytest.mark.parametrize(
    ("reason", "lost"),
    [
        ("LOST: retention deleted 1,234 messages of crawl.urls[3] before the gate stage read them", 1234),
        ("the gate stage died 3 times on it", 0),
    ],
)
def test_a_reason_gives_the_count(reason, lost):
    stored = {"id": "x", "at": AT, "stage": "gate", "topic": "urls", "partition": 3, "offset": 9}
    assert decode(Dead, as_json(stored | {"reason": reason})).lost == lost


def test_a_probe_lasts_through_redirects_and_no_further():
    request = Request(id="7", url=URL, at=1, probe=True, scheduled=True, depth=1)
    assert onward(request, URL + "next", id="7>1").tidecrawl.probe
    failure = outcome_of(request, Result.FAILED, at=moment(1))
    assert failure.probe
    assert not decode(Submission, failure.again.encode()).tidecrawl.probe
    assert request.renewed("8", 2) == Request(id="8", url=URL, at=2, depth=1, internal=True)
