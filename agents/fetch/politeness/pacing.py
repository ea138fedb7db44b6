"""How long a host is left alone after each response. Pure: the time and the random number are passed in."""

import email.utils
from datetime import UTC

from ....schemas.settings import DAY, Lanes, Politeness
from ....schemas.state.frontier import Health

LONGEST_WAIT = 3650 * DAY
LONGEST_BACKOFF = 3600.0
LONGEST_RETRY_AFTER = DAY

# RFC 9110 gives Retry-After a meaning on redirects, 413 and 503, and RFC 6585 on 429.
RETRY_AFTER_STATUSES = frozenset({300, 301, 302, 303, 307, 308, 413, 429, 503})
_SLOW = 3
_UNIX_TIMES_FROM = 1e9  # as a number of seconds to wait, this would be 31 years


def _bounded(delay: float, politeness: Politeness) -> float:
    return max(politeness.delay, min(delay, politeness.max_delay))


def first_delay(politeness: Politeness) -> float:
    return _bounded(politeness.start_delay, politeness)


def next_delay(delay: float, latency: float, politeness: Politeness, *, error: bool, strained: bool) -> float:
    """Follows latency up at once and down by halves. Error pages come fast, so they never bring it down."""
    wanted = max(latency, (delay + latency) / 2)
    if strained:
        wanted = max(wanted, delay * 1.5)
    elif error:
        wanted = max(wanted, delay)
    return _bounded(wanted, politeness)


def jittered(delay: float, uniform: float, politeness: Politeness) -> float:
    """`uniform` is a random number in [0, 1)."""
    return delay * (0.5 + uniform) if politeness.jitter else delay


def note_latency(health: Health, latency: float, settings: Lanes, *, timed_out: bool) -> None:
    """A host enters the slow lane after one timeout or about three slow responses, and leaves after three fast ones."""
    change = _SLOW if timed_out else 1 if latency >= settings.slow_after else -1
    health.slowness = max(0, min(_SLOW, health.slowness + change))
    health.slow = health.slowness == _SLOW or (health.slow and health.slowness > 0)


def backoff(first: float, failures: int, factor: float = 2) -> float:
    return max(first, min(LONGEST_BACKOFF, first * factor ** min(failures - 1, 30)))


def retry_after(value: str, date: str, now: float) -> float:
    """Seconds to wait, from either form of the header (RFC 9110, section 10.2.3) or a Unix time; 0 if unreadable."""
    value = value.strip()
    until: float | None
    if value.isascii() and value.replace(".", "", 1).isdigit():
        if (until := float(value)) < _UNIX_TIMES_FROM:
            return min(until, LONGEST_RETRY_AFTER)
    elif (until := _http_date(value)) is None:
        return 0.0
    # The server's clock may be behind ours, in which case its own Date gives the longer wait.
    return min(max(0.0, until - min(now, _http_date(date) or now)), LONGEST_RETRY_AFTER)


def _http_date(text: str) -> float | None:
    try:
        moment = email.utils.parsedate_to_datetime(text)
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    except Exception:  # which kind depends on the text and on Python's patch level
        return None
