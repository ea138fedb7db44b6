"""What the scope `path` holds once the seed has been redirected."""

import pytest

from tidecrawl.schemas.messages import Request
from tidecrawl.schemas.policy.walks import is_within, scope_of
from tidecrawl.schemas.urls import normalise

SITE = "https://example.com/"


@pytest.mark.parametrize(
    ("hops", "inside", "outside"),
    [
        (["/docs/", "/docs/intro"], ["/docs/usage", "/docs/api/x"], ["/blog/", "/docs-old/"]),
        (["/docs", "/docs/", "/docs/start/intro"], ["/docs/usage"], ["/"]),
        (["/docs/", "/docs/v2/intro.html"], ["/docs/v1/intro.html"], ["/blog/"]),
        (["/docs/v1.2", "/docs/v1.2/"], ["/docs/v1.2/usage"], ["/docs/v1.1/"]),
        (["/docs/", "/en/docs/intro"], ["/en/docs/usage", "/docs/usage"], ["/en/blog/"]),
        (["/docs/", "/manual/intro"], ["/manual/usage", "/docs/usage"], ["/blog/"]),
        (["/docs/", "//docs.example.com/intro"], ["//docs.example.com/usage"], ["/blog/"]),
        (["/docs/", "//www.example.com/docs/intro"], ["//www.example.com/docs/a"], ["//www.example.com/a"]),
        (["/", "/en/home"], ["/about", "/ja/"], ["//other.example.com/"]),
    ],
)
def test_the_seeds_folder_stays_in_scope(hops, inside, outside):
    *chain, url = (normalise(hop, SITE) for hop in hops)
    scope = scope_of(Request(id="r", url=url, at=0, chain=chain, scope="path"))
    assert [each for each in inside + outside if is_within(scope, normalise(each, SITE))] == inside
    assert scope_of(Request(id="link", url=url, at=0, scope=scope)) == scope
