from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tidecrawl.agents.fetch.addresses.backoff import note_response
from tidecrawl.agents.fetch.addresses.places import Claim, Places
from tidecrawl.agents.fetch.politeness.scheduler import Host
from tidecrawl.infra.http.response import Failure, Response


class Worker:
    """`asked` has the claims that hold all their places, oldest first."""

    def __init__(self, cap=16):
        self.places, self.asked, self.now, self._starts = Places(cap), [], 1.0, {}

    def want(self, name, addresses="a", slow=False):
        def start():
            self.asked.append(claim)
            self._starts[claim] = self.now

        claim = Claim(str(name), slow, start, tuple(sorted(addresses)))
        if self.places.take(claim, self.now):
            start()
        return claim

    def answer(self, claim, strained=False):
        self.asked.remove(claim)
        self.places.answered(claim, "", strained, self._starts[claim], self.now)
        self.places.leave(claim, self.now)

    def crawl(self, seconds, is_strained):
        """Every request takes half a second. Returns how many ended."""
        ended = 0
        for _ in range(2 * seconds):
            self.now += 0.5
            for claim in list(self.asked):
                self.answer(claim, is_strained(int(claim.name)))
                self.want(claim.name)
                ended += 1
            self.places.tick(self.now)
        return ended


def crowd(hosts=150):
    worker = Worker()
    for n in range(hosts):
        worker.want(n)
    return worker


def test_hosts_take_turns_and_other_addresses_do_not_wait():
    worker, turns = crowd(), Counter()
    assert worker.want("elsewhere", "b") in worker.asked
    worker.answer(worker.asked[-1])
    for _ in range(450):
        assert len(worker.asked) == 16
        worker.answer(claim := worker.asked[0])
        turns[claim.name] += 1
        worker.want(claim.name)
    assert set(turns.values()) == {3}


@given(st.lists(st.tuples(st.sets(st.sampled_from("abc"), min_size=1), st.booleans(), st.integers(0, 3))))
def test_any_mix_of_addresses_keeps_the_cap_and_ends(steps):
    worker, unanswered = Worker(2), set()
    for n, (addresses, slow, then) in enumerate(steps):
        unanswered.add(claim := worker.want(n, addresses, slow))
        assert max(Counter(name for each in worker.asked for name in each.addresses).values()) <= 2
        if then == 0:
            unanswered.remove(worker.asked[0])
            worker.answer(worker.asked[0])
        elif then == 1 and claim.awaited:
            unanswered.remove(claim)
            worker.places.leave(claim, worker.now)
    while worker.asked:
        unanswered.remove(worker.asked[0])
        worker.answer(worker.asked[0])
    assert not unanswered


def test_hanging_hosts_leave_half_the_places():
    worker = Worker()
    for n in range(100):
        worker.want(n, slow=True)
    for n in range(100, 200):
        worker.want(n)
    assert Counter(claim.slow for claim in worker.asked) == {True: 8, False: 8}
    worker.answer(worker.asked[0])
    assert worker.asked[-1].name == "8"


@pytest.mark.parametrize(("owned", "share"), [(12, 16), (6, 8), (4, 5), (1, 1), (0, 1)])
def test_a_workers_share_follows_its_partitions(owned, share):
    worker = crowd()
    worker.places.share_out(owned, 12)
    assert worker.places.is_over_share == (share < 16)
    worker.crawl(1, lambda n: False)
    assert len(worker.asked) == share and not worker.places.is_over_share


@pytest.mark.parametrize(("hosts", "bad"), [(150, {0}), (3, {0}), (3, {0, 1}), (150, {0, 1, 2, 3, 4})])
def test_a_few_bad_hosts_do_not_slow_their_neighbours(hosts, bad):
    assert crowd(hosts).crawl(60, bad.__contains__) == 120 * min(hosts, 16)


def test_an_address_is_backed_off_while_its_hosts_are_strained_and_then_recovers():
    worker = crowd()
    worker.crawl(120, lambda n: True)
    assert worker.crawl(100, lambda n: True) < 50
    assert "is backed off to 1 request at once" in worker.places.crowded[0].reason
    worker.crawl(150, lambda n: False)
    assert worker.crawl(10, lambda n: False) == 20 * 16
    assert not worker.places.crowded[0].backed_off


TIMEOUT = Response(failure=Failure.TIMEOUT)


@pytest.mark.parametrize(
    ("usual", "slow", "response", "latency", "strained"),
    [
        (0, False, Response(status=429), 0.1, True),
        (0.1, True, Response(status=503), 0.1, True),
        (0.1, False, Response(status=404), 0.1, False),
        (0.1, False, Response(status=200), 0.5, False),
        (0.1, False, Response(status=200), 1, True),
        (2, False, Response(status=200), 3, False),
        (0, False, Response(status=200), 9, False),
        (0.1, False, TIMEOUT, 30, True),
        (0, False, TIMEOUT, 30, False),
        (0.1, True, TIMEOUT, 30, False),
    ],
)
def test_what_counts_as_strained(usual, slow, response, latency, strained):
    assert note_response(Host("a.example", usual_latency=usual, slow=slow), response, latency) == strained
