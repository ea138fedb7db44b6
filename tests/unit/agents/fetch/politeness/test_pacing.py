import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tidecrawl.agents.fetch.politeness import pacing
from tidecrawl.schemas.settings import Politeness

POLITE = Politeness(delay=1, max_delay=60)
NOW = 1_445_412_480.0
AT = "Wed, 21 Oct 2015 07:{}:00 GMT".format  # NOW is minute 28


@pytest.mark.parametrize(
    ("delay", "latency", "error", "strained", "expected"),
    [
        (2, 10, False, False, 10),
        (10, 2, False, False, 6),
        (1, 0, False, False, 1),
        (2, 500, False, False, 60),
        (10, 0, True, False, 10),
        (10, 0, True, True, 15),
    ],
)
def test_the_delay_follows_latency(delay, latency, error, strained, expected):
    assert pacing.next_delay(delay, latency, POLITE, error=error, strained=strained) == expected


@settings(deadline=None)
@given(st.floats(1, 60), st.floats(0, 1000), st.booleans(), st.floats(0, 1))
def test_an_error_never_shortens_the_delay(delay, latency, strained, dice):
    after = pacing.next_delay(delay, latency, POLITE, error=True, strained=strained)
    assert delay <= after <= 60
    assert after / 2 <= pacing.jittered(after, dice, POLITE) <= after * 1.5


@pytest.mark.parametrize(("failures", "wait"), [(1, 5), (3, 20), (10**9, 3600)])
def test_backoff(failures, wait):
    assert pacing.backoff(5, failures) == wait


@pytest.mark.parametrize(
    ("value", "date", "wait"),
    [
        (" 120 ", "", 120),
        ("1.5", "", 1.5),
        pytest.param("9" * 5000, "", 86_400, id="endless"),
        ("604800", "", 86_400),
        (str(int(NOW) + 120), "", 120),
        (str(int(NOW) - 120), "", 0),
        ("Wed, 21 Oct 2035 07:30:00 GMT", "", 86_400),
        (AT(30), "", 120),
        (AT(30), AT(20), 600),
        (AT(30), AT(29), 120),
        (AT(10), "", 0),
        ("Wednesday, 21-Oct-15 07:30:00 GMT", "", 120),
        ("Wed Oct 21 07:30:00 2015", "", 120),
        *[(odd, odd, 0) for odd in ("", "-5", "nan", "²", "21 Oct , 07:30 GMT", "21 Oct 2015 1.2.3.4 GMT")],
    ],
)
def test_retry_after(value, date, wait):
    assert pacing.retry_after(value, date, NOW) == wait
