import pytest

from tidecrawl.agents.admission.admit import admit
from tidecrawl.agents.fetch.visit.disposition import judge
from tidecrawl.infra.http.response import Failure, Response
from tidecrawl.schemas.messages import Cookie, Request
from tidecrawl.schemas.settings import Fetch

URL = "http://a.example/"


def redirect(location, chain=(), cookie=False):
    headers = [("location", location), *[("set-cookie", "k=v")] * cookie]
    request = Request(id="7", url=URL, at=0, chain=list(chain), force=True, meta={"k": "v"})
    request.cookies = [Cookie("k", "v", "a.example")] * (URL in chain)
    return judge(request, Response(status=302, headers=headers), 1, Fetch())


@pytest.mark.parametrize(
    ("status", "failure", "attempt", "expected"),
    [
        (200, None, 1, ("fetched", "", True)),
        (404, None, 1, ("failed", "http_404", True)),
        (404, Failure.TIMEOUT, 1, ("failed", "http_404", True)),
        (302, None, 1, ("failed", "http_302", True)),
        (429, None, 1, ("waiting", "http_429", False)),
        (999, None, 2, ("waiting", "http_999", False)),
        (503, None, 3, ("failed", "http_503", False)),
        (0, Failure.DNS, 1, ("waiting", "dns", False)),
        (200, Failure.TIMEOUT, 3, ("failed", "timeout", False)),
        (200, Failure.TOO_LARGE, 1, ("failed", "too_large", False)),
    ],
)
def test_responses(status, failure, attempt, expected):
    verdict = judge(
        Request(id="7", url=URL, at=0), Response(status=status, failure=failure), attempt, Fetch()
    )
    assert (verdict.result, verdict.reason, verdict.seen) == expected


@pytest.mark.parametrize(
    ("location", "chain", "cookie", "reason"),
    [
        ("/", [], False, "redirect_loop"),
        ("/", [], True, "http_302"),
        ("/", [URL], True, "redirect_loop"),
        ("/next", [f"{URL}{n}" for n in range(19)], False, "http_302"),
        ("/next", [f"{URL}{n}" for n in range(20)], False, "too_many_redirects"),
    ],
)
def test_redirects_end(location, chain, cookie, reason):
    assert redirect(location, chain, cookie).reason == reason


def test_a_duplicate_that_came_back_without_a_cookie_goes_round_again_under_a_new_id():
    request = Request(id="7>2", url=URL, at=0, chain=[URL, f"{URL}consent"])
    onward = judge(request, Response(status=302, headers=[("location", "/consent")]), 1, Fetch()).onward
    assert (onward.tidecrawl.id, onward.tidecrawl.chain) == ("7>3", [URL])


def test_a_target_inherits_from_its_request():
    request = admit(redirect("/next", cookie=True).onward, "other", 0)
    assert (request.id, request.url, request.submitted, request.chain) == ("7>1", URL + "next", URL, [URL])
    assert (request.force, request.meta, request.cookies[0].name) == (True, {"k": "v"}, "k")


@pytest.mark.parametrize(
    ("location", "reason"),
    [
        ("mailto:a@a.example", "unsupported_scheme"),
        pytest.param(URL + "x" * 20_000, "url_too_long", id="long"),
    ],
)
def test_an_unusable_target_is_not_made_usable(location, reason):
    assert admit(redirect(location).onward, "other", 0).reason == reason
