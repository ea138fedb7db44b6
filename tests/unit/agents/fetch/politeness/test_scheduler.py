from collections import Counter

from hypothesis import given, settings
from hypothesis import strategies as st

from tidecrawl.agents.fetch.politeness.scheduler import Scheduler
from tidecrawl.schemas.urls import domain_of

NAMES = ["a.one.com", "b.one.com", "c.one.com", "d.one.com", "two.com"]
ACTIONS = st.sampled_from(["add", "add", "take", "take", "release", "hold", "wait"])
STEPS = st.tuples(ACTIONS, st.sampled_from(NAMES), st.sampled_from([0, 1, 7, 400]))


@settings(deadline=None, max_examples=200)
@given(st.integers(1, 3), st.lists(STEPS, min_size=20, max_size=60))
def test_never_early_never_overlapping_and_never_idle_with_work_due(cap, steps):
    scheduler, now = Scheduler(cap), 0.0
    work, floors, busy = Counter(), Counter(), []

    def has_room(name):
        return name not in busy and sum(domain_of(other) == domain_of(name) for other in busy) < cap

    def take_all():
        while host := scheduler.take(now):
            assert now >= floors[host.name]
            assert has_room(host.name)
            busy.append(host.name)
        assert not [name for name in +work if has_room(name) and floors[name] <= now]

    def hold(name, seconds):
        floors[name] = scheduler.host(name).not_before = max(floors[name], now + seconds)

    def release(seconds):
        name = busy.pop(0)
        work[name] = max(0, work[name] - 1)
        hold(name, seconds)
        scheduler.host(name).last_end = now
        scheduler.release(scheduler.host(name), now, now if work[name] else None, asked=True)

    for action, name, seconds in steps:
        if action == "add":
            work[name] += 1
            scheduler.wake(scheduler.host(name), now)
        elif action == "take":
            take_all()
        elif action == "release" and busy:
            release(seconds)
        elif action == "hold":
            hold(name, seconds)
            scheduler.wake(scheduler.host(name), now)
        elif action == "wait":
            now += seconds
            scheduler.forget_idle(now)
    for _ in range(200):
        now += 500
        take_all()
        while busy:
            release(1)
    assert not +work
    scheduler.forget_idle(now)
    assert not scheduler.hosts


def crowded():
    scheduler = Scheduler(1)
    for name in NAMES[:4]:
        scheduler.wake(scheduler.host(name), 0)
    return scheduler


def test_hosts_of_a_full_domain_take_turns():
    scheduler, turns = crowded(), Counter()
    for now in range(40):
        host = scheduler.take(now)
        assert scheduler.take(now) is None
        turns[host.name] += 1
        scheduler.release(host, now + 1, now + 1)
    assert turns == dict.fromkeys(NAMES[:4], 10)


def test_a_host_postponed_in_line_does_not_hold_up_its_domain():
    scheduler = crowded()
    first = scheduler.take(0)
    assert scheduler.take(0) is None
    scheduler.host("b.one.com").not_before = 3600
    scheduler.release(first, 1, None)
    assert scheduler.take(1).name == "c.one.com"


def test_a_resuming_host_goes_first_but_not_early():
    scheduler = Scheduler(8)
    for name in NAMES:
        scheduler.wake(scheduler.host(name), 0)
    first = scheduler.take(0)
    first.not_before = 5
    scheduler.release(first, 1, 1, resume=True)
    assert [scheduler.take(now).name for now in (4, 5, 5)] == [NAMES[1], NAMES[0], NAMES[2]]


def test_a_host_that_moves_often_leaves_few_entries():
    scheduler = Scheduler(1)
    host = scheduler.host("two.com")
    for now in range(5000):
        scheduler.wake(host, now)
        scheduler.release(scheduler.take(now), now, 1e6 - now)
    assert len(scheduler._heap) < 1100
    assert scheduler.next_due() == 1e6 - 4999


def test_a_host_keeps_its_connection_for_thirty_requests_and_then_others_have_their_turn():
    scheduler = Scheduler(1)
    for name in ("one.com", "two.com"):
        scheduler.wake(scheduler.host(name), 0)
    host, requests = scheduler.take(0), 0
    while host:
        assert host.name == "one.com"
        requests += 1
        host.last_end, host.not_before = requests - 0.5, requests
        scheduler.release(host, requests - 0.5, 0, asked=True)
        assert scheduler.take(requests - 0.1, cold=False) is None
        host = scheduler.take(requests, cold=False)
    assert requests == 30
    assert scheduler.take(requests).name == "two.com"


def test_a_host_that_is_kept_waiting_until_its_connection_has_closed_joins_the_line():
    scheduler = Scheduler(1)
    scheduler.wake(host := scheduler.host("one.com"), 0)
    scheduler.take(0).not_before = 1
    scheduler.wake(other := scheduler.host("two.com"), 0.5)
    scheduler.release(host, 0, 0, asked=True)
    assert scheduler.take(5, cold=False) is None
    assert [scheduler.take(5), scheduler.take(5)] == [other, host]


def test_a_host_whose_delay_outlasts_its_connection_waits_in_line():
    scheduler = Scheduler(1)
    scheduler.wake(host := scheduler.host("one.com"), 0)
    scheduler.take(0).not_before = 10
    scheduler.release(host, 0, 0, asked=True)
    assert (scheduler.take(10, cold=False), scheduler.take(10)) == (None, host)


def test_the_slow_lane_cannot_take_every_start_when_they_are_scarce():
    scheduler, turns = Scheduler(1), Counter()
    for name in ("slow1.com", "slow2.com", "fast.com"):
        scheduler.host(name).slow = name.startswith("slow")
        scheduler.wake(scheduler.host(name), 0)
    for now in range(1, 31):
        host = scheduler.take(now)
        turns[host.name] += 1
        scheduler.release(host, now, now)
    assert list(turns.values()) == [10, 10, 10]
