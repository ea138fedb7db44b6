"""Judges a crawler's politeness from the server's log alone."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from itertools import accumulate

from .exchange import Hit

# A client gives up a moment before its socket closes. Seconds forgiven after a hang-up, on top of `Hit.lag`.
HANG_UP_TOLERANCE = 0.25
# Event loops round their timers to a millisecond. Forgiven in gaps, never in overlaps.
TIMER_TOLERANCE = 0.001


def violations(
    hits: Iterable[Hit],
    floor: float | Callable[[str], float],
    disallowed: Callable[[Hit], bool] | None = None,
) -> list[str]:
    """A line for each overlap, gap under the host's floor, ignored Retry-After and disallowed request."""
    by_host: dict[str, list[Hit]] = defaultdict(list)
    for hit in sorted(hits, key=lambda hit: hit.start):
        by_host[hit.host].append(hit)
    found = []
    for host, requests in by_host.items():
        least = floor(host) if callable(floor) else floor
        last: Hit | None = None
        retry_at = 0.0
        for hit in requests:
            if disallowed and disallowed(hit):
                found.append(f"{host}: {hit.target} is disallowed")
            if last:
                gap = hit.start - _earliest_end(last)
                if gap < 0:
                    found.append(f"{host}: {hit.target} overlaps {last.target} by {-gap:.3f} s")
                elif gap < least - TIMER_TOLERANCE:
                    found.append(
                        f"{host}: {hit.target} came {hit.start - last.end:.3f} s after {last.target}, "
                        f"under the floor of {least:g} s"
                    )
                elif hit.start < retry_at - TIMER_TOLERANCE:
                    found.append(f"{host}: {hit.target} came {retry_at - hit.start:.3f} s before Retry-After")
            if last is None or _earliest_end(hit) > _earliest_end(last):
                last = hit
            retry_at = max(retry_at, hit.retry_at)
    return found


def peak_concurrency(hits: Iterable[Hit]) -> int:
    """The most of these requests that were surely in flight at once."""
    steps = [
        step for hit in hits for step in ((hit.start, 1), (max(_earliest_end(hit), hit.start + 1e-6), -1))
    ]
    return max(accumulate(change for _, change in sorted(steps)), default=0)


def _earliest_end(hit: Hit) -> float:
    return hit.end - hit.lag - HANG_UP_TOLERANCE if hit.hung_up else hit.end
