import pytest

from tidecrawl.agents.fetch.politeness.repeated_pages import sighting_of
from tidecrawl.agents.fetch.visit.disposition import judge
from tidecrawl.infra.http.response import Response
from tidecrawl.schemas.messages import Request
from tidecrawl.schemas.settings import Fetch

SITE = "https://a.test"


def answer(html):
    return Response(status=200, headers=[("content-type", "text/html")], body=html.encode())


def target(html):
    disposition = judge(Request(id="r", url=SITE + "/old", at=0), answer(html), 1, Fetch())
    return disposition.onward and (disposition.reason, disposition.onward.url.removeprefix(SITE))


@pytest.mark.parametrize(
    "html",
    [
        "<script>location='/new'</script>",
        '<script>\n<!--\nwindow.location.href = "https:\\/\\/a.test/new"; // moved\n//-->\n</script>Moved.',
        "<script>document.location.replace('new')</script>",
        "<script>top.location.assign(`/new`);</script>",
        "<script>setTimeout(function () { location.href = '/new'; }, 3 * 1000);</script>",
        "<script>setTimeout(() => location.replace('/new'), 500)</script>",
        "<script>setTimeout(\"location.href='/new'\", 5000)</script><p>移転しました。",
        "<script>function go() { location.href = '/new'; }\nsetTimeout('go()', 5000);</script>",
        "<script>setTimeout(go, 10); function go() { location.href = '/new' }</script>",
        "<script>var to = '/new'; window.onload = function() { location = to; };</script>",
        "<body onload=\"location.href='/new'\">",
        "<script>function go(){location='/new'}</script><body onLoad=\"setTimeout('go()', 0)\">",
        "<script src=/count.js></script><script>count()</script><script>location='/new'</script>",
    ],
)
def test_a_page_that_only_sets_location_is_a_redirect(html):
    assert target(html) == ("script", "/new")


@pytest.mark.parametrize(
    "html",
    [
        "<script>if (screen.width < 600) location = '/sp/'</script>",
        "<script>if (top != self) { top.location = '/' }</script>",
        "<script>location = '/new' + location.search</script>",
        "<script>location = elsewhere</script>",
        "<script>function go() { location = '/new' }</script><button onclick='go()'>Go</button>",
        "<script>function go() { go() } go() // location = '/new'</script>",
        "<script>setTimeout(\"location='/logout'\", 600000)</script>",
        "<script>location = '/old'</script>",
        "<script>location = 'app://open'</script>",
        "<script type=text/template>location = '/new'</script>",
        "<script nomodule>location = '/new'</script>",
        "<!-- <script>location = '/new'</script> -->",
        "<pre>location = '/new'</pre>",
        "<script>location = '/new'</script><p>" + "The tide comes in twice a day. " * 30,
    ],
)
def test_any_other_script_is_none(html):
    assert target(html) is None


@pytest.mark.parametrize(
    ("html", "is_counted"),
    [
        ("<header>Tea shop</header><div id=root></div><script src=/app.js></script>", False),
        ("<div id=app>Please wait</div><script type=module src=/app.js></script>", False),
        ("<title>Tea</title><h1>Page not found</h1><a href=/>Home</a>", False),
        ("<p>One moment, please.</p><script src=/check.js></script>", True),
        ("<div id=app>Too many requests</div><script src=/app.js></script>", True),
    ],
)
def test_a_repeated_shell_or_not_found_page_is_not_taken_for_a_bot_check(html, is_counted):
    assert bool(sighting_of(SITE + "/a", answer(html))) is is_counted
