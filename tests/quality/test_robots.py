"""Public robots.txt test cases, and real sites' files."""

import base64
import gzip
import json
import math

from tidecrawl.agents.fetch.politeness.robots_rules import RobotsRules
from tidecrawl.schemas.urls import normalise

AGENT = "TideCrawl/0.1 (like otherbot; +https://a.test/bot)"
AGAINST_THE_RFC = {
    "correctness/non-ascii-paths/8fb2ec-1": "2.2.2: the URL's non-ASCII octets are escaped before comparison",
    "correctness/non-ascii-paths/f8082c-1": "2.2.2: the URL's non-ASCII octets are escaped before comparison",
    "correctness/non-ascii-paths/c0add0-0": "2.2.2: escaped unreserved characters are decoded",
    "stress/327748/139b0c-5": "2.2.2: /robots.txt is always allowed",
    "stress/860237/f2527b-9": "2.2.2: /robots.txt is always allowed",
}


def body_of(case):
    return case["body"].encode() if "body" in case else base64.b64decode(case["body_base64"])


def test_public_cases(shared_data):
    cases = json.loads((shared_data / "web/robots/cases.json").read_bytes())
    differing = {
        case["id"]
        for case in cases
        if not case["google_specific"]
        and RobotsRules(body_of(case), case["agent"]).allows(normalise(case["url"])) != case["allowed"]
    }
    assert differing == set(AGAINST_THE_RFC)


def test_real_files(shared_data):
    with gzip.open(shared_data / "web/robots/real.jsonl.gz") as lines:
        files = [RobotsRules(body_of(json.loads(line)), AGENT) for line in lines]
    assert all(0 <= rules.crawl_delay < math.inf for rules in files)
    assert sum(rules.allows("http://a.test/") for rules in files) > 0.9 * len(files)
    assert sum(not rules.allows("http://a.test/wp-admin/") for rules in files) > 100
