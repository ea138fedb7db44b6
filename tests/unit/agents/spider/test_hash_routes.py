import pytest

from tidecrawl.agents.admission.admit import admit
from tidecrawl.agents.fetch.visit.disposition import judge
from tidecrawl.agents.spider.page_links import read
from tidecrawl.agents.spider.worker_messages import Job
from tidecrawl.infra.http.response import Response
from tidecrawl.infra.store.engines.statement import url_key
from tidecrawl.schemas.bodies import pack
from tidecrawl.schemas.messages import Request, Submission
from tidecrawl.schemas.policy.rulebook import Rulebook
from tidecrawl.schemas.settings import Fetch
from tidecrawl.schemas.urls import fingerprint, target_of

SITE = "https://example.jp"
HTML = [("content-type", "text/html")]


def request_for(path, **fields):
    return Request(id="r", url=SITE + path, at=0, **fields)


def followed(request, html, rendered=True):
    job = {"at": 0, "headers": HTML, "sitemaps": [], "user_agent": "t", "rendered": rendered}
    outlinks = read(Job(request=request, packed=pack(html.encode()), **job)).outlinks
    return {each.link.target.removeprefix(SITE): each for each in outlinks if each.link.verdict == "followed"}


@pytest.mark.parametrize(
    ("fragment", "kept"),
    [
        ("#/guide", "#/guide"),
        ("#!/guide/a?page=2", "#!/guide/a?page=2"),
        ("#/guide?id=setup", "#/guide"),
        ("#/guide#setup", "#/guide"),
        ("#/item?id=5", "#/item?id=5"),
        *((bare, "") for bare in ("#/", "#!/", "#/?id=top", "#top", "#")),
    ],
)
def test_a_submitted_route_is_part_of_the_identity_and_is_not_sent(fragment, kept):
    plain = SITE + "/app?a=1"
    url = admit(Submission(url=plain + fragment), "r", 0).url
    assert (url, target_of(url)) == (plain + kept, "/app?a=1")
    assert (fingerprint(url) != fingerprint(plain)) is (url_key(url) != url_key(plain)) is bool(kept)


def test_only_a_rendered_page_links_to_routes():
    request = request_for("/docs/#/a/b", depth=1, scope="path")
    hrefs = ["#/c", "#/a/b?id=x", "#top", "#/logo.png", "d#/e", "/#/docs/f", "x.png#/g"]
    html = "".join(f"<a href='{href}'>link</a>" for href in hrefs)
    assert list(followed(request, html)) == ["/docs/#/c", "/docs/#/logo.png", "/docs/d#/e"]
    assert list(followed(request, html, rendered=False)) == ["/docs/d"]


@pytest.mark.parametrize(("text", "pages"), [(lambda n: "tea " + "x" * n, 80), (lambda n: "Nothing", 6)])
def test_a_list_of_routes_ends_only_if_it_brings_nothing_new(text, pages):
    trail, number = [], 0
    while (number := number + 1) < 80:
        html = f"<p>{text(number)}</p><a href='#/list?page={number + 1}'>Next</a>"
        request = request_for(f"/#/list?page={number}", parent=SITE + "/", hops=1, trail=trail)
        if not (links := followed(request, html)):
            break
        trail = list(links.popitem()[1].trail)
    assert number == pages


@pytest.mark.parametrize(
    ("header", "value", "target"),
    [
        ("location", "/new/", "/new/#/a"),
        ("location", "/new/#/b", "/new/#/b"),
        ("location", "/new/#top", "/new/"),
        ("refresh", "0; url=/new/", "/new/"),
        ("refresh", "0; url=/old#/b", None),
    ],
)
def test_a_route_survives_a_redirect_as_in_a_browser(header, value, target):
    response = Response(status=301 if header == "location" else 200, headers=[(header, value)])
    onward = judge(request_for("/old#/a"), response, 1, Fetch()).onward
    assert (onward and admit(onward, "r", 0).url.removeprefix(SITE)) == target


def test_rules_leave_a_route_alone_unless_it_acts():
    def ruling(path):
        return Rulebook().ruling(request_for(path, parent=SITE + "/"))

    route = "#/a;jsessionid=1.zip?utm_source=x"
    assert ruling("/?b=1&utm_source=x" + route).url == SITE + "/?b=1" + route
    assert (ruling("/" + route).url, ruling("/" + route).removed_by) == (SITE + "/" + route, None)
    assert ruling("/#/logout").removed_by
