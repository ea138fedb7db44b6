"""Real pages are not taken for bot checks."""

import gzip
import json

from tidecrawl.agents.fetch.politeness.challenges import is_challenge
from tidecrawl.infra.http.response import Response


def test_no_saved_page_or_real_robots_txt_is_taken_for_a_check(shared_data):
    pages = list((shared_data / "web").rglob("*.html.gz"))
    alarms = [each for each in pages if is_challenge(Response(body=gzip.decompress(each.read_bytes())))]
    assert len(pages) > 1000 and alarms == []
    with gzip.open(shared_data / "web/robots/real.jsonl.gz") as lines:
        bodies = [json.loads(line).get("body", "").encode() for line in lines]
    checks = [body for body in bodies if is_challenge(Response(body=body))]
    assert checks and not any(b"disallow" in body.lower() for body in checks)
