import math

import pytest

from tidecrawl.agents.fetch.politeness.pressure import RateCap, behind, ration
from tidecrawl.streams.admin.offsets import Lag


@pytest.mark.parametrize(
    ("workers", "lag", "expected"),
    [(1, 100, ([], [])), (1, 101, (["extract"], [])), (0, 101, ([], ["extract"])), (0, 5, ([], []))],
)
def test_only_a_running_stage_holds_fetching_back(workers, lag, expected):
    assert behind({"extract": Lag(workers, lag, 0)}, 100) == expected


@pytest.mark.parametrize(
    ("lag", "max_lag", "visits"),
    [
        (900, 1000, math.inf),
        (901, 1000, 25),
        (1000, 1000, 1),
        (1001, 1000, 0),
        (9999, 1000, 0),
        (0, 1, math.inf),
    ],
)
def test_the_ration_shrinks_over_the_last_tenth_and_is_nothing_past_the_limit(lag, max_lag, visits):
    lags = {"parse": Lag(1, 0, 0), "extract": Lag(1, lag, 0), "spider": Lag(0, 99_999, 0)}
    assert ration(lags, max_lag) == visits


def test_workers_share_one_ration():
    lags = {"extract": Lag(1, 9201, 0)}
    assert [ration(lags, 10_000, share) for share in (1, 0.75, 0.25)] == [200, 150, 50]


@pytest.mark.parametrize("rate", [20, 60, 200])
def test_a_reader_that_commits_in_batches_never_pauses_fetching_and_is_never_past_the_limit(rate):
    fetched, rations = 9700, []
    for second in range(300):
        lag = fetched - second * rate // 200 * 200
        rations.append(ration({"extract": Lag(1, lag, 0)}, 10_000))
        assert lag <= 10_000
        fetched += rations[-1]
    assert min(rations) > 0


@pytest.mark.parametrize("rate", [1, 50, 1000])
@pytest.mark.parametrize("lateness", [0, 0.01])
def test_the_cap_keeps_its_rate_and_saves_up_no_burst(rate, lateness):
    cap, now, starts = RateCap(rate), 5000.0, 0
    while now < 5010:
        cap.spend(now)
        starts += 1
        if cap.free_at > now:
            now = cap.free_at + lateness
    assert starts == pytest.approx(10 * rate, abs=2 + rate * 0.03)


def test_no_cap_never_waits():
    cap = RateCap(0)
    cap.spend(100)
    assert cap.free_at <= 100
