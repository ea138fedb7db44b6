import pytest

from tidecrawl.agents.fetch.pressure import RateCap, behind
from tidecrawl.streams.offsets import Lag


@pytest.mark.parametrize(
    ("workers", "lag", "expected"),
    [(1, 100, ([], [])), (1, 101, (["extract"], [])), (0, 101, ([], ["extract"])), (0, 5, ([], []))],
)
def test_only_a_running_stage_holds_fetching_back(workers, lag, expected):
    assert behind({"extract": Lag(workers, lag, 0)}, 100) == expected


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
