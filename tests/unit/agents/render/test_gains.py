import pytest

from tidecrawl.agents.render.gains import Gains
from tidecrawl.schemas.rendering import Why


def tried(gains, why, pages, gaining=(), place="https://a.example/news"):
    """The numbers of the pages that go to the browser."""
    numbers = []
    for number in range(pages):
        if gains.is_worth_trying(url := f"{place}/{number}", why):
            numbers.append(number)
            gains.note(url, number in gaining)
    return numbers


@pytest.mark.parametrize(
    ("why", "gaining", "numbers"),
    [
        (Why.SUSPECT, (), [0, 1, 2, 3, 4, 24, 44]),
        (Why.SHELL, (), [*range(20), 39]),
        (Why.SUSPECT, (0,), list(range(50))),
        (Why.SUSPECT, (24,), [0, 1, 2, 3, 4, *range(24, 50)]),
        (Why.FORCED, (), list(range(50))),
        (Why.REPLAY, (), list(range(50))),
    ],
)
def test_a_shape_that_gains_nothing_is_only_sampled(why, gaining, numbers):
    assert tried(Gains(), why, 50, gaining) == numbers


@pytest.mark.parametrize("place", ["https://a.example/shop", "https://b.example/news"])
def test_other_folders_and_hosts_are_tried_anew(place):
    tried(gains := Gains(), Why.SUSPECT, 10)
    assert tried(gains, Why.SUSPECT, 3, place=place) == [0, 1, 2]
