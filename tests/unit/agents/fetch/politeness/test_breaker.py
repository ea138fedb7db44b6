import pytest

from tidecrawl.agents.fetch.politeness import breaker, pacing
from tidecrawl.agents.fetch.politeness.scheduler import Scheduler
from tidecrawl.infra.http.response import Failure, Response
from tidecrawl.schemas.settings import Breaker, Lanes
from tidecrawl.schemas.state.frontier import Health

A = "https://a.test"


@pytest.mark.parametrize(
    ("response", "refusal"),
    [
        *((Response(status=status), True) for status in (401, 403, 429, 500, 503)),
        *((Response(status=status), False) for status in (200, 302, 404, 410)),
        (Response(failure=Failure.DNS), True),
        (Response(failure=Failure.ADDRESS_REFUSED), False),
        (Response(status=200, failure=Failure.TOO_LARGE), False),
        (Response(status=200, body=b"<TITLE>Just a moment...</TITLE>"), True),
        (Response(status=200, body=b"<title>How a captcha works</title>Just a moment..."), False),
    ],
)
def test_what_tells_against_a_host(response, refusal):
    assert breaker.is_refusal(response) is refusal


def play(health, answers):
    """A letter is a URL that fails, and its capital the same URL succeeding. Gives what the last answer gave."""
    for letter in answers:
        key = letter.lower().encode()
        result = (
            breaker.note_success(health, key) if letter.isupper() else breaker.note_refusal(health, key, 1)
        )
    return b"".join(result).decode()


@pytest.mark.parametrize(
    ("answers", "blamed"),
    [
        ("abcdefg", ""),
        ("abcdefgh", "abcdefgh"),
        ("abcXdeYfgh", "abcdefgh"),
        ("abXcdYefZgh", ""),
        ("abcabcabc", ""),
        ("aAbcdefgh", ""),
    ],
)
def test_when_it_trips(answers, blamed):
    assert play(Health(), answers) == blamed


def test_probes_double_until_one_succeeds_and_frees_the_rest():
    health, pauses = Health(), []
    for answers in ("abcdefgh", "i", "j"):
        play(health, answers)
        pauses.append(breaker.pause(health.trips, Breaker()))
    assert pauses == [30, 60, 120] and breaker.pause(99, Breaker()) == 6 * 3600
    assert play(health, "K") == "abcdefghij" and not health.open_since
    play(health, "LMNOPQRST")
    assert health == Health()


def test_misses_hold_back_the_deepest_prefix_until_one_url_is_there():
    health = Health()
    for n in range(20):
        assert breaker.hold_over(health, f"{A}/shop/old/{n}") is None
        breaker.note_answer(health, f"{A}/shop/old/{n}", 0, Breaker(), miss=True)
    assert breaker.hold_over(health, f"{A}/shop/old/x/1")[1].until == 30
    assert breaker.hold_over(health, f"{A}/shop/new/1") is None
    for n in range(5):
        breaker.note_answer(health, f"{A}/shop/old/{n}", 40, Breaker(), miss=True)
    assert breaker.hold_over(health, f"{A}/shop/old/1")[1].until == 100
    breaker.note_answer(health, f"{A}/shop/old/1", 101, Breaker(), miss=False)
    assert health == Health()


@pytest.mark.parametrize(
    ("path", "target", "miss"),
    [
        ("/a", "/login?next=/a", True),
        ("/a", "/users/sign_in", True),
        ("/a", "/authors/x", False),
        ("/login", "/login/", False),
    ],
)
def test_login_redirects(path, target, miss):
    assert breaker.is_miss(A + path, 302, A + target) is miss


def test_a_good_probe_elsewhere_narrows_the_pause_to_the_folder_that_failed():
    health, failed = Health(), [f"{A}/admin/{n}/edit" for n in range(8)]
    breaker.hold_common(health, failed, A + "/admin/ok", 0, Breaker())
    assert health.holds == {}
    breaker.hold_common(health, failed, A + "/news/1", 0, Breaker())
    assert list(health.holds) == ["/admin/"]


def test_a_host_enters_and_leaves_the_slow_lane():
    health, slow = Health(), []
    for latency in (6, 6, 6, 1, 1, 1, None):
        pacing.note_latency(health, latency or 30, Lanes(), timed_out=latency is None)
        slow.append(health.slow)
    assert slow == [False, False, True, True, True, False, True]


def test_a_full_slow_lane_leaves_its_hosts_waiting_and_the_others_going():
    scheduler = Scheduler(8)
    scheduler.host("slow.test").slow = True
    scheduler.wake(scheduler.host("slow.test"), 0)
    scheduler.wake(scheduler.host("fast.test"), 1)
    assert scheduler.take(2, slow=False).name == "fast.test"
    assert scheduler.take(2, slow=False) is scheduler.next_due(slow=False) is None
    assert scheduler.take(2).name == "slow.test"
