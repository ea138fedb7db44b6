import json

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tidecrawl.agents.admission.admit import MAX_CHAIN, BadLine, read_message
from tidecrawl.schemas.messages import (
    MAX_META_BYTES,
    Cookie,
    Lineage,
    Outcome,
    Purpose,
    Request,
    Submission,
    Walk,
)

A, B = "https://a.example/", "https://b.example/"


def read(value):
    if isinstance(value, dict):
        value = json.dumps(value)
    return list(read_message(value.encode() if isinstance(value, str) else value, "3-7", 100.0))


@pytest.mark.parametrize(
    ("message", "urls"),
    [
        (A, [A]),
        (f"\ufeff{A}\r\n\r\n  {B} \r", [A, B]),
        (f'{{"url": "{A}"}}\n{B}\n"{A}"', [A, B, A]),
        (json.dumps({"url": A, "unknown": [1]}, indent=2), [A]),
        (json.dumps([A, {"url": B}], indent=2), [A, B]),
        (f'["{A}"]\n["{B}"]', [A, B]),
        (json.dumps({"url": A, "priority": None, "meta": None, "v": None}), [A]),
        (f"{A}x\u2028y\x0cz", [A + "x%E2%80%A8y%0Cz"]),
        ("HTTP://日本語.JP:80/Path?B=%7e&a#top", ["http://xn--wgv71a119e.jp/Path?B=%7e&a"]),
    ],
)
def test_message_forms(message, urls):
    assert [(r.id, r.url) for r in read(message)] == [(f"3-7-{n}", url) for n, url in enumerate(urls)]


def test_fields_reach_the_request():
    line = '{"url":"https://A.example","priority":5,"depth":2,"force":true,"ttl":1.5,'
    line += '"meta":{"s":"x","n":7,"price":1.10,"b":false,"gone":null}}'
    meta = {"s": "x", "n": "7", "price": "1.10", "b": "false"}
    fields = {"priority": 5, "depth": 2, "force": True, "ttl": 1.5, "meta": meta}
    fields["walk"] = Walk(since=100.0, forced=True)
    assert read(line) == [Request(id="3-7-0", url=A, at=100.0, submitted="https://A.example", **fields)]


@pytest.mark.parametrize(
    ("line", "code", "words", "url"),
    [
        ("a.example/x", "invalid_url", "needs http", "a.example/x"),
        ("ftp://a.example/", "unsupported_scheme", "not an http", "ftp://a.example/"),
        (A + "x" * 20_000, "url_too_long", "longer", (A + "x" * 20_000)[:2048] + "…"),
        (A.encode() + b"\x93", "not_utf8", "UTF-8", A + "%EF%BF%BD"),
        (f'{{"url": "{A}"', "invalid_json", "JSON", A),
        (f'{{"url": "{A}", "meta": {{"a": "\\ud800"}}}}', "invalid_json", "JSON", A),
        ({"url": A, "depth": -1}, "wrong_field", "depth", A),
        ({"url": A, "ttl": "nan"}, "wrong_field", "ttl", A),
        ({"url": A, "meta": {"a": []}}, "wrong_field", "meta", A),
        ({"url": A, "v": 2, "depth": []}, "wrong_field", "newer", A),
        ({"url": A, "meta": {"a": "x" * MAX_META_BYTES}}, "meta_too_large", "16,384", A),
        ({"url": A, "tidecrawl": {"purpose": "robots"}}, "bad_lineage", "robots", A),
        ({"url": A, "tidecrawl": {"chain": [B] * (MAX_CHAIN + 1)}}, "bad_lineage", "redirects", A),
        ({"url": A, "tidecrawl": {"chain": ["junk"]}}, "bad_lineage", "junk", A),
        ({"url": A, "tidecrawl": {"seed": "x" * 600_000}}, "bad_lineage", "larger", A),
        ({"link": A}, "wrong_field", "url", ""),
        ({"url": ""}, "invalid_url", "not a URL", ""),
        (b"\xff\xfe", "not_utf8", "UTF-8", ""),
        ("[" * 100_000, "invalid_json", "JSON", ""),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_a_bad_line_is_reported_and_the_rest_go_on(line, code, words, url):
    line = json.dumps(line) if isinstance(line, dict) else line
    line = line.encode() if isinstance(line, str) else line
    first, bad, *outcomes, last = read(b"\n".join([A.encode(), line, B.encode()]))
    assert (first.url, last.url, last.id) == (A, B, "3-7-2")
    assert (bad.id, bad.value) == ("3-7-1", line)
    assert words in bad.reason
    expected = [("3-7-1:dropped", "dropped", code, url, True)]
    assert [(o.id, o.outcome, o.reason, o.url, o.is_submitted) for o in outcomes] == expected


@pytest.mark.parametrize("message", [b"", b" \r\n", b"[]"])
def test_an_empty_message_is_bad(message):
    (bad,) = read(message)
    assert "empty" in bad.reason


def test_a_redirect_keeps_its_lineage():
    good, bad = Cookie("s", "1", "a.example"), Cookie("t", "1\r\nHost: x", "a.example")
    kept = {"id": "0-1-0>1", "purpose": Purpose.IMAGE, "submitted": A, "seed": A, "scope": "s"}
    kept |= {"parent": A, "hops": 2, "chain": [A], "reply": "r"}
    message = msgspec.json.encode(Submission(url=B, tidecrawl=Lineage(cookies=[good, bad], **kept)))
    assert read(message) == [Request(url=B, at=100.0, cookies=[good], **kept)]


def test_a_redirect_to_an_unusable_url_is_only_dropped():
    (outcome,) = read({"url": "mailto:x@a.example", "tidecrawl": {"id": "r1", "submitted": A}})
    assert (outcome.id, outcome.reason, outcome.submitted_url) == ("r1:dropped", "unsupported_scheme", A)


PIECES = [A.encode(), b'{"url":', b'"', b"}", b"[", b"]", b",", b"\n", b"\\", b"\0", b"\xff", b"null", b"@"]


@settings(deadline=None)
@given(st.lists(st.sampled_from(PIECES) | st.binary(max_size=4)).map(b"".join))
def test_any_message_has_an_answer(message):
    results = read(message)
    assert results
    assert all(isinstance(result, Request | Outcome | BadLine) for result in results)
    assert len({(type(result), result.id) for result in results}) == len(results)
