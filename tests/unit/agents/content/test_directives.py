import pytest

from tidecrawl.agents.content.directives import robots_directives

AGENT = "TideCrawl/0.1 (+https://example.com/bot)"
BOTH = {"noindex", "nofollow"}


@pytest.mark.parametrize(
    ("meta", "expected"),
    [
        ([("robots", "noindex")], {"noindex"}),
        ([(" ROBOTS ", "NOINDEX,NOFOLLOW")], BOTH),
        ([("robots", "noindex nofollow")], BOTH),
        ([("robots", "noindex、nofollow")], BOTH),
        ([("robots", "none")], BOTH),
        ([("robots", "index, nofollow"), ("tidecrawl", "noindex")], BOTH),
        ([("googlebot", "none"), ("description", "noindex"), ("", "noindex")], set()),
        ([("robots", "max-image-preview:none, max-snippet: -1, nofollow")], {"nofollow"}),
    ],
)
def test_meta_tags(meta, expected):
    assert robots_directives(meta, [], AGENT) & BOTH == expected


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (["noindex", "nofollow"], BOTH),
        (["googlebot: noindex, nofollow"], set()),
        (["googlebot: noindex", "nofollow"], {"nofollow"}),
        (["nofollow, otherbot: noindex"], {"nofollow"}),
        (["otherbot: nofollow, Tidecrawl: noindex"], {"noindex"}),
        (["tidecrawl: none"], BOTH),
        (["tidecrawl-news: none"], set()),
        (["unavailable_after: Friday, 25-Jun-2100 15:00:00 PST, noindex"], {"noindex"}),
        (["max-snippet: 20, nofollow"], {"nofollow"}),
        (["tidecrawl: max-image-preview: none"], set()),
    ],
)
def test_headers(values, expected):
    headers = [("server", "none"), *(("X-Robots-Tag", value) for value in values)]
    assert robots_directives([], headers, AGENT) & BOTH == expected
