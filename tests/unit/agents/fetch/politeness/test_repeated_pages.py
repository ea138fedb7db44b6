import pytest

from tidecrawl.agents.fetch.politeness import repeated_pages
from tidecrawl.agents.fetch.politeness.repeated_pages import Action, Sighting
from tidecrawl.infra.http.response import Response
from tidecrawl.schemas.settings import DAY
from tidecrawl.schemas.state.frontier import Health

PLAIN, REFUSAL = Sighting(b"page", False), Sighting(b"page", True)


def sighting(path, body):
    return repeated_pages.sighting_of(f"http://a.test{path}", Response(status=200, body=body.encode()))


@pytest.mark.parametrize(
    ("first", "second", "same"),
    [
        ("<p>Access to /a was denied. Case 17", "<p>Access to /b was denied. Case 9f3", True),
        ("<p>Soon. 10:15:02 4f9c2a7be01d3", "<p>Soon. 10:15:09 77aa01bc93e2f", True),
        ("<p>Wait<script>n=1</script>", "<p>Wait<script>n=2</script>", True),
        ("<p>Robot vacuum R100, $199", "<p>Robot vacuum R200, $299", False),
        ("<p>Firewall FW-60, 8 ports", "<p>Firewall FW-90, 16 ports", False),
        ("<p>Automated build 411 passed", "<p>Automated build 412 passed", False),
        ("<p>Bot detected. Case 17", "<p>Bot detected. Case 9f3", True),
        ("<p>Show that you're not a robot. Ref 1", "<p>Show that you're not a robot. Ref 2", True),
        ("<p>Our firewall stopped request 17", "<p>Our firewall stopped request 18", True),
        (
            '<script type="application/ld+json">{"sku": "a"}</script><p>Loading',
            '<script type="application/ld+json">{"sku": "b"}</script><p>Loading',
            False,
        ),
        ("<p>We take you for a bot. Ref 1", "<p>We take you for a bot. Ref 2", True),
        ("<p>Room 101", "<p>Room 102", False),
        ("<title>Oak</title><p>Sold", "<title>Elm</title><p>Sold", False),
        ("<p>Photo<img src=/1.jpg>", "<p>Photo<img src=/2.jpg>", False),
    ],
)
def test_which_pages_are_the_same(first, second, same):
    assert (sighting("/a", first).signature == sighting("/b", second).signature) is same


def test_shells_and_long_pages_are_left_alone():
    assert sighting("/", "<title>App</title><noscript>Enable scripts</noscript><div id=root></div>") is None
    assert sighting("/", "<div id=root>Loading…</div><script src=/app.js></script>") is None
    assert sighting("/", "<p>Loading is not allowed from your network<script src=/app.js></script>")
    assert sighting("/", "<p>word " * 300) is None


def see(health, key, page=PLAIN, now=1, attempt=1, can_compare=False):
    return repeated_pages.note_sighting(health, key, page, now, attempt=attempt, can_compare=can_compare)


def nearly_noticed():
    health = Health()
    assert [see(health, bytes([n])) for n in (*range(7), *range(7))] == [(Action.STORE, [])] * 14
    return health


@pytest.mark.parametrize(("page", "at_first_probe"), [(PLAIN, Action.STORE), (REFUSAL, Action.PAUSE)])
def test_a_page_that_the_host_keeps_to_is_stored_in_the_end(page, at_first_probe):
    health = nearly_noticed()
    assert see(health, b"eighth", page) == (Action.PAUSE, [bytes([n]) for n in range(7)])
    health.open_since = 1
    assert see(health, b"probe", page, now=31)[0] is at_first_probe
    assert see(health, b"probe", page, now=1 + DAY)[0] is Action.STORE
    health.open_since = 0
    assert see(health, b"later", page, now=2 + DAY)[0] is Action.STORE


def test_a_url_that_gave_another_page_decides():
    well, blocked = nearly_noticed(), nearly_noticed()
    for health in (well, blocked):
        assert see(health, b"eighth", can_compare=True)[0] is Action.COMPARE
        health.repeats[b"page"].control = b"home"
    repeated_pages.note_other_answer(well, b"home")
    assert see(well, b"ninth")[0] is Action.STORE
    assert see(blocked, b"home")[0] is Action.PAUSE
    blocked.open_since = 1
    assert see(blocked, b"probe", now=3600)[0] is Action.PAUSE


def test_a_page_that_comes_and_goes_is_tried_again_but_never_lost():
    health = nearly_noticed()
    see(health, b"eighth", can_compare=True)
    health.repeats[b"page"].control = b"home"
    repeated_pages.note_other_answer(health, b"home")
    repeated_pages.note_other_answer(health, bytes([0]))
    assert [see(health, b"x", attempt=n)[0] for n in (1, 2, 3)] == [Action.RETRY, Action.RETRY, Action.STORE]


def test_a_recrawl_does_not_soon_give_up_long_pages_for_a_short_one():
    health = nearly_noticed()
    repeated_pages.note_sighting(health, b"eighth", PLAIN, 1, attempt=1, can_compare=False, was_longer=True)
    health.open_since = 1
    assert see(health, b"probe", now=3600)[0] is Action.PAUSE
