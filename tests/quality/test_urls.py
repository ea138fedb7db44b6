"""The public test cases for URLs and suffixes, and the default rules on real URLs."""

import gzip
import json
import re

from tidecrawl.schemas import urls
from tidecrawl.schemas.errors import UrlError
from tidecrawl.schemas.messages import Request
from tidecrawl.schemas.policy.parameters import Names, parameters_of
from tidecrawl.schemas.policy.rulebook import Rulebook
from tidecrawl.schemas.policy.rules import SESSION_PARAMETERS, TRACKING_PARAMETERS, read_rule
from tidecrawl.schemas.settings import Rules
from tidecrawl.schemas.urls import host_of, normalise, site_of


def normalised_or_none(text, base=None):
    try:
        return normalise(text, base)
    except UrlError:
        return None


def wpt(shared_data, name):
    cases = json.loads((shared_data / "web/urls/wpt" / name).read_bytes())
    return [case for case in cases if isinstance(case, dict)]


def test_wpt_urls(shared_data):
    for case in wpt(shared_data, "urltestdata.json"):
        url = case["href"].partition("#")[0] if case.get("protocol") in ("http:", "https:") else None
        if url and (case["username"] or case["password"]):
            url = f"{case['protocol']}//{url.partition('@')[2]}"
        assert normalised_or_none(case["input"], case["base"]) == url, case


def test_wpt_hosts(shared_data):
    for case in wpt(shared_data, "toascii.json"):
        # WHATWG accepts names that are too long for DNS, and tidecrawl does not.
        valid = case["output"] and len(case["output"].rstrip(".")) <= urls.MAX_HOST_LENGTH
        url = f"https://{case['output']}/x" if valid else None
        assert normalised_or_none(f"https://{case['input']}/x") == url, case


def test_public_suffix_cases(shared_data):
    lines = (shared_data / "web/urls/psl/tests.txt").read_text(encoding="utf-8").splitlines()
    for name, registrable in (line.split() for line in lines if line and not line.startswith("//")):
        site = name if registrable == "null" else registrable
        assert site_of(host_of(normalise(f"http://{name}"))) == host_of(normalise(f"http://{site}"))


def book(*rules, **settings):
    book = Rulebook(Rules(**settings))
    for fields in rules:
        rule = read_rule(fields, "here")
        book.put(rule.id, rule)
    return book


def ruling(book, url, **fields):
    return book.ruling(Request(**{"id": "1", "url": normalise(url), "at": 0, **fields}))


def test_on_real_urls_the_defaults_change_nothing_but_listed_parameters(shared_data):
    listed, rules, changed = Names([*TRACKING_PARAMETERS, *SESSION_PARAMETERS]), book(), 0
    for line in (
        gzip.decompress((shared_data / "web/urls/real-urls.txt.gz").read_bytes()).decode().splitlines()
    ):
        before, after = normalise(line), ruling(rules, line).url
        assert parameters_of(after) == [pair for pair in parameters_of(before) if pair[0] not in listed]
        assert after.partition("?")[0] == re.sub(r"(?i);jsessionid=[^/;]*", "", before.partition("?")[0])
        changed += before != after
    assert changed > 100
