import json
from datetime import UTC, datetime

import msgspec
import pytest
from msgspec.structs import replace

from tidecrawl.agents.admission.admit import BadLine, read_message
from tidecrawl.agents.fetch.queue import dedup
from tidecrawl.schemas.admitted import Admitted, Login
from tidecrawl.schemas.credentials import hide_credentials, showable_start, without_credentials
from tidecrawl.schemas.dead_letters import Dead
from tidecrawl.schemas.messages import Cookie, Copy, Fetched, Outcome, Request, Result
from tidecrawl.schemas.outcomes import outcome_of
from tidecrawl.schemas.policy.resubmission import Asked, resubmission
from tidecrawl.schemas.state.frontier import Cached, Step, UrlRecord
from tidecrawl.streams.io.codecs import decode, encode

NOW = datetime(2026, 1, 1, tzinfo=UTC)


def gate(line):
    return list(read_message(line.encode(), "0-0", 1.0))


@pytest.mark.parametrize(
    ("typed", "credentials", "submitted"),
    [
        ("https://ann:s3cret@a.example/x", "ann:s3cret", ""),
        ("HTTPS://ann:s3c@ret@A.example/x", "ann:s3c%40ret", "HTTPS://A.example/x"),
        ("https://ann:s3c ret@a.example/x#top", "ann:s3c%20ret", "https://a.example/x#top"),
        ("https://s3cret@a.example/x", "s3cret:", ""),
        ("https:\\\\ann:s3cret@a.example\\x", "ann:s3cret", "https:\\\\a.example\\x"),
        ("ht\ttps://ann:s3cret@a.example/x", "ann:s3cret", ""),
        ("https://太郎:s3cret@a.example/x", "%E5%A4%AA%E9%83%8E:s3cret", ""),
    ],
)
def test_the_gate_parts_a_url_from_its_credentials(typed, credentials, submitted):
    login, request = gate(typed)
    assert login == Login(name=request.own_login, credentials=credentials)
    assert (request.url, request.submitted) == ("https://a.example/x", submitted)
    assert b"s3c" not in encode(request)


@pytest.mark.parametrize(
    "line",
    [
        "ftp://ann:s3cret@a.example/",
        "https://ann:s3c/ret@a.example/",
        "https://ann:s3c#ret@a.example/",
        "https://ann:s3cret@a example/",
        "ann:s3cret@a.example/x",
        "https://ann:s3cret@a.example/" + "x" * 20_000,
        json.dumps({"url": "https://ann:s3cret@a.example/", "depth": "deep"}),
        json.dumps({"url": "https://ann:s3cret@a.example/", "scope": "nowhere"}),
        '{"url": "https:\\/\\/ann:s3cret@a.example\\/",',
    ],
    ids=lambda line: line[:40],
)
def test_a_refused_line_shows_no_password(line):
    bad, outcome = gate(line)
    assert isinstance(bad, BadLine) and isinstance(outcome, Outcome)
    place = {"stage": "gate", "topic": "urls", "partition": 0, "offset": 0}
    letter = Dead(id="d", at=NOW, reason=bad.reason, key=b"ann:s3cret@a.example", value=bad.value, **place)
    assert b"s3c" not in encode(outcome) + letter.reason.encode() + letter.key + letter.value
    assert letter.truncated, "a resend must take the line from its topic"


@pytest.mark.parametrize(
    "text",
    [
        "https://a.example/@ann",
        "https://a.example:8080/a@b",
        "https://a.example?to=a@b.example",
        "mailto:a@b.example",
    ],
)
def test_other_at_signs_stay(text):
    assert hide_credentials(text) == without_credentials(text) == text


def test_a_url_in_a_query_is_part_of_the_url():
    url = "https://a.example/go?to=https://ann:x@b.example/"
    assert [each.url for each in gate(url)] == [url]


@pytest.mark.parametrize(
    ("url", "is_sent"),
    [
        ("https://a.example/other", True),
        ("http://a.example/", False),
        ("https://a.example:8443/", False),
        ("https://www.a.example/", False),
        ("https://a.example.evil.example/", False),
    ],
)
def test_a_login_is_for_its_own_origin(url, is_sent):
    _, seed = gate("https://ann:s3cret@a.example/")
    assert bool(replace(seed, url=url).own_login) == is_sent


@pytest.mark.parametrize(
    ("answered_login", "had_page", "is_seen"),
    [
        ("", True, False),
        ("", False, False),
        ("https://a.example/wrong", False, False),
        ("https://a.example/2", True, True),
    ],
)
def test_new_credentials_are_tried_on_a_seen_url(answered_login, had_page, is_seen):
    _, request = gate("https://ann:s3cret@a.example/")
    cached = Cached(copy=Copy(fetch_id="f", at=NOW, partition=0, offset=0), checksum=0) if had_page else None
    record = UrlRecord(
        request=request, step=Step.DONE, order=0, seen_at=1, cached=cached, answered_login=answered_login
    )
    assert dedup.is_seen(record, request, 2, 100) == is_seen


def test_a_copy_that_was_stored_with_credentials_gives_none_out():
    url = "https://ann:s3cret@a.example/"
    stored = Fetched(id="f", at=NOW, request=Request(id="r", url="", at=0), status=200, headers=[], body=b"")
    stored.request = Request(id="r", url=url, at=0, seed=url, parent=url, submitted=url, chain=[url])
    assert b"s3cret" in encode(stored)
    assert b"s3cret" not in encode(decode(Fetched, encode(stored)))


def test_a_message_that_is_cut_inside_a_password_shows_none_of_it():
    assert showable_start(b"see https://ann:s3cret@a.example/", 19) == b"see https://a.examp"


def test_a_chains_cookies_are_not_shown():
    cookie = Cookie(name="session", value="s3cret", domain="a.example")
    plain = Request(id="1", url="https://a.example/", at=1.0)
    for write in (encode, msgspec.json.encode):
        shown = showable_start(write(Admitted(requests=[replace(plain, cookies=[cookie])])))
        assert b"https://a.example/" in shown and b"s3cret" not in shown
        assert showable_start(write(Admitted(requests=[plain]))) == write(Admitted(requests=[plain]))


def test_a_resent_failure_has_its_login_and_time_to_live():
    login, request = gate('{"url": "https://ann:s3cret@a.example/", "ttl": 60}')
    failure = decode(Outcome, encode(outcome_of(request, Result.FAILED, "timeout", at=NOW)))
    line = resubmission(msgspec.convert(failure, Asked, from_attributes=True), failure.submitted_url)
    [resent] = gate(encode(line).decode())
    assert (resent.url, resent.own_login, resent.ttl) == ("https://a.example/", login.name, 60)
