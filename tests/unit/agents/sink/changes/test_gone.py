"""Which outcomes delete a page."""

import pytest

from tests.support.store_samples import NOON, URL, outcome
from tidecrawl.agents.content.text.body import read_body
from tidecrawl.agents.sink.changes.gone import gone_urls
from tidecrawl.schemas.bodies import pack
from tidecrawl.schemas.messages import Purpose
from tidecrawl.schemas.rendering import RENDERED_AFTER


def redirect(status, target, **fields):
    return outcome(result="redirected", status=status, final_url=f"https://{target}", **fields)


def unread(reason, id="1:unread:ab", **fields):
    return outcome(id, "unread", reason=reason, **fields)


@pytest.mark.parametrize(
    ("ending", "reason"),
    [
        (outcome(result="failed", status=404, reason="http_404"), "http_404"),
        (outcome(result="failed", status=410, reason="http_410"), "http_410"),
        (redirect(301, "example.com/login"), "moved"),
        (redirect(302, "example.com/authors/b"), "moved"),
        (redirect(200, "example.com/b", reason="refresh"), "moved"),
        (redirect(None, "example.com/b", reason="script"), "moved"),
        (unread("no_text"), "no_text"),
        (unread("soft_404", "1:unread:ab:replayed"), "soft_404"),
        (unread("no_text", "1:unread:abr", at=NOON + RENDERED_AFTER), "no_text"),
    ],
)
def test_gone(ending, reason):
    assert [(each.url, each.at, each.reason) for each in gone_urls([ending])] == [(URL, NOON, reason)]


@pytest.mark.parametrize(("body", "has_products"), [(b"", False), (b"<html><img src=a.jpg></html>", True)])
def test_items_go_with_an_empty_body_but_not_with_a_page_of_no_text(body, has_products):
    found = read_body(pack(body), NOON, URL, "text/html", "")
    [gone] = gone_urls([unread(found.reason, detail=found.detail)])
    assert gone.has_products is has_products


@pytest.mark.parametrize(
    "ending",
    [
        outcome(result="failed", status=503, reason="http_503"),
        outcome(result="failed", status=0, reason="timeout"),
        outcome(result="failed", status=404, reason="challenge"),
        outcome(result="failed", status=302, reason="login_expired"),
        outcome(result="failed", status=301, reason="redirect_loop"),
        outcome(result="waiting", status=404, reason="http_404"),
        outcome(result="failed", reason="http_404", detail="robots.txt"),
        outcome(result="failed", status=404, reason="http_404", purpose=Purpose.IMAGE),
        outcome(result="failed", status=404, reason="http_404", purpose=Purpose.ASSET),
        outcome(result="disallowed"),
        redirect(302, "example.com/a"),
        redirect(302, "example.com/users/sign_in"),
        redirect(307, "consent.example.com/m"),
        redirect(303, "example.com/gate?back=%2Fa"),
        *map(
            unread,
            ("deadline", "memory", "needs_browser", "render_failed", "render_incomplete", "consent_banner"),
        ),
        unread("no_text", detail="it is empty; requests that failed: /api"),
        unread("no_text", "1:unread:warc-ab"),
    ],
)
def test_not_gone(ending):
    assert not list(gone_urls([ending]))
