"""What a response means for the URL that asked for it. Pure."""

import re
from http.client import responses
from typing import NamedTuple

from ....infra.http import cookies_after
from ....infra.http.response import PASSING, Response
from ....schemas.messages import Purpose, Request, Result, Submission
from ....schemas.policy.calls import is_post, redirected_call
from ....schemas.policy.resubmission import onward
from ....schemas.policy.walks import MAX_SITEMAP_BYTES, follows_links
from ....schemas.settings import Fetch
from ....schemas.urls import MAX_URL_LENGTH, target_of, try_normalise
from ..politeness.challenges import is_challenge
from ..politeness.short_pages import short_page
from ..queue.assets import tries_of
from .redirects import redirect_target, script_target

REDIRECT_LOOP = "redirect_loop"
GONE = (404, 410)
_KNOWN = "known"
_WHOLE = range(200, 206)
_SLOW_DOWN = (429, 503)
_LONGEST_NOTICE = 1024
_COUNT = re.compile(r"[0-9]{1,4}")
_CONTENT_RANGE = re.compile(r"bytes[ =]0-(\d{1,18})/(\d{1,18})", re.IGNORECASE)
_LIKE_A_SITEMAP = re.compile(r"sitemap|\.xml(\.gz)?($|\?)", re.IGNORECASE)


class Disposition(NamedTuple):
    result: Result
    reason: str = ""
    detail: str = ""
    seen: bool = False  # the server's answer was final, so asking again soon is pointless
    onward: Submission | None = None
    cause: str = ""  # `detail` without its count of tries
    pauses: bool = False  # the host is to be paused at once, however its other responses went
    target: str = ""  # of a redirect that failed because of the chain that led to it


def size_limit(request: Request, usual: int) -> int:
    """A sitemap may be larger than a page. Of a seed, only its name can say that it is one."""
    named = not request.parent and follows_links(request) and _LIKE_A_SITEMAP.search(target_of(request.url))
    return max(usual, MAX_SITEMAP_BYTES) if named or request.purpose is Purpose.SITEMAP else usual


def is_passing(response: Response) -> bool:
    """Whether another try may go better."""
    return response.failure in PASSING or response.status in (408, 429) or response.status >= 500


def is_strained(response: Response) -> bool:
    """Whether the host shows that it wants less."""
    return response.failure in PASSING or response.status in _SLOW_DOWN


def is_incomplete(response: Response) -> bool:
    """Whether a status under 300 says that the body is something other than the whole resource."""
    if response.status == 206:
        span = _CONTENT_RANGE.fullmatch(response.header("content-range").strip())
        # The range counts the bytes as they were sent, before any Content-Encoding is undone.
        sizes = len(response.body), response.received
        return not (span and int(span[1]) + 1 == int(span[2]) and int(span[2]) in sizes)
    if response.status == 202:  # a notice that the answer is not ready, though some servers send pages so
        return len(response.body) < _LONGEST_NOTICE or short_page(response) is not None
    return 0 < response.status < 200 or response.status == 226


def judge(
    request: Request, response: Response, attempt: int, settings: Fetch, *, conditional: bool = False
) -> Disposition:
    status, tries = response.status, tries_of(request, settings.tries)
    # A redirect or an error is told by its head, whatever became of its body.
    if response.failure and status < 300:
        reason, detail = str(response.failure), response.detail
    elif request.purpose is Purpose.ASSET and status in _WHOLE:  # The tests below are for pages.
        return Disposition(Result.FETCHED, seen=True)
    elif request.purpose is not Purpose.ASSET and is_challenge(response):
        reason, detail = "challenge", "the server sent a bot check in place of the page"
        response = Response(status=503)
    elif target := redirect_target(request.url, response):
        how = f"http_{status}" if status >= 300 else "refresh"
        return _redirect(request, response, target, how, settings)
    elif request.purpose is Purpose.PAGE and (target := script_target(request.url, response)):
        return _redirect(request, response, target, "script", settings)
    elif is_incomplete(response):
        reason, detail = f"http_{status}", f"the server answered {_phrase(status)}, without the whole page"
        response = Response(status=503)
    elif status < 300 or (conditional and status == 304):
        return Disposition(Result.FETCHED, seen=True)
    else:
        reason, detail = f"http_{status}", f"the server answered {_phrase(status)}"
        response = Response(status=status)
    if not is_passing(response):
        return Disposition(Result.FAILED, reason, detail, seen=response.failure is None)
    if attempt < tries:
        return Disposition(Result.WAITING, reason, f"{detail} (try {attempt} of {tries})", cause=detail)
    return Disposition(Result.FAILED, reason, f"{detail} (gave up after try {attempt})", cause=detail)


def _phrase(status: int) -> str:
    return f"{status} {responses[status]}" if status in responses else str(status)


def follow_known(request: Request, target: str, settings: Fetch, *, may_return: bool) -> Disposition:
    """For a duplicate of a URL that redirected. `may_return` lets it come back once, as if it had been set a cookie."""
    return _redirect(request, Response(status=302), target, _KNOWN, settings, may_return)


def _redirects_of(request: Request) -> int:
    """How many have led to it. Its id counts those too that its chain has left out."""
    counted = request.id.partition(">")[2]
    return max(len(request.chain), int(counted) if request.chain and _COUNT.fullmatch(counted) else 0)


def _redirect(
    request: Request, response: Response, target: str, reason: str, settings: Fetch, may_return: bool = False
) -> Disposition:
    chain, number = [*request.chain, request.url], _redirects_of(request) + 1
    may_return = may_return and number == len(chain)
    if (
        reason != _KNOWN
        and request.url in request.chain
        and not (request.cookies or request.identity or request.call)
    ):
        # Only a duplicate comes back without a cookie. It must go round once more, to be set one of its own.
        chain = chain[: chain.index(request.url) + 1]
    cookies = cookies_after(request.cookies, request.url, response)
    # A target that is no URL goes on too, so that the gate gives it its outcome.
    target = try_normalise(target, keep_route=request.purpose is Purpose.PAGE) or target[: MAX_URL_LENGTH + 1]
    # Coming back once is how a server checks a cookie. Without a cookie, or a second time, it is a loop.
    if chain.count(target) > (bool(cookies or request.identity) or is_post(request) or may_return):
        return Disposition(Result.FAILED, REDIRECT_LOOP, f"it redirects back to {target}", target=target)
    if number > settings.max_redirects:
        detail = f"more than fetch.max_redirects ({settings.max_redirects}), the last to {target}"
        return Disposition(Result.FAILED, "too_many_redirects", detail, target=target)
    id = f"{request.id.partition('>')[0]}>{number}"
    call = redirected_call(request, response.status, target)
    line = onward(request, target, id=id, chain=chain, cookies=cookies, call=call)
    # A known target does not say whether a POST goes on as one, so its next asker is redirected anew.
    return Disposition(Result.REDIRECTED, reason, seen=not is_post(request), onward=line)
