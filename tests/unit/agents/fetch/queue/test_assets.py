"""A rendered page's requests, from the gate to their outcome."""

import msgspec
import pytest
from msgspec.structs import replace

from tidecrawl.agents.admission.admit import read_message
from tidecrawl.agents.admission.screen import ruled_out, screen
from tidecrawl.agents.fetch.queue import assets
from tidecrawl.agents.fetch.queue.dedup import key_of
from tidecrawl.agents.fetch.visit.disposition import judge
from tidecrawl.infra.http.response import Response
from tidecrawl.schemas.admitted import Admitted
from tidecrawl.schemas.credentials import showable_start
from tidecrawl.schemas.messages import Call, Lineage, Outcome, Purpose, Request, Result, Submission
from tidecrawl.schemas.outcomes import moment, outcome_of
from tidecrawl.schemas.policy.rulebook import Rulebook
from tidecrawl.schemas.policy.rules import Rule
from tidecrawl.schemas.settings import Fetch
from tidecrawl.streams.io.codecs import encode

PAGE, URL = "https://a.test/page", "https://a.test/api"
POST = Call(method="POST", headers={"content-type": "text/plain", "x-key": "hush"}, body=b"hush")
ASSET = Request(id="1", url=URL, at=1, purpose=Purpose.ASSET, parent=PAGE, reply="render 1", ttl=60)


def line(url=URL, priority=0, **lineage):
    lineage = Lineage(**{"purpose": Purpose.ASSET, "parent": PAGE, "reply": "render 1"} | lineage)
    return msgspec.json.encode(Submission(url=url, priority=priority, tidecrawl=lineage))


def admitted(message):
    [decision] = (each for each in read_message(message, "0", 1) if isinstance(each, Request | Outcome))
    return decision


@pytest.mark.parametrize(
    ("message", "reason"),
    [
        (line("ftp://a.test/"), "unsupported_scheme"),
        (line(""), "invalid_url"),
        (line(priority=10**7), "wrong_field"),
        (line(chain=["nonsense"]), "bad_lineage"),
        (line("https://b.test/", call=POST), "call_refused"),
        (line(parent="", call=POST), "call_refused"),
        (line(call=replace(POST, body=bytes(65_537))), "call_refused"),
        (line(call=Call(body=b"x")), "call_refused"),
        (line(call=Call(headers={"x": "a\r\nHost: b"})), "call_refused"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_refusal_reaches_the_browser(message, reason):
    outcome = admitted(message)
    assert (outcome.reason, outcome.reply, outcome.purpose) == (reason, "render 1", Purpose.ASSET)


def test_a_call_cannot_frame_the_message_or_belong_to_a_page():
    headers = {"Host": "b", "Content-Length": "1", "User-Agent": "x", "If-None-Match": "1", "X-Key": "k"}
    request = admitted(line("https://api.a.test/", call=replace(POST, headers=headers)))
    assert request.call == replace(POST, headers={"x-key": "k"})
    assert admitted(line(purpose=Purpose.PAGE, call=POST)).reason == "bad_lineage"


@pytest.mark.parametrize("path", ["app.js?utm_source=x&v=1", "logout"])
def test_the_default_rules_leave_assets_alone(path):
    request = replace(ASSET, url=f"https://a.test/{path}")
    assert screen(request, Rulebook()) == (request, None)


def test_an_asset_is_dropped_where_a_page_would_be_forwarded():
    outcome = ruled_out(ASSET, Rule(id="r", site="a.test", forward="other"))
    assert (outcome.reason, outcome.reply) == ("rule", "render 1")


@pytest.mark.parametrize(
    ("changes", "same"),
    [
        ({"parent": "https://a.test/other", "reply": "render 2"}, True),
        ({"call": Call(headers={"referer": PAGE, "traceparent": "1"})}, True),
        ({"parent": "https://b.test/"}, False),
        ({"parent": "https://www.a.test/"}, False),
        ({"purpose": Purpose.PAGE}, False),
        ({"login": "https://a.test/1"}, False),
        ({"call": Call(method="POST")}, False),
        ({"call": Call(headers={"accept": "application/json"})}, False),
    ],
)
def test_which_requests_are_one_asset(changes, same):
    assert (key_of(replace(ASSET, **changes)) == key_of(ASSET)) is same


@pytest.mark.parametrize(
    ("status", "target", "call"),
    [
        (303, URL, Call(headers={"x-key": "hush"})),
        (302, "https://b.test/", Call()),
        (307, "https://a.test/v2", POST),
        (308, "https://api.a.test/", replace(POST, headers={"content-type": "text/plain"})),
        (307, "https://b.test/", None),
    ],
)
def test_what_a_redirect_leaves_of_a_post(status, target, call):
    answer = Response(status=status, headers=[("location", target)])
    onward = admitted(msgspec.json.encode(judge(replace(ASSET, call=POST), answer, 1, Fetch()).onward))
    assert onward.reply == "render 1"
    assert onward.call == call if call else onward.reason == "call_refused"


@pytest.mark.parametrize(
    ("call", "response", "attempt", "result"),
    [
        (None, Response(status=200, body=b"<meta http-equiv=refresh content='0;url=/x'>"), 1, Result.FETCHED),
        (None, Response(status=202, body=b"{}"), 1, Result.FETCHED),
        (None, Response(status=500), 1, Result.WAITING),
        (None, Response(status=500), 2, Result.FAILED),
        (POST, Response(status=500), 1, Result.FAILED),
    ],
)
def test_an_assets_response_is_not_judged_as_a_page(call, response, attempt, result):
    assert judge(replace(ASSET, call=call), response, attempt, Fetch(tries=5)).result is result


def test_an_asset_waits_only_briefly():
    assert assets.given_up(b"", ASSET, 60.0, "", 2) is None
    for wait, now in ((86_400.0, 2), (None, 86_400)):
        outcome = assets.given_up(b"", ASSET, wait, "", now).outcome
        assert (outcome.reason, outcome.reply) == ("asset_late", "render 1")


def test_a_call_is_in_no_outcome_or_dead_letter():
    request = replace(ASSET, call=POST)
    assert b"hush" not in encode(outcome_of(request, Result.FAILED, at=moment(1)))
    for message in (line(call=POST), encode(Admitted(requests=[request]))):
        assert b"hush" in message and b"hush" not in showable_start(message)
