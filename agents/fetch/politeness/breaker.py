"""When a host, or a path prefix on it, is left alone because requests to it are wasted. Pure.

tidecrawl backs off from a block. It changes nothing about its requests to get round one.
"""

import re

from ....infra.http.response import PASSING, Failure, Response
from ....schemas.settings import Breaker
from ....schemas.state.frontier import Health, Hold
from ....schemas.urls import target_of
from .challenges import is_challenge

WINDOW = 10
TRIP = 8
MISSES = 20
MOST_EXCUSES = 3
"""Times that a URL's failure is blamed on its host. A URL that fails while the host is healthy is itself at fault."""

_PROBES_A_ROUND = 5
_MOST_SUSPECTS = 64
_MOST_PREFIXES = 32
_DEEPEST_PREFIX = 3
_UNREACHED = PASSING | {Failure.BAD_CERTIFICATE, Failure.MISSING_INTERMEDIATE, Failure.LEGACY_TLS}
_LOGIN = re.compile(r"[/.](log-?[io]n|sign[-_]?in|auth|sso|oauth2?)\b", re.IGNORECASE)


def is_refusal(response: Response) -> bool:
    """Whether the failure counts against the host, and not only against the URL."""
    if not response.status:
        return response.failure in _UNREACHED
    return (response.status >= 400 and response.status not in (404, 410)) or is_challenge(response)


def is_miss(url: str, status: int, redirect: str) -> bool:
    is_login = bool(_LOGIN.search(redirect.partition("?")[0])) and not _LOGIN.search(url.partition("?")[0])
    return status in (404, 410) or is_login


def pause(rounds: int, settings: Breaker) -> float:
    return float(min(settings.pause * 2 ** min(rounds - 1, 40), max(settings.pause, settings.max_pause)))


def note_success(health: Health, key: bytes) -> list[bytes]:
    """Returns the URLs that were set aside until the host recovered."""
    freed, health.suspects, health.open_since = health.suspects, [], 0
    if health.recent or health.trips:
        health.recent = [*(each for each in health.recent if each != key), b""][-WINDOW:]
        if not any(health.recent) and (len(health.recent) == WINDOW or not health.trips):
            health.recent, health.trips = [], 0
    return freed


def note_refusal(health: Health, key: bytes, now: float) -> list[bytes]:
    """Returns the URLs whose failures are now blamed on the host: none, unless it is to be paused."""
    if health.open_since:
        blamed = [key]
    else:
        # A URL counts once, so a few broken pages and their retries do not speak for the host.
        health.recent = [*(each for each in health.recent if each != key), key][-WINDOW:]
        blamed = [each for each in health.recent if each]
        if len(blamed) < TRIP:
            return []
    return trip(health, blamed, now)


def trip(health: Health, blamed: list[bytes], now: float) -> list[bytes]:
    """Opens the breaker, or keeps it open, and gives `blamed` back."""
    health.recent, health.open_since, health.trips = [], health.open_since or now, health.trips + 1
    health.suspects = list(dict.fromkeys([*health.suspects, *blamed]))[-_MOST_SUSPECTS:]
    return blamed


def _prefixes(url: str) -> list[str]:
    """The folders that the URL is in, from the deepest. The root is left to the host's own breaker."""
    folders = target_of(url).partition("?")[0].split("/")[1:-1][:_DEEPEST_PREFIX]
    return [f"/{'/'.join(folders[:depth])}/"[:200] for depth in range(len(folders), 0, -1)]


def hold_over(health: Health, url: str) -> tuple[str, Hold] | None:
    if not health.holds:
        return None
    return next(((prefix, health.holds[prefix]) for prefix in _prefixes(url) if prefix in health.holds), None)


def hold_common(health: Health, failed: list[str], good: str, now: float, settings: Breaker) -> None:
    """A host that answers a probe elsewhere may forbid only the folder that all its failures were in."""
    for prefix in _prefixes(failed[0]) if failed else []:
        if prefix not in _prefixes(good) and all(prefix in _prefixes(url) for url in failed):
            health.holds[prefix] = Hold(now, now + settings.pause, forbidden=True)
            return


def note_answer(
    health: Health, url: str, now: float, settings: Breaker, *, miss: bool, forbidden: bool = False
) -> None:
    if not (miss or health.misses or health.holds):
        return
    prefixes = _prefixes(url)
    if not miss:
        for prefix in prefixes:
            health.misses.pop(prefix, None)
            health.holds.pop(prefix, None)
        return
    held = hold_over(health, url)
    if held and not forbidden:
        held[1].forbidden = False
    for prefix in [held[0]] if held else prefixes:
        health.misses[prefix] = count = health.misses.pop(prefix, 0) + 1
        if count < (_PROBES_A_ROUND if held else MISSES):
            continue
        since, rounds = (held[1].since, held[1].rounds + 1) if held else (now, 1)
        health.holds[prefix] = Hold(since, now + pause(rounds, settings), rounds, forbidden)
        for each in prefixes:  # the folders above it have yet to be tried elsewhere
            health.misses.pop(each, None)
        break
    for table in (health.misses, health.holds):
        while len(table) > _MOST_PREFIXES:
            del table[next(iter(table))]
