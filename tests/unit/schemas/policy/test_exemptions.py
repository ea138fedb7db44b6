import pytest

from tidecrawl.agents.fetch.queue import dedup
from tidecrawl.schemas.messages import Purpose, Request
from tidecrawl.schemas.policy.exemptions import AllowedHost, Exemptions
from tidecrawl.schemas.state.frontier import Step, UrlRecord

SEED, PAGE, STRANGER = "http://localhost:8000/", "http://localhost:8000/page", "https://stranger.example/"


def exempt(*allowed):
    exemptions = Exemptions()
    for each in allowed:
        exemptions.put(each.name, each)
    return exemptions


def request(url, **fields):
    return Request(**{"id": "r", "url": url, "at": 0} | fields)


@pytest.mark.parametrize(
    ("asked", "for_the_seed", "for_the_host"),
    [
        (request(SEED), True, True),
        (request(PAGE, parent=SEED), True, True),
        (request(PAGE, submitted=SEED, chain=[SEED]), True, True),
        (request(PAGE, submitted=SEED), True, True),  # the recrawl of a seed that redirects
        (request(PAGE, purpose=Purpose.ROBOTS, reply=SEED[:-1], chain=[f"{SEED}robots.txt"]), True, True),
        (request(PAGE), False, True),
        (request("http://localhost:8123/"), False, True),
        (request("http://localhost:8123/", parent=SEED), False, False),
        (request("http://localhost:8123/", submitted=SEED, chain=[SEED]), False, False),
        (request(SEED, parent=STRANGER), False, False),
        (request(SEED, submitted=STRANGER, chain=[STRANGER]), False, False),
        (request(PAGE, submitted=SEED, chain=[SEED, STRANGER]), False, False),
        (request(PAGE, purpose=Purpose.ROBOTS, reply=STRANGER[:-1], chain=[STRANGER]), False, False),
    ],
)
def test_what_an_exemption_covers(asked, for_the_seed, for_the_host):
    assert exempt(AllowedHost(host="localhost", seed=SEED)).covers(asked) == for_the_seed
    assert exempt(AllowedHost(host="localhost")).covers(asked) == for_the_host


def test_http_may_lead_to_https_on_the_usual_ports():
    seed = "http://intranet.example/"
    exemptions = exempt(AllowedHost(host="intranet.example", seed=seed))
    assert exemptions.covers(request("https://intranet.example/", submitted=seed, chain=[seed]))


def test_a_revoked_exemption_covers_nothing():
    exemptions = exempt(AllowedHost(host="localhost", seed=SEED), AllowedHost(host="other"))
    exemptions.put(SEED, None)
    assert not exemptions.covers(request(PAGE, parent=SEED))


def test_a_seed_does_not_share_the_refusal_of_a_strangers_request():
    waiting = UrlRecord(
        request=request(SEED, submitted=STRANGER, chain=[STRANGER]), step=Step.QUEUED, order=0
    )
    covers, seed = exempt(AllowedHost(host="localhost", seed=SEED)).covers, request(SEED, id="seed")
    decision = dedup.consider(waiting, seed, now=0, ttl=9, order=1, in_flight=False, is_exempt=covers)
    assert (decision.record.behind, decision.duplicate) == ([seed], "")
